"""What the binomial and multinomial families share."""

import functools
from typing import NamedTuple

import numpy as np

from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._inputs.control import Control
from pyglmnet_compat._inputs.response import Response, compute_x_log_x
from pyglmnet_compat._solver.design import IrlsSplit
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import SolverComponents
from rcompat._runtime import Bools, Floats, Ints

_MIN_HELD_OUT_PROBABILITY = 1e-5
_NEWTON_TOLERANCE = 1e-7
_MAX_NEWTON_STEPS = 10_000


class ClassFamily(Family):
    def get_measures(self) -> dict[str, Measure]:
        return {
            "deviance": Measure(f"{self.name.capitalize()} Deviance", self._compute_deviance),
            "class": Measure("Misclassification Error", self._compute_misclassification),
            **self._get_error_measures(),
        }

    def _compute_deviance(self, response: Response, link: Floats) -> Floats:
        probabilities = self.compute_fitted_values(link)
        logs = np.log(np.clip(probabilities, _MIN_HELD_OUT_PROBABILITY, 1 - _MIN_HELD_OUT_PROBABILITY))
        saturated = compute_x_log_x(response.values).sum(axis=0)
        return 2 * (saturated[:, None] - np.einsum("kn,knl->nl", response.values, logs))

    def _compute_misclassification(self, response: Response, link: Floats) -> Floats:
        return 1 - np.take_along_axis(response.values.T, self.compute_fitted_values(link).argmax(axis=0), axis=1)

    def predict_class_indices(self, link: Floats) -> Ints:
        """Return the index of the most probable class, the first on ties."""
        return link.argmax(axis=0) if len(link) > 1 else (link[0] > 0).astype(np.intp)

    def finalize_path(self, path: Path, components: SolverComponents, control: Control) -> None:
        if self.is_multivariate:
            path.intercepts -= path.intercepts.mean(axis=0)
        if len(path.lambdas) and path.lambdas[-1] == 0 and path.deviance_ratio[-1] > control.devmax:
            path.notes.append(
                "The classes are separated, so the coefficients at lambda = 0 have no finite value and show only "
                "where the iteration stopped. Use a positive lambda."
            )

    def _fit_null_intercepts(self, split: IrlsSplit, proportions: Floats) -> Floats:
        """Fit these classes' `proportions` given the offset, by Newton steps on one intercept at a time."""
        intercepts = np.zeros(len(proportions))
        for _ in range(_MAX_NEWTON_STEPS):
            max_step = 0.0
            for k, proportion in enumerate(proportions):
                fitted, variance = split.sum_over_rows(functools.partial(self._sum_null_fit, intercepts, k))
                step = (proportion - fitted) / variance
                if not np.isfinite(step):
                    raise ValueError(
                        "offset is so large that no intercept can be fitted. It must be on the logit scale."
                    )
                intercepts[k] += step
                max_step = max(max_step, abs(step))
            if max_step < _NEWTON_TOLERANCE:
                return intercepts
        raise ValueError("No intercept could be fitted with this offset. It must be on the logit scale.")

    def _sum_null_fit(self, intercepts: Floats, k: int, response: Response, weights: Floats, _: Bools) -> Floats:
        """Return the weighted sums of the probability of class `k`, and of its variance."""
        fitted = self.compute_mean(response.copy_offset(len(intercepts)) + intercepts[:, None])[k]
        return np.array([weights @ fitted, weights @ (fitted * (1 - fitted))])


class ClassTotals(NamedTuple):
    proportions: Floats  # weighted, of each class
    saturated_log_likelihood: float
    has_nonzero_offset: bool


def compute_class_totals(split: IrlsSplit, control: Control) -> ClassTotals:
    """Summarise the response of a training split. A class that is nearly absent is an error."""
    names, totals = split.response_names or [], split.sum_over_rows(_sum_classes)
    class_sizes, proportions = totals[2:].reshape(2, -1)
    if class_sizes.min() < 2:
        rarest = int(class_sizes.argmin())
        raise ValueError(
            f"The class {names[rarest]!r} of y has {'only one row' if class_sizes[rarest] else 'no rows'}, and "
            "each needs at least two. Merge it with another class, or drop its rows."
        )
    if proportions.min() <= control.pmin:
        raise ValueError(f"The class {names[proportions.argmin()]!r} of y has no weight. Drop it, or give it some.")
    return ClassTotals(proportions, float(totals[0]), bool(totals[1]))


def _sum_classes(response: Response, weights: Floats, is_included: Bools) -> Floats:
    """Return the saturated log-likelihood, the number of nonzero offsets, and each class's rows and then weight."""
    if response.from_labels:
        saturated, class_sizes = 0.0, response.values @ is_included
    else:  # counts have no minimum number of rows
        saturated, class_sizes = (
            compute_x_log_x(response.values).sum(axis=0) @ weights,
            np.full(len(response.values), np.inf),
        )
    offset_count = 0 if response.offset is None else np.count_nonzero(response.offset[:, is_included])
    return np.concatenate([[saturated, offset_count], class_sizes, response.values @ weights])


def compute_min_weight_sum(control: Control) -> float:
    """Return the sum of working weights at or below which every probability counts as 0 or 1."""
    return control.pmin * (1 - control.pmin**2)
