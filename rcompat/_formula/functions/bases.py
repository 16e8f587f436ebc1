"""Polynomials, splines and scaling. Each stores its parameters from the training rows, and reuses them."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rcompat._data import Factor, Matrix
from rcompat._formula.functions.arguments import (
    Context,
    broadcast_rows,
    read_bool,
    read_integer,
    read_numbers,
    read_vector,
)
from rcompat._formula.functions.summaries import compute_quantiles
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import require_memory, warn_user

MAX_DEGREE = 100
MAX_BASIS = 2_000


def _poly(x: Any, *extra: Any, degree: Any = 1, raw: Any = False, coefs: Any = None, context: Context) -> Matrix:
    if len(extra) == 1 and len(extra[0]) == 1 and (coefs is None or len(coefs) == 1):  # poly(x, 3)
        degree, extra = extra[0], ()
    max_degree = read_integer(degree, "degree", 1, MAX_DEGREE)
    inputs = broadcast_rows(*(column for value in (x, *extra) for column in np.atleast_2d(read_numbers(value, "x").T)))
    if math.comb(len(inputs) + max_degree, max_degree) > MAX_BASIS:
        raise ValueError(f"there would be more than {MAX_BASIS:,} columns")
    if read_bool(raw, "raw"):
        bases = [column[:, None] ** np.arange(1, max_degree + 1) for column in inputs]
    else:
        is_training = not isinstance(coefs, list)
        if is_training:
            _require_polynomial_data(inputs, max_degree, coefs, context)
            coefs = context.state["coefs"] = [fit_recurrence(column, max_degree) for column in inputs]
        bases = [apply_recurrence(column, max_degree, each) for column, each in zip(inputs, coefs, strict=True)]
        if is_training and not np.isfinite(bases).all():
            raise ValueError("the powers overflow. Lower the degree or rescale x")
    powers = _list_exponents(len(inputs), max_degree)[1:]
    products = [math.prod(basis[:, k - 1] for basis, k in zip(bases, each, strict=True) if k) for each in powers]
    return Matrix(np.column_stack(products), [".".join(map(str, each)) for each in powers])


def fit_recurrence(x: Floats, degree: int) -> dict[str, Any]:
    """The coefficients of the three-term recurrence of the monic polynomials that are orthogonal on `x`.

    P[k + 1] = (x - alpha[k]) P[k] - norms2[k] / norms2[k - 1] P[k - 1], where norms2[k] is the sum of squares of P[k].
    """
    alpha, norms2 = [], [np.float64(len(x))]
    previous, current = np.zeros(len(x)), np.ones(len(x))
    for k in range(degree):
        alpha.append(np.sum(x * current**2) / norms2[k])
        previous, current = current, (x - alpha[k]) * current - norms2[k] / norms2[max(k - 1, 0)] * previous
        norms2.append(np.sum(current**2))
    return {"alpha": alpha, "norms2": norms2}


def apply_recurrence(x: Floats, degree: int, recurrence: dict[str, Any]) -> Floats:
    """The normalized polynomials of `fit_recurrence`, of degree 1 and higher, at `x`."""
    alpha, norms2 = recurrence["alpha"], recurrence["norms2"]
    basis = np.empty((len(x), degree), order="F")
    previous, current = np.zeros(len(x)), np.ones(len(x))
    for k in range(degree):
        previous, current = current, (x - alpha[k]) * current - norms2[k] / norms2[max(k - 1, 0)] * previous
        basis[:, k] = current / np.sqrt(norms2[k + 1])
    return basis


def _require_polynomial_data(inputs: list[Floats], degree: int, coefs: Any, context: Context) -> None:
    context.require_all_rows()
    if coefs is not None:
        raise ValueError("coefs cannot be given; a fit remembers them")
    if not np.isfinite(inputs).all():
        raise ValueError("x has missing or infinite values. Drop those rows first, or use raw = TRUE")
    distinct = min(len(np.unique(column)) for column in inputs)
    if degree >= distinct:
        raise ValueError(f"degree must be less than the number of distinct values, which is {distinct}")


def _list_exponents(variables: int, degree: int) -> list[tuple[int, ...]]:
    """Every list of powers that sum to at most `degree`, the first varying fastest."""
    powers: list[tuple[int, ...]] = [()]
    for _ in range(variables):
        powers = [(*each, k) for k, each in itertools.product(range(degree + 1), powers) if sum(each) + k <= degree]
    return powers


def _scale(x: Any, center: Any = True, scale: Any = True, *, context: Context) -> Matrix:
    values = read_numbers(x, "x")
    values = values[:, None] if values.ndim == 1 else values
    count = np.count_nonzero(~np.isnan(values), axis=0)

    def resolve_argument(value: Any, argument: str, identity: float, estimate: Callable[[], Any]) -> Floats:
        if not isinstance(value, bool | Factor):
            resolved = read_vector(value, argument)
        elif read_bool(value, argument):
            context.require_all_rows()
            resolved = estimate().astype(np.float64)
        else:
            resolved = np.full(values.shape[1], identity)
        if len(resolved) != values.shape[1]:
            raise ValueError(f"{argument} must be TRUE, FALSE or one number per column")
        context.state[argument] = resolved
        return resolved

    centred = values - resolve_argument(
        center, "center", 0.0, lambda: np.nansum(values, axis=0, dtype=np.longdouble) / count
    )
    divisor = resolve_argument(
        scale, "scale", 1.0, lambda: np.sqrt(np.nansum(centred**2, axis=0) / np.maximum(count - 1, 1))
    )
    return Matrix(centred / divisor, x.names if isinstance(x, Matrix) else None)


def _bs(
    x: Any,
    df: Any = None,
    knots: Any = None,
    degree: Any = 3,
    intercept: Any = False,
    Boundary_knots: Any = None,
    *,
    context: Context,
) -> Matrix:
    values, power, has_intercept = (
        read_vector(x, "x"),
        read_integer(degree, "degree", 1, MAX_DEGREE),
        read_bool(intercept, "intercept"),
    )
    interior_knots, boundary_knots = _choose_knots(values, df, knots, Boundary_knots, power + has_intercept, context)
    if ((values < boundary_knots[0]) | (values > boundary_knots[1])).any():
        warn_user("bs() in the formula is extrapolating beyond its boundary knots, where a spline is unreliable.")
    return Matrix(_make_b_splines(interior_knots, boundary_knots, power)(values)[:, 1 - has_intercept :])


def _ns(
    x: Any, df: Any = None, knots: Any = None, intercept: Any = False, Boundary_knots: Any = None, *, context: Context
) -> Matrix:
    values, has_intercept = read_vector(x, "x"), read_bool(intercept, "intercept")
    interior_knots, boundary_knots = _choose_knots(values, df, knots, Boundary_knots, 1 + has_intercept, context)
    splines = _make_b_splines(interior_knots, boundary_knots, 3)
    clipped = np.clip(values, *boundary_knots)
    basis = splines(clipped) + (values - clipped)[:, None] * splines(clipped, 1)  # linear extrapolation
    # Project onto the null space of the second derivatives at the boundary knots.
    first = 1 - has_intercept
    rotation = np.linalg.qr(splines(boundary_knots, 2)[:, first:].T + 0.0, mode="complete")[0]
    return Matrix(basis[:, first:] @ rotation[:, 2:])


def _make_b_splines(interior_knots: Floats, boundary_knots: Floats, degree: int) -> Any:
    from scipy.interpolate import BSpline

    knots = np.sort(np.concatenate([np.repeat(boundary_knots, degree + 1), interior_knots]))
    return BSpline(knots, np.eye(len(knots) - degree - 1), degree)


def _choose_knots(
    values: Floats, df: Any, knots: Any, boundary: Any, min_columns: int, context: Context
) -> tuple[Floats, Floats]:
    """The inner and the boundary knots of a basis that has `min_columns` columns when it has no inner knot."""
    present = values[~np.isnan(values)]
    if boundary is None:
        context.require_all_rows()
        boundary_knots = np.array([present.min(initial=np.inf), present.max(initial=-np.inf)])
    else:
        boundary_knots = np.sort(read_vector(boundary, "Boundary.knots"))
    if len(boundary_knots) != 2 or not np.isfinite(boundary_knots).all() or boundary_knots[0] >= boundary_knots[1]:
        raise ValueError("x and the boundary knots must span a finite range")
    interior_knots = np.empty(0) if knots is None else np.sort(read_vector(knots, "knots"))
    if knots is None and df is not None:
        count = read_integer(df, "df", 0, MAX_BASIS) - min_columns
        if count < 0:
            warn_user(f"A spline in the formula needs df = {min_columns} at least, and has been given that.")
        if count > 0:
            context.require_all_rows()
            interior_knots = _compute_quantile_knots(
                present[(present >= boundary_knots[0]) & (present <= boundary_knots[1])], count, boundary_knots
            )
    if (
        len(interior_knots) > MAX_BASIS
        or not ((interior_knots > boundary_knots[0]) & (interior_knots < boundary_knots[1])).all()
    ):
        raise ValueError(
            f"the knots, at most {MAX_BASIS:,}, must lie strictly between "
            f"{boundary_knots[0]:g} and {boundary_knots[1]:g}"
        )
    require_memory(3 * len(values) * (len(interior_knots) + min_columns), "the spline basis")
    context.state.update(knots=interior_knots, Boundary_knots=boundary_knots)
    return interior_knots, boundary_knots


def _compute_quantile_knots(values: Floats, count: int, boundary_knots: Floats) -> Floats:
    if not len(values):
        raise ValueError("no value of x lies between the boundary knots")
    knots = compute_quantiles(values, np.linspace(0, 1, count + 2)[1:-1])
    for end in boundary_knots:
        on_boundary = knots == end
        if on_boundary.all():
            raise ValueError(f"so many values equal {end:g} that every knot falls there. Give knots instead of df")
        if on_boundary.any():  # as in R, move them an eighth of the way to the next knot
            others = knots[~on_boundary]
            knots[on_boundary] += (others[np.argmin(abs(others - end))] - end) / 8
            warn_user("A spline in the formula has knots on the boundary, which have been moved inside.")
    return knots


FUNCTIONS: dict[str, Callable[..., Any]] = {"poly": _poly, "scale": _scale, "bs": _bs, "ns": _ns}
