"""The statistics by which subsets of different sizes are compared."""

from typing import Any, NamedTuple

import numpy as np

from rcompat._runtime import Floats, match_arg

# Each accepted name, with its field of the summary and its sign. R spells Cp and r2 differently as fields.
_FIELDS_AND_SIGNS = {
    "bic": ("bic", 1),
    "Cp": ("cp", 1),
    "cp": ("cp", 1),
    "adjr2": ("adjr2", -1),
    "r2": ("rsq", -1),
    "rsq": ("rsq", -1),
    "rss": ("rss", 1),
}


class Criterion(NamedTuple):
    """One statistic of every model."""

    name: str
    values: Floats
    sign: int  # 1 if lower is better, and -1 if higher is

    def find_best_index(self) -> int:
        return int(np.nanargmin(self.sign * self.values))


def read_criterion(summary: Any, name: Any, argument: str) -> Criterion:
    """The statistic of `summary` that the user's `argument` names. It must be defined for some model."""
    name = match_arg(name, argument, list(_FIELDS_AND_SIGNS))
    field, sign = _FIELDS_AND_SIGNS[name]
    values = getattr(summary, field)
    if np.isnan(values).all():
        subject = "the model with all columns" if field == "cp" else "every model"
        raise ValueError(
            f"{name} is undefined: {subject} fits exactly or leaves no residual degrees of freedom, so the error "
            "variance is unknown. Choose by 'bic' among small models, or use cv_regsubsets."
        )
    return Criterion(name, values, sign)
