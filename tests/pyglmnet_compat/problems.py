"""Seeded problems in every family, and fits as flat arrays."""

import numpy as np

from rcompat import Gamma, Surv

FAMILIES = ["gaussian", "binomial", "poisson", "multinomial", "grouped", "mgaussian", "cox", "gamma"]
MULTIVARIATE_FAMILIES = ("multinomial", "grouped", "mgaussian")


def make_predictors(rng, n, p, correlation=0.3):
    """Correlated columns of unequal means and spreads, and a linear predictor of unit spread."""
    z = np.sqrt(1 - correlation) * rng.normal(size=(n, p)) + np.sqrt(correlation) * rng.normal(size=(n, 1))
    eta = z[:, :4] @ rng.normal(size=min(p, 4))
    return z * rng.uniform(0.5, 3, p) + rng.normal(size=p), eta / eta.std()


def make_response(rng, family, eta):
    """`y` and the arguments that choose the family. The multivariate ones have three responses."""
    n, noisy = len(eta), eta + rng.logistic(size=len(eta))
    if family in ("multinomial", "grouped"):
        classes = np.array(["a", "b", "c"])[noisy.argsort().argsort() * 3 // n]
        return {"y": classes, "family": "multinomial", "type_multinomial": family.replace("multinomial", "ungrouped")}
    y = {
        "gaussian": lambda: 2 + 3 * eta + 2 * rng.normal(size=n),
        "binomial": lambda: (noisy > 0).astype(int),
        "poisson": lambda: rng.poisson(np.exp(0.5 + eta / 2)),
        "mgaussian": lambda: np.outer(eta, [1, -3, 0.2]) + rng.normal(size=(n, 3)) + 1,
        "cox": lambda: Surv(np.ceil(20 * rng.exponential(np.exp(-eta / 2))), rng.random(n) < 0.7),
        "gamma": lambda: rng.gamma(3, np.exp(eta / 2) / 3),
    }[family]()
    return {"y": y, "family": Gamma(link="log") if family == "gamma" else family}


def make_problem(family, n=90, p=6, seed=0):
    """Arguments of `glmnet`."""
    rng = np.random.default_rng(seed)
    x, eta = make_predictors(rng, n, p)
    return {"x": x, **make_response(rng, family, eta)}


def make_offset(family, n, seed=0):
    return np.random.default_rng(seed).normal(0, 0.2, (n, 3) if family in MULTIVARIATE_FAMILIES else n)


def stack_coefficients(fit):
    """Responses x columns x lambdas."""
    return np.array([beta.toarray() for beta in (fit.beta.values() if isinstance(fit.beta, dict) else [fit.beta])])


def stack_intercepts(fit):
    """Responses x lambdas, with no rows for a Cox model."""
    return np.reshape([] if fit.a0 is None else fit.a0, (-1, len(fit.lambda_)))


def translate_arguments(arguments):
    """R's arguments by our names."""
    return {"lambda_" if name == "lambda" else name.replace(".", "_"): value for name, value in arguments.items()}
