"""Survival curves and test-set measures on seeded random problems, against a running R."""

import numpy as np
import pytest

from pyglmnet_compat import assess_glmnet, glmnet, stratifySurv, survfit
from rcompat import Surv
from tests.reference import assert_close


@pytest.mark.parametrize("seed", range(32))
def test_cox_models(r, seed):
    random = np.random.default_rng(seed)
    weighted, shifted, late, stratified, new = (bool(seed >> bit & 1) for bit in range(5))
    n = random.integers(30, 200)
    x = random.normal(size=(n, 4))
    stop = np.round(random.exponential(np.exp(x[:, 0])), random.integers(0, 5)) + 0.5
    start, status, g = stop * random.uniform(0, 0.9, n), random.random(n) < random.uniform(0.4, 1), np.arange(n) % 3
    y = Surv(start, stop, status) if late else Surv(stop, status)
    y = stratifySurv(y, g) if stratified else y
    r.assign(x=x, start=start, stop=stop, status=status, g=g)
    r.run(f"y <- Surv({'start, ' * late}stop, status)" + "; y <- stratifySurv(y, g)" * stratified)

    training = {"weights": random.uniform(0.5, 2, n)} if weighted else {}
    training |= {"offset": random.normal(size=n) / 2} if shifted else {}
    rows = random.integers(0, n, random.integers(1, 5))
    subjects = {"newx": x[rows]} if new else {}
    subjects |= {"newoffset": training["offset"][rows]} if new and shifted else {}
    subjects |= {"newstrata": g[rows]} if new and stratified else {}
    r.assign(**training, **subjects)
    fitting, predicting = ("".join(f", {name} = {name}" for name in names) for names in (training, subjects))
    r.run(f"fit <- glmnet(scale(x, scale = FALSE), y, 'cox'{fitting})")
    r.run(f"curves <- survfit(fit, s = 0.05, x = x, y = y{fitting}{predicting})")

    fit = glmnet(x, y, "cox", **training)
    curves = survfit(fit, s=0.05, x=x, y=y, **training, **subjects)
    for field in ("n", "time", "n.risk", "n.event", "n.censor", "surv", "cumhaz"):
        assert_close(getattr(curves, field.replace(".", "_")), r.evaluate(f"curves${field}"))
    assert f"{curves}\n".partition("\n\n")[2] == r.capture_output("curves").partition("\n\n")[2]

    actual = assess_glmnet(fit, x, y, training.get("weights"), s=0.05, newoffset=training.get("offset"))
    extras = ", weights = weights" * weighted + ", newoffset = offset" * shifted
    assert_close(list(actual.values()), r.evaluate(f"unlist(assess.glmnet(fit, x, y, s = 0.05{extras}))"))
