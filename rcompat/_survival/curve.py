"""One survival curve: its values at given times, its median and its restricted mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import format_number
from rcompat._runtime import Floats, check_float, match_arg
from rcompat._survival.sample import TOLERANCE

_INITIAL_VALUES = {"surv": 1.0, "lower": 1.0, "upper": 1.0}  # all other values start at 0


@dataclass(eq=False)
class Curve:
    """A right-continuous step function. In `values`, "std_err" is the standard error of "surv" itself."""

    name: str
    record_count: int
    start_time: float
    time: Floats
    values: dict[str, Floats]
    level: float | None  # of the limits "lower" and "upper", if it has them

    def prepend_initial_value(self, field: str) -> Floats:
        """Return the values of `field`, preceded by its value at `start_time`."""
        return np.append(_INITIAL_VALUES.get(field, 0.0), self.values[field])

    def select_events(self, censored: bool) -> "Curve":
        """Return the curve at its event times, with the rows censored since the previous one; or at all its times."""
        return self if censored else self.evaluate(self.time[self.values["n_event"] > 0], extend=False)

    def evaluate(self, times: Floats, extend: bool) -> "Curve":
        """Return the curve at `times`, without those after its end unless `extend`."""
        is_increasing = (np.diff(times) > 0).all()
        times = times if extend else times[times <= self.time.max(initial=-np.inf)]
        positions = np.searchsorted(self.time, times, side="right")
        values = {field: self.prepend_initial_value(field)[positions] for field in self.values}
        values["n_risk"] = np.append(self.values["n_risk"], 0)[np.searchsorted(self.time, times)]
        if is_increasing:
            for field in ("n_event", "n_censor"):
                values[field] = np.diff(self.prepend_initial_value(field).cumsum()[positions], prepend=0)
        return replace(self, time=times, values=values)

    def to_frame(self, scale: float) -> pd.DataFrame:
        return pd.DataFrame({"curve": self.name, "time": self.time / scale, **self.values})

    def find_median(self, field: str) -> float:
        """Return the first time at which `field` is at most 0.5, or the midpoint of an interval at exactly 0.5."""
        values = self.values[field]
        reached = np.flatnonzero(values < 0.5 + TOLERANCE)
        if not len(reached):
            return np.nan
        first = reached[0]
        lower = np.flatnonzero(values < values[first])
        if values[first] > 0.5 - TOLERANCE and len(lower):
            return (self.time[first] + self.time[lower[0]]) / 2
        return self.time[first]

    def compute_restricted_mean(self, limit: float) -> tuple[float, float]:
        """Return the area under the curve up to `limit`, or to its end if that is infinite, and its standard error."""
        limit = self.time[-1] if limit == np.inf else limit
        count = np.searchsorted(self.time, limit, side="right")
        widths = np.diff(self.time[:count], prepend=self.start_time, append=limit)
        areas = widths * self.prepend_initial_value("surv")[: count + 1]
        later_areas = areas[:0:-1].cumsum()[::-1]
        at_risk, events = self.values["n_risk"][:count], self.values["n_event"][:count]
        increments = np.divide(events, at_risk * (at_risk - events), out=np.zeros(count), where=at_risk > events)
        return areas.sum(), np.sqrt(later_areas**2 @ increments)


def read_rmean_limit(rmean: Any, curves: Sequence[Curve]) -> float | None:
    """Return the upper limit of restricted means: None for "none", and infinity for each curve's own end."""
    if not isinstance(rmean, str):
        return check_float(rmean, "rmean", curves[0].start_time)
    last_time = max(curve.time.max(initial=curve.start_time) for curve in curves)
    limits = {"none": None, "common": float(last_time), "individual": np.inf}
    return limits[match_arg(rmean, "rmean", list(limits))]


def tabulate_curves(curves: Sequence[Curve], rmean_limit: float | None = None, scale: float = 1) -> pd.DataFrame:
    """Return the table that R prints for a `survfit` object, before it omits redundant columns."""
    rows = []
    for curve in curves:
        at_risk = curve.values["n_risk"] if len(curve.time) else np.zeros(1)
        row = {"records": curve.record_count, "n.max": at_risk.max(), "n.start": at_risk[0]}
        row["events"] = curve.values["n_event"].sum()
        if rmean_limit is not None:
            row["rmean"], row["se(rmean)"] = np.divide(curve.compute_restricted_mean(rmean_limit), scale)
        row["median"] = curve.find_median("surv") / scale
        if curve.level is not None:
            row[f"{format_number(curve.level)}LCL"] = curve.find_median("lower") / scale
            row[f"{format_number(curve.level)}UCL"] = curve.find_median("upper") / scale
        rows.append(row)
    return pd.DataFrame(rows, [curve.name for curve in curves], dtype=float)
