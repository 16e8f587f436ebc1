"""`drop_rows` and `expand_grid`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rcompat import drop_rows, expand_grid

MATRIX = np.arange(10.0).reshape(5, 2)
FRAME = pd.DataFrame(MATRIX, index=[4, 3, 3, 1, 9], columns=["a", "b"])


@pytest.mark.parametrize("rows", [[3, 0, 3], np.array([0.0, 3.0]), {0, 3}, [True, False, False, True, False]])
@pytest.mark.parametrize("x", [MATRIX, FRAME, MATRIX.tolist(), sparse.coo_array(MATRIX)])
def test_drop_rows_keeps_the_other_rows_and_the_type(x, rows):
    kept = drop_rows(x, rows)
    assert type(kept) is type(x)
    np.testing.assert_array_equal(kept.toarray() if sparse.issparse(x) else kept, MATRIX[[1, 2, 4]])


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_drop_rows_of_other_frames(library):
    module = pytest.importorskip(library)
    frame = (module.table if library == "pyarrow" else module.DataFrame)({"a": [5, 6, 7]})
    assert np.asarray(drop_rows(frame, 1)["a"]).tolist() == [5, 7]


def test_drop_rows_counts_positions_not_labels():
    assert drop_rows(FRAME["a"], [4]).index.tolist() == [4, 3, 3, 1]
    assert len(drop_rows(FRAME, [])) == 5
    with pytest.raises(TypeError, match="not labels"):
        drop_rows(FRAME, FRAME.index[:2])


@pytest.mark.parametrize(
    ("rows", "message"), [([5], "0 to 4, not 5"), ([-1], "minus sign"), ([0.5], "not 0.5"), ([True], "length 1")]
)
def test_drop_rows_refuses_invalid_positions(rows, message):
    with pytest.raises(ValueError, match=message):
        drop_rows(MATRIX, rows)


def test_expand_grid_varies_the_first_column_fastest():
    grid = expand_grid([2, 1], kind=["z", "y"], lambda_=0.5)
    assert grid.to_dict("list") == {"Var1": [2, 1, 2, 1], "kind": ["z", "z", "y", "y"], "lambda": [0.5] * 4}
    assert list(grid["kind"].cat.categories) == ["z", "y"]
    assert expand_grid({"kind": ["z"]}, stringsAsFactors=False)["kind"].dtype != "category"
    assert expand_grid(a=[], b=[1]).shape == (0, 2)
    assert expand_grid().shape == (0, 0)


def test_expand_grid_refuses_matrices_and_huge_grids():
    with pytest.raises(TypeError, match="alpha must be"):
        expand_grid(alpha=MATRIX)
    with pytest.raises(ValueError, match="GB of memory"):
        expand_grid(*[range(1000)] * 5)
