"""Fitting a generalized linear model by iteratively reweighted least squares, with R's start and stopping rule."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rcompat._inputs import is_large
from rcompat._linalg import factorize_gram
from rcompat._runtime import Floats, single_threaded_blas, storable, warn_user
from rcompat._stats import links
from rcompat._stats.families import Family
from rcompat._stats.gram import IrlsMatrix
from rcompat._stats.least_squares import (
    LM_TOLERANCE,
    LeastSquaresSolution,
    compute_linear_predictor,
    solve_least_squares,
)

_BOUNDARY_TOLERANCE = 10 * links.EPSILON
_MAX_DENSE_COPY_CELLS = 2**20  # a larger dense matrix is read in blocks at each iteration instead
_MAX_INFLATION = 1e6  # the normal equations lose as many digits as the largest variance inflation factor has
# Links and variance functions whose means are valid whenever the deviance is finite.
_ALWAYS_VALID = {(link, links.BINOMIAL) for link in (links.LOGIT, links.PROBIT, links.CAUCHIT, links.CLOGLOG)}
_ALWAYS_VALID |= {(links.LOG, links.POISSON), (links.IDENTITY, links.GAUSSIAN)}
_START_ADVICE = "Give start=, coefficients whose fitted means are possible, or use another link."


class DivergenceError(ValueError):
    """IRLS cannot continue, because the means or the working weights are not valid."""


@storable("glm_control")
@dataclass(frozen=True)
class GlmControl:
    """R's `glm.control`."""

    epsilon: float = 1e-8
    maxit: int = 25

    def has_converged(self, deviance: Any, previous_deviance: Any) -> Any:
        """Whether the deviance has changed little enough to stop."""
        return abs(deviance - previous_deviance) / (abs(deviance) + 0.1) < self.epsilon


class GlmSolution(NamedTuple):
    """The state at which IRLS stopped."""

    solution: LeastSquaresSolution  # the final coefficients, with the factorization of the last iteration
    eta: Floats
    mu: Floats
    working_weights: Floats  # those of the last iteration, as in R
    deviance: float
    iterations: int
    converged: bool
    boundary: bool


def compute_starting_means(family: Family, y: Floats, weights: Floats) -> Floats:
    """The responses, moved inside the family's range."""
    if family.variance_code == links.BINOMIAL:
        return (weights * y + 0.5) / (weights + 1)
    return y + 0.1 if family.variance_code == links.POISSON else y


class GlmLikelihood:
    """A response under a family. The methods take one linear predictor, or one in each row of `eta`."""

    def __init__(self, family: Family, y: Floats, weights: Floats) -> None:
        self.family, self.y, self.weights = family, y, weights
        self.link, self.variance = family.link_code, family.variance_code
        self._is_always_valid = (self.link, self.variance) in _ALWAYS_VALID
        is_binary = self.variance == links.BINOMIAL and self._is_always_valid and ((y == 0) | (y == 1)).all()
        self._is_success = y == 1 if is_binary else None

    def compute_working_values(self, eta: Floats, mu: Floats) -> tuple[Floats, Floats]:
        """The weights and residuals of the next least-squares problem."""
        slope = links.compute_link_derivative(self.link, eta)
        return self.weights * slope * slope / links.compute_variance(self.variance, mu), (self.y - mu) / slope

    def evaluate(self, eta: Floats) -> tuple[Floats, Any, Any]:
        """The means, their deviance and whether they are valid."""
        mu, is_valid = self.family.linkinv(eta), np.True_
        if self._is_success is not None:  # the general formula takes four times as many operations
            return mu, -2.0 * np.log(np.where(self._is_success, mu, 1.0 - mu)).dot(self.weights), is_valid
        if not self._is_always_valid:
            is_valid = (links.is_valid_eta(self.link, eta) & links.is_valid_mean(self.variance, mu)).all(axis=-1)
        return mu, links.compute_unit_deviance(self.variance, self.y, mu).dot(self.weights), is_valid


