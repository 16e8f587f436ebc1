"""The kinds of analysis that glmnet's vignettes teach, on its example data, which the running R supplies.

Each step is a pair: R's code and its translation. Both share one seed, so the random streams must stay in step too.
"""

import numpy as np
import pytest
from scipy import sparse

import pyglmnet_compat
import rcompat
from tests.reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Script:
    """One analysis, run in both languages."""

    def __init__(self, r, example):
        r.run(f"data({example}); x <- {example}$x; y <- {example}$y; set.seed(7)")
        rcompat.set_seed(7)
        self.r, self.names = (
            r,
            {"__name__": "script", "np": np, "sparse": sparse, "x": r.evaluate("x"), "y": r.evaluate("y")},
        )
        for package in (rcompat, pyglmnet_compat):
            self.names |= {name: getattr(package, name) for name in package.__all__}

    def run(self, in_r, in_python):
        self.r.run(in_r)
        exec(in_python, self.names)

    def assert_same_value(self, in_r, in_python):
        assert_close(eval(in_python, self.names), self.r.evaluate(in_r))

    def assert_same_text(self, in_r, in_python=None):
        assert f"{eval(in_python or in_r, self.names)}\n" == self.r.capture_output(in_r)


@pytest.fixture
def script(r):
    yield lambda example: Script(r, example)
    pyglmnet_compat.glmnet_control(factory=True)


def test_least_squares(script):
    both = script("QuickStartExample")
    both.run("fit <- glmnet(x, y); plot(fit, 'dev', TRUE)", "fit = glmnet(x, y); plot(fit, 'dev', True)")
    both.assert_same_text("fit")
    both.assert_same_value("coef(fit, s = 0.2)", "coef(fit, s=0.2)")
    both.assert_same_value("coef(fit, s = 0.4, exact = TRUE, x = x, y = y)", "coef(fit, s=0.4, exact=True, x=x, y=y)")
    both.run("new <- matrix(rnorm(60), 3)", "new = rnorm(60).reshape(3, 20, order='F')")
    both.assert_same_value("predict(fit, new, s = c(0.3, 0.02))", "predict(fit, new, s=[0.3, 0.02])")
    both.run("cv <- cv.glmnet(x, y, nfolds = 20)", "cv = cv_glmnet(x, y, nfolds=20); plot(cv)")
    both.assert_same_text("cv")
    both.assert_same_value("predict(cv, new, s = 'lambda.min')", "predict(cv, new, s='lambda.min')")
    both.run("w <- rep(1:2, each = 50)", "w = np.repeat([1, 2], 50)")
    both.assert_same_text(
        "glmnet(x, y, alpha = 0.3, weights = w, nlambda = 15)", "glmnet(x, y, alpha=0.3, weights=w, nlambda=15)"
    )
    both.run("folds <- sample(1:10, 100, TRUE)", "folds = sample(range(1, 11), 100, True)")
    for alpha in (0, 0.5, 1):
        both.assert_same_value(
            f"cv.glmnet(x, y, foldid = folds, alpha = {alpha})$cvm", f"cv_glmnet(x, y, foldid=folds, alpha={alpha}).cvm"
        )


def test_limits_factors_and_control(script):
    both = script("QuickStartExample")
    both.assert_same_value(
        "glmnet(x, y, lower.limits = -0.6, upper.limits = 0.4)$beta",
        "glmnet(x, y, lower_limits=-0.6, upper_limits=0.4).beta",
    )
    both.run("free <- rep(c(0, 1), c(3, 17))", "free = np.repeat([0, 1], [3, 17])")
    both.assert_same_value("glmnet(x, y, penalty.factor = free)$beta", "glmnet(x, y, penalty_factor=free).beta")
    both.run(
        "fit <- glmnet(x, y, intercept = FALSE, standardize = FALSE, thresh = 1e-20)",
        "fit = glmnet(x, y, intercept=False, standardize=False, thresh=1e-20)",
    )
    both.assert_same_value("coef(fit, s = 0.04, exact = TRUE, x = x, y = y)", "coef(fit, s=0.04, exact=True, x=x, y=y)")
    both.run("glmnet.control(fdev = 0.1)", "glmnet_control(fdev=0.1)")
    both.assert_same_value("glmnet(x, y)$lambda", "glmnet(x, y).lambda_")


