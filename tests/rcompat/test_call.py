import inspect
from dataclasses import dataclass

import numpy as np
import pytest

from rcompat import Gamma, Surv, binomial, data, glm
from rcompat._output import Call, r_function
from tests.reference import load

R = load("base")
GLOBAL_GRID = np.ones(50)


@dataclass
class Fit:
    call: Call | None = None


@r_function("fit.model", also=["thresh", "intercept", "maxit", "exclude", "control"])
def fit_model(x, y=None, weights=None, lambda_=None, lambda_min_ratio=None, family=None, scope=None, **more):
    return Fit()


def test_constants_match_r_in_format_order_and_line_breaks():
    x = np.ones((3, 2))
    fit = fit_model(
        x,
        thresh=1e-7,
        lambda_=[1, 0.5],
        weights=None,
        family="poisson",
        intercept=False,
        maxit=100_000,
        exclude=range(2, 5),
    )
    assert f"{fit.call}\n" == R["call_constants"]


def test_formulas_are_deparsed():
    cars = data("mtcars")
    formula = "mpg~cyl+disp+hp+drat+wt+qsec+vs+am+gear+carb+I(wt^2)+log(hp)"
    fit = fit_model(formula, cars, weights="hp", scope={"lower": "~wt", "upper": "~.^2"})
    assert f"{fit.call}\n" == R["call_formula"]


@pytest.mark.parametrize(("text", "code"), [("a-b", "`a-b`"), ("b-a", "b - a"), ("a b", "`a b`"), ("1 / a", "1/a")])
def test_text_for_weights_is_a_column_or_else_code(text, code):
    frame = {"a": [1], "b": [2], "a-b": [3], "a b": [4]}
    assert fit_model("b ~ a", frame, weights=text).call.text.endswith(f"weights = {code})")


def test_objects_are_shown_by_variable_name():
    x, cars = np.ones((3, 2)), data("mtcars")
    fit = fit_model(x, cars["mpg"], family=Gamma(link="log"), control={"trace_it": 1})
    assert f"{fit.call}\n" == R["call_objects"]
    assert fit_model(cars, lambda_=GLOBAL_GRID).call.text == "fit.model(x = cars, lambda = GLOBAL_GRID)"


def test_of_two_names_for_an_object_the_one_written_is_shown():
    x = np.ones((3, 2))
    alias, cars = x, data("mtcars")
    view = cars.iloc[:, :3]
    assert fit_model(alias, cars["cyl"]).call.text == "fit.model(x = alias, y = cars$cyl)"
    assert fit_model(x, view["cyl"]).call.text == "fit.model(x = x, y = view$cyl)"


def test_survival_times_are_shown_as_written():
    cars = data("mtcars")
    time = cars["mpg"].to_numpy()
    assert fit_model(Surv(time, event=cars["am"])).call.text == "fit.model(x = Surv(time, event = cars$am))"
    assert fit_model(Surv(time)[:5]).call.text == "fit.model(x = <Surv>)"
    with pytest.raises(TypeError, match=r"Surv\(\) has no argument 'evnt'. Did you mean 'event'"):
        Surv(time, evnt=cars["am"])


def test_families_and_fits():
    assert fit_model(1, family=binomial).call.text == "fit.model(x = 1, family = binomial)"
    text = fit_model(fit_model(1), family=binomial()).call.text
    assert text == "fit.model(x = fit.model(x = 1), family = binomial())"


def test_unnamed_data_shows_only_its_size():
    cars = data("mtcars")
    text = fit_model(cars.iloc[:3], [7, 8, 9], weights=cars["wt"] * 2, lambda_=np.ones((2, 4))).call.text
    assert text == "fit.model(x = <3 x 11 table>, y = <3 values>, weights = <32 values>, lambda = <2 x 4 matrix>)"


def test_a_call_can_be_recorded_as_written():
    written = r_function("f", matched=False)(fit_model.__wrapped__)
    assert written("y~.", 2, family="a", lambda_=3).call.text == 'f(y ~ ., 2, family = "a", lambda = 3)'


def test_an_existing_call_is_kept():
    assert r_function("outer")(lambda: fit_model(1))().call.name == "fit.model"


def test_editing_a_call():
    call = Call("f", [(None, "x"), ("a", "1"), ("b", "2")])
    edited = call.with_name("g").with_argument("a", "3").without_arguments("b").with_argument("c", "TRUE")
    assert (call.text, edited.text) == ("f(x, a = 1, b = 2)", "g(x, a = 3, c = TRUE)")


@pytest.mark.parametrize(
    ("keyword", "suggestion"), [("lamda", "lambda_"), ("lambda.min.ratio", "lambda_min_ratio"), ("tresh", "thresh")]
)
def test_an_unknown_keyword_gets_the_nearest_name(keyword, suggestion):
    with pytest.raises(TypeError, match=f"fit_model.. has no argument '{keyword}'. Did you mean '{suggestion}'"):
        fit_model(1, **{keyword: 1})


def test_arbitrary_keywords_pass_and_the_signature_is_kept():
    assert r_function("plot")(lambda **style: style)(color="red") == {"color": "red"}
    assert list(inspect.signature(fit_model).parameters)[:2] == ["x", "y"]


def test_unnamed_arguments_fill_the_remaining_parameters():
    cars = data("mtcars")
    fit = glm("am ~ wt", cars, family="binomial")
    assert fit.call.text == 'glm(formula = am ~ wt, family = "binomial", data = cars)'
    assert fit.coef().equals(glm("am ~ wt", "binomial", cars).coef())


@dataclass
class Recorded:
    arguments: dict
    call: object = None


def make_fitter(matched):
    @r_function("fit", also=["family"], matched=matched)
    def fit(x=None, nfolds=10, nlambda=100, lambda_=None, lambda_min_ratio=None, **options):
        return Recorded({"nfolds": nfolds, "nlambda": nlambda, "lambda_": lambda_, **options})

    return fit


def test_unique_prefixes_of_argument_names():
    fit = make_fitter(True)(fam="cox", nfold=5, **{"lambda": 1})
    assert fit.arguments == {"nfolds": 5, "nlambda": 100, "lambda_": 1, "family": "cox"}
    assert fit.call.text == 'fit(nfolds = 5, lambda = 1, fam = "cox")'
    assert make_fitter(False)(nfold=5).call.text == "fit(nfold = 5)"
    assert make_fitter(True)(nfolds=5, n=7).arguments["nlambda"] == 7


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": 1}, "begins 'nfolds', 'nlambda'"),
        ({"nf": 1, "nfo": 2}, "'nfolds' twice"),
        ({"nflods": 1}, "mean 'nfolds'"),
    ],
)
def test_ambiguous_repeated_and_unknown_names(keywords, message):
    with pytest.raises(TypeError, match=message):
        make_fitter(True)(**keywords)


def test_a_prefix_prefers_own_parameters_to_forwarded_ones():
    @r_function("fit", also=["type_gaussian"])
    def fit(type_measure=None, **options):
        return type_measure, options

    assert fit(type="auc", type_g="naive") == ("auc", {"type_gaussian": "naive"})