def fit_glm(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    offset: Floats | None,
    family: Family,
    intercept: bool,
    *,
    start: Floats | None = None,
    etastart: Floats | None = None,
    control: GlmControl = GlmControl(),
) -> GlmSolution:
    """R's `glm.fit`, warnings included.

    `x` has no column of ones: `intercept` puts one first. `y` must be in the family's range, a binomial one as
    proportions. The iteration begins at `etastart`, or else at the coefficients `start`, or else near `y`.
    """
    likelihood = GlmLikelihood(family, y, np.ones(len(y)) if weights is None else weights)
    fit = solve_glm(x, likelihood, offset, intercept, control, start=start, etastart=etastart)
    if not fit.converged:
        warn_user(f"The glm fit did not converge in {control.maxit} iterations. Check for separation, or raise maxit.")
    if fit.boundary and fit.iterations:
        warn_user("The glm fit stopped at the edge of the possible means, with shortened steps. Try another link.")
    if family.family == "binomial" and (fit.mu.min() < _BOUNDARY_TOLERANCE or fit.mu.max() > 1 - _BOUNDARY_TOLERANCE):
        warn_user("Some fitted probabilities are numerically 0 or 1: the predictors may separate the two outcomes.")
    if family.family == "poisson" and fit.mu.min() < _BOUNDARY_TOLERANCE:
        warn_user("Some fitted rates are numerically 0: the predictors may single out rows whose counts are all zero.")
    return fit


def solve_glm(
    x: Floats,
    likelihood: GlmLikelihood,
    offset: Floats | None,
    intercept: bool,
    control: GlmControl,
    *,
    start: Floats | None = None,
    etastart: Floats | None = None,
) -> GlmSolution:
    """`fit_glm` without its warnings."""
    problem, family = _IrlsProblem(x, likelihood, offset, intercept, control), likelihood.family
    if not intercept and not x.shape[1]:
        return problem.evaluate_offset()
    if etastart is None and start is None:
        etastart = family.linkfun(compute_starting_means(family, likelihood.y, likelihood.weights))
    with single_threaded_blas():
        return problem.run_irls(problem.compute_eta(start) if etastart is None else etastart, start)


class _IrlsProblem(NamedTuple):
    x: Floats
    likelihood: GlmLikelihood
    offset: Floats | None
    intercept: bool
    control: GlmControl

    def compute_eta(self, coefficients: Any) -> Floats:
        eta = compute_linear_predictor(self.x, coefficients, self.intercept)
        return eta if self.offset is None else np.add(eta, self.offset, out=eta)

    @np.errstate(all="ignore")
    def evaluate_offset(self) -> GlmSolution:
        """The solution of a model with no coefficients."""
        eta = self.compute_eta(np.empty(0))
        mu, deviance, is_valid = self.likelihood.evaluate(eta)
        if not is_valid:
            raise DivergenceError("The formula has no coefficients, and its offset gives means that are not possible.")
        weights = self.likelihood.compute_working_values(eta, mu)[0]
        solution = LeastSquaresSolution(np.empty(0), np.empty(0, dtype=np.int64), np.empty((0, 0)), np.empty((0, 0)))
        return GlmSolution(solution, eta, mu, weights, float(deviance), 0, True, True)

    @np.errstate(all="ignore")
    def run_irls(self, eta: Floats, coefficients: Floats | None) -> GlmSolution:
        """Iterate from `eta`. The first step can be halved only if there are starting `coefficients`."""
        mu, deviance, is_valid = self.likelihood.evaluate(eta)
        if not is_valid or not np.isfinite(eta).all():
            link = self.likelihood.family.link
            raise DivergenceError(f"The {link} link is not defined at the starting values. {_START_ADVICE}")
        solver = _WlsSolver(self)
        iteration, boundary, converged = 0, False, False
        while not converged and iteration < self.control.maxit:
            iteration += 1
            weights, residuals = self.likelihood.compute_working_values(eta, mu)
            if not (math.isfinite(weights.dot(residuals)) and weights.min() >= 0):
                raise DivergenceError(f"The glm fit diverged at iteration {iteration}. {_START_ADVICE}")
            proposal = solver.solve(eta, weights, residuals, None if boundary or iteration == 1 else coefficients)
            previous_deviance = deviance
            del eta, mu, residuals  # with few columns, these vectors are much of the memory
            coefficients, eta, mu, deviance, was_halved = self._halve_until_valid(proposal, coefficients)
            boundary |= was_halved
            converged = bool(self.control.has_converged(deviance, previous_deviance))
        return GlmSolution(
            solver.get_solution(coefficients), eta, mu, weights, deviance, iteration, converged, boundary
        )

    def _halve_until_valid(
        self, proposal: Floats, previous: Floats | None
    ) -> tuple[Floats, Floats, Floats, float, bool]:
        """Halve the step from `previous` to `proposal` until the deviance is finite and the means are valid."""
        halving_counts = [0, 0]  # R allows maxit halvings for each of the two conditions
        while max(halving_counts) <= self.control.maxit:
            eta = self.compute_eta(proposal)
            mu, deviance, is_valid = self.likelihood.evaluate(eta)
            if is_valid and math.isfinite(deviance):
                return proposal, eta, mu, float(deviance), any(halving_counts)
            if previous is None:
                break
            halving_counts[math.isfinite(deviance)] += 1
            proposal = (proposal + previous) / 2
        raise DivergenceError(
            f"With the {self.likelihood.family.link} link, the glm fit reached means that are not possible in the "
            f"{self.likelihood.family.family} family. {_START_ADVICE}"
        )


