"""Random mixes of options on random data, in every family. A failing case is named by its family and seed."""

import numpy as np
import pytest
from scipy.sparse import csc_array

import rcompat
from pyglmnet_compat import coef, cv_gglasso, cv_glmnet, gglasso, glmnet
from tests.live.session import RError
from tests.pyglmnet_compat.problems import (
    FAMILIES,
    make_offset,
    make_predictors,
    make_response,
    stack_coefficients,
    stack_intercepts,
    translate_arguments,
)
from tests.reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

# Family objects, and the family whose kind of response each is given.
OBJECTS = [
    ("Gamma", "log", "gamma"),
    ("gaussian", "identity", "gaussian"),
    ("binomial", "probit", "binomial"),
    ("binomial", "cloglog", "binomial"),
    ("quasibinomial", "logit", "binomial"),
    ("poisson", "log", "poisson"),
    ("quasipoisson", "log", "poisson"),
]
KINDS = [family for family in FAMILIES if family != "gamma"] + ["object"]
MEASURES = {
    "binomial": ["deviance", "class", "auc", "mse", "mae"],
    "multinomial": ["deviance", "class", "mse", "mae"],
    "grouped": ["deviance", "class", "mae"],
    "cox": ["deviance", "C"],
}


class Case:
    """The same arguments for both sides. Options have R's names."""

    def __init__(self, kind, seed, shapes):
        self.rng = rng = np.random.default_rng([seed, *kind.encode()])
        self.n, self.p = self.draw_choice(*shapes)
        self.kind, self.options, self.in_r = kind, {}, {}
        self.x, self.eta = make_predictors(rng, self.n, self.p, self.draw_choice(0, 0.3, 0.7))

    def draw_choice(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def draw_option(self, probability, name, *choices):
        if self.rng.random() < probability:
            self.options[name] = self.draw_choice(*choices)

    def choose_response(self):
        name, link, family = self.draw_choice(*OBJECTS) if self.kind == "object" else (None, None, self.kind)
        self.options |= {
            key.replace("_", "."): value for key, value in make_response(self.rng, family, self.eta).items()
        }
        y = self.options["y"]
        if name:
            self.options["family"], self.in_r["family"] = getattr(rcompat, name)(link), f"{name}('{link}')"
        elif family == "binomial":
            self.draw_option(0.3, "y", np.column_stack([1 - y, y]) * 2 + self.rng.integers(0, 3, (self.n, 2)))
        elif family == "cox":
            start = self.draw_choice(None, np.floor(y.stop * self.rng.random(self.n) / 2))
            strata = self.draw_choice(None, None, np.arange(self.n) % 2)
            columns = [y.stop, y.status] if start is None else [start, y.stop, y.status]
            self.options["y"] = rcompat.Surv(*columns).with_strata(strata)
            surv = "do.call(Surv, unname(as.list(as.data.frame(y))))"
            self.in_r["y"] = surv if strata is None else f"stratifySurv({surv}, seq_len({self.n}) %% 2)"
            self.options["cox.ties"] = self.draw_choice("breslow", "efron") if self.n > 3 * self.p else "breslow"

    def choose_options(self):
        rng, draw_option, kind = self.rng, self.draw_option, self.kind
        self.choose_response()
        weights, factors = rng.uniform(0.2, 2, self.n), rng.uniform(0.3, 2, self.p)
        is_sparse = rng.random() < 0.2
        if is_sparse:
            self.x = csc_array(self.x * (rng.random(self.x.shape) < 0.6))
        draw_option(0.3, "weights", weights, weights * (np.arange(self.n) != 2))
        draw_option(0.25, "offset", make_offset(kind, self.n, rng.integers(100)))
        draw_option(0.5, "alpha", 0, 0.2, 0.5, 0.9)
        draw_option(0.2, "standardize", False)
        draw_option(0.2 * (kind != "cox"), "intercept", False)
        draw_option(0.15, "exclude", [1, 4])
        draw_option(0.15, "lower.limits", -0.1, -0.3)
        draw_option(0.15, "upper.limits", 0.15)
        # R mishandles an unpenalised column in a family object with sparse x, and in a multinomial fit with limits.
        has_limits = any(name.endswith("limits") for name in self.options)
        all_penalised = (kind == "object" and is_sparse) or (kind == "multinomial" and has_limits)
        draw_option(0.3, "penalty.factor", factors, factors * ((np.arange(self.p) != 1) | all_penalised))
        draw_option(0.2, "lambda", [0.3, 0.05, 0.1, 0.02])
        draw_option(1 if kind == "object" else 0.6, "nlambda", 4, 10, 25)
        draw_option(0.1, "thresh", 1e-5, 1e-9)
        draw_option(0.3 * (kind == "gaussian"), "type.gaussian", "naive", "covariance")
        draw_option(0.25 * (kind in ("binomial", "multinomial")), "type.logistic", "modified.Newton")
        draw_option(0.4 * (kind == "mgaussian"), "standardize.response", True)
        if self.n < self.p and kind not in ("gaussian", "mgaussian"):  # near separation, rounding decides
            self.options["lambda.min.ratio"] = 0.2
            self.options.pop("lambda", None)
        return self

    def run(self, r, function, name):
        """Our result, with R's left in `fit`."""
        plain = {key: value for key, value in self.options.items() if key not in self.in_r}
        r.assign(x=self.x, y=np.asarray(self.options["y"]), plain=plain)
        coded = "".join(f", {key} = {code}" for key, code in self.in_r.items())
        if self.kind == "cox":
            r.run("x <- scale(as.matrix(x), scale = FALSE)")
        r.run(f"fit <- do.call({name}, c(list(x = x{coded}), plain))")
        return function(self.x, **translate_arguments(self.options))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(30))
