"""The record of a stepwise search, which R keeps as the `anova` of the final fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcompat._output import format_matrix, format_numbers
from rcompat._runtime import Floats, storable
from rcompat._stats.anova_table import HeadedTable


@storable("step_path")
@dataclass(eq=False)
class StepPath:
    """One entry for the initial model and one for each step."""

    heading: list[str]  # stepAIC's; step has none
    moves: list[str]
    columns: dict[str, Floats]

    def make_table(self) -> "StepTable":
        """Build the frame that users see."""
        index = pd.RangeIndex(1, len(self.moves) + 1)
        return StepTable({"Step": self.moves, **self.columns}, index, heading=self.heading)


class StepTable(HeadedTable):
    """The steps of a search."""

    def text(self, digits: int | None = None) -> str:
        """Format the table as R's `print(fit$anova, digits)` does."""
        cells = np.empty(self.shape, dtype=object)
        for index, (_, column) in enumerate(self.items()):
            values = column.to_numpy()
            cells[:, index] = format_numbers(values, digits) if values.dtype.kind in "fi" else list(map(str, values))
            cells[pd.isna(values), index] = "" if self.heading else "NA"
        rows, columns = list(map(str, self.index)), list(map(str, self.columns))
        return "\n".join([*self.heading, format_matrix(cells, rows, columns, quote=False, right=True)])
