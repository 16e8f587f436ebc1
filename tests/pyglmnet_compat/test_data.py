"""Data as users hold it, and data that is hard to fit."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyglmnet_compat import bigGlm, coef, cv_glmnet, gglasso, glmnet, glmnet_control, predict, relax_glmnet
from rcompat import Surv, data, lm, model_matrix
from tests.pyglmnet_compat.problems import FAMILIES, make_offset, make_problem, stack_coefficients
from tests.reference import assert_close

pytestmark = pytest.mark.filterwarnings("error")
x, y = map(make_problem("gaussian").get, "xy")
frame = pd.DataFrame(x, index=np.arange(90)[::-1] * 2, columns=list("abcdef"))
folds = np.arange(90) % 3


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


def split_entries(values):
    """Every entry as two halves, in no order, with explicit zeros."""
    rows, columns = np.tile(np.indices(values.shape).reshape(2, -1)[:, ::-1], 2)
    return sparse.coo_array((values[rows, columns] / 2, (rows, columns)))


DENSE = {
    "read-only": read_only,
    "strided": lambda values: np.repeat(values[::-1], 2, axis=-1)[::-1][..., ::2],
    "column-major": np.asfortranarray,
    "float32": np.float32,
    "int8": np.int8,
    "big-endian": lambda values: values.astype(">f8"),
    "objects": lambda values: values.astype(object),
    "lists": np.ndarray.tolist,
    "nullable": lambda values: pd.DataFrame(values).astype("Int64"),
}
SPARSE = {"csr_matrix": sparse.csr_matrix, "lil": sparse.lil_array, "split entries": split_entries}


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("form", DENSE | SPARSE)
def test_any_array_gives_the_clean_result(family, form):
    clean = {"x": np.round(x), "y": np.round(abs(y)), "weights": 1.0 + folds, "offset": np.arange(90.0) % 2}
    held = {name: DENSE.get(form, np.asarray)(values) for name, values in clean.items()}
    held["x"] = (DENSE | SPARSE)[form](clean["x"])
    expected, actual = (cv_glmnet(**given, family=family, foldid=folds, nlambda=10) for given in (clean, held))
    assert_close(actual.cvm, expected.cvm, 1e-10)
    assert_close(
        predict(actual, held["x"], newoffset=held["offset"]), predict(expected, clean["x"], newoffset=clean["offset"])
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("storage", [np.asfortranarray, sparse.csc_array])
def test_no_input_is_changed(family, storage):
    given = make_problem(family) | {"weights": 1.0 + folds, "offset": make_offset(family, 90), "foldid": folds}
    given |= {"x": storage(given["x"]), "lambda_": np.array([0.01, 0.1]), "penalty_factor": np.arange(-1.0, 5)}

    def copy_inputs():
        return {name: np.array(v.data if sparse.issparse(v) else v) for name, v in given.items() if name != "family"}

    def overwrite_arguments(x, y, weights):
        x *= 0
        weights[:] = 0

    before = copy_inputs()
    cv_glmnet(**given, relax=True, exclude=overwrite_arguments)
    np.testing.assert_equal(copy_inputs(), before)


def test_results_follow_the_new_data():
    fit = glmnet(frame, y)
    one, several = predict(fit, frame, s=0.1), predict(fit, frame[list("fedcba")], s=[0.1, 0.2])
    assert (one.shape, several.shape) == ((90,), (90, 2))
    assert one.index.equals(frame.index)
    assert several.index.equals(frame.index)
    assert_close(several.iloc[:, 0], one, 1e-12)
    assert type(predict(fit, x, s=0.1)) is np.ndarray
    assert list(coef(fit, s=0.1).index) == ["(Intercept)", *"abcdef"]


@pytest.mark.parametrize("labelled", [pd.Series, dict])
def test_values_labelled_by_column_are_matched_by_name(labelled):
    values = [1, 2, 2, 3, 1, 4]
    backwards = labelled(dict(zip("fedcba", values[::-1], strict=True)))
    assert_close(coef(glmnet(frame, y, penalty_factor=backwards)), coef(glmnet(frame, y, penalty_factor=values)))
    assert_close(coef(gglasso(frame, y, backwards)), coef(gglasso(frame, y, values)))


def test_a_fit_that_is_loaded_partly_read_only_still_interpolates():
    fit = glmnet(x, y)
    expected = coef(fit, s=0.05)
    fit._path.coefficients.flags.writeable = False
    assert coef(fit, s=0.05).equals(expected)


def test_the_largest_float_is_no_limit():
    assert_close(coef(glmnet(x, y, lower_limits=-sys.float_info.max)), coef(glmnet(x, y)), 0, 0)


@pytest.mark.parametrize("labels", [[False, True], [-1, 1], ["no", "yes"], pd.Categorical(["z", "a"], ["z", "u", "a"])])
def test_predicted_classes_keep_the_input_labels(labels):
    codes = (y > 2).astype(int)
    expected = predict(glmnet(x, codes, family="binomial"), x, s=0.02, type="class")
    actual = predict(glmnet(x, pd.Series(labels).iloc[codes].array, family="binomial"), x, s=0.02, type="class")
    assert actual.tolist() == [labels[code] for code in expected]


def test_a_formula_is_its_model_matrix_without_incomplete_rows():
    cars = data("mtcars").assign(fold=np.arange(32) % 3)
    cars.loc[cars.index[[2, 9]], "wt"] = np.nan
    formula, whole = "mpg ~ wt * factor(cyl) + log(hp)", cars.dropna()
    columns = model_matrix(formula, data=whole).iloc[:, 1:]
    actual = cv_glmnet(formula, data=cars, weights="carb", foldid="fold")
    expected = cv_glmnet(columns, whole["mpg"], weights=whole["carb"], foldid=whole["fold"])
    assert actual.glmnet_fit.dropped.tolist() == [2, 9]
    assert_close(actual.cvm, expected.cvm, 1e-12)
    predicted = predict(actual, newdata=cars, s="lambda.min")
    assert_close(predicted.dropna(), predict(expected, columns, s="lambda.min"), 1e-12, names=True)
    refit = {"s": 0.123, "exact": True}
    assert_close(
        coef(actual, data=cars, weights="carb", **refit),
        coef(expected, x=columns, y=whole["mpg"], weights=whole["carb"], **refit),
    )


def test_a_formula_without_an_intercept():
    table = frame.assign(y=y)
    assert_close(coef(glmnet("y ~ . - 1", table)), coef(glmnet(frame, y, intercept=False)), names=True)


def test_a_single_column_can_be_fitted():
    fit = glmnet(x[:, :1], y, lambda_=0)
    assert_close(coef(fit), np.polyfit(x[:, 0], y, 1)[::-1])


@pytest.mark.parametrize("tighter", [{"thresh": 1e-16}, {"control": {"thresh": 1e-16}}])
def test_relaxing_later_takes_a_new_threshold_and_keeps_the_other_controls(tighter):
    cars = data("mtcars")
    x, y = cars.drop(columns="mpg"), cars["mpg"]
    fit = relax_glmnet(glmnet(x, y, maxit=10**6), x, y=y, **tighter)
    np.testing.assert_allclose(fit.coef(fit.lambda_[-1], gamma=0), lm("mpg ~ .", cars).coef(), rtol=1e-4)
    assert fit._options["control"]["maxit"] == 10**6


def test_session_controls_apply_until_reset():
    try:
        assert glmnet_control(fdev=0, devmax=1)["fdev"] == 0
        assert len(glmnet(x, y, nlambda=60).lambda_) == 60
    finally:
        assert glmnet_control(factory=True)["fdev"] == 1e-5
    assert len(glmnet(x, y, nlambda=60).lambda_) < 60


def test_a_rare_class():
    with pytest.raises(ValueError, match=r"'rare'.*only one row"):
        glmnet(x, ["rare"] + ["common"] * 89, family="binomial")
    two = ["rare"] * 2 + ["common"] * 88
    with pytest.warns(UserWarning, match="'rare' has only 2 rows"), pytest.raises(ValueError, match=r"fold 0.*'rare'"):
        cv_glmnet(x, two, family="binomial", foldid=folds)


def test_no_events():
    with pytest.raises(ValueError, match="no events"):
        glmnet(x, Surv(abs(y), np.zeros(90)), family="cox")
    with pytest.raises(ValueError, match=r"fold 2 left out.*no events"):
        cv_glmnet(x, Surv(abs(y), folds == 2), family="cox", foldid=folds)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("p", [6, 400])
def test_a_response_that_is_constant_without_one_fold(family, p):
    wide, names = make_problem("gaussian", 90, p)["x"], np.array(["east", "north", "west"])[folds]
    with pytest.raises(ValueError, match="fold north left out: y is constant"):
        cv_glmnet(wide, np.where(folds == 1, abs(y), 0.1), family=family, foldid=names)


def test_separated_classes():
    split = x[:, 0] > np.median(x[:, 0])
    assert (predict(glmnet(x, split, family="binomial"), x, type="class")[:, -1] == split).all()
    with pytest.warns(UserWarning, match="separated"):
        bigGlm(x, split, family="binomial")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("budget", "code"), [({"maxit": 60}, 0), ({"pmax": 3}, 10_000)])
def test_a_truncated_path_keeps_the_converged_solutions(family, budget, code):
    given = make_problem(family)
    with pytest.warns(UserWarning, match=f"Raise {next(iter(budget))}"):
        cut = glmnet(**given, **budget)
    count = len(cut.lambda_)
    assert cut.jerr == -(code + count + 1)
    assert_close(stack_coefficients(cut), stack_coefficients(glmnet(**given))[:, :, :count], 0, 0)


@pytest.mark.parametrize("seed", [5, 8, 9])
def test_a_cox_path_ends_where_it_diverges(seed):
    """Efron's steps can diverge on few rows with many ties, to risks so extreme that the deviance stands still."""
    random = np.random.default_rng(seed)
    skewed = np.exp(random.normal(size=(20, 18)))
    with pytest.warns(UserWarning, match="diverged"):
        fit = glmnet(
            skewed,
            Surv(random.integers(1, 4, 20), np.ones(20)),
            family="cox",
            cox_ties="efron",
            control={"center": False},
        )
    assert fit.jerr == -(len(fit.lambda_) + 1)
    assert (np.diff(fit.dev_ratio) > 0).all()


