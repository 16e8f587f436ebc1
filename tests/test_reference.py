"""The comparisons that other tests rely on must be able to fail."""

import numpy as np
import pandas as pd
import pytest

from reference_outputs.regenerate import find_differences
from tests.reference import REFERENCE_DIRECTORY, assert_close


def test_each_script_has_stored_outputs():
    assert {path.stem for path in REFERENCE_DIRECTORY.glob("scripts/*.R")} == {
        path.stem for path in REFERENCE_DIRECTORY.glob("expected/*.json")
    }


@pytest.mark.parametrize("actual", [[1.0, 2.000001], [1.0, np.nan], [1.0], 1.0, [[1.0, 2.0], [1.0, 2.0]]])
def test_assert_close_detects_differences(actual):
    with pytest.raises(AssertionError):
        assert_close(actual, np.array([1.0, 2.0]))


def test_assert_close_compares_labels_on_request():
    actual, expected = pd.Series([1.0], ["a"]), pd.DataFrame({"s0": [1.0]}, ["b"])
    assert_close(actual, expected)
    with pytest.raises(AssertionError):
        assert_close(actual, expected, names=True)


@pytest.mark.parametrize(
    ("fresh", "same"),
    [
        ({"v": [1.5 + 1e-14, 1e-16, 7], "t": ["a"]}, True),
        ({"v": [1.5 + 1e-8, 0, 7], "t": ["a"]}, False),
        ({"v": [1.5, 1e-10, 7], "t": ["a"]}, False),
        ({"v": [1.5, 0, 8], "t": ["a"]}, False),
        ({"v": [1.5, "NA", 7], "t": ["a"]}, False),
        ({"v": [1.5, 0], "t": ["a"]}, False),
        ({"v": [1.5, 0, 7], "t": ["a "]}, False),
        ({"v": [1.5, 0, 7]}, False),
    ],
)
def test_regeneration_tolerates_only_rounding_differences(fresh, same):
    assert (list(find_differences({"v": [1.5, 0, 7], "t": ["a"]}, fresh, "topic")) == []) == same
