"""What `survfit` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rcompat._inputs import as_vector
from rcompat._output import Call, format_matrix, format_number, r_function
from rcompat._runtime import Floats, Ints, check_bool, check_float, public_result
from rcompat._survival.curve import Curve, read_rmean_limit, tabulate_curves
from rcompat._survival.curve_plot import plot_curves
from rcompat._survival.curve_summary import summarize_curves
from rcompat._survival.hazards import RiskSets
from rcompat._survival.printing import format_dropped_count, get_curve_digits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ADDED_IN_FORMAT_3 = {
    **dict.fromkeys(("_surv", "std_err", "std_chaz", "lower", "upper", "conf_int", "conf_type")),
    **{"logse": True, "t0": 0.0, "_dropped_count": 0},
}


@public_result("rcompat.survival", added=_ADDED_IN_FORMAT_3)
@dataclass(eq=False, repr=False)
class SurvivalCurves:
    """Survival curves: the result of `survfit`. `curves[0]` or `curves["sex=1"]` selects one.

    Attributes
    ----------
    n : int, or one for each of `strata`
        The number of rows in the data.
    time, n_risk, n_event, n_censor : (times,) arrays
        Each time at which a row ends, with the weight at risk, failing and censored at that time.
    surv, cumhaz : (times,) or (times, new rows) arrays
        The survival probability and the cumulative hazard.
    std_err, std_chaz : arrays like `surv`, or None
        The standard errors of log(`surv`), or of `surv` itself unless `logse`, and of `cumhaz`.
    lower, upper : arrays like `surv`, or None
        Pointwise confidence limits, of level `conf_int` on the scale `conf_type`.
    strata : Series or None
        With strata the curves are concatenated, and this has the length of each.
    names : list of str
        The name of each curve.
    t0 : float
        The time at which the curves start.
    table : DataFrame
        The counts and the median survival time of each curve.

    Examples
    --------
    >>> from rcompat.survival import survfit
    >>> curves = survfit("Surv(time, status) ~ 1", {"time": [1, 2, 3, 4], "status": [1, 1, 0, 1]})
    >>> curves.surv.tolist()
    [0.75, 0.5, 0.5, 0.0]
    """

    n: int | Ints
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    cumhaz: Floats
    strata: pd.Series | None
    names: list[str]
    call: Call | None = None
    std_err: Floats | None = None
    std_chaz: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    conf_int: float | None = None
    conf_type: str | None = None
    logse: bool = True
    t0: float = 0.0
    _surv: Floats | None = None  # None for exp(-cumhaz)
    _dropped_count: int = 0

    @property
    def surv(self) -> Floats:
        """The survival probability just after each time."""
        return np.exp(-self.cumhaz) if self._surv is None else self._surv

    @property
    def table(self) -> pd.DataFrame:
        """For each curve: its records, the largest and first number at risk, the events, the median and its limits."""
        return tabulate_curves(list(self._iterate_curves()))

    @r_function("summary")
    def summary(
        self,
        times: Any = None,
        censored: bool = False,
        scale: float = 1,
        extend: bool = False,
        rmean: str | float = "common",
        data_frame: bool = False,
    ) -> Any:
        """Read the curves at given times, as R's `summary.survfit` does.

        Parameters
        ----------
        times : float or sequence, optional
            By default the event times. Increasing `times` report the events since the previous one.
        censored : bool
            Without `times`, include the censoring times.
        scale : float
            The divisor of the reported times, such as 365.25 for years.
        extend : bool
            Include `times` after the end of a curve.
        rmean : float, "common", "individual" or "none"
            The upper limit of the restricted mean in the result's `table`.
        data_frame : bool
            Return one long DataFrame, with a row for each curve and time.

        Returns
        -------
        SurvivalCurvesSummary or DataFrame

        Examples
        --------
        >>> from rcompat.survival import survfit
        >>> curves = survfit("Surv(time, status) ~ 1", {"time": [1, 2, 3, 4], "status": [1, 1, 0, 1]})
        >>> curves.summary(times=[0, 2.5]).surv.tolist()
        [1.0, 0.5]
        """
        curves, scale = list(self._iterate_curves()), check_float(scale, "scale", 1e-300)
        censored, extend = check_bool(censored, "censored"), check_bool(extend, "extend")
        if times is not None:
            times = as_vector([times] if np.isscalar(times) else times, "times")
        selected = [
            curve.select_events(censored) if times is None else curve.evaluate(times, extend) for curve in curves
        ]
        if check_bool(data_frame, "data_frame"):
            return pd.concat([curve.to_frame(scale) for curve in selected], ignore_index=True)
        table = tabulate_curves(curves, read_rmean_limit(rmean, curves), scale)
        return summarize_curves(
            selected,
            None if self.strata is None else list(self.strata.index),
            scale,
            n=self.n,
            table=table if len(table) > 1 else table.iloc[0].rename(None),
            conf_int=self.conf_int,
            conf_type=self.conf_type,
            call=self.call,
            _dropped_count=self._dropped_count,
        )

    @r_function("plot")
    def plot(
        self,
        conf_int: bool | None = None,
        mark_time: bool = False,
        *,
        fun: Any = None,
        log: bool | str = False,
        xscale: float = 1,
        ax: "Axes | None" = None,
        **style: Any,
    ) -> "Axes":
        """Draw the curves as step functions.

        Parameters
        ----------
        conf_int : bool, optional
            Draw the confidence limits. By default only a single curve has them.
        mark_time : bool
            Mark the censoring times.
        fun : {"surv", "event", "pct", "cumhaz", "log", "cloglog"} or callable, optional
            A transformation of the survival probability.
        log : bool, "x", "y" or "xy"
            The axes with a logarithmic scale; True means "y".
        xscale : float
            The divisor of the times on the axis.
        ax : matplotlib Axes, optional
        **style
            R's `main`, `xlab`, `ylab`, `xlim`, `ylim` and `xmax`, and `col`, `lty` and `lwd`, which are recycled
            over the curves.

        Returns
        -------
        matplotlib Axes
        """
        return plot_curves(list(self._iterate_curves()), conf_int, mark_time, fun, log, xscale, ax, style)

    def text(self, digits: int | None = None, *, scale: float = 1, rmean: str | float = "none") -> str:
        """Return what R's `print(curves, digits=, scale=, rmean=)` shows. `summary` describes the arguments."""
        curves, scale = list(self._iterate_curves()), check_float(scale, "scale", 1e-300)
        limit, digits = read_rmean_limit(rmean, curves), get_curve_digits(digits)
        table = tabulate_curves(curves, limit, scale).rename(columns={"rmean": "rmean*"})
        if table["n.max"].equals(table["n.start"]):
            table = table.drop(columns="n.start").rename(columns={"n.max": "n"})
            if table["records"].equals(table["n"]):
                table = table.drop(columns="records")
        lines = [f"Call: {self.call!r}", ""]
        if self._dropped_count:
            lines.append(f"   {format_dropped_count(self._dropped_count)} ")
        names = self.names if len(table) > 1 else None
        lines.append(format_matrix(table.to_numpy(float), names, table.columns, digits=digits))
        if limit == np.inf:
            lines.append("   * restricted mean with variable upper limit")
        elif limit is not None:
            lines.append(f"    * restricted mean with upper limit =  {format_number(limit / scale, digits)} ")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()

    def __getitem__(self, key: int | str) -> "SurvivalCurves":
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"No curve is named {key!r}. The names begin {self.names[:5]}.")
        name, n, rows, column = list(self._locate_curves())[self.names.index(key) if isinstance(key, str) else key]
        fields = ("time", "n_risk", "n_event", "n_censor", "cumhaz", "_surv", "std_err", "std_chaz", "lower", "upper")
        selected = {field: _select(getattr(self, field), rows, column) for field in fields}
        return replace(self, n=n, strata=None, names=[name], **selected)

    def _locate_curves(self) -> Iterator[tuple[str, int, slice, int]]:
        """Yield the name, record count, rows and column of each curve."""
        lengths = [len(self.time)] if self.strata is None else self.strata.tolist()
        ends, record_counts = np.cumsum(lengths), np.ravel(self.n)
        for position, name in enumerate(self.names):
            column, stratum = divmod(position, len(lengths))
            yield name, int(record_counts[stratum]), slice(ends[stratum] - lengths[stratum], ends[stratum]), column

    def _iterate_curves(self) -> Iterator[Curve]:
        surv = self.surv
        with np.errstate(invalid="ignore"):
            std_err = self.std_err * surv if self.std_err is not None and self.logse else self.std_err
        counts = {"n_risk": self.n_risk, "n_event": self.n_event, "n_censor": self.n_censor}
        estimates = {"surv": surv, "cumhaz": self.cumhaz, "std_err": std_err, "std_chaz": self.std_chaz}
        fields = counts | estimates | {"lower": self.lower, "upper": self.upper}
        for name, n, rows, column in self._locate_curves():
            values = {field: _select(array, rows, column) for field, array in fields.items() if array is not None}
            yield Curve(name, n, self.t0, self.time[rows], values, self.conf_int)


