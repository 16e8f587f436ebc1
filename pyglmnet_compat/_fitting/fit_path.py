"""One elastic-net path on one training split: standardise, build the null model, solve, and undo the scaling."""

from dataclasses import replace

import numpy as np

from pyglmnet_compat._families.base import Family
from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._kernels.path import PathOptions
from pyglmnet_compat._kernels.path_ops import unstandardize_path
from pyglmnet_compat._kernels.state import SolverOptions, make_solver_state
from pyglmnet_compat._solver.design import TrainingSplit
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from pyglmnet_compat._solver.run_kernel import run_path_kernel
from pyglmnet_compat._solver.standardize import Scaling
from rcompat._runtime import Bools, Floats, Ints


def fit_path(split: TrainingSplit, family: Family, settings: Settings, task_status: Ints) -> Path:
    """Return the path on the scale of the data."""
    problem = _make_problem(split, family, settings)
    components = family.make_components(problem)
    state = make_solver_state(
        _make_solver_options(problem, components),
        problem.penalty_factors,
        problem.is_eligible,
        components.intercepts,
        len(problem.penalty_factors),
        task_status,
    )
    path = run_path_kernel(components, state, *_plan_lambdas(problem, family, components))
    _unstandardize(path, problem, family, components)
    family.finalize_path(path, components, settings.control)
    if len(path.lambdas):
        return path
    if family.is_multivariate:
        raise ValueError(path.notes[0])
    return replace(  # R's empty model
        path,
        lambdas=np.array([np.inf]),
        intercepts=np.zeros((1, 1)),
        coefficients=np.zeros((1, len(path.support), 1)),
        deviance_ratio=np.zeros(1),
    )


def _make_problem(split: TrainingSplit, family: Family, settings: Settings) -> PathProblem:
    variances = split.moments.variances
    is_constant = variances == 0
    scales = np.sqrt(variances + is_constant) if settings.standardize else np.ones(len(variances))
    scaling = Scaling(family.get_centers(split, settings), scales)
    predictor_count = split.response_count if family.is_multivariate else 1
    return PathProblem(split, settings, scaling, predictor_count, *_normalize_factors(settings, family, is_constant))


def _normalize_factors(settings: Settings, family: Family, is_constant: Bools) -> tuple[Floats, Bools]:
    """Return penalty factors that sum to the number of columns, and which columns are eligible."""
    is_eligible = ~is_constant
    if len(settings.excluded):
        is_eligible[settings.excluded] = False
    factors = np.ones(len(is_eligible))
    if settings.penalty_factors is not None:
        is_finite = np.isfinite(settings.penalty_factors)
        is_eligible &= is_finite
        factors[is_finite] = settings.penalty_factors[is_finite]
        factors[settings.excluded] = factors[is_constant & family.is_object] = 1.0
        factors *= len(factors) / factors.sum()
    if not np.count_nonzero(is_eligible):
        raise ValueError("Every column of x is constant or excluded, so there is nothing to fit.")
    return factors, is_eligible


def _get_max_nonzero(problem: PathProblem) -> int:
    dfmax = problem.settings.control.dfmax
    return len(problem.penalty_factors) + 1 if dfmax is None else dfmax


def _make_solver_options(problem: PathProblem, components: SolverComponents) -> SolverOptions:
    control = problem.settings.control
    default_max_active = min(2 * _get_max_nonzero(problem) + 20, len(problem.penalty_factors))
    return SolverOptions(
        alpha=problem.settings.alpha,
        threshold=control.thresh,
        max_passes=control.maxit,
        max_active=default_max_active if control.pmax is None else control.pmax,
        pass_increment=components.pass_increment,
        uses_strong_rule=components.uses_strong_rule,
        checks_passes_first=components.checks_passes_first,
    )


def _plan_lambdas(problem: PathProblem, family: Family, components: SolverComponents) -> tuple[PathOptions, Floats]:
    """Return the stopping rules, and the lambdas in the solver's units as far as they are known."""
    settings, control = problem.settings, problem.settings.control
    if settings.lambdas is not None:
        options = PathOptions(lambda_ratio=0.0, min_lambda_count=len(settings.lambdas), max_nonzero=0)
        return options, settings.lambdas / components.lambda_scale
    min_ratio = settings.min_ratio
    if min_ratio is None:
        min_ratio = 0.01 if problem.split.row_count < len(problem.penalty_factors) else 1e-4
    lambda_ratio = max(min_ratio, control.eps) ** (1 / max(settings.lambda_count - 1, 1))
    lambdas = np.zeros(settings.lambda_count)
    if components.lambda_max is not None:
        lambdas, lambda_ratio = components.lambda_max * lambda_ratio ** np.arange(settings.lambda_count), 0.0
    lambdas[0] = control.big
    # A limit of zero can make the deviance constant over several lambdas. R allows for that only in named families.
    checks_progress = family.is_object or settings.limits is None or settings.limits.all()
    options = PathOptions(
        lambda_ratio=lambda_ratio,
        min_lambda_count=problem.min_lambda_count,
        max_nonzero=_get_max_nonzero(problem),
        max_deviance_ratio=control.devmax,
        min_progress=control.fdev if checks_progress else 0.0,
        progress_rule=components.progress_rule,
    )
    return options, lambdas


def _unstandardize(path: Path, problem: PathProblem, family: Family, components: SolverComponents) -> None:
    """Convert `path` in place from the solver's units to those of the data."""
    settings, moments = problem.settings, problem.split.moments
    if settings.lambdas is not None:
        path.lambdas = settings.lambdas[: len(path.lambdas)]  # without the rounding of the change of units
    elif components.lambda_max is not None:
        path.lambdas[:1] = components.lambda_max
    else:
        path.lambdas *= components.lambda_scale
    path.null_deviance *= problem.split.total_weight
    means = moments.shifts + moments.means if settings.intercept and family.has_intercept else np.empty(0)
    response_scales = (
        np.ones(problem.predictor_count) if components.response_scales is None else components.response_scales
    )
    unstandardize_path(path.intercepts, path.coefficients, path.support, means, problem.scaling.scales, response_scales)