def _is_copy_small(x: Floats) -> bool:
    """Whether an `IrlsMatrix` of `x` and its Gram matrix need little memory."""
    if x.shape[1] >= len(x) or is_large(x.size):
        return False
    return x.size <= _MAX_DENSE_COPY_CELLS or 3 * int(np.count_nonzero(x)) < x.size


class _WlsSolver:
    """Solves the weighted least-squares problems of one fit.

    It uses the normal equations of the estimable columns while they are well conditioned. Otherwise a QR
    factorization solves the problem, and decides by R's rule which columns are aliased.
    """

    def __init__(self, problem: _IrlsProblem) -> None:
        self._problem, x, intercept = problem, problem.x, problem.intercept
        self._tolerance = min(LM_TOLERANCE, problem.control.epsilon / 1000)
        self._design = IrlsMatrix(np.asarray(x), intercept, center=intercept) if _is_copy_small(x) else None
        self._estimable = np.arange(intercept + x.shape[1])
        self._r_factor, self._aliases = np.empty((0, 0)), np.empty((len(self._estimable), 0))

    def solve(self, eta: Floats, weights: Floats, residuals: Floats, coefficients: Floats | None) -> Floats:
        """Compute the next coefficients. `coefficients`, if given, are those of `eta`. Overwrites `residuals`."""
        problem = self._problem
        linear_part = eta if problem.offset is None else eta - problem.offset
        if coefficients is None:
            residuals += linear_part
        step = None if self._design is None else self._solve_normal_equations(self._design, weights, residuals)
        if step is not None:
            return step if coefficients is None else coefficients + step
        if coefficients is not None:
            residuals += linear_part
        solution = solve_least_squares(problem.x, residuals, weights, problem.intercept, self._tolerance)
        if np.array_equal(solution.estimable, self._estimable):  # ill conditioning, rather than aliasing, was the cause
            self._design = None
        self._estimable, self._r_factor, self._aliases = solution.estimable, solution.r_factor, solution.aliases
        return solution.coefficients

    def _solve_normal_equations(self, design: IrlsMatrix, weights: Floats, response: Floats) -> Floats | None:
        """Regress `response` on the estimable columns, or return None if that would be inaccurate."""
        estimable = self._estimable
        gram, gradient = design.form_normal_equations(weights, response)
        if len(estimable) < design.column_count:
            gram, gradient = gram[np.ix_(estimable, estimable)], gradient[estimable]
        factors = factorize_gram(gram, _MAX_INFLATION) if len(gram) else None
        if factors is None:
            return None
        r_factor, inverse = factors
        coefficients = np.zeros(design.column_count)
        coefficients[estimable] = inverse @ (gradient @ inverse)
        coefficients[0] -= design.shifts @ coefficients  # undo the centering
        r_factor[0] += r_factor[0, 0] * design.shifts[estimable]
        self._r_factor = r_factor
        return coefficients

    def get_solution(self, coefficients: Any) -> LeastSquaresSolution:
        """Combine the final `coefficients` with the factorization of the last problem."""
        return LeastSquaresSolution(coefficients, self._estimable, self._r_factor, self._aliases)
