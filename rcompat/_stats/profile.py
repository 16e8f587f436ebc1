"""Profile likelihood intervals for the coefficients of a `glm`, on R's grid and with R's interpolation.

A coefficient is fixed at equally spaced values on each side of its estimate, and the others are refitted. The signed
root of the test statistic is interpolated by a cubic spline, and then inverted by linear interpolation.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from rcompat._inputs import is_large
from rcompat._runtime import Floats, Ints, iterate_until_stopped, run_tasks, warn_user
from rcompat._stats.glm import Glm
from rcompat._stats.gram import IrlsMatrix
from rcompat._stats.irls import DivergenceError, GlmLikelihood, solve_glm
from rcompat._stats.least_squares import compute_explained_squares
from rcompat._stats.scoring.batch_irls import BatchResult, SingleBatch, fit_batch, replace_unstable_matrices
from rcompat._stats.scoring.quasi_newton import is_start_irrelevant, maximize_likelihoods

_STEP_BATCHES = (range(1, 7), range(7, 10))  # R takes up to 9 steps on each side, and usually needs 5 or 6
_STEPS_TO_CUTOFF = 5  # the grid reaches the cutoff in this many steps if the log-likelihood is quadratic
_SPLINE_POINTS_PER_KNOT = 3
_STATISTIC_TOLERANCE = 1e-3  # a statistic below minus this shows that the fit was not at the optimum
_MIN_THREADED_CELLS = 2**16


def compute_profile_limits(fit: Glm, indices: Ints, probabilities: Floats, test: str, trace: bool) -> Floats:
    """The two limits, at `probabilities`, of each coefficient in `indices`. `test` is "LRT" or "Rao"."""
    from scipy.special import ndtri

    limits = np.full((len(indices), 2), np.nan)
    if not math.isfinite(fit._estimate_dispersion()):
        return limits
    profiler = _Profiler(fit, probabilities[0] / 2, test)
    rows = np.flatnonzero(np.isin(indices, fit._solution.estimable))
    columns = np.searchsorted(fit._solution.estimable, indices[rows])
    tasks = [functools.partial(profiler.profile_column, column) for column in columns.tolist()]
    cell_count = len(fit._rows) * fit.rank
    is_short, max_threads = cell_count < _MIN_THREADED_CELLS, 1 if is_large(cell_count) else None
    profiles = run_tasks(tasks, on_calling_thread=is_short, label="confint", trace=trace, threads=max_threads)
    for row, (values, roots) in zip(rows, profiles, strict=True):
        limits[row] = _invert_profile(values, roots, ndtri(probabilities))
    if profiler.has_unconverged_fits:
        warn_user(
            "Some fits of the profile did not converge, so limits may be NaN or inaccurate. Check for separation."
        )
    return limits


class _Profiler:
    """Profiles the estimable coefficients of `fit` until their tests are significant at level `alpha`."""

    def __init__(self, fit: Glm, alpha: float, test: str) -> None:
        from scipy.special import chdtri, fdtri

        self._fit, self._test, self._dispersion = fit, test, fit._estimate_dispersion()
        self._likelihood = GlmLikelihood(fit.family, fit._response, fit._prior_weights)
        estimable, self._intercept = fit._solution.estimable, fit.terms.intercept
        self._x = fit._build_predictors()
        if fit.rank < len(fit.assign):
            self._x = self._x[:, estimable[int(self._intercept) :] - self._intercept]
        self._design = IrlsMatrix(self._x, self._intercept, center=self._intercept)
        self._estimates = fit._solution.coefficients[estimable]
        df = len(fit._rows) - len(fit.assign)
        self._cutoff = math.sqrt(chdtri(1, alpha) if fit.family.has_fixed_dispersion else fdtri(1, df, 1 - alpha))
        standard_errors = np.sqrt(self._dispersion * fit._compute_unscaled_covariance().diagonal())
        self._step_sizes = self._cutoff / _STEPS_TO_CUTOFF * standard_errors
        self._uses_quasi_newton = test == "LRT" and is_start_irrelevant(fit) and fit.rank > 1
        if self._uses_quasi_newton:
            hessians = self._design.form_normal_equations(fit._working_weights, fit._eta)[0][None]
            self._uses_quasi_newton = bool(replace_unstable_matrices(hessians)[0])
            self._inverse_hessian = np.linalg.inv(hessians[0])
        self.has_unconverged_fits = False

    def profile_column(self, column: int, task_status: Ints) -> tuple[Floats, Floats]:
        """The grid of one coefficient in ascending order, and the signed root of the statistic at each point."""
        points = [(self._estimates[column], 0.0)]
        for sign in (-1, 1):
            for value, statistic in iterate_until_stopped(self._walk_grid(column, sign, task_status), task_status):
                if statistic <= -_STATISTIC_TOLERANCE:
                    raise ValueError(
                        "Profiling found a lower deviance than the fit's, so the fit has not converged. "
                        "Check for separation, or refit with a larger maxit."
                    )
                points.append((value, sign * math.sqrt(max(statistic, 0.0))))
                if statistic >= self._cutoff**2:
                    break
        values, roots = np.array(sorted(points)).T
        return values, roots

    def _walk_grid(self, column: int, sign: int, task_status: Ints) -> Iterator[tuple[float, float]]:
        """Yield each value of the coefficient on the side `sign` of its estimate, with its test statistic."""
        fit, eta = self._fit, self._fit._eta
        get_design = functools.cache(functools.partial(self._omit_column, column))
        for steps in _STEP_BATCHES:
            changes = sign * np.array(steps) * self._step_sizes[column]
            optima = self._find_optima(column, changes, task_status) if self._uses_quasi_newton else None
            for index, value in enumerate(self._estimates[column] + changes):
                if optima is None or np.isnan(optima.deviance[index]):
                    try:
                        eta, statistic = self._run_irls(column, value, get_design(), eta, task_status)
                    except DivergenceError:
                        self.has_unconverged_fits = True
                        return
                else:
                    eta, statistic = optima.eta[index], optima.deviance[index] - fit._deviance
                yield value, statistic / self._dispersion

    def _find_optima(self, column: int, changes: Floats, task_status: Ints) -> BatchResult:
        """Maximize the likelihood with the coefficient moved by each of `changes`, from the quadratic approximation."""
        shifts, inverse = self._design.shifts, self._inverse_hessian
        estimates, constraint = self._estimates.copy(), np.eye(len(shifts))[column]
        estimates[0] += shifts @ estimates  # the coefficients of the centered columns
        if column == 0:
            constraint -= shifts
        direction = inverse @ constraint / (constraint @ inverse @ constraint)
        restricted = inverse - np.outer(direction, inverse @ constraint)
        starts, inverses = estimates + np.outer(changes, direction), np.array([restricted] * len(changes))
        return maximize_likelihoods(self._fit, self._likelihood, self._design, starts, inverses, task_status)

    def _omit_column(self, column: int) -> IrlsMatrix:
        if self._intercept and column == 0:  # without the intercept, centering would change the span of the others
            return IrlsMatrix(self._x, False, center=False)
        return self._design.select_columns([other for other in range(len(self._estimates)) if other != column])

    def _run_irls(
        self, column: int, value: float, design: IrlsMatrix, etastart: Floats, task_status: Ints
    ) -> tuple[Floats, float]:
        """Fit `design` with the coefficient of `column` at `value`. Return eta and the unscaled test statistic."""
        fit, x_column = self._fit, column - self._intercept
        offset = value * (self._x[:, x_column] if x_column >= 0 else np.ones(len(self._x)))
        if fit.offset is not None:
            offset += fit.offset
        if design.column_count and self._test == "LRT":
            result = fit_batch(SingleBatch(design), self._likelihood, offset, etastart, fit._control, task_status)
            if not np.isnan(result.deviance[0]):
                return result.eta[0], result.deviance[0] - fit._deviance
        x = np.delete(self._x, x_column, axis=1) if x_column >= 0 else self._x
        solution = solve_glm(
            x, self._likelihood, offset, self._intercept and column > 0, fit._control, etastart=etastart
        )
        self.has_unconverged_fits |= not solution.converged
        if self._test == "LRT":
            return solution.eta, solution.deviance - fit._deviance
        residuals = self._likelihood.compute_working_values(solution.eta, solution.mu)[1]
        columns = np.column_stack([np.ones(len(self._x)), self._x]) if self._intercept else self._x
        return solution.eta, compute_explained_squares(columns, residuals, solution.working_weights, False)


def _invert_profile(values: Floats, roots: Floats, quantiles: Floats) -> Floats:
    """The values at which the interpolated `roots` equal `quantiles`, or NaN outside their range."""
    if len(values) < 3 or not (np.isfinite(roots).all() and (np.diff(values) > 0).all()):
        return np.full(len(quantiles), np.nan)
    grid = np.linspace(0, len(values) - 1, _SPLINE_POINTS_PER_KNOT * len(values))
    distinct_roots, groups = np.unique(_interpolate_spline(roots, grid), return_inverse=True)
    positions = np.bincount(groups, grid) / np.bincount(groups)
    limits = np.interp(quantiles, distinct_roots, positions, left=np.nan, right=np.nan)
    return values[0] + limits * (values[-1] - values[0]) / (len(values) - 1)


def _interpolate_spline(y: Floats, positions: Floats) -> Floats:
    """Evaluate the cubic spline through `y` at the knots 0, 1, 2, ..., with R's default end conditions.

    At each end its third derivative is that of the cubic through the four nearest points (Forsythe, Malcolm and
    Moler, 1977), or zero if there are only three.
    """
    count = len(y)
    system = np.eye(count, k=-1) + 4 * np.eye(count) + np.eye(count, k=1)
    system[0, :2] = system[-1, -2:] = -1, 1
    third_differences = np.diff(y, 3) if count > 3 else np.zeros(1)
    curvatures = np.linalg.solve(system, [third_differences[0], *(6 * np.diff(y, 2)), third_differences[-1]])
    left = np.minimum(positions.astype(np.int64), count - 2)
    t = positions - left
    cubic_terms = ((1 - t) ** 3 - (1 - t)) * curvatures[left] + (t**3 - t) * curvatures[left + 1]
    return (1 - t) * y[left] + t * y[left + 1] + cubic_terms / 6
