"""The description of a fit's columns, by which it reads new data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Matrix, as_table, is_frame
from rcompat._data.alignment import find_column_order
from rcompat._formula import Design, Terms
from rcompat._inputs.matrices import as_matrix
from rcompat._runtime.serialization import storable
from rcompat._runtime.types import Floats


@storable("coding", renamed={"n_columns": "column_count"})
@dataclass(eq=False)
class Coding:
    """The columns of a fit's predictors, and how to build them again. It holds no training rows."""

    names: list[str] | None
    column_count: int
    design: Design | None = None

    @property
    def terms(self) -> Terms | None:
        return None if self.design is None else self.design.terms

    def read(self, new: Any, argument: str = "newx", *, sparse: bool = False) -> tuple[Matrix, Floats | None]:
        """The predictors for new data, and the formula's offset if it has one. Missing values stay, as NaN.

        After a formula, new data is a frame of its variables. A matrix of the coded columns is accepted too, and a
        large one is not copied.
        """
        if self.design is not None and (is_frame(new) or isinstance(new, DataTable | pd.Series)):
            table = as_table(new.to_dict() if isinstance(new, pd.Series) else new, argument)
            is_coded = len(table.names) == self.column_count and set(table.names) == set(self.names or ())
            if not is_coded or self.design.has_predictor_columns(table):
                return self.design.build_predictors(table)
        if self.design is not None and self.design.terms.offsets:
            raise ValueError(f"The formula has an offset, so {argument} must be a data frame of its variables.")
        return self._match_columns(new, argument, sparse), None

    def _match_columns(self, new: Any, argument: str, sparse: bool) -> Matrix:
        matrix = as_matrix(new, argument, sparse=sparse, check_finite=False, avoid_copy=True)
        if matrix.shape == (self.column_count, 1) and not is_frame(new) and np.ndim(new) == 1 and self.column_count > 1:
            # A vector with one value per column is one row.
            new = new.to_frame().T if isinstance(new, pd.Series) else matrix.values.T
            matrix = as_matrix(new, argument, sparse=sparse, check_finite=False)
        if self.names is not None and matrix.names is not None and matrix.names != self.names:
            has_default_labels = isinstance(new, pd.DataFrame) and isinstance(new.columns, pd.RangeIndex)
            if not has_default_labels or sorted(matrix.names) == sorted(self.names):
                order = find_column_order(matrix.names, self.names, argument)
                return Matrix(matrix.values[:, order], self.names, matrix.index)
        if matrix.shape[1] != self.column_count:
            raise ValueError(f"{argument} has {matrix.shape[1]} columns, but the model has {self.column_count}.")
        return matrix
