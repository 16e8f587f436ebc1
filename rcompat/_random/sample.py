"""R's `sample`, and the random fold assignment based on it."""

import math
import numbers
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rcompat._output.call import r_function
from rcompat._random.distributions import check_draw_count, check_finite_vector
from rcompat._random.stream import BLOCK_SIZE, stream
from rcompat._runtime.types import Floats, Ints
from rcompat._runtime.validation import check_bool, check_float, require_memory

_GUIDE_TABLE_SIZE = 1024


@r_function("sample")
def sample(x: Any, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None) -> Any:
    """Draw R's random sample.

    Parameters
    ----------
    x : int or sequence
        The items to draw from. A number n stands for 1 to n; `range(n)` picks the same rows counted from 0.
        Unlike in R, a sequence of one number stands for itself.
    size : int, optional
        How many to draw; by default as many as there are. A fraction is dropped, as in R.
    replace : bool
        Whether an item may be drawn again.
    prob : array of shape (n,), optional
        Each item's weight.

    Returns
    -------
    ndarray of shape (size,)
        The items drawn; a pandas object if `x` is one.

    Examples
    --------
    >>> from rcompat import set_seed
    >>> set_seed(42)
    >>> sample(10, 4).tolist()
    [1, 5, 10, 8]
    """
    items = _read_population(x)
    n = len(items)
    count = n if size is None else check_draw_count(size, "size")
    require_memory(count, "The sample")
    replace = check_bool(replace, "replace")
    if count > n and not (replace and n):
        raise ValueError(f"size is {count}, but x has only {n} items." + (" Pass replace=True." if n else ""))
    weights = None if prob is None else _normalize_probabilities(prob, n, 1 if replace else count)
    positions = _draw_sample_indices(n, count, replace, weights)
    return items.start + items.step * positions if isinstance(items, range) else items.take(positions)


def draw_folds(n: int, nfolds: int) -> Ints:
    """Fold labels from 1, as R's `sample(rep(seq(nfolds), length = n))`."""
    with stream.lock:
        labels = _draw_distinct(n, n)
    labels %= nfolds
    labels += 1
    return labels


def _read_population(x: Any) -> Any:
    if isinstance(x, (int, numbers.Real)):
        return range(1, int(check_float(x, "x", 1, 4.5e15)) + 1)
    if isinstance(x, range | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return x
    is_nested = isinstance(x, list | tuple) and any(isinstance(item, list | tuple | np.ndarray) for item in x)
    if is_nested or (items := np.asarray(x)).ndim != 1:
        raise TypeError("x must be a number or a one-dimensional sequence. To draw rows, use sample(range(len(x))).")
    return items


def _normalize_probabilities(prob: Any, n: int, min_positive_count: int) -> Floats:
    weights = check_finite_vector(prob, "prob")
    if len(weights) != n:
        raise ValueError(f"prob has {len(weights)} values for {n} items.")
    if np.count_nonzero(weights < 0):
        raise ValueError("prob must not be negative.")
    if np.count_nonzero(weights) < max(min_positive_count, 1):
        raise ValueError(f"prob has {np.count_nonzero(weights)} positive values, too few for this sample.")
    with np.errstate(over="ignore"):
        total = np.add.accumulate(weights)[-1]  # summed in order, for R's rounding
    if math.isinf(total):
        raise ValueError("The sum of prob overflows. Scale it down.")
    return weights / total


def _draw_sample_indices(n: int, count: int, replace: bool, weights: Floats | None) -> Ints:
    with stream.lock:
        if count == 0:
            return np.empty(0, dtype=np.int64)
        if weights is not None:
            return _draw_weighted_indices(weights, count, replace)
        if replace or count == 1:
            return stream.draw_indices(n, count)
        if n > 10**7 and count <= n / 2:
            return _draw_distinct_by_rejection(n, count)
        require_memory(n, "The sample")
        return _draw_distinct(n, count)


def _draw_distinct(n: int, count: int) -> Ints:
    from rcompat._kernels.sampling import take_without_replacement

    drawn = stream.draw_indices(n, count, is_decreasing=True)
    take_without_replacement(np.arange(n, dtype=np.int64), drawn)
    return drawn


def _draw_distinct_by_rejection(n: int, count: int) -> Ints:
    """From a population above 1e7 R draws with replacement and discards repeats."""
    drawn = stream.draw_indices(n, 0)
    while len(drawn) < count:
        drawn = pd.unique(np.concatenate([drawn, stream.draw_indices(n, count - len(drawn))]))
    return drawn


def _draw_weighted_indices(probabilities: Floats, count: int, replace: bool) -> Ints:
    from rcompat._kernels.sampling import draw_weighted, search_cumulative, sort_descending

    n = len(probabilities)
    if replace and n > 200 and np.count_nonzero(n * probabilities > 0.1) > 200:
        return _draw_by_alias_method(probabilities, count)
    weights, labels = probabilities.copy(), np.arange(n, dtype=np.int64)
    sort_descending(weights, labels)
    uniforms = stream.draw_uniforms(count)
    drawn = np.empty(count, dtype=np.int64)
    if replace:
        cumulative = np.append(np.cumsum(weights[:-1]), 1.0)
        guide_table = np.searchsorted(cumulative, np.arange(_GUIDE_TABLE_SIZE) / _GUIDE_TABLE_SIZE)
        search_cumulative(uniforms, cumulative, guide_table, drawn)
        return labels[drawn]
    total, batch_size = 1.0, 10**8 // n + 1  # Ctrl-C works between batches
    for first in range(0, count, batch_size):
        total = draw_weighted(uniforms, weights, labels, drawn, first, min(first + batch_size, count), total)
    return drawn


def _draw_by_alias_method(probabilities: Floats, count: int) -> Ints:
    """Walker's (1977) alias method, which R uses when many items are likely."""
    from rcompat._kernels.sampling import build_alias_table

    n = len(probabilities)
    is_small = n * probabilities < 1
    order = np.concatenate([is_small.nonzero()[0], (~is_small).nonzero()[0][::-1]])
    thresholds, aliases = n * probabilities, np.arange(n, dtype=np.int64)
    build_alias_table(thresholds, order, aliases, int(np.count_nonzero(is_small)))
    drawn = np.empty(count, dtype=np.int64)
    for first in range(0, count, BLOCK_SIZE):
        bins, fractions = stream.draw_indices_with_uniforms(n, min(BLOCK_SIZE, count - first))
        drawn[first : first + BLOCK_SIZE] = np.where(fractions < thresholds.take(bins), bins, aliases.take(bins))
    return drawn
