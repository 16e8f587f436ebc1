"""Fits against mathematics, with no R: optimality conditions, closed forms, and routes that must agree."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.special import expit, softmax

from pyglmnet_compat import bigGlm, coef, cv_glmnet, glmnet, predict
from pyglmnet_compat._fitting import path_fitter
from rcompat import Gamma, Surv, binomial, data, glm, lm, poisson
from tests.pyglmnet_compat.problems import (
    FAMILIES,
    MULTIVARIATE_FAMILIES,
    make_offset,
    make_problem,
    stack_coefficients,
    stack_intercepts,
)
from tests.reference import assert_close

TIGHT_CONTROL = {"thresh": 1e-22, "maxit": 10**6, "epsnr": 1e-15, "mxitnr": 200}


def compute_cox_residuals(surv, weights, link):
    """Breslow's martingale residuals, from every pair of rows."""
    at_risk = surv.stop[None, :] >= surv.stop[:, None]
    hazards = weights * surv.status / (at_risk @ (weights * np.exp(link)))
    return surv.status - np.exp(link) * (hazards @ at_risk)


def compute_residuals(family, y, weights, link):
    """Minus the derivative of each row's loss in its linear predictors. Both are rows x responses."""
    if family == "cox":
        return compute_cox_residuals(y, weights, link[:, 0])[:, None]
    if family in ("multinomial", "grouped"):
        return (y[:, None] == np.unique(y)) - softmax(link, axis=1)
    y = y.reshape(link.shape)
    if family == "gamma":
        return y * np.exp(-link) - 1
    return y - {"binomial": expit, "poisson": np.exp}.get(family, np.asarray)(link)


def assert_optimal(family, arguments, tolerance=1e-6, **options):
    fit = glmnet(**arguments, **options, control=TIGHT_CONTROL)
    x, y, alpha = arguments["x"], arguments["y"], options.get("alpha", 1)
    (n, p), centred = x.shape, options.get("intercept", True)
    weights = options.get("weights", np.ones(n)) / options.get("weights", np.ones(n)).sum()
    factors = options.get("penalty_factor", np.ones(p))[:, None] / options.get("penalty_factor", np.ones(p)).mean()
    scales = np.sqrt(weights @ (x - weights @ x) ** 2)[:, None] if options.get("standardize", True) else 1.0
    offset = np.reshape(options.get("offset", np.zeros(n)), (n, -1))
    rest = y - offset[:, 0] if family == "gaussian" else None  # R's gaussian ridge is in units of y's spread
    spread = 1.0 if rest is None else np.sqrt(weights @ (rest - centred * (weights @ rest)) ** 2)
    links = predict(fit, x, newoffset=options.get("offset")).reshape(n, -1, len(fit.lambda_))
    assert fit.jerr == 0
    assert fit.df[-1] > 1
    for m, lambda_ in list(enumerate(fit.lambda_))[1:]:
        weighted = weights[:, None] * compute_residuals(family, y, weights, links[:, :, m])
        beta = stack_coefficients(fit)[:, :, m].T * scales
        gradient = x.T @ weighted / scales - lambda_ * (1 - alpha) * factors * beta / spread
        norm = (lambda a: np.linalg.norm(a, axis=1, keepdims=True)) if fit.grouped else np.abs
        bound, sizes = lambda_ * alpha * factors, norm(beta)
        assert (norm(gradient) <= bound + tolerance).all()
        assert np.abs(gradient * (sizes > 0) - bound * beta / np.where(sizes > 0, sizes, 1)).max() < tolerance
        assert np.abs(weighted.sum(axis=0) if centred else stack_intercepts(fit)).max(initial=0) < tolerance


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("case", ["lasso", "weighted", "raw", "wide"])
def test_fits_with_a_small_threshold_are_optimal(family, case):
    n, p = (45, 600) if case == "wide" else (120, 10)
    rng = np.random.default_rng(1)
    options = {
        "weighted": {
            "alpha": 0.5,
            "weights": rng.uniform(0.2, 2, n),
            "offset": make_offset(family, n),
            "penalty_factor": np.append(0, rng.uniform(0.5, 2, p - 1)),
        },
        "raw": {"standardize": False, "intercept": False},
    }.get(case, {})
    arguments = make_problem(family, n, p)
    if family == "gamma" and n < p:  # R's scoring steps circle the optimum here, so take a canonical link
        family, arguments = "poisson", make_problem("poisson", n, p) | {"family": poisson()}
    assert_optimal(family, arguments, nlambda=8, lambda_min_ratio=0.3 if n < p else 0.02, **options)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "mgaussian"])
