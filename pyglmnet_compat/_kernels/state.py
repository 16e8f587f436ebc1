"""The options and the mutable state of one path."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Int8s1D, Ints1D
from rcompat._jit import inlined
from rcompat._runtime import Bools, Floats, Ints

# A block's screening status, which never decreases along a path.
EXCLUDED, SCREENED_OUT, STRONG, ACTIVE = range(4)

# The status of a path. Any other than RUNNING ends it.
RUNNING, MAX_PASSES_EXCEEDED, MAX_ACTIVE_EXCEEDED, SATURATED, DIVERGED, LIMITS_NOT_MET, INTERRUPTED = range(7)
# The loss needs new sums from Python, and the path loop continues when it is called again.
SUSPENDED = 7

# The outcome of an IRLS iteration. CONVERGED is followed by a KKT check; FINISHED ends the lambda without one.
NOT_CONVERGED, CONVERGED, FINISHED = range(3)

# The step size that a penalty returns for an update that changed no coefficient.
UNCHANGED = -1.0

# Mutable scalars are fields of records, which numba passes by reference.
SOLVER_COUNTERS = np.dtype(
    [
        ("status", "i8"),
        ("lambda_count", "i8"),  # solutions stored so far
        ("iteration_count", "i8"),  # IRLS iterations completed at the current lambda
        ("pass_count", "i8"),  # over the whole path
        ("strong_count", "i8"),
        ("active_count", "i8"),
        ("candidate_count", "i8"),
        ("has_active_pass", "?"),  # a pass over the active set has been made
        ("is_saturated", "?"),  # the working weights have vanished, which ends an automatic path
    ],
    align=True,
)

CURRENT_FIT = np.dtype(
    [
        ("lambda_", "f8"),
        ("l1_weight", "f8"),  # of |b| in the subproblem
        ("l2_weight", "f8"),  # of b^2 / 2
        ("threshold", "f8"),  # `SolverOptions.threshold` in the units of the loss
        ("screening_threshold", "f8"),  # the lowest score per penalty factor that matters before the next KKT check
        ("null_deviance", "f8"),  # under weights that sum to 1
        ("rss_reduction", "f8"),  # the decrease in the residual sum of squares over all updates
    ],
    align=True,
)


class SolverOptions(NamedTuple):
    """The options of the iteration at each lambda."""

    alpha: float
    threshold: float  # a pass has converged if its largest step size is below this
    max_passes: int
    max_active: int
    pass_increment: int = 1  # what one pass adds to `pass_count`
    uses_strong_rule: bool = True  # otherwise the strong set starts with every eligible block
    checks_passes_first: bool = False  # test `max_passes` before each strong-set pass too


class SolverState(NamedTuple):
    """Coefficients on the standardised scale, and the sets of blocks that coordinate descent visits."""

    options: SolverOptions
    counters: Annotated[Any, from_dtype(SOLVER_COUNTERS)]
    current: Annotated[Any, from_dtype(CURRENT_FIT)]
    coefficients: Floats2D  # (responses, columns)
    previous_coefficients: Floats2D  # at the start of the IRLS iteration
    intercepts: Floats1D  # (responses,)
    penalty_factors: Floats1D  # (blocks,), like the next six
    screening_status: Int8s1D
    scores: Floats1D  # the gradient norm of each screened-out block, when it was last computed
    score_bounds: Floats1D  # workspace of a KKT check
    strong_set: Ints1D  # in increasing order
    active_set: Ints1D  # in order of first change
    candidates: Ints1D  # the screened-out blocks whose score exceeds `screening_threshold`, in increasing order
    task_status: Ints1D


def make_solver_state(
    options: SolverOptions,
    penalty_factors: Floats,
    is_eligible: Bools,
    intercepts: Floats,
    column_count: int,
    task_status: Ints,
) -> SolverState:
    """Return the state of the null model with these `intercepts`, before any pass."""
    block_count, shape = len(penalty_factors), (len(intercepts), column_count)
    return SolverState(
        options=options,
        counters=np.zeros(1, SOLVER_COUNTERS)[0],
        current=np.zeros(1, CURRENT_FIT)[0],
        coefficients=np.zeros(shape),
        previous_coefficients=np.zeros(shape),
        intercepts=intercepts.copy(),
        penalty_factors=penalty_factors,
        screening_status=is_eligible.astype(np.int8),  # EXCLUDED or SCREENED_OUT
        scores=np.zeros(block_count),
        score_bounds=np.empty(block_count),
        strong_set=np.empty(block_count, np.int64),
        active_set=np.empty(block_count, np.int64),
        candidates=np.empty(block_count, np.int64),
        task_status=task_status,
    )


@inlined
def set_null_deviance(state: SolverState, null_deviance: float, threshold_scale: float) -> None:
    """Store the null deviance, and multiply the convergence threshold by `threshold_scale`."""
    state.current.null_deviance = null_deviance
    state.current.threshold = state.options.threshold * threshold_scale
