"""The interface that every design provides."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._kernels.losses.likelihoods import Likelihood
from pyglmnet_compat._kernels.protocols import WlsSubproblem
from pyglmnet_compat._solver.standardize import Moments, Scaling
from rcompat._runtime import Bools, Floats, Ints

# These two are sent to the partitions of a Dask frame, so they must be picklable. Their weights sum to 1 over the
# training split, and are 0 in held-out rows.
RowFunction = Callable[[Response, Floats, Bools], Floats]  # of some rows' response, weights and inclusion mask
LikelihoodFactory = Callable[[Response, Floats], Likelihood]
# Returns the output of `fill_row_sums`, given the intercept and the coefficients of the shifted columns.
RowSumFunction = Callable[[float, Floats], Floats]


class TrainingSplit(Protocol):
    """The rows that one path is fitted to."""

    row_count: int
    total_weight: float
    moments: Moments  # of the columns of x

    @property
    def response_count(self) -> int: ...

    @property
    def response_moments(self) -> Moments:
        """The moments of the response less its offset."""

    def compute_group_grams(self, columns: Ints) -> Floats:
        """For each row of `columns`, return a matrix with the eigenvalues of those unshifted columns' Gram matrix."""

    def make_least_squares(
        self, columns: Scaling, responses: Scaling, updates_intercept: bool = False
    ) -> WlsSubproblem:
        """Return the problem of regressing the standardised responses on the standardised columns."""


class IrlsSplit(TrainingSplit, Protocol):
    """A training split that binomial and Poisson models can use. They need only sums over its rows."""

    @property
    def response_names(self) -> list[str] | None: ...

    @property
    def has_offset(self) -> bool: ...

    def sum_over_rows(self, function: RowFunction) -> Floats:
        """Return the sum of `function` over blocks that cover the rows."""

    def open_row_sums(self, make_likelihood: LikelihoodFactory) -> AbstractContextManager[RowSumFunction]:
        """Provide the function that computes the sums of an IRLS iteration."""


class Design(Protocol):
    """x and the response, prepared once for all the fits of a call."""

    @property
    def max_concurrent_fits(self) -> int | None:
        """A limit on the fits that run at once, if each needs more than vectors."""

    def make_split(self, held_out_fold: int | None) -> TrainingSplit:
        """Return the rows outside `held_out_fold`, or all the rows."""
