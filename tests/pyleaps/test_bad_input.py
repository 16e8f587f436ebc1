import numpy as np
import pytest

from pyleaps import coef, cv_regsubsets, leaps, plot, predict, regsubsets, summary, vcov
from rcompat import data

mtcars = data("mtcars")
x, y = mtcars.iloc[:, 1:], mtcars["mpg"]
wide = np.random.default_rng(1).normal(size=(32, 50))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nbest": 0}, "nbest must be at least 1"),
        ({"nbest": 41}, "really_big=True"),
        ({"x": wide}, "really_big=True"),
        ({"x": wide, "nbest": 1e15, "nvmax": 25, "really_big": True}, "nbest=.* GB of memory"),
        ({"nvmax": 2.5}, "nvmax must be a whole number"),
        ({"nvmax": 2, "force_in": [1, 2]}, "nvmax counts the 2 columns of force_in"),
        ({"force_in": 0}, "force_in counts columns from 1"),
        ({"force_out": "wtt"}, "Did you mean 'wt'"),
        ({"force_in": "hp", "force_out": 3}, "'hp' is in both"),
        ({"force_out": range(1, 11)}, "nothing to select"),
        ({"x": x.assign(hp=1.0), "force_in": "hp"}, "force_in includes 'hp'"),
        ({"x": np.ones((32, 2))}, "every free column is constant"),
        ({"x": x.assign(hp=np.inf)}, "'hp'.* infinite"),
        ({"x": x.assign(hp="high")}, "'hp'.* numeric"),
        ({"x": "mpg ~ 1", "y": mtcars}, "no predictor"),
        ({"x": "cbind(mpg, hp) ~ wt", "y": mtcars}, "response cbind"),
        ({"x": x[:1], "y": y[:1]}, "only 1 sample"),
        ({"y": np.full(32, 0.1)}, "response is constant"),
        ({"y": y * 1e200}, "Rescale"),
        ({"y": y.to_numpy()[1:]}, "y has length 31"),
        ({"y": y.sort_values()}, "another order"),
        ({"weights": -y}, "weights must not be negative"),
        ({"weights": 0 * y}, "weights are all zero"),
        ({"method": "both"}, "method must be one of"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"y": mtcars["gear"].astype("category")}, "y must be numeric, but is a factor"),
        ({"y": mtcars["am"].where(y > 11).astype("category")}, "y has a missing value"),
        ({"na_action": "na.pass"}, "na_action must be one of"),
        ({"x": "mpg ~ wt", "y": mtcars.assign(wt=x["wt"].where(y < 22)), "na_action": "na.fail"}, "position 2 "),
        ({"force_in": (x.mean() > 100).rename({"hp": "power"})}, "force_in lacks the model's column 'hp'"),
        ({"nested": 2}, "nested must be True or False"),
        ({"nvmx": 3}, "Did you mean 'nvmax'"),
    ],
)
def test_regsubsets(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        regsubsets(**{"x": x, "y": y} | arguments)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda fit: coef(fit), "id must say which model"),
        (lambda fit: coef(fit, 0), "from 1.* not 0"),
        (lambda fit: vcov(fit, [1, 9]), "1 to 8, not 9"),
        (lambda fit: coef(fit, "bic"), "id must be a single number"),
        (lambda fit: predict(fit, x.drop(columns="wt"), 1), "lacks the model's column 'wt'"),
        (lambda fit: summary(fit, df=-1), "df must be at least 1"),
        (lambda fit: summary(fit).best("aic"), "criterion must be one of"),
        (lambda fit: plot(fit, scale="aic"), "scale must be one of"),
        (lambda fit: plot(fit, labels=["a"]), "labels must have one entry"),
        (lambda fit: plot(fit, col="no such colour"), "col must be"),
        (lambda fit: plot(summary(fit), ax=plot(fit)), "one Axes for each of the 3"),
        (lambda fit: cv_regsubsets(x, y, nfolds=1), "nfolds must be at least 2"),
        (lambda fit: cv_regsubsets(x, y, np.arange(32) % 2, foldid=np.arange(32) % 2), "two folds"),
        (lambda fit: coef(cv_regsubsets(x, y), s=9), "s must be at most 8"),
        (lambda fit: leaps("mpg ~ .", mtcars), "use regsubsets"),
        (lambda fit: leaps(wide, y), "allows 31 columns"),
        (lambda fit: leaps(x.assign(hp=x["cyl"]), y), "column 3 "),
        (lambda fit: leaps(x, y, names=["a"]), "names must have one entry"),
    ],
)
def test_other_functions(use, message):
    fit = regsubsets(x, y)
    with pytest.raises((ValueError, TypeError), match=message):
        use(fit)


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward", "seqrep"])
def test_read_only_strided_input_gives_the_clean_result(method):
    values = np.repeat(x.to_numpy(), 2, axis=1)[:, ::2]
    values.flags.writeable = False
    actual, expected = regsubsets(values, y.tolist(), method=method), regsubsets(x, y, method=method)
    np.testing.assert_allclose(summary(actual).rss, summary(expected).rss)
