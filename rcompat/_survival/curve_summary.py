"""The summary of survival curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import Call, format_matrix, format_number, format_numbers, format_vector
from rcompat._runtime import Bools, Floats, Ints, public_result
from rcompat._survival.curve import Curve
from rcompat._survival.printing import format_dropped_count, get_curve_digits

_COUNT_FIELDS = ("n_risk", "n_event", "n_censor")


@public_result("rcompat.survival")
@dataclass(eq=False, repr=False, kw_only=True)
class SurvivalCurvesSummary:
    """Survival curves at selected times: the result of `summary(survfit(...))`.

    Attributes
    ----------
    time, n_risk : (times,) arrays
    n_event, n_censor : (times,) arrays
        The weight that failed or was censored since the previous time.
    surv, cumhaz : (times,) or (times, new rows) arrays
    std_err, std_chaz, lower, upper : arrays like `surv`, or None
        The standard errors of `surv` and `cumhaz`, and the confidence limits of level `conf_int` and type `conf_type`.
    strata : Categorical or None
        The stratum of each time.
    n : int or array
        The number of rows in the data, by stratum.
    table : DataFrame, or a Series for one curve
        For each curve its counts, restricted mean, and median with limits.

    Examples
    --------
    >>> from rcompat.survival import survfit
    >>> curves = survfit("Surv(time, status) ~ 1", {"time": [1, 2, 3, 4], "status": [1, 1, 0, 1]})
    >>> curves.summary().n_risk.tolist()
    [4.0, 3.0, 1.0]
    """

    n: int | Ints
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    surv: Floats
    cumhaz: Floats
    std_err: Floats | None = None
    std_chaz: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    strata: pd.Categorical | None
    table: pd.DataFrame | pd.Series
    conf_int: float | None
    conf_type: str | None
    call: Call | None
    _dropped_count: int

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(summary, digits=)` shows."""
        digits = get_curve_digits(digits)
        lines = [f"Call: {self.call!r}", ""]
        if self._dropped_count:
            lines.append(f"{format_dropped_count(self._dropped_count)} ")
        columns = self._collect_columns()
        names, table = list(columns), np.column_stack(list(columns.values()))
        is_nan = np.isnan(table)  # R prints the other undefined cells, the limits of a survival of 0, as NA
        if self.conf_type != "plain" and self.lower is not None and self.surv.ndim == 1:
            is_nan[self.surv == 0, -2:] = False
        if self.strata is None:
            return "\n".join([*lines, _format_rows(table, is_nan, names, digits)])
        for code, stratum in enumerate(self.strata.categories):
            rows = self.strata.codes == code
            if rows.sum() == 1:
                cells = np.where(is_nan[rows][0], "NaN", format_numbers(table[rows][0], digits))
                body = format_vector(cells, names, quote=False)
            else:
                body = _format_rows(table[rows], is_nan[rows], names, digits)
            lines += [f"{' ' * 16}{stratum} ", body, ""]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()

    def _collect_columns(self) -> dict[str, Floats]:
        columns = {"time": self.time, "n.risk": self.n_risk, "n.event": self.n_event}
        if self.surv.ndim == 2:
            return columns | {f"survival{number}": values for number, values in enumerate(self.surv.T, 1)}
        columns["survival"] = self.surv
        if self.std_err is not None and len(self.time):
            columns["std.err"] = self.std_err
            if self.lower is not None and self.upper is not None and self.conf_int is not None:
                percent = format_number(100 * self.conf_int)
                columns |= {f"lower {percent}% CI": self.lower, f"upper {percent}% CI": self.upper}
        return columns


def _format_rows(table: Floats, is_nan: Bools, names: list[str], digits: int) -> str:
    cells = np.array([format_numbers(column, digits) for column in table.T], dtype=object).T
    cells[is_nan] = "NaN"
    return format_matrix(cells, [""] * len(table) or None, names, quote=False, right=True)


def summarize_curves(
    curves: Sequence[Curve], stratum_names: list[str] | None, scale: float, **fields: Any
) -> SurvivalCurvesSummary:
    """Concatenate the curves of the strata, and set those of different new rows side by side."""
    stratum_count = len(stratum_names or [""])
    columns = [curves[start : start + stratum_count] for start in range(0, len(curves), stratum_count)]
    for field in curves[0].values:
        arrays = [np.concatenate([curve.values[field] for curve in column]) for column in columns]
        fields[field] = arrays[0] if len(arrays) == 1 or field in _COUNT_FIELDS else np.column_stack(arrays)
    strata = None
    if stratum_names is not None:
        lengths = [len(curve.time) for curve in columns[0]]
        strata = pd.Categorical(np.repeat(stratum_names, lengths), list(dict.fromkeys(stratum_names)))
    time = np.concatenate([curve.time for curve in columns[0]]) / scale
    return SurvivalCurvesSummary(time=time, strata=strata, **fields)
