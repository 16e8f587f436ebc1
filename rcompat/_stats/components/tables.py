"""The tables that describe a component regression: its prediction errors and its summary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import LITERAL, PALETTE, draw_legend, format_matrix, format_vector, get_axes, r_function
from rcompat._runtime import Floats, Ints, check_int, match_arg, public_result
from rcompat._stats.printing import format_missing_note

_COLUMN_GAP = 2
_LINE_STYLES = ("-", "--", ":", "-.")
_LEGEND_LOCATIONS = {
    "topright": "upper right",
    "top": "upper center",
    "topleft": "upper left",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomright": "lower right",
    "bottom": "lower center",
    "bottomleft": "lower left",
}


def make_model_labels(component_counts: Any) -> list[str]:
    """R's names for the models with these numbers of components."""
    return [f"{count} comps" if count else "(Intercept)" for count in component_counts]


@public_result("rcompat.pls")
@dataclass(eq=False, repr=False)
class MvrVal:
    """Prediction errors by number of components: the result of `MSEP` and `RMSEP`.

    Attributes
    ----------
    val : ndarray of shape (estimates, 1, models)
        The errors, with R's axes. `to_frame()` labels them.
    type : {"MSEP", "RMSEP"}
    comps : ndarray of int
        The number of components of each model; 0 is the intercept alone.
    estimates : list of str
        The estimator of each row of `val`.
    response : str

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.pls import RMSEP, pcr
    >>> RMSEP(pcr("mpg ~ wt + hp", data=data("mtcars"))).val[0, 0].round(2).tolist()
    [5.93, 3.74, 2.47]
    """

    val: Floats
    type: str
    comps: Ints
    estimates: list[str]
    response: str

    def to_frame(self) -> pd.DataFrame:
        """The errors, with a row for each estimator and a column for each model."""
        return pd.DataFrame(self.val[:, 0], self.estimates, make_model_labels(self.comps))

    @r_function("plot")
    def plot(
        self,
        type: str = "l",
        legendpos: str | None = None,
        xlab: str = "number of components",
        ylab: str | None = None,
        main: str | None = None,
        *,
        ax: Any = None,
    ) -> Any:
        """Draw each estimate against the number of components.

        Parameters
        ----------
        type : {"l", "b", "o", "p"}
            Lines, points or both.
        legendpos : str, optional
            Where to draw a legend, such as "topright".
        xlab, ylab, main : str, optional
            The axis labels and the title.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        style = match_arg(type, "type", ("l", "b", "o", "p"))
        location = None if legendpos is None else match_arg(legendpos, "legendpos", list(_LEGEND_LOCATIONS))
        ax, lines = get_axes(ax), []
        for errors, color, line_style in zip(self.val[:, 0], PALETTE, _LINE_STYLES, strict=False):
            marker, line_style = "" if style == "l" else "o", "" if style == "p" else line_style
            lines += ax.plot(self.comps, errors, color=color, linestyle=line_style, marker=marker, fillstyle="none")
        ax.locator_params(axis="x", integer=True)
        ax.set_xlabel(xlab, **LITERAL)
        ax.set_ylabel(self.type if ylab is None else ylab, **LITERAL)
        ax.set_title(self.response if main is None else main, fontweight="bold", **LITERAL)
        if location is not None:
            draw_legend(ax, lines, self.estimates, loc=_LEGEND_LOCATIONS[location])
        return ax

    def text(self, digits: int = 4) -> str:
        """The output of R's `print(x, digits)`."""
        digits, labels = check_int(digits, "digits", 1, 22), make_model_labels(self.comps)
        if len(self.estimates) == 1:
            return format_vector(self.val[0, 0], labels if len(labels) > 1 else None, digits=digits, gap=_COLUMN_GAP)
        if len(labels) == 1:
            return format_vector(self.val[:, 0, 0], self.estimates, digits=digits, gap=_COLUMN_GAP)
        return format_matrix(self.val[:, 0], self.estimates, labels, digits=digits, gap=_COLUMN_GAP)

    def __repr__(self) -> str:
        return self.text()


@public_result("rcompat.pls", added={"_dropped_count": 0})
@dataclass(eq=False, repr=False)
class MvrSummary:
    """The summary of a component regression.

    Attributes
    ----------
    rmsep : MvrVal or None
        The cross-validated errors, if the fit has them and `what` asked for them.
    explained : DataFrame or None
        The cumulative percentage of variance explained in the predictors ("X") and in the response.

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.pls import pcr
    >>> pcr("mpg ~ wt + hp", data=data("mtcars")).summary().explained.loc["mpg"].round(1).tolist()
    [60.3, 82.7]
    """

    rmsep: MvrVal | None
    explained: pd.DataFrame | None
    _heading: list[str]
    _validation_line: str
    _digits: int
    _dropped_count: int

    def __repr__(self) -> str:
        lines = list(self._heading)
        if self.rmsep is not None:
            lines += ["", "VALIDATION: RMSEP", self._validation_line, self.rmsep.text(self._digits)]
        if (table := self.explained) is not None:
            lines += [""] * (self.rmsep is not None) + ["TRAINING: % variance explained"]
            values = np.asarray(table)
            lines.append(format_matrix(values, table.index, table.columns, digits=self._digits, gap=_COLUMN_GAP))
        lines += map(str.strip, format_missing_note(self._dropped_count))
        return "\n".join(lines)
