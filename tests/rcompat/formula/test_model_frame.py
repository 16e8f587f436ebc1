"""Rows, extras, new data and errors in formula calls."""

import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rcompat import Surv, data, lm, model_matrix
from rcompat._formula import Terms
from rcompat._formula.functions import FUNCTIONS
from rcompat._inputs import as_table, build_model_data, build_model_frame, evaluate_in_table, read_model_data
from rcompat._runtime.serialization import _decode, _encode
from tests.rcompat.errors import assert_raised_deliberately


@pytest.fixture
def cars():
    return data("mtcars").assign(box=lambda d: np.where(d["am"] == 1, "manual", "auto"))


def test_missing_rows_drop_their_weights_and_fold_labels(cars):
    cars.iloc[1, cars.columns.get_loc("qsec")] = np.nan
    weights = np.r_[1, 2, np.nan, 4:33]
    extras = {"weights": weights, "foldid": list("ab") * 16, "offset": "drat"}
    read = read_model_data("mpg ~ wt + offset(log(hp)) - qsec", cars, per_row=extras)
    kept = cars.drop(cars.index[1:3])
    assert read.dropped.tolist() == [1, 2]
    assert read.x.index.equals(kept.index)
    np.testing.assert_array_equal(read.y, kept["mpg"])
    np.testing.assert_array_equal(read.per_row["weights"], np.r_[1, 4:33])
    np.testing.assert_array_equal(read.per_row["foldid"], list("a" + "ba" * 14 + "b"))
    np.testing.assert_allclose(read.per_row["offset"], np.log(kept["hp"]) + kept["drat"])


@pytest.mark.parametrize(
    ("subset", "rows"),
    [([3, 1, 3], [2, 0, 2]), (-np.arange(3, 33), [0, 1]), (np.arange(32) > 29, [30, 31]), ("hp > 260", [28, 30])],
)
def test_subset_comes_after_the_variables_are_computed(cars, subset, rows):
    read = read_model_data("mpg ~ scale(wt)", cars, subset=subset)
    np.testing.assert_allclose(read.x.values[:, 0], ((cars["wt"] - cars["wt"].mean()) / cars["wt"].std()).iloc[rows])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"subset": [0, 1]}, "from 1"),
        ({"subset": [1, -2]}, "negatives"),
        ({"subset": [33]}, "1 to 32"),
        ({"subset": [True] * 5}, "subset has length 5"),
        ({"subset": "hp < 0"}, "selects no rows"),
        ({"per_row": {"weights": np.ones(31)}}, "weights has length 31, but data has 32"),
        ({"per_row": {"weights": "Wt"}}, "weights must name.*'wt'"),
        ({"per_row": {"offset": "box"}}, "offset must be numeric"),
    ],
)
def test_bad_rows(cars, arguments, message):
    with pytest.raises(ValueError, match=message):
        read_model_data("mpg ~ wt", cars, **arguments)


def test_unused_levels_are_kept_unless_asked_or_text(cars):
    cars = cars.assign(f=pd.Categorical(cars["cyl"]), t="c" + cars["cyl"].astype(int).astype(str))
    assert read_model_data("mpg ~ f + t", cars, subset="cyl != 6").x.names == ["f6", "f8", "tc8"]
    assert read_model_data("mpg ~ f + t", cars, subset="cyl != 6", drop_unused_levels=True).x.names == ["f8", "tc8"]


def test_candidates_are_recoded_from_one_frame(cars):
    full = Terms.parse("mpg ~ wt * box")
    frame = build_model_frame(full.union(Terms.parse("~ poly(hp, 2)")), cars)
    smaller = full.drop(full.terms[0])
    assert [frame.build_columns([coding])[1] for coding in frame.get_term_codings(smaller)] == [
        ["boxmanual"],
        ["boxauto:wt", "boxmanual:wt"],
    ]
    np.testing.assert_array_equal(build_model_data(frame, smaller).x, read_model_data(smaller.text, cars).x)


def test_the_model_matrix_of_a_fit(cars):
    fit = lm("mpg ~ wt + factor(cyl)", cars, subset="cyl > 4")
    pd.testing.assert_series_equal(model_matrix(fit) @ fit.coef(), fit.fitted_values)
    with pytest.raises(TypeError, match="formula"):
        model_matrix(fit, cars)


