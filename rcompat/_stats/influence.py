"""Leave-one-out diagnostics from leverages and residuals. For a `glm` they are one-step approximations."""

from dataclasses import dataclass

import numpy as np

from rcompat._runtime import Bools, Floats


@dataclass(frozen=True, kw_only=True)
class Influence:
    """R's `influence`. The arrays cover the rows that `is_weighted` selects among those that the fit used.

    The measures are NaN at a row with a leverage of 1.
    """

    is_weighted: Bools
    leverages: Floats
    response_residuals: Floats
    deviance_residuals: Floats
    pearson_residuals: Floats
    dispersion: float
    has_fixed_dispersion: bool
    rank: int
    is_glm: bool

    @property
    def complements(self) -> Floats:
        """One minus the leverages, with NaN in place of zero."""
        return np.where(self.leverages < 1, 1 - self.leverages, np.nan)

    @np.errstate(all="ignore")
    def standardize(self, residuals: Floats, dispersion: float | None = None) -> Floats:
        """Divide `residuals` by their standard errors, at `dispersion` or by default the fit's."""
        return _replace_infinite(residuals / np.sqrt((dispersion or self.dispersion) * self.complements))

    @np.errstate(all="ignore")
    def compute_studentized_residuals(self) -> Floats:
        """The signed root of each row's approximate change in deviance (Williams, 1987), scaled without that row."""
        squares, complements = self.deviance_residuals**2, self.complements
        changes = squares + self.leverages * self.pearson_residuals**2 / complements
        if not self.has_fixed_dispersion:
            changes /= (squares.sum() - squares / complements) / np.float64(len(squares) - self.rank - 1)
        return _replace_infinite(np.sign(self.deviance_residuals) * np.sqrt(changes))

    @np.errstate(all="ignore")
    def compute_cooks_distances(self, dispersion: float | None = None) -> Floats:
        """Cook's distances, at `dispersion` or by default the fit's."""
        return self.standardize(self.pearson_residuals, dispersion) ** 2 * self.leverages / self.complements / self.rank


def _replace_infinite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values)
