"""`assert_matches_r` notices a change in any field, and says where and why."""

import copy
import dataclasses

import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import cv_glmnet, glmnet
from pyleaps import leaps, regsubsets
from rcompat import Surv, lm, saveRDS, set_seed
from rcompat._interchange.fields import get_fields, is_result
from rcompat.testing import assert_matches_r
from tests.rcompat.interchange.stored import FOLDS, MTCARS, X, Y, read_file

FITS = [
    *(
        ("glmnet", name, "fit")
        for name in ("gaussian", "binomial", "grouped", "family_object", "relaxed", "cv", "cv_relaxed")
    ),
    *(
        ("survival", name, "fit")
        for name in ("cox", "summary", "curves", "curves_summary", "difference", "zph", "concordance")
    ),
    *(("tuned", name, "fit") for name in ("pcr", "plsr", "glmnet")),
    *(("gglasso", name, "fit") for name in ("ls", "cv_logit")),
    *(("regsubsets", "backward", part) for part in ("fit", "summary")),
    *(("models", name, part) for name in ("stepped", "rows", "gamma") for part in ("fit", "summary")),
]
# Stored fields that no compared value depends on: the call, counts of work, and what serves only refits or printing.
UNCOMPARED_FIELDS = {
    *("call", "pass_count", "notes", "dropped", "_options", "_refit_needs", "_class_labels", "_control", "heading"),
    *("_source", "design", "_rows", "aliases", "_prints_correlation", "_row_names", "_is_weighted", "_index"),
    *("_dropped_count", "_excluded_count", "_relaxed_indices", "failures", "verboseIter", "allowParallel"),
    *("terms", "_robust", "_reader", "_shape", "_fitted", "_fitted_probabilities"),
}
# Fields that repeat others in these classes, or that they do not use.
REDUNDANT_FIELDS = {
    "gglasso": ("deviance_ratio", "null_deviance"),
    "regsubsets": ("column_count", "names"),
    "models": ("column_count",),
    "tuned": ("column_count",),
    "survival": ("column_count", "names", "design_columns", "assign", "strata"),
}


def get_mismatch(actual, expected, **tolerances):
    with pytest.raises(AssertionError) as caught:
        assert_matches_r(actual, expected, **tolerances)
    return str(caught.value)


def iterate_perturbations(value, path=""):
    """Yield the path of each stored number, flag or label, and a copy of `value` in which it has changed."""
    if is_result(value):
        for name in {field.name for field in dataclasses.fields(value)} - UNCOMPARED_FIELDS:
            for inner_path, changed in iterate_perturbations(getattr(value, name), f"{path}.{name}"):
                duplicate = object.__new__(type(value))  # without cached properties
                vars(duplicate).update({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
                vars(duplicate)[name] = changed
                yield inner_path, duplicate
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ((inner, value | {key: each}) for inner, each in iterate_perturbations(item, f"{path}[{key}]"))
    elif isinstance(value, pd.DataFrame):
        for name, column in value.items():
            yield f"{path}[{name}]", value.assign(**{name: perturb_value(column)})
    elif isinstance(value, list) or (value is not None and np.size(value)):
        yield path, perturb_value(value)


def perturb_value(value):
    if isinstance(value, list):
        return [*value[:-1], perturb_value(value[-1])] if value else ["x"]
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(value).rename_categories(lambda level: level + "x")
    if isinstance(value, pd.Series):
        return pd.Series([perturb_value(each) for each in value], value.index)
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return np.append(value.flat[:-1], ~value.flat[-1]).reshape(value.shape)
    if isinstance(value, np.ndarray):
        changed = value.copy()
        index = np.nan_to_num(np.abs(value.astype(float))).argmax()
        changed.flat[index] = perturb_value(value.flat[index].item())
        return changed
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return {"log": "identity", "Gamma": "gaussian", "gaussian": "poisson"}.get(value, value + "x")
    return value - 1 if isinstance(value, int) else value * (1 + 1e-5) if value else 1e-5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("file", "name", "part"), FITS)
def test_a_change_in_any_stored_field_is_detected(file, name, part):
    expected = read_file(file)[name][part]
    assert_matches_r(copy.deepcopy(expected), expected)
    undetected_paths, count = [], 0
    for path, changed in iterate_perturbations(expected):
        count += 1
        try:
            assert_matches_r(changed, expected)
        except (AssertionError, ValueError, IndexError, np.linalg.LinAlgError):  # some changes make a fit inconsistent
            continue
        undetected_paths.append(path)
    assert count >= 5
    assert [path for path in undetected_paths if not path.endswith(REDUNDANT_FIELDS.get(file, ()))] == []


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        ([1.0, 2.0, 3.3], np.array([1.0, 2.1, 3.0]), "2 of 3 values differ; the worst at [2] is 3.3, but R has 3.0"),
        ([1e35, 1.0, 2.0], np.array([1e35, 1.0, 2.001]), "at [2]"),
        ([1.0, np.nan], np.array([1.0, 2.0]), "nan, but R has 2.0"),
        ([1.0, 2.0], np.array([1.0, np.inf]), "R has inf"),
        (1e-20, 0.0, "R has 0.0"),
        (1.0, np.ones(3), "shape (1,), but R has (3,)"),
        (np.ones((2, 3)), np.ones((3, 2)), "shape"),
        (pd.Series({"a": 1, "b": 1}), pd.Series({"b": 1, "a": 1}), "another order"),
        (pd.Series({"a": 1}), pd.Series({"b": 1}), "labels"),
        (
            pd.DataFrame({"a": [1e9, 1e9], "p": [1e-20, 1e-21]}),
            pd.DataFrame({"a": [1e9, 1e9], "p": [1e-20, 2e-21]}),
            "['p']",
        ),
        (pd.Categorical(["x", "y"]), pd.Categorical(["x", "y"], ["y", "x"]), "level order"),
        (["a", None], np.array(["a", "NA"], dtype=object), "None, but R has 'NA'"),
        ({"a": 1}, {"a": 1, "b": 2}, "b: only R has it"),
        ({"a": 1, "b": 2}, {"a": 1}, "b: R does not have it"),
        ([np.ones(2)], [np.ones(2), np.ones(2)], "[1]: only R has it"),
        (None, 1.0, "None, but R has a float"),
        (None, None, "nothing to compare"),
        (lm("mpg ~ wt", MTCARS), {"call": "lm()"}, "but R has"),
        (lm("mpg ~ wt", MTCARS), {"unknown": 1.0}, "only R has it"),
        (lm("mpg ~ wt", MTCARS), lm("mpg ~ wt", MTCARS).summary(), "a Lm, but R has a LmSummary"),
    ],
)
def test_differences_are_described(actual, expected, message):
    assert message in get_mismatch(actual, expected)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.array([1.0, 2.0]), pd.DataFrame({"s0": [1.0, 2.0]}, ["a", "b"])),
        (pd.Series([1.0, 2.0], [0, 5]), pd.Series({"1": 1.0, "6": 2.0})),
        ([1, 0], np.array(["1", "0"], dtype=object)),
        ([[1, 2], [3, 4]], np.array([[1.0, 2.0], [3.0, 4.0]])),
        ({"lambda_min": 1.0}, {"lambda.min": 1.0 + 1e-9}),
        ([1e-17, 1.0, np.nan], np.array([0.0, 1.0, np.nan])),
        ("first\nsecond", np.array(["first", "second"], dtype=object)),
        ("setosa", "setosa"),
    ],
)
def test_equivalent_forms_match(actual, expected):
    assert_matches_r(actual, expected)


