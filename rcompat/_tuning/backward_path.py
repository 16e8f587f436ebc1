"""A faster way to score `lmStepAIC` on a resample.

If every term is one column, a backward search by AIC follows the path of backward elimination by RSS, and stops before
the first step that does not lower the AIC. `regsubsets` computes that whole path at a fraction of the cost of building
the models, which a resample does not need.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rcompat._runtime import Floats, check_float
from rcompat._stats.least_squares import build_weighted_matrix
from rcompat._stats.lm import compute_lm_criterion
from rcompat._tuning.data import Rows
from rcompat._tuning.metrics import Predictions

_MIN_RELATIVE_RESIDUAL = 1e-5  # well above both lm's aliasing tolerance and the rounding error of a Gram matrix


def predict_by_backward_path(
    regsubsets: Any, training: Rows, held_out: Rows, extras: Mapping[str, Any]
) -> Predictions | None:
    """Predict as `stepAIC(lm(...), **extras)` would, or return None if that search may leave the backward path."""
    x, y, weights = training.x.values, training.y, training.weights
    is_plain_search = extras.keys() <= {"trace", "k", "direction"} and extras.get("direction") in (None, "backward")
    if not is_plain_search or extras.get("trace", True) or training.factors:
        return None
    if weights is not None and not weights.all():
        return None
    if not _has_independent_columns(build_weighted_matrix(x, y, weights, True)):  # aliased columns, or an exact fit
        return None
    path = regsubsets(x, y, weights, nvmax=None, method="backward")
    rss = np.append(path.nullrss, path.summary().rss)
    criteria = compute_lm_criterion(rss, np.arange(len(rss)), len(x), 0, check_float(extras.get("k", 2), "k", 0))
    size = np.flatnonzero(np.append(True, criteria[:-1] >= criteria[1:]))[-1]
    if size == 0:
        return Predictions(np.full((len(held_out.x), 1), np.average(y, weights=weights)))
    return Predictions(path.predict(held_out.x.values, size)[:, None])


@np.errstate(all="ignore")
def _has_independent_columns(columns: Floats) -> bool:
    """Whether each column's residual on the earlier ones is a clearly nonzero fraction of its norm."""
    gram_matrix = columns.T @ columns
    try:
        residual_norms = np.linalg.cholesky(gram_matrix).diagonal()
    except np.linalg.LinAlgError:
        return False
    return bool((residual_norms > _MIN_RELATIVE_RESIDUAL * np.sqrt(gram_matrix.diagonal())).all())