@pytest.mark.parametrize("kind", ["spikes", "near copies", "uneven weights"])
def test_screening_by_quantized_columns_misses_no_kkt_violation(family, kind):
    """Each kind makes a column's quantized copy, or the residual's, a poor guide."""
    arguments, rng, options = make_problem(family, 70, 1500), np.random.default_rng(2), {}
    if kind == "spikes":  # a row of tiny weight sets each column's quantization step, so the rest round to 0
        arguments["x"][0] = 1e4 * rng.choice([-1, 1], 1500)
        options["weights"] = np.append(1e-12, np.ones(69))
    elif kind == "near copies":
        arguments["x"][:, 500:] = np.tile(arguments["x"][:, :10], 100) + 0.05 * rng.normal(size=(70, 1000))
    else:
        options["weights"] = 10 ** rng.uniform(-3, 0, 70)
    assert_optimal(family, arguments, nlambda=25, lambda_min_ratio=0.2, **options)


def test_limits_bind_only_where_the_gradient_points_beyond_them():
    arguments = make_problem("gaussian", 100, 12)
    x, y = arguments["x"] * (-1) ** np.arange(12), arguments["y"]
    beta = coef(glmnet(x, y, lambda_=0, lower_limits=-0.4, upper_limits=0.4, thresh=1e-22)).to_numpy()
    gradient, beta = x.T @ (y - beta[0] - x @ beta[1:]) / 100, beta[1:]
    low, high = np.isclose(beta, -0.4), np.isclose(beta, 0.4)
    assert low.any()
    assert high.any()
    assert (gradient[low] < 0).all()
    assert (gradient[high] > 0).all()
    assert np.abs(gradient[~low & ~high]).max() < 1e-8


def test_ridge_has_its_closed_form():
    arguments = make_problem("gaussian")
    x, y = arguments["x"], arguments["y"]
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    fit = glmnet(x, y, alpha=0, lambda_=[5, 0.5], thresh=1e-24)
    for lambda_, actual in zip(fit.lambda_, fit.beta.toarray().T, strict=True):
        expected = np.linalg.solve(z.T @ z / len(y) + lambda_ / y.std() * np.eye(6), z.T @ y / len(y))
        assert_close(actual, expected / x.std(axis=0), 1e-9)


def test_lasso_soft_thresholds_an_orthonormal_design():
    rng = np.random.default_rng(0)
    x = np.linalg.qr(np.column_stack([np.ones(50), rng.normal(size=(50, 8))]))[0][:, 1:] * np.sqrt(50)
    y = x @ np.linspace(-2, 2, 8) + rng.normal(size=50)
    fit, plain = glmnet(x, y), (x.T @ y / 50)[:, None]
    assert_close(fit.lambda_[0], np.abs(plain).max(), 1e-12)
    assert_close(fit.beta, np.sign(plain) * np.maximum(np.abs(plain) - fit.lambda_, 0), atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "name", "family"),
    [
        ("mpg ~ wt + factor(cyl) + offset(qsec / 4)", "gaussian", None),
        ("am ~ mpg + hp", "binomial", binomial()),
        ("carb ~ hp + offset(log(wt))", "poisson", poisson()),
        ("mpg ~ wt + hp", Gamma(link="log"), Gamma(link="log")),
    ],
)
def test_no_penalty_is_lm_or_glm(formula, name, family):
    cars = data("mtcars")
    arguments = {"data": cars, "weights": cars["gear"]}
    expected = lm(formula, **arguments) if family is None else glm(formula, family=family, epsilon=1e-15, **arguments)
    fit = bigGlm(formula, family=name, control=TIGHT_CONTROL, **arguments)
    assert_close(coef(fit), coef(expected), 1e-6)
    assert_close(fit.deviance(), expected.deviance(), 1e-9)
    assert_close(predict(fit, newdata=cars), predict(expected, cars), 1e-6)


