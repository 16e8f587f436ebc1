"""Labelled arguments are matched by label or refused."""

import numpy as np
import pandas as pd
import pytest

from rcompat._data import align_to_columns, read_column_indices
from rcompat._inputs import read_model_data

NAMES = ["wt", "hp", "qsec"]


@pytest.mark.parametrize(
    ("value", "names", "expected"),
    [
        (pd.Series({"qsec": 3, "wt": 1, "hp": 2}), NAMES, [1, 2, 3]),
        ({"qsec": 3, "wt": 1, "hp": 2}, NAMES, [1, 2, 3]),
        (pd.DataFrame({"s0": [3, 1, 2]}, index=["qsec", "wt", "hp"]), NAMES, [1, 2, 3]),
        (pd.Series([3, 1, 2]), NAMES, [3, 1, 2]),
        (pd.Series([3, 1, 2]), ["2", "0", "1"], [2, 3, 1]),
        (pd.Series([3, 1, 2], index=NAMES), ["V1", "V2", "V3"], [3, 1, 2]),
        (pd.Series([3, 1, 2], index=["a", "a", "b"]), ["a", "a", "b"], [3, 1, 2]),
        ([3, 1, 2], NAMES, [3, 1, 2]),
    ],
)
def test_per_column_values_follow_their_labels(value, names, expected):
    assert list(align_to_columns(value, "penalty_factor", names)) == expected


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["wt", "hp"], "lacks the model's column 'qsec'"),
        (["wt", "hp", "Qsec"], "Did you mean 'Qsec'"),
        (["(Intercept)", *NAMES], "has a column '.Intercept.'"),
        ([2, 0, 1], "lacks the model's column 'wt'"),
    ],
)
def test_other_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        align_to_columns(pd.Series(1.0, index=labels), "penalty_factor", NAMES)


@pytest.mark.parametrize("convert", [pd.Series, dict, lambda mask: pd.Series(mask, dtype="boolean")])
def test_boolean_selection_follows_its_labels(convert):
    mask = convert({"qsec": True, "wt": False, "hp": False})
    assert read_column_indices(mask, "exclude", NAMES).tolist() == [2]


def test_row_order_is_checked_without_a_data_frame():
    y = pd.Series([1.0, 2.0, 4.0], index=[7, 8, 9])
    for arguments in [(np.eye(3), y), ("y ~ 1", {"y": y})]:
        with pytest.raises(ValueError, match="index of weights"):
            read_model_data(*arguments, per_row={"weights": y[::-1]})
