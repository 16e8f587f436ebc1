"""Grambsch and Therneau's test of proportional hazards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rcompat._data import read_column_indices
from rcompat._inputs import as_vector
from rcompat._output import Call, format_matrix, format_numbers, format_pval, r_function
from rcompat._runtime import Floats, Ints, check_bool, check_int, match_arg, public_result
from rcompat._survival.cox_model import CoxModel
from rcompat._survival.cox_predict import find_ordered_events
from rcompat._survival.coxph import Coxph
from rcompat._survival.hazards import RiskSets
from rcompat._survival.kaplan_meier import ProductLimit
from rcompat._survival.newton import CoxControl, invert_semidefinite
from rcompat._survival.printing import compute_chisq_p_values, get_curve_digits
from rcompat._survival.zph_plot import ResidualSmoother, draw_residual_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@public_result("rcompat.survival")
@dataclass(eq=False, repr=False)
class CoxZph:
    """The result of `cox_zph`. `result[0]` or `result["age"]` selects a term.

    Attributes
    ----------
    table : DataFrame
        The columns "chisq", "df" and "p", for each term and for all together ("GLOBAL").
    time, x : (events,) arrays
        The event times, and their transformed values.
    y : DataFrame
        The scaled Schoenfeld residuals of each term, indexed by `time`.
    var : (terms, terms) array
        The covariance of one row of `y`.
    transform : str

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.survival import cox_zph, coxph
    >>> list(cox_zph(coxph("Surv(qsec, am) ~ wt", data("mtcars"))).table.index)
    ['wt', 'GLOBAL']
    """

    table: pd.DataFrame
    time: Floats
    x: Floats
    y: pd.DataFrame
    var: Floats
    transform: str
    call: Call | None = None

    @r_function("plot")
    def plot(
        self,
        resid: bool = True,
        se: bool = True,
        df: int = 4,
        nsmo: int = 40,
        var: Any = None,
        *,
        hr: bool = False,
        ax: "Axes | Any" = None,
        **style: Any,
    ) -> Any:
        """Draw each term's coefficient against time: a natural spline through the scaled Schoenfeld residuals.

        Parameters
        ----------
        resid, se : bool
            Draw the residuals, and bands at two standard errors.
        df, nsmo : int
            The spline's degrees of freedom, and the number of points at which it is drawn.
        var : names or numbers (from 1), optional
            The terms to draw, by default all.
        hr : bool
            Show hazard ratios on a logarithmic axis.
        ax : matplotlib Axes, or one for each term, optional
        **style
            R's `main`, `xlab`, `ylab`, `xlim` and `ylim`, and matplotlib's line properties.

        Returns
        -------
        matplotlib Axes, or an array of them for several terms
        """
        names = list(self.y.columns)
        columns = range(len(names)) if var is None else read_column_indices(var, "var", names)
        df, point_count = check_int(df, "df", 2), check_int(nsmo, "nsmo", 2, 10**6)
        smoothers = {
            names[j]: ResidualSmoother.fit(self.x, self.y.to_numpy()[:, j], self.var[j, j], df, point_count)
            for j in columns
        }
        flags = {name: check_bool(value, name) for name, value in {"resid": resid, "se": se, "hr": hr}.items()}
        return draw_residual_panels(smoothers, self.x, self.time, self.transform, ax, style, **flags)

    def __getitem__(self, key: int | str) -> "CoxZph":
        names = list(self.y.columns)
        if isinstance(key, str) and key not in names:
            raise KeyError(f"No term is named {key!r}. The terms begin {names[:5]}.")
        index = [names.index(key) if isinstance(key, str) else range(len(names))[key]]
        return replace(self, table=self.table.iloc[index], y=self.y.iloc[:, index], var=self.var[np.ix_(index, index)])

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(result, digits=)` shows."""
        digits = get_curve_digits(digits)
        statistics, df, p_values = self.table.to_numpy().T
        test_digits = max(1, min(5, digits - 1))
        columns = [format_numbers(statistics, digits), format_numbers(df), format_pval(p_values, test_digits)]
        cells = np.array(columns, dtype=object).T
        return format_matrix(cells, self.table.index, self.table.columns, quote=False, right=True)

    def __repr__(self) -> str:
        return self.text()