def test_paths(r, kind, seed):
    wide = (50, 520) if kind in ("gaussian", "mgaussian") else (50, 70)
    case = Case(kind, seed, [(90, 5), (150, 12), (300, 8), wide]).choose_options()
    if kind != "object":  # R ignores these budgets for family objects
        case.draw_option(0.1, "dfmax", 3)
        case.draw_option(0.07, "pmax", 4)
        case.draw_option(0.07, "maxit", 60, 150)
    try:
        fit = case.run(r, glmnet, "glmnet")
    except RError:  # not even the first fit was within the budget
        with pytest.raises(ValueError, match="no fit is left"):
            glmnet(case.x, **translate_arguments(case.options))
        return
    assert [fit.npasses, fit.jerr] == r.evaluate("c(fit$npasses, fit$jerr)").tolist()
    assert_close(fit.lambda_, r.evaluate("fit$lambda"), 1e-9)
    if np.isfinite(fit.lambda_[0]):  # R's other fields are meaningless for an empty model
        # For a path of one null fit, R's `df` can be a function.
        assert_close(fit.df, r.evaluate("if (is.function(fit$df)) 0 else unname(fit$df)"))
        assert_close(fit.nulldev, r.evaluate("fit$nulldev"), 1e-9)
        assert_close(fit.dev_ratio, r.evaluate("fit$dev.ratio"), atol=1e-9)
        assert_close(stack_intercepts(fit).ravel("F"), r.evaluate("as.numeric(fit$a0)"), atol=1e-10)
        last = "unname(sapply(c(fit$beta), function(beta) beta[, ncol(beta)]))"
        assert_close(stack_coefficients(fit)[:, :, -1].T, r.evaluate(last))


