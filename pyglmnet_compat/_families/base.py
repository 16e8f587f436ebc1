"""The interface of a family."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from pyglmnet_compat._inputs.control import Control
from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._inputs.response import Response, ResponseKind
from pyglmnet_compat._solver.design import TrainingSplit
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Bools, Floats


class Measure(NamedTuple):
    """A measure of linear predictors of shape (responses, rows, lambdas). It must be picklable."""

    label: str
    compute: Callable[[Response, Floats], Floats]  # returns (rows, lambdas), or (lambdas,) if not `by_row`
    by_row: bool = True
    larger_is_better: bool = False
    # Set if a fold's value is the total over all rows less that over the training rows. Given the rows to include,
    # it returns the function that computes their total.
    make_total: Callable[[Response, Bools], Callable[[Floats], Floats]] | None = None


class Family:
    """The Python part of a family. Its compiled part is the `Loss` that `make_components` returns."""

    name: ClassVar[str]
    response_kind: ResponseKind
    has_intercept: ClassVar[bool] = True
    is_multivariate: ClassVar[bool] = False
    is_least_squares: ClassVar[bool] = False
    supports_partitions: ClassVar[bool] = False  # it needs only sums over the rows
    is_object: ClassVar[bool] = False  # R reads some options differently for a family object

    @property
    def argument(self) -> Any:
        """The value of `family` that selects this one."""
        return self.name

    def get_centers(self, split: TrainingSplit, settings: Settings) -> Floats:
        """Return what the solver subtracts from the shifted columns."""
        return split.moments.get_centers(settings.intercept)

    def make_components(self, problem: PathProblem) -> SolverComponents:
        """Check that the training split can be fitted, and build the null model."""
        raise NotImplementedError

    def finalize_path(self, path: Path, components: SolverComponents, control: Control) -> None:
        """Adjust the fitted path in place, or add warnings to its notes."""

    def compute_mean(self, link: Floats) -> Floats:
        """Return `predict(type="response")` for linear predictors whose first axis is the response."""
        return link

    def compute_fitted_values(self, link: Floats) -> Floats:
        """Return the fitted counterpart of `Response.values`."""
        return self.compute_mean(link)

    def get_measures(self) -> dict[str, Measure]:
        """Return the measures by R's `type.measure`, the default first."""
        raise NotImplementedError

    def _get_error_measures(self) -> dict[str, Measure]:
        return {
            "mse": Measure("Mean-Squared Error", self._compute_squared_errors),
            "mae": Measure("Mean Absolute Error", self._compute_absolute_errors),
        }

    def _compute_squared_errors(self, response: Response, link: Floats) -> Floats:
        return _sum_responses((self.compute_fitted_values(link) - response.values[:, :, None]) ** 2)

    def _compute_absolute_errors(self, response: Response, link: Floats) -> Floats:
        return _sum_responses(abs(self.compute_fitted_values(link) - response.values[:, :, None]))


def _sum_responses(values: Floats) -> Floats:
    return values[0] if len(values) == 1 else values.sum(axis=0)