def test_relaxed_fits(script):
    both = script("QuickStartExample")
    both.run("fit <- glmnet(x, y, relax = TRUE)", "fit = glmnet(x, y, relax=True); plot(fit, gamma=0, main='refit')")
    both.assert_same_text("fit")
    both.run("cv <- cv.glmnet(x, y, relax = TRUE)", "cv = cv_glmnet(x, y, relax=True); plot(cv, se_bands=False)")
    both.assert_same_text("cv")
    both.assert_same_value(
        "predict(cv, x, s = 'lambda.min', gamma = 'gamma.min')", "predict(cv, x, s='lambda.min', gamma='gamma.min')"
    )
    both.assert_same_value(
        "relax.glmnet(glmnet(x, y), x = x, y = y)$relaxed$beta", "relax_glmnet(glmnet(x, y), x=x, y=y).relaxed.beta"
    )
    both.assert_same_text("cv.glmnet(x, y, gamma = 0, relax = TRUE)", "cv_glmnet(x, y, gamma=0, relax=True)")


def test_several_responses(script):
    both = script("MultiGaussianExample")
    both.run("fit <- glmnet(x, y, 'mgaussian')", "fit = glmnet(x, y, 'mgaussian'); plot(fit, type_coef='2norm')")
    both.assert_same_value("predict(fit, x[1:4, ], s = c(0.2, 0.02))", "predict(fit, x[:4], s=[0.2, 0.02])")


def test_logistic_regression_and_its_assessment(script):
    both = script("BinomialExample")
    both.run("fit <- glmnet(x[1:70, ], y[1:70], 'binomial')", "fit = glmnet(x[:70], y[:70], 'binomial')")
    both.assert_same_value(
        "as.numeric(predict(fit, x, type = 'class', s = 0.03))", "predict(fit, x, type='class', s=0.03)"
    )
    both.assert_same_value(
        "do.call(rbind, assess.glmnet(fit, x[71:100, ], y[71:100]))", "[*assess_glmnet(fit, x[70:], y[70:]).values()]"
    )
    for measure in ("class", "auc"):
        both.run(
            f"cv <- cv.glmnet(x, y, family = 'binomial', type.measure = '{measure}', keep = TRUE)",
            f"cv = cv_glmnet(x, y, family='binomial', type_measure='{measure}', keep=True)",
        )
        both.assert_same_text("cv")
    both.assert_same_value(
        "unlist(assess.glmnet(cv, x, y, s = 'lambda.min'))", "[*assess_glmnet(cv, x, y, s='lambda.min').values()]"
    )
    both.assert_same_value(
        "do.call(rbind, assess.glmnet(cv$fit.preval, newy = y, family = 'binomial'))",
        "[*assess_glmnet(cv.fit_preval, newy=y, family='binomial').values()]",
    )
    both.assert_same_value(
        "roc.glmnet(cv$fit.preval, newy = y)[[cv$index[1]]]", "roc_glmnet(cv.fit_preval, newy=y)[cv.index[0] - 1]"
    )
    both.assert_same_text(
        "bigGlm(x, y, family = 'binomial', lower.limits = -1)", "bigGlm(x, y, family='binomial', lower_limits=-1)"
    )


def test_classes_and_confusion(script):
    both = script("MultinomialExample")
    both.run("train <- sample(1:500, 400)", "train = sample(range(500), 400); test = np.setdiff1d(range(500), train)")
    both.run(
        "cv <- cv.glmnet(x[train, ], y[train], family = 'multinomial', type.multinomial = 'grouped')",
        "cv = cv_glmnet(x[train], y[train], family='multinomial', type_multinomial='grouped')",
    )
    both.assert_same_text("confusion.glmnet(cv, x[-train, ], y[-train])", "confusion_glmnet(cv, x[test], y[test])")
    both.run(
        "cv <- cv.glmnet(x, y, family = 'multinomial', type.measure = 'class', keep = TRUE)",
        "cv = cv_glmnet(x, y, family='multinomial', type_measure='class', keep=True)",
    )
    both.assert_same_text(
        "confusion.glmnet(cv$fit.preval, newy = y, family = 'multinomial')[[cv$index[1]]]",
        "confusion_glmnet(cv.fit_preval, newy=y, family='multinomial')[cv.index[0] - 1]",
    )


def test_counts(script):
    both = script("PoissonExample")
    both.run("cv <- cv.glmnet(x, y, family = 'poisson')", "cv = cv_glmnet(x, y, family='poisson')")
    both.assert_same_text("cv")
    both.assert_same_value(
        "predict(cv, x, type = 'response', s = c(0.2, 2))", "predict(cv, x, type='response', s=[0.2, 2])"
    )