def test_tolerances_and_paths(tmp_path):
    saveRDS(np.array([1.0, 0.0]), tmp_path / "expected.rds")
    assert_matches_r([1.001, 0.0], str(tmp_path / "expected.rds"), 1e-2)
    assert_matches_r([1.0, 1e-6], tmp_path / "expected.rds", atol=1e-5)
    assert "1.001" in get_mismatch([1.001, 0.0], tmp_path / "expected.rds")
    with pytest.raises(FileNotFoundError):
        assert_matches_r("absent.rds", "absent.rds")
    with pytest.raises(ValueError, match="rtol"):
        assert_matches_r(1, 1, np.nan)


def test_a_result_is_compared_with_a_plain_list():
    result = leaps(X, Y)
    fields = get_fields(result)
    assert_matches_r(result, {"which": fields["which"], "Cp": fields["Cp"]})
    assert "Cp: " in get_mismatch(result, {"Cp": fields["Cp"] + 1})


def test_other_folds_are_named():
    set_seed(1)
    expected = read_file("glmnet")["cv"]["fit"]
    assert "other folds" in get_mismatch(cv_glmnet(X, Y, nfolds=4, keep=True, nlambda=8), expected)
    message = get_mismatch(cv_glmnet(X, Y, foldid=FOLDS, keep=True, nlambda=8, alpha=0.5), expected)
    assert "other folds" not in message
    assert "alpha is 0.5 here and not given in R" in message


def test_nzero_is_ignored_only_with_several_responses():
    cv = cv_glmnet(X, MTCARS[["mpg", "qsec"]], family="mgaussian", foldid=FOLDS, nlambda=4)
    assert_matches_r(cv, dataclasses.replace(cv, nzero=cv.nzero + 1))
    cv = read_file("glmnet")["cv"]["fit"]
    assert "nzero" in get_mismatch(cv, dataclasses.replace(cv, nzero=cv.nzero + 1))


def test_level_order_is_named():
    models = read_file("models")
    cars = models["cars"].assign(cyl=models["cars"]["cyl"].astype(str))
    assert "level order" in get_mismatch(lm("mpg ~ 0 + cyl + log(hp)", cars), models["no_model_frame"]["fit"])


def test_versions_and_corrections_are_named(tmp_path):
    assert "R 4.0.5" in get_mismatch(glmnet(X, Y), read_file("glmnet-4.1")["gaussian"]["fit"])
    assert "version" not in get_mismatch(glmnet(X, Y), read_file("glmnet")["gaussian"]["fit"])
    cox = glmnet(X, Surv(MTCARS["qsec"], MTCARS["am"]), "cox", lambda_=[0.3, 0.1])
    assert '"center": False' in get_mismatch(cox, read_file("glmnet")["cox"]["fit"])
    assert "force_out" in get_mismatch(regsubsets(X, Y, force_out=1), read_file("regsubsets")["forward"]["fit"])
