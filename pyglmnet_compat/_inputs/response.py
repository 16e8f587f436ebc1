"""The response with its weights and offset, in the layout that the solver and the measures use."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from rcompat._kernels import RiskSetIndex
from rcompat._runtime import Floats, Ints

# The rows of a survival response's `values`.
START, STOP, STATUS, STRATUM = range(4)

ResponseKind = Literal["number", "count", "numbers", "two classes", "classes", "proportion", "survival"]


class ResponseFormat(Protocol):
    """What a family says about its response."""

    @property
    def response_kind(self) -> ResponseKind: ...

    @property
    def is_multivariate(self) -> bool:
        """Whether each response or class has its own linear predictor."""


@dataclass(eq=False, slots=True)
class Response:
    values: Floats  # (responses, rows); for classes, each row's proportions
    weights: Floats  # `user_weights` times each row's total count, if classes were given as counts
    user_weights: Floats
    offset: Floats | None  # (linear predictors, rows)
    names: list[str] | None = None  # of the classes or responses
    labels: Any = None  # the classes as the user's own values
    from_labels: bool = False  # classes were given as labels, not as counts
    risk_set_index: RiskSetIndex | None = None  # of survival times

    def take_rows(self, rows: Ints) -> "Response":
        return Response(
            values=self.values.take(rows, axis=1),
            weights=self.weights[rows],
            user_weights=self.user_weights[rows],
            offset=None if self.offset is None else self.offset.take(rows, axis=1),
            names=self.names,
            labels=self.labels,
            from_labels=self.from_labels,
            risk_set_index=self.risk_set_index and self.risk_set_index.select_rows(rows),
        )

    def copy_offset(self, predictor_count: int) -> Floats:
        """Return a new copy of the offset, or zeros."""
        return np.zeros((predictor_count, len(self.weights))) if self.offset is None else self.offset.copy()

    def subtract_offset(self) -> Floats:
        """Return `values` less the offset. Without an offset this is not a copy."""
        return self.values if self.offset is None else self.values - self.offset

    def compute_mean_like_r(self) -> float:
        """Return the weighted mean of the first response less its offset, in R's four interleaved partial sums."""
        terms = self.weights / self.weights.sum() * self.subtract_offset()[0]
        vector_length = len(terms) // 4 * 4
        first, second, third, fourth = terms[:vector_length].reshape(-1, 4).sum(axis=0).tolist()
        remainder = terms[vector_length:].tolist()
        even, odd = remainder[:2] if len(remainder) >= 2 else (0.0, 0.0)
        return (first + third + even) + (second + fourth + odd) + (remainder[-1] if len(remainder) % 2 else 0.0)


def compute_x_log_x(values: Floats) -> Floats:
    """Return x log x, which is 0 at 0."""
    return values * np.log(np.where(values > 0, values, 1.0))
