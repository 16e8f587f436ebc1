import numpy as np
import pandas as pd
import pytest

from rcompat._data import read_column_indices
from rcompat._runtime.validation import (
    check_bool,
    check_float,
    check_int,
    match_arg,
    require_memory,
    suggest_name,
    warn_user,
)

METHODS = ("exhaustive", "backward", "back", "forward")
NAMES = ["cyl", "wt", "hp", "hp"]


def test_valid_values_are_converted_to_builtin_types():
    actual = [
        check_bool(np.True_, "a"),
        check_bool(0, "a"),
        check_float(np.array([2]), "a"),
        check_float(np.float32(0.5), "a"),
        check_int(1e5, "a"),
    ]
    assert [(value, type(value)) for value in actual] == [
        (True, bool),
        (False, bool),
        (2, float),
        (0.5, float),
        (10**5, int),
    ]


def test_a_choice_is_matched_in_full_and_then_by_prefix():
    assert [match_arg(value, "method", METHODS) for value in ("ex", "back", "backw")] == [
        "exhaustive",
        "back",
        "backward",
    ]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (None, []),
        ([], []),
        (2, [1]),
        ("wt", [1]),
        ([4.0, "cyl", 1], [0, 3]),
        (range(1, 3), [0, 1]),
        ({"wt"}, [1]),
        ({"wt": 0}.keys(), [1]),
        (pd.Index(["wt"]), [1]),
        (np.array([False, True, True, False]), [1, 2]),
    ],
)
def test_columns_by_name_number_or_flag(selection, expected):
    assert read_column_indices(selection, "exclude", NAMES).tolist() == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: match_arg("ba", "method", METHODS), "method must be one of 'exhaustive', .* not 'ba'"),
        (lambda: match_arg("", "method", ["only"]), "method must be one of"),
        (lambda: match_arg(["forward", "back"], "method", METHODS), "not a list"),
        (lambda: check_bool("False", "keep"), "keep must be True or False"),
        (lambda: check_bool(np.ones(2), "keep"), "keep must be True or False"),
        (lambda: check_float(True, "alpha"), "alpha must be a single number"),
        (lambda: check_float(np.nan, "alpha"), "alpha must be finite"),
        (lambda: check_float(10**400, "alpha"), "alpha must be finite"),
        (lambda: check_float(1.5, "alpha", 0, 1), "alpha must be at most 1,"),
        (lambda: check_int(2.5, "nvmax"), "nvmax must be a whole number"),
        (lambda: check_int(1e30, "nvmax"), "nvmax must be at most"),
        (lambda: read_column_indices([0], "exclude", NAMES), "counts columns from 1"),
        (lambda: read_column_indices([5], "exclude", NAMES), "exclude must be at most 4"),
        (lambda: read_column_indices(["Wt"], "exclude", NAMES), "Did you mean 'wt'"),
        (lambda: read_column_indices(["hp"], "exclude", NAMES), "several columns"),
        (lambda: read_column_indices([True], "exclude", NAMES), "1 True/False values for 4 columns"),
        (lambda: require_memory(1e15, "The matrix"), "The matrix needs 8,000,000 GB"),
    ],
)
def test_bad_values_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_no_suggestion_without_a_similar_name():
    assert suggest_name("zzz", NAMES) == ""


def test_a_warning_points_at_the_users_line():
    namespace = {"__name__": "pyleaps._inner", "warn": warn_user}
    exec("def fit(): warn('careful')", namespace)
    with pytest.warns(UserWarning, match="careful") as caught:
        namespace["fit"]()
    assert caught[0].filename == __file__


@pytest.mark.parametrize("value", [["forw"], ("forward",), np.array(["forward"])])
def test_a_choice_may_be_a_one_item_list(value):
    assert match_arg(value, "method", METHODS) == "forward"