def make_cv_case(kind, seed, more_shapes=()):
    case = Case(kind, seed, [(150, 5), (200, 10), *more_shapes]).choose_options()
    case.options["type.measure"] = case.draw_choice(*MEASURES.get(kind, ["default", "mse", "mae"]))
    if case.options["type.measure"] == "C":  # glmnet 5.0 omits the offset from this measure
        case.options.pop("offset", None)
    case.options["nfolds"] = case.draw_choice(3, 5)
    case.draw_option(0.3, "grouped", False)
    case.draw_option(0.2, "alignment", "fraction")
    return case


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(100, 110))
def test_cross_validation(r, kind, seed):
    cv = make_cv_case(kind, seed, [(45, 100)] * (kind in ("gaussian", "mgaussian"))).run(r, cv_glmnet, "cv.glmnet")
    for field in ("cvm", "cvsd", "name", "lambda.min", "lambda.1se"):
        assert_close(getattr(cv, field.replace(".", "_")), r.evaluate(f"unname(fit${field})"), atol=1e-10)
    assert_close(cv.nzero, r.evaluate("with(fit, unname(glmnet.fit$df[glmnet.fit$lambda %in% lambda]))"))


def test_a_tie_in_auc_goes_to_the_larger_lambda(r):
    cv = make_cv_case("binomial", 2008).run(r, cv_glmnet, "cv.glmnet")
    assert r.evaluate("sum(fit$cvm == max(fit$cvm))") > 1
    assert_close(cv.index, r.evaluate("c(fit$index)"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(200, 203))
def test_relaxed_cross_validation(r, kind, seed):
    case = make_cv_case(kind, seed)
    case.options |= {"relax": True, "nlambda": 6, "lambda.min.ratio": 0.1}
    # R takes every pass it is allowed on an unpenalised Cox fit that meets a limit.
    for name in ["lambda", *["lower.limits", "upper.limits"] * (kind == "cox")]:
        case.options.pop(name, None)
    case.draw_option(0.5, "gamma", [0, 0.6], [0.3, 1])
    cv = case.run(r, cv_glmnet, "cv.glmnet")
    assert_close(
        np.hstack([c.cvm for c in cv.relaxed.statlist.values()]),
        r.evaluate("unname(unlist(lapply(fit$relaxed$statlist, `[[`, 'cvm')))"),
    )
    assert_close(cv.relaxed.index, r.evaluate("unname(fit$relaxed$index)"))
    assert_close(rcompat.runif(1), r.evaluate("runif(1)"))


@pytest.mark.parametrize("loss", ["ls", "logit"])
@pytest.mark.parametrize("seed", range(15))
def test_group_lasso(r, loss, seed):
    case = Case(loss, seed, [(80, 6), (150, 15), (40, 60)])
    y = make_response(case.rng, "gaussian" if loss == "ls" else "binomial", case.eta)["y"]
    group = np.cumsum(np.append(1, case.rng.random(case.p - 1) < 0.5))
    case.options |= {
        "y": y if loss == "ls" else 2 * y - 1,
        "group": group,
        "loss": loss,
        "nlambda": case.draw_choice(8, 20),
    }
    case.draw_option(0.3, "pf", case.rng.uniform(0.3, 2, group[-1]))
    case.draw_option(0.3, "intercept", False)
    case.draw_option(0.3, "lambda.factor", 0.1)
    case.draw_option(0.2, "lambda", [0.02, 0.2, 0.05])
    case.draw_option(0.2, "eps", 1e-5, 1e-10)
    fit = case.run(r, gglasso, "gglasso")
    assert [fit.npasses, fit.jerr] == r.evaluate("c(fit$npasses, fit$jerr)").tolist()
    assert_close(fit.lambda_, r.evaluate("fit$lambda"), 1e-9)
    assert_close(coef(fit), r.evaluate("coef(fit)"), names=True)
    case.options["pred.loss"] = case.draw_choice("L1", "L2") if loss == "ls" else case.draw_choice("misclass", "loss")
    cv = case.run(r, cv_gglasso, "cv.gglasso")
    for field in ("cvm", "cvsd", "lambda.min", "lambda.1se"):
        assert_close(getattr(cv, field.replace(".", "_")), r.evaluate(f"fit${field}"))
