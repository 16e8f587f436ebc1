"""`pcr` and `plsr`."""

from typing import Any

import numpy as np

from rcompat._data import Factor, Matrix, align_to_columns
from rcompat._inputs import Coding, as_table, as_vector, build_model_data
from rcompat._output import r_function
from rcompat._runtime import Floats, Ints, check_bool, check_int, match_arg, single_threaded_blas, warn_user
from rcompat._stats.components.cross_validation import Segments, cross_validate, make_segments
from rcompat._stats.components.decomposition import ComponentOptions, fit_components
from rcompat._stats.components.result import Mvr
from rcompat._stats.response import read_numeric_response
from rcompat._stats.source import read_source

_DEFAULT_SEGMENT_COUNT = 10


@r_function("pls::pcr")
def pcr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
    *,
    method: str = "svdpc",
    scale: Any = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
) -> Mvr:
    """Regress one response on the leading principal components of the predictors, as pls's `pcr` does.

    Parameters
    ----------
    formula : str
    ncomp : int, optional
        The largest number of components. The default is the most that the data and the segments allow.
    data : data frame or mapping
    subset, na_action
        As in `lm`, but "na.exclude" is not supported.
    method : {"svdpc"}
    scale : bool or (p,) vector
        Whether to divide each predictor by its standard deviation, which is recomputed for each segment; or divisors.
    center : bool
    validation : {"none", "CV", "LOO"}
    segments : int or list, default 10
        For "CV": the number of segments, or their row numbers from 1.
    segment_type : {"random", "consecutive", "interleaved"}
    length_seg : int, optional
        The length of a segment, instead of their number.

    Returns
    -------
    Mvr
        With `summary`, `coef`, `predict` and `plot`.

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.pls import RMSEP, pcr
    >>> fit = pcr("mpg ~ wt + hp + qsec", data=data("mtcars"), scale=True, validation="LOO")
    >>> RMSEP(fit, "CV").val[0, 0].round(2).tolist()
    [6.12, 3.62, 2.77, 2.77]
    """
    return _fit_formula(**locals() | {"method": match_arg(method, "method", ("svdpc",))})


@r_function("pls::plsr")
def plsr(
    formula: str,
    ncomp: int | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
    *,
    method: str = "kernelpls",
    scale: Any = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str = "random",
    length_seg: int | None = None,
) -> Mvr:
    """Fit a partial least squares regression of one response, as pls's `plsr` does.

    Parameters
    ----------
    formula, ncomp, data, subset, na_action, scale, center, validation, segments, segment_type, length_seg
        As in `pcr`.
    method : {"kernelpls", "oscorespls", "simpls"}
        For one response all give the same coefficients. "simpls" scales the scores to unit norm.

    Returns
    -------
    Mvr
        With `summary`, `coef`, `predict` and `plot`.

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.pls import plsr
    >>> cars = data("mtcars")
    >>> plsr("mpg ~ .", data=cars, scale=True).predict(cars[:2], ncomp=2).round(1).tolist()
    [22.7, 22.3]
    """
    return _fit_formula(**locals() | {"method": match_arg(method, "method", ("kernelpls", "oscorespls", "simpls"))})


def fit_class_indicators(x: Matrix, y: Factor, ncomp: int, scale: bool = False, center: bool = True) -> Mvr:
    """Fit PLS to one indicator column for each class of `y`: partial least squares discriminant analysis."""
    names = list(x.names or ())
    count = check_int(ncomp, "ncomp", 1, min(len(x) - 1, x.shape[1]))
    options = ComponentOptions("oscorespls", count, check_bool(scale, "scale"), check_bool(center, "center"), names)
    indicators = np.eye(len(y.levels))[y.codes]
    return _build_fit(x, indicators, y.levels, Coding(names, len(names)), np.arange(0), options)


def _fit_formula(
    formula: Any,
    ncomp: Any,
    data: Any,
    subset: Any,
    na_action: Any,
    method: str,
    scale: Any,
    center: Any,
    validation: Any,
    **segment_arguments: Any,
) -> Mvr:
    if data is None:
        raise TypeError("data is missing. Pass it as data=: as in R, the second argument is ncomp.")
    na_action = match_arg(na_action or "na.omit", "na_action", ("na.omit", "na.fail"))
    table = as_table(data)
    frame = read_source(formula, table, subset, na_action, {}, drop_unused_levels=False)[1]
    if frame.terms.offsets:
        raise ValueError("A component regression takes no offset(). Subtract it from the response.")
    model_data = build_model_data(frame)
    x, y = model_data.x, read_numeric_response(model_data.y, model_data.response_name)
    max_count, names = min(len(x) - 1, x.shape[1]), list(x.names or ())
    if max_count < 1:
        raise ValueError(f"A component needs 2 rows and 1 predictor, and the model matrix is {len(x)} x {x.shape[1]}.")
    count = max_count if ncomp is None else check_int(ncomp, "ncomp", 1, max_count)
    options = ComponentOptions(method, count, _read_scale(scale, names), check_bool(center, "center"), names)
    segments = _read_validation(validation, len(x), **segment_arguments)
    if segments is not None:
        options = options._replace(component_count=_limit_component_count(count, segments, len(x), ncomp is not None))
    fit = _build_fit(x, y[:, None].copy(), [model_data.response_name], model_data.coding, model_data.dropped, options)
    fit._excluded_count = max(table.row_count - len(x) - len(fit.dropped), 0)
    if segments is not None:
        fit.validation = cross_validate(x.values, y, segments, options)
    return fit


def _build_fit(x: Matrix, y: Floats, names: list[str], coding: Coding, dropped: Ints, options: ComponentOptions) -> Mvr:
    with single_threaded_blas():
        components, total_squares = fit_components(x.values, y, options)
        scores = components.compute_scores(x.values)
    return Mvr(
        method=options.method,
        Xtotvar=total_squares,
        validation=None,
        dropped=dropped,
        _components=components,
        _coding=coding,
        _scores=scores,
        _response=y,
        _response_names=names,
        _index=x.index,
    )


def _read_scale(scale: Any, names: list[str]) -> bool | Floats:
    if np.isscalar(scale) or scale is None:
        return check_bool(scale, "scale")
    divisors = as_vector(align_to_columns(scale, "scale", names), "scale", len(names)).copy()
    if divisors.min() <= 0:
        raise ValueError(f"scale must be positive, but holds {divisors.min():g}.")
    return divisors


def _read_validation(
    validation: Any, row_count: int, segments: Any, segment_type: Any, length_seg: Any
) -> Segments | None:
    validation = match_arg(validation, "validation", ("none", "CV", "LOO"))
    if validation == "CV":
        segments = _DEFAULT_SEGMENT_COUNT if segments is None else segments
        return make_segments(segments, segment_type, length_seg, row_count)
    if validation == "none":
        return None
    if segments is not None or length_seg is not None:
        raise ValueError('segments and length_seg need validation="CV", not "LOO".')
    return make_segments(row_count, "consecutive", None, row_count)


def _limit_component_count(count: int, segments: Segments, row_count: int, was_requested: bool) -> int:
    limit = row_count - max(map(len, segments.rows)) - 1
    if limit < 1:
        raise ValueError(f"The longest of the segments leaves {limit + 1} of {row_count} rows, and a fit needs 2.")
    if count > limit and was_requested:
        warn_user(f"ncomp is reduced from {count} to {limit}, the most that every cross-validation fit can have.")
    return min(count, limit)
