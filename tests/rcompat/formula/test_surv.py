import pickle

import numpy as np
import pandas as pd
import pytest

from rcompat import Surv
from rcompat._inputs import read_model_data
from tests.reference import load

R = load("formulas")


def test_printing():
    assert f"{Surv([1, 2.5, 10, None], [1, 0, None, 1])}\n" == R["right"]
    assert f"{Surv([0, 1, 12], [1.5, 20, 13], [2, 1, 2])}\n" == R["counting"]
    assert f"{Surv(np.arange(1, 31) * 1.5, [False, True] * 15)}\n" == R["wrapped"]


@pytest.mark.parametrize(
    ("event", "status"),
    [([0, 1], [0, 1]), ([1, 2], [0, 1]), ([False, True], [0, 1]), ([1, 1], [1, 1]), ([2, 2], [1, 1]), (None, [1, 1])],
)
def test_status_codings(event, status):
    assert np.asarray(Surv([3, 4], event)).tolist() == [[3, status[0]], [4, status[1]]]


def test_rows_keep_their_strata_through_selection_and_saving():
    surv = Surv([0, 1, 2], [5, 6, 7], [0, 1, 1]).with_strata(np.array([4, 5, 6]))
    part = pickle.loads(pickle.dumps(surv[[False, True, True]]))
    assert (np.asarray(part).tolist(), part.strata.tolist()) == ([[1, 6, 1], [2, 7, 1]], [5, 6])
    assert (len(surv), len(surv[0]), len(surv[:2])) == (3, 1, 2)


def test_an_empty_interval_is_missing_and_the_input_is_unchanged():
    start = np.array([0.0, 6.0])
    with pytest.warns(UserWarning, match="1 intervals"):
        surv = Surv(start, [5, 6], [1, 1])
    np.testing.assert_array_equal(surv.start, [0, np.nan])
    assert start[1] == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], [0, 1, 2]), "values 0, 1, 2"),
        (([1, 2], ["dead", "alive"]), "status == 'dead'"),
        (([1, 2], [1]), "event has length 1"),
        (([1, 2], [1, 1], None, "interval"), "type must be"),
        (([1, 2], [1, 1], None, "counting"), "a start, a stop"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        Surv(*arguments)


def test_times_in_another_row_order_are_refused():
    frame = pd.DataFrame({"time": [3, 1, 2], "x": [1, 2, 3]})
    with pytest.raises(ValueError, match="another order"):
        read_model_data(frame[["x"]], Surv(frame["time"].sort_values()))