@r_function("cox.zph")
def cox_zph(
    fit: Coxph,
    transform: str | Callable[[Floats], Floats] = "km",
    terms: bool = True,
    singledf: bool = False,
    global_: bool = True,
) -> CoxZph:
    """Test whether each coefficient changes with time, by a score test, as R's `cox.zph` does.

    Parameters
    ----------
    fit : Coxph
    transform : {"km", "rank", "identity", "log"} or callable
        The function of time in which the coefficient is linear under the alternative. "km" is one minus the
        Kaplan-Meier estimate.
    terms : bool
        Test each term, and not each of its columns.
    singledf : bool
        For a term of several columns, test only its contribution to the linear predictor.
    global_ : bool
        Add a test of all terms together.

    Returns
    -------
    CoxZph

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.survival import cox_zph, coxph
    >>> cox_zph(coxph("Surv(qsec, am) ~ wt + hp", data("mtcars"))).table["df"].tolist()
    [1.0, 1.0, 2.0]
    """
    if not isinstance(fit, Coxph):
        raise TypeError(f"cox_zph() needs the result of coxph(), not a {type(fit).__name__}.")
    estimable = np.flatnonzero(~fit._is_aliased)
    if not len(estimable):
        raise ValueError("cox_zph() needs a model with at least one estimated coefficient.")
    model = fit._build_model()
    columns, coefficients = model.columns[estimable], model.coefficients[estimable]
    groups = _group_columns(model, estimable, check_bool(terms, "terms"))
    transform_name, row_times = _transform_times(model, transform)
    events = find_ordered_events(model, reverse_ties=model.sample.start is not None)  # the order of R's rows
    residuals = model.hazards.compute_schoenfeld_residuals(columns).T[events]
    test = _ScoreTest(model, columns, residuals, events, row_times[events])

    # A term of several columns is drawn as one: the multiple of its contribution to the linear predictor.
    identity = np.eye(len(estimable))
    collapsed = {
        name: identity[own] if len(own) == 1 else coefficients[None, own] @ identity[own]
        for name, own in groups.items()
    }
    directions = (
        collapsed if check_bool(singledf, "singledf") else {name: identity[own] for name, own in groups.items()}
    )
    tested = [*directions.items(), *([("GLOBAL", identity)] if check_bool(global_, "global_") else [])]
    statistics, df = np.array([(test.compute_statistic(basis), len(basis)) for _, basis in tested]).T
    table = pd.DataFrame(
        {"chisq": statistics, "df": df, "p": compute_chisq_p_values(statistics, df)}, [name for name, _ in tested]
    )

    basis = np.vstack(list(collapsed.values()))
    is_varying = _find_varying_terms(model, columns, list(groups.values()))
    information, event_strata = basis @ test.information @ basis.T, model.sample.strata[events]
    scaled, covariance = _scale_residuals(residuals @ basis.T, information, is_varying, event_strata)
    scaled += [coefficients[own[0]] if len(own) == 1 else 1.0 for own in groups.values()]
    times = model.sample.stop[events]
    return CoxZph(
        table, times, row_times[events], pd.DataFrame(scaled, times, list(groups)), covariance, transform_name
    )


def _group_columns(model: CoxModel, estimable: Ints, by_term: bool) -> dict[str, Ints]:
    """Return the positions among the `estimable` columns of each term's, or of each column alone."""
    if not by_term:
        return {model.design.names[column]: np.array([position]) for position, column in enumerate(estimable)}
    groups = {label: np.flatnonzero(np.isin(estimable, own)) for label, own in model.design.term_columns.items()}
    return {label: positions for label, positions in groups.items() if len(positions)}


def _transform_times(model: CoxModel, transform: Any) -> tuple[str, Floats]:
    """Return the name of the transformation, and its value at each row's stop time."""
    times = model.sample.stop
    if callable(transform):
        return getattr(transform, "__name__", "user"), as_vector(transform(times.copy()), "transform(time)", len(times))
    name = match_arg(transform, "transform", ("km", "rank", "identity", "log"))
    if name == "km":
        pooled = RiskSets(replace(model.sample.with_strata(None), weights=np.ones(len(times))), all_times=True)
        return name, 1 - ProductLimit(pooled).compute_survival()[pooled.index.exit_slots - 1]
    if name == "rank":
        return name, pd.Series(times).rank().to_numpy()
    if name == "log" and times.min() <= 0:
        raise ValueError(f'transform="log" needs positive times, but the response has {times.min():g}.')
    return name, np.log(times) if name == "log" else times


class _ScoreTest:
    """The score and information for the columns times a function of time, given the fitted columns."""

    def __init__(self, model: CoxModel, columns: Floats, residuals: Floats, events: Ints, values: Floats) -> None:
        hazards, centered = model.hazards, values - values.mean()
        time_weights = np.zeros(hazards.risk_sets.slot_count)
        time_weights[hazards.risk_sets.index.exit_slots[events]] = centered
        self.information, cross, quadratic = (hazards.compute_information(columns, time_weights**k) for k in range(3))
        self._score = (model.sample.weights[events] * centered) @ residuals
        self._variance = quadratic - cross @ np.linalg.solve(self.information, cross)
        self._unadjusted_variance = quadratic

    def compute_statistic(self, basis: Floats) -> float:
        """Test the combinations of columns that are the rows of `basis`."""
        errors = np.sqrt(np.diag(basis @ self._unadjusted_variance @ basis.T))
        if not (errors > 0).all():
            raise ValueError("cox_zph() needs events at two or more times at which each column varies.")
        basis = basis / errors[:, None]
        score = basis @ self._score
        return float(score @ invert_semidefinite(basis @ self._variance @ basis.T, CoxControl.toler_chol) @ score)


def _find_varying_terms(model: CoxModel, columns: Floats, groups: list[Ints]) -> np.ndarray:
    """Return whether each term varies within each stratum, as (strata, terms)."""
    strata = model.sample.strata
    first_rows = np.unique(strata, return_index=True)[1][strata]
    differing = [(columns[own] != columns[own][:, first_rows]).any(axis=0) for own in groups]
    return np.column_stack([np.bincount(strata, is_different) > 0 for is_different in differing])


def _scale_residuals(
    residuals: Floats, information: Floats, is_varying: np.ndarray, event_strata: Ints
) -> tuple[Floats, Floats]:
    """Divide by the mean information per event. An event has no residual in a term that is constant in its stratum."""
    shared_counts = (is_varying.T * np.bincount(event_strata, minlength=len(is_varying)).astype(float)) @ is_varying
    mean_information = information / np.maximum(shared_counts, 1)
    scaled = np.full(residuals.shape, np.nan)
    patterns, pattern_indices = np.unique(is_varying, axis=0, return_inverse=True)
    event_patterns = pattern_indices.ravel()[event_strata]
    for index in np.flatnonzero(np.bincount(event_patterns)):
        pattern = patterns[index]
        cells = np.ix_(event_patterns == index, pattern)
        scaled[cells] = np.linalg.solve(mean_information[np.ix_(pattern, pattern)], residuals[cells].T).T
    return scaled, np.linalg.inv(mean_information)
