"""Calling the compiled path loop, and converting its output to a `Path`."""

import itertools
import math

import numpy as np

from pyglmnet_compat._kernels.path import PathBuffers, PathOptions, follow_path
from pyglmnet_compat._kernels.path_ops import unpack_solutions
from pyglmnet_compat._kernels.penalties.group import GroupPenalty
from pyglmnet_compat._kernels.state import (
    DIVERGED,
    INTERRUPTED,
    LIMITS_NOT_MET,
    MAX_ACTIVE_EXCEEDED,
    MAX_PASSES_EXCEEDED,
    RUNNING,
    SATURATED,
    SolverState,
)
from pyglmnet_compat._kernels.subproblems.naive import NaiveSubproblem
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import SolverComponents
from pyglmnet_compat._solver.workers import load_kernel, start_workers
from rcompat._runtime import Floats, require_memory

# For each status that aborts a path: the base of R's error code, the cause and the remedy.
_ABORT_REASONS = {
    MAX_PASSES_EXCEEDED: (
        0,
        "it did not converge within maxit={options.max_passes} passes",
        "Raise maxit, or the smallest lambda.",
    ),
    MAX_ACTIVE_EXCEEDED: (
        10_000,
        "more than pmax={options.max_active} variables have entered",
        "Raise pmax to go further.",
    ),
    SATURATED: (20_000, "every fitted probability is 0 or 1, so the classes are separated", "Use larger lambdas."),
    DIVERGED: (0, "the fit diverged", "Use larger lambdas, or look for extreme values in the data."),
    LIMITS_NOT_MET: (90_000, "the limits could not be met within mxit steps", "Raise mxit in control."),
}


def run_path_kernel(components: SolverComponents, state: SolverState, options: PathOptions, lambdas: Floats) -> Path:
    """Follow the path, and return it in the solver's units. `lambdas` is not changed."""
    (response_count, max_support), lambda_count = state.coefficients.shape, len(lambdas)
    if not isinstance(components.penalty, GroupPenalty):
        max_support = min(state.options.max_active, int(np.count_nonzero(state.screening_status)))
    require_memory(max_support * lambda_count * response_count, f"A path of {lambda_count:,} lambdas")
    output = PathBuffers(
        lambdas=lambdas.copy(),
        deviance_ratios=np.empty(lambda_count),
        intercepts=np.empty((lambda_count, response_count)),
        coefficients=np.empty(max_support * lambda_count * response_count),  # the unused part is never given pages
        solution_starts=np.zeros(lambda_count + 1, np.int64),
    )
    subproblem = components.subproblem
    arguments = components.loss, subproblem, components.penalty, state, options, output
    if components.drive_path_loop is not None:
        components.drive_path_loop(lambda: follow_path(*arguments), state)
    elif isinstance(subproblem, NaiveSubproblem) and len(subproblem.row_blocks.sync_states):
        load_kernel(follow_path, arguments)
        with start_workers(subproblem):
            follow_path(*arguments)
    else:
        follow_path(*arguments)
    if state.counters["status"] == INTERRUPTED:
        raise KeyboardInterrupt
    return _read_path(components, state, options, output)


def _read_path(components: SolverComponents, state: SolverState, options: PathOptions, output: PathBuffers) -> Path:
    counters, penalty = state.counters, components.penalty
    lambda_count, status = int(counters["lambda_count"]), int(counters["status"])
    support = state.active_set[: min(counters["active_count"], state.options.max_active)]
    if isinstance(penalty, GroupPenalty):
        support = penalty.column_indices[
            list(itertools.chain.from_iterable(map(penalty.get_columns, support.tolist())))
        ]
    order, lambdas = support.argsort(), output.lambdas[:lambda_count]
    if options.lambda_ratio > 0 and lambda_count > 2 and lambdas[2] > 0:  # the first lambda was fitted as a huge one
        lambdas[0] = math.exp(2 * math.log(lambdas[1]) - math.log(lambdas[2]))
    coefficients = np.empty((len(state.intercepts), len(order), lambda_count))
    unpack_solutions(output.coefficients, output.solution_starts, order, coefficients)
    path = Path(
        lambdas=lambdas,
        intercepts=output.intercepts[:lambda_count].T.copy(),
        support=support[order],
        coefficients=coefficients,
        deviance_ratio=output.deviance_ratios[:lambda_count],
        null_deviance=float(state.current["null_deviance"]),
        pass_count=int(counters["pass_count"]),
    )
    if status != RUNNING:
        base_code, cause, remedy = _ABORT_REASONS[status]
        cause = cause.format(options=state.options)
        result = "the fits before it are returned" if lambda_count else "no fit is left"
        path.error_code = -(base_code + lambda_count + 1)
        path.notes.append(f"The path stops at lambda number {lambda_count + 1}, where {cause}; {result}. {remedy}")
    return path
