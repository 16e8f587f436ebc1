"""The part of an IRLS iteration that several losses share."""

from pyglmnet_compat._kernels.coordinate_descent import run_coordinate_descent
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import Penalty, WlsSubproblem
from pyglmnet_compat._kernels.state import SolverState
from rcompat._jit import jitable


@jitable
def solve_subproblem(subproblem: WlsSubproblem, penalty: Penalty, state: SolverState, start: int, stop: int) -> bool:
    """Solve for the responses from `start` to `stop`. Return whether every coefficient changed within the threshold."""
    for k in range(start, stop):
        save_coefficients(state, k)
    run_coordinate_descent(subproblem, penalty, state, start, True)
    for k in range(start, stop):
        for index in range(state.counters.active_count):
            j = assume_nonnegative(state.active_set[index])
            change = state.coefficients[k, j] - state.previous_coefficients[k, j]
            if subproblem.get_curvature(j) * (change * change) > state.current.threshold:
                return False
    return True


@jitable
def save_coefficients(state: SolverState, k: int) -> None:
    """Copy the coefficients of response `k` to `previous_coefficients`. Outside the active set both are zero."""
    for index in range(state.counters.active_count):
        j = assume_nonnegative(state.active_set[index])
        state.previous_coefficients[k, j] = state.coefficients[k, j]
