"""The seeded splits of caret and caTools."""

import numpy as np
import pytest

from rcompat import data, runif, set_seed
from rcompat.caret import createDataPartition, createFolds, createMultiFolds
from rcompat.caTools import sample_split
from tests.reference import assert_close, load

R = load("resampling")
cars = data("mtcars")
RESPONSES = {"numeric": cars["disp"], "tied": cars["carb"], "binary": cars["am"], "classes": R["pima"]["type"]}


@pytest.mark.parametrize("name", RESPONSES)
def test_splits_have_the_rows_of_r_and_leave_its_stream(name):
    y = RESPONSES[name]
    set_seed(1)
    parts = [createDataPartition(y, times=2, p=0.7, list=False).ravel("F") + 1, createFolds(y, 5, list=False)]
    parts += [rows + 1 for rows in (*createFolds(y, 20).values(), *createMultiFolds(y, 3, 2).values())]
    parts += [sample_split(y, 0.7), sample_split(y, 0.01), sample_split(y, 7), runif(1)]
    assert_close(np.concatenate(parts), R[f"splits {name}"], 1e-14)


@pytest.mark.parametrize("k", [2, 7, 32, 50])
def test_folds_partition_the_rows(k):
    assert sorted(np.concatenate(list(createFolds(cars["mpg"], k).values()))) == list(range(32))


def test_a_constant_response_is_one_stratum():
    assert len(createDataPartition(np.ones(10), p=0.7, list=False)) == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: createFolds([1.0, np.nan, 2.0]), "y has a missing value"),
        (lambda: createDataPartition(cars["mpg"], p=80), "p must be at most 1"),
        (lambda: sample_split(cars, 0.7), r"np.resize\(sample_split\(range\(11\)"),
        (lambda: sample_split(cars["am"], 40), "less than the length of Y"),
        (lambda: sample_split(cars["am"], group=cars["cyl"]), "group.*scikit-learn"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
