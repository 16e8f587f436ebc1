"""The greedy searches against their definitions."""

import numpy as np
import pytest

from pyleaps import regsubsets
from tests.pyleaps.test_exhaustive import make_design, make_response
from tests.pyleaps.truth import fit_least_squares


@pytest.mark.parametrize("kind", ["plain", "correlated", "near", "powers", "scaled"])
@pytest.mark.parametrize("method", ["forward", "backward"])
@pytest.mark.parametrize("noise", [1e-7, 1])
def test_each_step_is_the_best_one(kind, method, noise):
    rng = np.random.default_rng(1)
    x = make_design(kind, 12, rng)
    y = make_response(x, noise, rng)
    summary = regsubsets(x, y, nvmax=None, method=method).summary()
    path = [np.zeros(12, dtype=bool), *summary.which.to_numpy()[:, 1:]]
    for size in range(1, 12):
        start = path[size - 1] if method == "forward" else path[size + 1]
        steps = [start ^ (np.arange(12) == column) for column in range(12)]
        best = min(fit_least_squares(x[:, step], y)[1] for step in steps if step.sum() == size)
        assert (path[size] ^ start).sum() == 1
        assert summary.rss[size - 1] == pytest.approx(best, rel=1e-4)


def test_forward_selection_among_far_more_columns_than_rows():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(60, 5_000))
    y = x[:, [7, 2_500, 4_999]] @ [3, 2, 1] + 0.1 * rng.normal(size=60)
    with pytest.warns(UserWarning, match="only 60 rows"):
        beta = regsubsets(x, y, method="forward").coef(3)
    assert list(beta.index[1:]) == ["8", "2501", "5000"]
    np.testing.assert_allclose(beta, fit_least_squares(x[:, [7, 2_500, 4_999]], y)[0])