def test_sparse_predictors_and_screening(script):
    both = script("SparseExample")
    both.run("cv <- cv.glmnet(x, y)", "dense, x = x, sparse.csc_array(x); cv = cv_glmnet(x, y)")
    both.assert_same_text("cv")
    both.assert_same_value("predict(cv, x[1:5, ])", "predict(cv, x[:5])")
    both.run(
        "empty <- function(x, ...) which(colMeans(x == 0) > 0.945)",
        "def empty(x): return np.flatnonzero((x == 0).mean(axis=0) > 0.945) + 1",
    )
    both.assert_same_value(
        "cv.glmnet(as.matrix(x), y > 0, family = 'binomial', exclude = empty)$cvm",
        "cv_glmnet(dense, y > 0, family='binomial', exclude=empty).cvm",
    )
    both.run(
        "weak <- function(x, y, ...) which(abs(cor(x, y)) < 0.05)",
        "def weak(x, y): return abs(np.corrcoef(x.T, np.ravel(y))[-1, :-1]) < 0.05",
    )
    both.assert_same_value("cv.glmnet(as.matrix(x), y, exclude = weak)$cvm", "cv_glmnet(dense, y, exclude=weak).cvm")


def test_frames_with_missing_values(r):
    r.run("cars <- MASS::Cars93[c('Price', 'Type', 'AirBags', 'Luggage.room')]; cars$Type[c(3, 90)] <- NA")
    cars = r.evaluate("cars")
    expected = r.evaluate("makeX(cars[1:60, ], cars[61:93, ], na.impute = TRUE, sparse = TRUE)")
    for part, actual in pyglmnet_compat.makeX(cars[:60], cars[60:], na_impute=True, sparse=True).items():
        assert_close(actual, expected[part], names=True)


def test_survival(script):
    both = script("CoxExample")
    both.run("x <- sweep(x, 2, colMeans(x))", "x = x - x.mean(axis=0)")
    both.run("fit <- glmnet(x, y, 'cox')", "fit = glmnet(x, y, 'cox')")
    both.assert_same_value("coef(fit, s = 0.04)", "coef(fit, s=0.04)")
    both.assert_same_value("apply(predict(fit, x), 2, Cindex, y = y)", "Cindex(predict(fit, x), y)")
    both.assert_same_text(
        "cv.glmnet(x, y, family = 'cox', type.measure = 'C')", "cv_glmnet(x, y, family='cox', type_measure='C')"
    )
    both.run("new <- x[1:3, ]; S <- Surv(y[, 1], y[, 2])", "new = x[:3]; S = Surv(y.time, y.status)")
    both.assert_same_text(
        "survfit(fit, s = 0.04, x = x, y = S, newx = new)", "survfit(fit, s=0.04, x=x, y=S, newx=new)"
    )
    both.run("tied <- Surv(ceiling(y[, 1]), y[, 2])", "tied = Surv(np.ceil(y.time), y.status)")
    for ties in ("breslow", "efron"):
        both.assert_same_value(
            f"coef(glmnet(x, tied, 'cox', lambda = 0, cox.ties = '{ties}'))",
            f"coef(glmnet(x, tied, 'cox', lambda_=0, cox_ties='{ties}'))",
        )
    both.run(
        "entry <- runif(1000); y <- stratifySurv(Surv(entry, entry + y[, 1], y[, 2]), rep(1:4, 250))",
        "entry = runif(1000); y = stratifySurv(Surv(entry, entry + y.time, y.status), np.tile([1, 2, 3, 4], 250))",
    )
    both.run("cv <- cv.glmnet(x, y, family = 'cox', nfolds = 5)", "cv = cv_glmnet(x, y, family='cox', nfolds=5)")
    both.assert_same_text("cv")
    both.assert_same_text("survfit(cv, x = x, y = y)", "survfit(cv, x=x, y=y)")


@pytest.mark.parametrize(
    ("family", "response"),
    [
        ("gaussian()", "y"),
        ("binomial(link='probit')", "1 * (y > 0)"),
        ("poisson()", "y * y"),
        ("quasipoisson()", "y * y"),
    ],
)
def test_family_objects(script, family, response):
    both = script("QuickStartExample")
    code = f"coef(glmnet(x, {response}, family={family}, nlambda=20))"
    both.assert_same_value(code, code)