def test_strata_move_to_the_response(cars):
    read = read_model_data("Surv(mpg, vs) ~ wt + strata(cyl)", cars)
    assert isinstance(read.y, Surv)
    assert read.x.names == ["wt"]
    np.testing.assert_array_equal(read.y.strata, cars["cyl"] / 2 - 2)
    with pytest.raises(ValueError, match="interaction"):
        read_model_data("Surv(mpg, vs) ~ wt * strata(cyl)", cars)


@pytest.mark.parametrize(
    "term",
    [
        "poly(wt, 3) * box",
        "scale(hp) + ns(wt, 3) + bs(qsec, 5)",
        "cut(hp, 3) + cut(wt, quantile(wt), include.lowest = TRUE)",
        "relevel(factor(cyl), '8') + factor(gear, labels = c('a', 'b', 'c')) + ordered(carb)",
        "I(wt - mean(wt)) + I(scale(hp)^2) + I(wt > quantile(wt, 0.3)) + log(disp / max(disp)) + I(qsec/length(qsec))",
        "rank(hp) + as.numeric(factor(gear)) + as.integer(cut(hp, 3)) + ifelse(am == 1, factor(carb), factor(cyl))",
        "I(gear %in% carb) + I(poly(wt, 2) * 2) + I(hp - mean(mpg)) + exp(ns(wt, 2))",
        "I(ordered(cyl) > 6)",
        "C(factor(cyl), base = 2) + C(factor(gear), contr.sum(3))",
        pytest.param("abs(" * 98 + "wt" + ")" * 98, id="deep"),
    ],
)
def test_one_new_row_is_coded_as_in_training_after_saving(cars, term):
    read = read_model_data(f"mpg ~ {term}", cars)
    coding = _decode(pickle.loads(pickle.dumps(_encode(read.coding))))
    for new in (cars.iloc[[2]].drop(columns="mpg"), cars.iloc[2], cars.iloc[2].to_dict()):
        np.testing.assert_allclose(coding.read(new)[0].values, read.x.values[[2]], atol=1e-14)


def test_a_coding_does_not_grow_with_the_rows(cars):
    formula = "mpg ~ poly(wt, 2) + box + scale(hp)"
    small, large = (len(pickle.dumps(read_model_data(formula, pd.concat([cars] * k)).coding)) for k in (1, 100))
    assert large <= small + 100


def test_new_data_needs_only_the_columns_used_and_keeps_missing_rows(cars):
    coding = read_model_data("mpg ~ wt + box + hp - hp", cars).coding
    x, _ = coding.read(pd.DataFrame({"box": [None, "manual"], "wt": [1, None]}, index=[7, 7]))
    np.testing.assert_array_equal(x.values, [[1, np.nan], [np.nan, 1]])
    assert x.index.tolist() == [7, 7]
    coded = model_matrix("~ wt + box", cars).iloc[:, 1:]
    np.testing.assert_array_equal(coding.read(coded.iloc[:, ::-1])[0], coded)
    np.testing.assert_array_equal(coding.read(coded.to_numpy())[0], coded)


