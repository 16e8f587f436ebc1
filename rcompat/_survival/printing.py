"""Pieces of the printed tests and tables that several survival results share."""

from typing import Any

import numpy as np

from rcompat._runtime import check_int, current_options
from rcompat._stats import compute_chi_squared_p_values


def get_curve_digits(digits: int | None) -> int:
    """Return the significant digits of printed curves and tests: `digits`, or else four fewer than usual."""
    return max(current_options.digits - 4, 3) if digits is None else check_int(digits, "digits", 1, 22)


def format_dropped_count(count: int) -> str:
    """Return R's note on rows with missing values."""
    return f"{count} observation{'s' * (count > 1)} deleted due to missingness"


def compute_chisq_p_values(statistics: Any, df: Any) -> Any:
    """Return the upper tail probabilities of chi-squared `statistics`. With no degrees of freedom it is 1."""
    return np.where(np.equal(df, 0), 1.0, compute_chi_squared_p_values(np.asarray(statistics), np.asarray(df)))
