import numpy as np
import pytest

from pyleaps import coef, cv_regsubsets, predict, regsubsets, summary
from rcompat import set_seed
from tests.reference import assert_close, load

dd = pytest.importorskip("dask.dataframe")

# Sorted, so that most partitions lack some levels; and the first partition has no weight.
plants = load("subsets")["plants"].astype({"soil": str}).sort_values("soil", ignore_index=True)
plants = plants.assign(w=(np.arange(60) >= 10) * (1 + np.arange(60) % 3), fold=np.arange(60) % 4)
FORMULA = "yield ~ soil * measure1 + measure2 + measure3 + I(measure4^2) + offset(measure7)"


@pytest.mark.parametrize("partitions", [1, 7, 30])
@pytest.mark.parametrize("arguments", [{}, {"weights": "w", "method": "backward", "intercept": False}])
def test_partitions_give_the_in_memory_fit(partitions, arguments):
    actual = regsubsets(FORMULA, dd.from_pandas(plants, npartitions=partitions), **arguments)
    expected = regsubsets(FORMULA, plants, **arguments)
    assert_close(summary(actual).bic, summary(expected).bic, 1e-10)
    assert_close(coef(actual, 5), coef(expected, 5), 1e-10, names=True)
    assert_close(predict(actual, plants, 8), predict(expected, plants, 8), 1e-10)


@pytest.mark.parametrize("arguments", [{"nfolds": 5}, {"foldid": "fold", "weights": "w"}])
def test_partitions_give_the_in_memory_cross_validation(arguments):
    results = []
    for frame in (dd.from_pandas(plants, npartitions=7), plants):
        set_seed(1)
        results.append(cv_regsubsets(FORMULA, data=frame, **arguments))
    assert_close(results[0].cvm, results[1].cvm, 1e-10)
    assert_close(results[0].cvsd, results[1].cvsd, 1e-10)