@pytest.mark.parametrize(("train", "new"), [([5, 100_000], [1e5, np.nan]), ([5.0, 1e5], [100_000])])
@pytest.mark.parametrize("term", ["factor(k)", "factor(k, levels = c(5, 100000))"])
def test_integers_and_doubles_are_the_same_level(term, train, new):
    coding = read_model_data(f"y ~ {term}", {"y": [1, 2], "k": train}).coding
    assert coding.read({"k": new})[0].values[0, 0] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"box": "Manual"}, "level 'Manual'.*'manual'"),
        ({"box": 1}, "box was a factor"),
        ({"wt": "heavy"}, "wt in newdata must be numeric"),
    ],
)
def test_bad_new_data(cars, change, message):
    with pytest.raises(ValueError, match=message):
        read_model_data("mpg ~ wt + box", cars).coding.read(cars.assign(**change), "newdata")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("MPG ~ .", "'MPG'.*Did you mean 'mpg'"),
        ("mpg ~ . - nosuch", "no column 'nosuch'"),
        ("mpg ~ poly(wt, d)", "Python variable"),
        ("mpg ~ ploy(wt)", "Did you mean 'poly'"),
        ("mpg ~ np.log(wt)", "Did you mean 'log'"),
        ("mpg ~ I(eval('1'))", "no function 'eval'"),
        ("mpg ~ poly(wt, 2, raw=True)", "write TRUE"),
        ("mpg ~ poly(wt, degre3=2)", "Did you mean 'degree'"),
        ("mpg ~ C(cyl)", r"factor\(x\)"),
        ("mpg ~ log()", "needs the argument 'x'"),
        ("mpg ~ is.na(NULL)", "needs the argument 'x'"),
        ("mpg ~ ifelse(TRUE, wt, hp)", "length 1"),
        ("mpg ~ sqrt(wt, 2)", "too many arguments"),
        ("mpg ~ log(box)", r"In log\(box\).*text"),
        ("mpg ~ log(.)", "only as a term"),
        ("mpg ~ mean(wt)", "length 1, but data has 32"),
        ("mpg ~ I(wt + 1:2)", "lengths 32 and 2"),
        ("mpg ~ I(factor(cyl) > 4)", "unordered"),
        ("mpg ~ poly(cyl, 3)", "distinct values, which is 3"),
        ("mpg ~ relevel(factor(cyl), '5')", "'5' is not one of the levels"),
        ("mpg ~ cut(wt, c(1, 1, 9))", "distinct"),
        ("mpg ~ bs(wt, knots = 100)", "strictly between"),
        ("mpg ~ factor(wt > 0)", "single level 'TRUE'"),
        ("mpg ~ log(am)", r"'log\(am\)'.*infinite.*'Hornet 4 Drive'"),
        ("mpg ~ Surv(wt, am)", "only be the response"),
        ("~ wt", "no response"),
        ("mpg ~ factor(wt):factor(hp):factor(qsec):factor(disp):factor(drat)", "limit is 1,000,000"),
    ],
)
def test_errors_name_the_cause(cars, formula, message):
    with pytest.raises(ValueError, match=message):
        read_model_data(formula, cars)


@pytest.mark.parametrize(
    ("formula", "message"),
    [("mpg ~ log(wt - 2)", "undefined for 4 values"), ("mpg ~ mpg + wt", "response mpg is also on the right")],
)
def test_warnings(cars, formula, message):
    with pytest.warns(UserWarning, match=message):
        model_matrix(formula, cars)


def test_a_matrix_too_large_for_memory_is_refused():
    n = 2_000_000
    with pytest.raises(ValueError, match=r"810,000 of them for a:b.*GB of memory"):
        model_matrix("~ a:b", {"a": pd.Categorical(np.arange(n) % 900), "b": pd.Categorical(np.arange(n) % 900)})


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16"])
def test_a_tall_frame_is_copied_once(dtype):
    frame = pd.DataFrame(np.ones((5000, 101), dtype=dtype)).add_prefix("x")
    frame["x0"] = np.r_[np.nan, np.ones(4999)]
    tracemalloc.start()
    x = read_model_data("x50 ~ .", frame).x.values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert x.flags.f_contiguous
    assert peak < 1.2 * x.nbytes


MIXED_FRAME = pd.DataFrame(
    {
        "x": [0.5, -1, 2, 3, np.nan, 7],
        "k": [1, 2, 3, 1, 2, 0],
        "t": ["a", "b", None, "a", "c", "b"],
        "o": pd.Categorical(list("abcabc"), ordered=True),
        "b": [True, False] * 3,
        "d": pd.date_range("2020-01-01", periods=6),
    }
)
ATOMS = st.sampled_from(
    [*MIXED_FRAME, *MIXED_FRAME, ".", "0", "1", "2", "1e308", "'a'", "NA", "NULL", "TRUE", "Inf", "c()"]
)
SYMBOLS = st.sampled_from(["+", "-", "*", "/", ":", "^", "%in%", "%%", "==", "<", "&", "|"])
NAMES = st.sampled_from([""] * 12 + ["df=", "degree=", "labels=", "levels=", "knots=", "na.rm=", "raw=", "x="])


