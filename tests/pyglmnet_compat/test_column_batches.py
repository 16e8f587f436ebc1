"""Long dense columns are updated in batches, on several threads. Sparse ones never are, so they are the reference."""

import numpy as np
import pytest
from scipy.sparse import csc_array

from pyglmnet_compat import glmnet
from pyglmnet_compat._fitting import path_fitter
from pyglmnet_compat._solver import design_naive, workers
from rcompat import options
from tests.pyglmnet_compat.problems import FAMILIES, make_problem, stack_coefficients

ROW_COUNT = workers.MIN_BATCH_ROWS + 77
OPTIONS = {
    "default": {},
    "mixed": {"weights": np.arange(ROW_COUNT) % 3, "alpha": 0.4, "upper_limits": 0.1, "exclude": [2]},
}


@pytest.fixture
def row_blocks(monkeypatch):
    """The row blocks of each fit, which are made small enough for four threads to have some."""
    recorded = []

    def record_row_blocks(*arguments):
        recorded.append(workers.make_row_blocks(*arguments))
        return recorded[-1]

    monkeypatch.setattr(design_naive, "make_row_blocks", record_row_blocks)
    monkeypatch.setattr(workers, "_MIN_ROWS_PER_BLOCK", 250)
    monkeypatch.setattr(path_fitter, "should_use_gram", lambda *_: False)
    return recorded


@pytest.mark.parametrize("variant", OPTIONS)
@pytest.mark.parametrize("family", FAMILIES)
def test_batches_make_the_same_updates_on_any_number_of_threads(family, variant, row_blocks):
    arguments = make_problem(family, ROW_COUNT, 11) | OPTIONS[variant] | {"nlambda": 10}
    unbatched, batched = glmnet(**arguments | {"x": csc_array(arguments["x"])}), []
    for thread_count in (1, 2, 3):
        options(threads=thread_count)
        batched.append(glmnet(**arguments))
    assert [(len(blocks.sums), len(blocks.sync_states)) for blocks in row_blocks] == [(0, 0), (4, 0), (4, 1), (4, 2)]
    assert all(blocks.sums.any() for blocks in row_blocks[1:])
    assert batched[0].npasses == unbatched.npasses
    np.testing.assert_allclose(stack_coefficients(batched[0]), stack_coefficients(unbatched), atol=1e-10)
    for fit in batched[1:]:
        np.testing.assert_array_equal(stack_coefficients(fit), stack_coefficients(batched[0]))