def _select(values: Floats | None, rows: slice, column: int) -> Any:
    if values is None:
        return None
    return values[rows] if values.ndim == 1 else values[rows, column]


class CurveLayout:
    """The slots that a `SurvivalCurves` reports: those of each of `strata` in turn, which are named `names`."""

    def __init__(self, risk_sets: RiskSets, strata: Sequence[int], names: Sequence[str], censor: bool = True) -> None:
        self.risk_sets, self.strata, self.names = risk_sets, list(strata), list(names)
        groups = [risk_sets.get_stratum_slots(stratum) for stratum in self.strata]
        if not censor:
            groups = [slots[risk_sets.term_counts[slots] > 0] for slots in groups]
        self.lengths = [len(slots) for slots in groups]
        self.slots = np.concatenate(groups)

    def build_curves(self, cumhaz: Floats, column_names: Sequence[str] = (), **fields: Any) -> SurvivalCurves:
        """Add the times and counts to estimates at `slots`. Two-dimensional estimates have `column_names`."""
        sets, sample, slots = self.risk_sets, self.risk_sets.sample, self.slots
        record_counts = np.bincount(sample.strata)[self.strata]
        is_stratified = len(self.strata) > 1
        names = self.names
        if cumhaz.ndim == 2 and is_stratified:
            names = [f"{stratum}, {column}" for column in column_names for stratum in self.names]
        elif cumhaz.ndim == 2:
            names = list(column_names)
        first_time = min(0.0, sample.stop.min()) if sample.start is None else sample.start.min()
        fields.setdefault("t0", float(first_time) if np.isfinite(first_time) else 0.0)
        return SurvivalCurves(
            n=record_counts if is_stratified else int(record_counts[0]),
            time=sets.slot_times[slots],
            n_risk=sets.sum_at_risk(np.ones(len(sample.stop)))[slots],
            n_event=sets.sum_by_exit(sets.event_weights)[slots],
            n_censor=sets.sum_by_exit(sample.weights - sets.event_weights)[slots],
            cumhaz=cumhaz,
            strata=pd.Series(self.lengths, self.names) if is_stratified else None,
            names=names,
            **fields,
        )