def compound_strategy(inner):
    arguments = st.lists(st.builds("{}{}".format, NAMES, inner), max_size=3).map(", ".join)
    call = st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), arguments)
    return call | st.builds("({} {} {})".format, inner, SYMBOLS, inner) | st.builds("(!{})".format, inner)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=600)
@given(st.recursive(ATOMS, compound_strategy, max_leaves=5) | st.text("xkt.+-*:^()`'~,=1 %$\\", max_size=10))
def test_any_formula_gives_a_consistent_matrix_or_a_deliberate_error(predictors):
    read = None
    try:
        read = read_model_data(f"y ~ {predictors}", MIXED_FRAME.assign(y=1.0))
    except (ValueError, TypeError) as error:
        assert_raised_deliberately(error)
    if read is not None and not (len(read.dropped) and read.coding.design.factors):  # else a level may be absent
        recomputed = read.coding.read(MIXED_FRAME)[0]
        assert recomputed.names == read.x.names
        np.testing.assert_allclose(np.delete(recomputed.values, read.dropped, axis=0), read.x.values, atol=1e-12)


def test_a_variable_named_weights_drops_rows_as_the_weights_do():
    frame = {"y": [1, 2, 3, 4], "weights": [np.nan, 1, 2, 4], "w": [1, 1, np.nan, 1]}
    assert read_model_data("y ~ weights", frame, per_row={"weights": "w"}).dropped.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("name", "formula"),
    [("wheel-base", "y ~ wheel-base"), ("2019", "y ~ 2019"), ("2019", "2019 ~ y"), ("cost (EUR)", "y ~ cost (EUR)")],
)
def test_error_for_a_non_syntactic_name_says_backticks(name, formula):
    with pytest.raises(ValueError, match=f"backticks: `{re.escape(name)}`"):
        read_model_data(formula, {"y": [1, 2], name: [3, 5]})


def test_offset_expression_uses_the_training_mean(cars):
    design = read_model_data("mpg ~ wt", cars, per_row={"offset": "hp - mean(hp)"}).coding.design
    offset = evaluate_in_table("hp - mean(hp)", "offset", as_table(cars.iloc[:2]), "new", design.training_state)
    np.testing.assert_allclose(offset, cars["hp"].iloc[:2] - cars["hp"].mean())


def test_a_design_without_nested_state_evaluates_nested_calls_on_the_new_rows(cars):
    design = read_model_data("mpg ~ I(wt - mean(wt))", cars).coding.design
    design.training_state = {}
    assert design.build_predictors(as_table({"wt": [1, 3]}))[0].values.ravel().tolist() == [-1, 1]
    assert design.training_state == {}


def test_new_values_are_ranked_among_the_training_values():
    coding = read_model_data("y ~ rank(x)", {"y": [0] * 4, "x": [10, 20, 20, 30]}).coding
    np.testing.assert_array_equal(coding.read({"x": [20, 25, 0, np.nan]})[0].values.ravel(), [2.5, 3.5, 0.5, np.nan])


def test_contrasts_argument_takes_names_and_matrices(cars):
    def build(contrasts):
        return build_model_data(build_model_frame("mpg ~ box", cars.iloc[2:4], contrasts=contrasts)).x

    assert build({"box": "contr.sum"}).values.tolist() == [[-1], [1]]
    labelled = build({"box": pd.DataFrame({"half": [0.5, -0.5]}, index=["manual", "auto"])})
    assert (labelled.names, labelled.values.tolist()) == (["boxhalf"], [[0.5], [-0.5]])
    linear = build_model_frame("mpg ~ factor(cyl)", cars, contrasts={"factor(cyl)": pd.DataFrame({"a": [1, 2, 3]})})
    assert build_model_data(linear).x.names == ["factor(cyl)a"]
    with pytest.raises(ValueError, match="3 rows for 2 levels"):
        build({"box": np.eye(3)})


def test_new_text_is_compared_in_the_training_order_of_levels():
    sizes = pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True)
    coding = read_model_data("y ~ I(size > 'M')", {"y": [1, 2, 3], "size": sizes}).coding
    assert coding.read({"size": ["L", "S"]})[0].values.ravel().tolist() == [1, 0]
    with pytest.raises(ValueError, match="did not have the level 'XL'"):
        coding.read({"size": "XL"})
