"""Data frames that print as R's tables."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from rcompat._runtime import Floats
from rcompat._stats.printing import format_anova


class HeadedTable(pd.DataFrame):
    """A frame that prints through `text`, also in a notebook. Frames derived from it are plain DataFrames."""

    _metadata: ClassVar[list[str]] = ["heading"]

    def __init__(self, data: Any, index: Any = None, columns: Any = None, heading: Sequence[str] = ()) -> None:
        super().__init__(data, index, columns)
        self.heading = list(heading)

    def __repr__(self) -> str:
        return str(self.text())

    def _repr_html_(self) -> None:
        """Return None, so that a notebook shows the text."""


class AnovaTable(HeadedTable):
    """The result of `anova`, `drop1` and `add1`: a DataFrame with R's row and column names that prints as R's.

    Attributes
    ----------
    heading : list of str
        The lines printed above the table.

    Examples
    --------
    >>> from rcompat import anova, data, lm
    >>> table = anova(lm("mpg ~ wt", data("mtcars")))
    >>> print(round(table.loc["wt", "F value"], 3))
    91.375
    """

    __module__ = "rcompat"

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], rows: Collection[Any], heading: Sequence[str]) -> Self:
        """Build a table from numeric `columns` by name, the labels of its `rows` and the lines of its `heading`."""
        values = np.array(list(columns.values()), dtype=np.float64).T
        return cls(values, list(rows), list(columns), heading)

    def text(self, digits: int | None = None) -> str:
        """Format the table as R's `print(table, digits)` does. NaN is blank."""
        if not all(map(pd.api.types.is_numeric_dtype, self.dtypes)):  # the user added a column of text
            return "\n".join([*self.heading, self.to_string()])
        columns: list[tuple[str, Floats]] = [(str(name), column.to_numpy(float)) for name, column in self.items()]
        return "\n".join([*self.heading, format_anova(columns, list(map(str, self.index)), digits)])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_numpy(), self.index.tolist(), self.columns.tolist(), self.heading)