@pytest.mark.parametrize("family", ["gaussian", "mgaussian"])
@pytest.mark.parametrize("storage", [np.asarray, csc_array, lambda x: csc_array(x * (x > 1.7))])
@pytest.mark.parametrize("options", [{}, {"intercept": False, "alpha": 0.3}, {"relax": True, "standardize": False}])
def test_the_gram_and_naive_designs_give_one_answer(family, storage, options, monkeypatch):
    arguments, fits = make_problem(family, 200, 15), []
    arguments |= {"x": storage(arguments["x"]), "weights": np.arange(200) % 4, "offset": make_offset(family, 200)}
    for uses_gram in (True, False):
        monkeypatch.setattr(path_fitter, "should_use_gram", lambda *sizes, answer=uses_gram: answer)
        fits.append(cv_glmnet(**arguments, **options, foldid=np.arange(200) % 5, nlambda=20))
    assert fits[0].glmnet_fit.npasses == fits[1].glmnet_fit.npasses
    assert_close(stack_coefficients(fits[0].glmnet_fit), stack_coefficients(fits[1].glmnet_fit), 1e-9)
    assert_close(fits[0].cvm, fits[1].cvm, 1e-10)


def take_rows(arguments, rows):
    return arguments | {name: arguments[name][rows] for name in arguments.keys() & {"x", "y", "weights", "offset"}}


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_are_repeated_rows(family):
    arguments, counts = make_problem(family), np.arange(90) % 4
    options = {"lambda_": [0.1, 0.02], "control": TIGHT_CONTROL}
    weighted = glmnet(**arguments, weights=counts, **options)
    repeated = glmnet(**take_rows(arguments, np.repeat(np.arange(90), counts)), **options)
    assert_close(stack_coefficients(weighted), stack_coefficients(repeated), atol=1e-7)
    assert_close(weighted.deviance(), repeated.deviance())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("storage", [np.asarray, csc_array])
def test_a_huge_mean_causes_no_loss_of_precision(family, storage):
    arguments = make_problem(family)
    x = np.round(arguments["x"] * 1024) / 1024  # so that the shift is exact
    near, far = (
        glmnet(**arguments | {"x": storage(x + shift)}, lambda_=[0.1, 0.02], control=TIGHT_CONTROL)
        for shift in (0, 2**36)
    )
    assert_close(stack_coefficients(far), stack_coefficients(near), atol=1e-7)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("storage", [np.asarray, csc_array])
@pytest.mark.parametrize("anomaly", ["constant", "outlier", "outlying y", "distant fold"])
def test_each_fold_is_fitted_as_if_its_rows_were_absent(family, storage, anomaly):
    """The centres of a Cox model are the means of all the rows, held out or not, so centring is turned off."""
    arguments, folds = make_problem(family), np.arange(90) % 3
    x = arguments["x"]
    if anomaly == "constant":
        x[folds != 0, 0], x[folds != 1, 1] = 0.0, 0.3
    elif anomaly == "outlier":
        x[3, 0], x[44, 1] = 1e9, -1e7
    elif anomaly == "distant fold":  # it holds the rows that a column's typical value is taken from
        folds[[0, 22, 44, 66, 89]] = 0
        x[folds == 0, 0] += 1e3
    elif family in ("gaussian", "mgaussian"):
        arguments["y"][3] = 1e9
    options = {"lambda_": [0.2, 0.05], "control": TIGHT_CONTROL | {"thresh": 1e-18, "center": False}}
    kept = cv_glmnet(**arguments | {"x": storage(x)}, foldid=folds, keep=True, **options).fit_preval
    for fold in range(3):
        alone = glmnet(**take_rows(arguments, folds != fold), **options)
        assert_close(kept[folds == fold], predict(alone, x[folds == fold]), 1e-5, 1e-5)


def test_exact_applies_to_relaxed_fits():
    """R interpolates here, though asked not to."""
    arguments = make_problem("gaussian")
    actual = coef(
        glmnet(**arguments, relax=True, nlambda=4, thresh=1e-20),
        s=0.4,
        gamma=0.5,
        exact=True,
        x=arguments["x"],
        y=arguments["y"],
    )
    assert_close(actual, coef(glmnet(**arguments, relax=True, lambda_=0.4, thresh=1e-20), gamma=0.5))


def compute_concordant_fraction(pair_weights, scores):
    """Of the weight on pairs (i, j), the share in which i scores higher. Ties count half."""
    return (pair_weights * (np.sign(scores[:, None] - scores) + 1) / 2).sum() / pair_weights.sum()


