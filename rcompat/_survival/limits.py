"""Pointwise confidence limits of survival probabilities."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from rcompat._runtime import Floats, check_bool, check_float, match_arg

_TYPES = ("log", "log-log", "plain", "none", "logit", "arcsin")


class LimitOptions(NamedTuple):
    """The checked arguments `se_fit`, `conf_int` and `conf_type` of `survfit`."""

    se_fit: bool
    level: float
    scale: str

    @np.errstate(all="ignore")
    def compute_fields(
        self, surv: Floats, log_errors: Floats, lower_log_errors: Floats | None = None
    ) -> dict[str, Any]:
        """Return the limits as fields of `SurvivalCurves`, given the standard errors of log(surv)."""
        if self.scale == "none":
            return {"conf_type": self.scale}
        quantile = compute_normal_quantile(self.level)
        lower = self._shift_survival(surv, -quantile * (log_errors if lower_log_errors is None else lower_log_errors))
        upper = self._shift_survival(surv, quantile * log_errors)
        return {"lower": lower, "upper": upper, "conf_int": self.level, "conf_type": self.scale}

    def _shift_survival(self, surv: Floats, log_change: Floats) -> Floats:
        """Move `surv` on the chosen scale by the first-order equivalent of `log_change` in its logarithm."""
        if self.scale == "plain":
            shifted = surv * (1 + log_change)
        elif self.scale == "log":
            shifted = surv * np.exp(log_change)
        elif self.scale == "log-log":
            shifted = surv ** np.exp(log_change / np.log(surv))
        elif self.scale == "logit":
            shifted = 1 / (1 + (1 - surv) / surv * np.exp(-log_change / (1 - surv)))
        else:
            angle = np.arcsin(np.sqrt(surv)) + log_change / 2 * np.sqrt(surv / (1 - surv))
            return np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        return np.where(log_change == 0, surv, np.where(surv == 0, np.nan, np.clip(shifted, 0, 1)))


def read_limit_options(se_fit: Any, conf_int: Any, conf_type: Any) -> LimitOptions:
    """Check the arguments. As in R, `conf_int=False` means no limits."""
    scale = match_arg(conf_type, "conf_type", _TYPES)
    if isinstance(conf_int, bool | np.bool_):
        conf_int, scale = 0.95, scale if conf_int else "none"
    return LimitOptions(check_bool(se_fit, "se_fit"), check_level(conf_int), scale)


def check_level(conf_int: Any) -> float:
    """Return `conf_int` if it lies strictly between 0 and 1."""
    level = check_float(conf_int, "conf_int")
    if not 0 < level < 1:
        raise ValueError(f"conf_int must lie between 0 and 1, such as 0.95, not {conf_int}.")
    return level


def compute_normal_quantile(level: float) -> float:
    """Return the half-width, in standard errors, of a two-sided normal interval."""
    return -NormalDist().inv_cdf((1 - level) / 2)