def test_the_folds_share_one_warning():
    with pytest.warns(UserWarning, match="pmax") as caught:
        cv_glmnet(x, y, pmax=3, foldid=folds)
    assert [str(each.message)[:11] for each in caught] == ["The path st", "With fold 0"]
    assert {each.filename for each in caught} == {__file__}


@pytest.mark.parametrize(("lambdas", "words"), [([1, 0.5], "below the smallest"), ([0.5], "only at lambda")])
def test_an_s_outside_the_path(lambdas, words):
    fit = glmnet(x, y, lambda_=lambdas)
    with pytest.warns(UserWarning, match=words):
        assert_close(coef(fit, s=0.1), coef(fit, s=0.5), 0, 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_sparse_x_is_never_made_dense(family):
    n, rng = 4000, np.random.default_rng(0)
    given = make_problem(family, n) | {"nlambda": 4, "lambda_min_ratio": 0.5, "nfolds": 3}
    noise = sparse.coo_array((rng.normal(size=5 * n), rng.integers(0, n, (2, 5 * n))), shape=(n, n))
    given["x"] = sparse.hstack([given["x"], noise], format="csr")
    cv_glmnet(**given)  # compiling takes memory too
    tracemalloc.start()
    try:
        cv = cv_glmnet(**given)
        predict(cv, given["x"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cv.nzero[-1] > 0
    assert peak < 2 * n * n  # a quarter of the dense array


@pytest.mark.parametrize("by_formula", [False, True])
def test_classes_that_differ_only_in_spaces_get_one_warning(by_formula):
    classes = ["yes", "yes ", "no"] * 30
    arguments = ("y ~ .", frame.assign(y=classes)) if by_formula else (x, classes)
    with pytest.warns(UserWarning, match="y has both 'yes' and 'yes '") as caught:
        glmnet(*arguments, family="multinomial", nlambda=3)
    assert len(caught) == 1


@pytest.mark.parametrize("family", ["gaussian", "mgaussian"])
def test_a_missing_value_in_sparse_rows_affects_only_the_fits_that_use_it(family):
    given = make_problem(family)
    fit, new = glmnet(**given), given["x"][:4].copy()
    new[1, 0] = np.nan
    dense = predict(fit, new)
    assert 0 < np.isnan(dense[1]).sum() < dense[1].size
    np.testing.assert_allclose(predict(fit, sparse.csc_array(new)), dense)


@pytest.mark.parametrize("s", [0.1, [0.1, 0.2]])
def test_renaming_the_prediction_index_does_not_modify_the_data_index(s):
    new = frame.copy()
    predict(glmnet(new, y), new, s=s).index.name = "row"
    assert new.index.name is None