@pytest.mark.parametrize("measure", ["auc", "C", "C with entry times"])
def test_rank_measures_count_pairs(measure):
    arguments, rng = make_problem("binomial" if measure == "auc" else "cox", 120, 3), np.random.default_rng(3)
    y, weights, folds = arguments["y"], rng.integers(0, 4, 120), np.arange(120) % 3
    if measure == "auc":
        pairs = np.outer(y, 1 - y)
    else:
        start = np.floor(y.stop * rng.random(120)) * (measure != "C")
        arguments["y"], times = (y if measure == "C" else Surv(start, y.stop, y.status)), y.stop[:, None]
        pairs = y.status[:, None] * (start < times) * ((y.stop > times) | ((y.stop == times) & (y.status == 0)))
    arguments |= {"x": np.round(arguments["x"] / 2), "offset": np.arange(120) % 2 / 2}  # rounded so that scores tie
    cv = cv_glmnet(**arguments, weights=weights, foldid=folds, type_measure=measure.split()[0], keep=True, nlambda=5)
    shares = np.empty((3, len(cv.cvm)))
    for fold, m in itertools.product(range(3), range(len(cv.cvm))):
        inside = weights * (folds == fold)
        shares[fold, m] = compute_concordant_fraction(pairs * np.outer(inside, inside), cv.fit_preval[:, m])
    assert_close(cv.cvm, np.average(shares, axis=0, weights=np.bincount(folds, weights)), 1e-12)


@pytest.mark.parametrize("family", MULTIVARIATE_FAMILIES)
def test_several_responses_add_a_middle_axis(family):
    arguments = make_problem(family)
    fit = glmnet(**arguments, nlambda=5)
    expected = np.einsum("np,kpl->nkl", arguments["x"], stack_coefficients(fit)) + stack_intercepts(fit)
    assert_close(predict(fit, arguments["x"]), expected, 1e-12)
    assert predict(fit, arguments["x"], s=0.1).shape == (90, 3)


def test_unpenalised_cox_converges_with_a_coefficient_at_its_limit():
    fit = glmnet(**make_problem("cox"), lambda_=0, lower_limits=-0.01, upper_limits=0.01)
    nearly = glmnet(**make_problem("cox"), lambda_=1e-8, lower_limits=-0.01, upper_limits=0.01, thresh=1e-14)
    assert fit.jerr == 0
    assert abs(fit.beta.toarray()).max() == pytest.approx(0.01)
    np.testing.assert_allclose(fit.beta.toarray(), nearly.beta.toarray(), atol=1e-5)


@pytest.mark.parametrize(("family", "measure"), [("cox", "deviance"), ("cox", "C"), ("binomial", "auc")])
def test_scoring_a_few_lambdas_at_a_time_changes_nothing(family, measure, monkeypatch):
    arguments = make_problem(family)
    arguments |= {"foldid": np.arange(len(arguments["x"])) % 4, "type_measure": measure, "keep": True}
    together = cv_glmnet(**arguments)
    monkeypatch.setattr("pyglmnet_compat._cv.scoring._CHUNK_SIZE", 1)
    apart = cv_glmnet(**arguments)
    np.testing.assert_allclose(apart.cvm, together.cvm, rtol=1e-12)
    np.testing.assert_allclose(apart.fit_preval, together.fit_preval, atol=1e-12)


@pytest.mark.parametrize("lambda_count", [2, 3, 8, 13])
def test_coefficients_are_linear_between_lambdas_requested_in_any_order(lambda_count):
    rng = np.random.default_rng(lambda_count)
    fit = glmnet(**make_problem("gaussian"), lambda_=rng.uniform(0.01, 1, lambda_count))
    requested = rng.permutation([*rng.uniform(fit.lambda_[-1], 1.2, 20), *fit.lambda_])
    expected = [np.interp(requested, fit.lambda_[::-1], row[::-1]) for row in stack_coefficients(fit)[0]]
    np.testing.assert_allclose(coef(fit, s=requested).iloc[1:], expected, atol=1e-13)


def test_a_large_mean_does_not_change_multinomial_cross_validation():
    """Its linear predictors are then beyond the range of exp."""
    cars = data("mtcars")
    x, more = cars[["wt", "hp", "qsec", "drat"]], {"family": "multinomial", "foldid": np.arange(32) % 4}
    with pytest.warns(UserWarning, match="only 5 rows"):
        plain, shifted = (cv_glmnet(x.assign(wt=x.wt + shift), cars.gear, **more) for shift in (0, 1e4))
    assert_close(shifted.cvm, plain.cvm)
