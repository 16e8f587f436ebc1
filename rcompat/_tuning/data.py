"""The data of `train`: its predictors and response, and their centring and scaling."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data import Factor, Matrix, as_numbers, is_frame, is_sparse
from rcompat._formula import Terms
from rcompat._inputs import (
    Coding,
    as_column,
    as_factor,
    as_table,
    as_vector,
    as_weights,
    build_model_data,
    get_formula_data,
    read_model_data,
)
from rcompat._output import format_name, make_label_index
from rcompat._runtime import Floats, match_arg, storable, warn_user
from rcompat._stats import read_source
from rcompat._tuning.control import require_supported

OUTCOME = ".outcome"  # caret's name for the response in the formulas of its models


class Rows(NamedTuple):
    """Predictors, with the response and the weights if the rows are for training.

    A factor column of `x` holds level codes, and has an entry in `factors`. A formula leaves no such column.
    """

    x: Matrix
    factors: Mapping[str, pd.CategoricalDtype]
    y: Any = None  # numbers, or a Factor
    weights: Floats | None = None

    def take(self, indices: Any) -> "Rows":
        """Copy the rows at `indices`, without their labels."""
        y, weights = (None if values is None else values[indices] for values in (self.y, self.weights))
        return Rows(Matrix(self.x.values[indices], self.x.names), self.factors, y, weights)

    def to_frame(self) -> pd.DataFrame:
        """The predictors, and then any response under the name `OUTCOME`. Classes are coded from 0."""
        values, names = self.x.values, list(self.x.names or ())
        if self.y is not None:
            values = np.column_stack([values, self.y.codes if isinstance(self.y, Factor) else self.y])
            names.append(OUTCOME)
        frame = pd.DataFrame(values, self.x.index, make_label_index(names), copy=False)
        for name, dtype in self.factors.items():
            frame[name] = pd.Categorical.from_codes(np.nan_to_num(frame[name], nan=-1).astype(np.int64), dtype=dtype)
        return frame


@storable("train_reader")
@dataclass(eq=False)
class PredictorReader:
    """Codes new data as the training data was coded."""

    coding: Coding
    names: list[str]
    factors: dict[str, tuple[list[str], bool]]  # the levels of each factor in a frame `x`, and whether it is ordered

    def make_rows(self, x: Matrix) -> Rows:
        dtypes = {name: pd.CategoricalDtype(*levels) for name, levels in self.factors.items()}
        return Rows(replace(x, names=self.names), dtypes)

    def read(self, newdata: Any, sparse: bool) -> Rows:
        """Read `newdata`. As in caret, a frame may have other columns besides the predictors."""
        if self.coding.design is None and self.coding.names is not None and is_frame(newdata):
            table = as_table(newdata, "newdata")
            if self.factors or all(name in table for name in self.names):
                return self.make_rows(_encode_table(table, self.names, self.factors))
        return self.make_rows(self.coding.read(newdata, "newdata", sparse=sparse)[0])


class TrainingData(NamedTuple):
    """The rows of `train`, and how to read others."""

    rows: Rows
    reader: PredictorReader
    shape: tuple[int, int]  # the numbers of samples and predictors that caret prints: those of the user's data


def read_training_data(
    x: Any, y: Any, data: Any, weights: Any, subset: Any, sparse: bool, **arguments: Any
) -> TrainingData:
    """Read a formula and its data, or predictors and a response. `arguments` are `na_action` and `contrasts`."""
    factors: dict[str, tuple[list[str], bool]] = {}
    if isinstance(x, str | Terms):
        model_data, shape = _read_formula(x, get_formula_data(y, data), weights, subset, **arguments)
    else:
        if arguments["contrasts"] is not None:
            raise TypeError("contrasts goes with a formula, not with a matrix x.")
        if is_frame(x) and (factors := _find_factors(table := as_table(x, "x"))):
            x = _encode_table(table, table.names, factors)
        model_data = read_model_data(x, y, data, per_row={"weights": weights}, subset=subset, sparse=sparse)
        shape = model_data.x.shape
    x, weights = model_data.x, model_data.per_row["weights"]
    names = list(x.names or (f"V{number}" for number in range(1, x.shape[1] + 1)))
    if not names:
        raise ValueError("The formula has no predictor.")
    if len({*names, OUTCOME}) <= len(names):
        duplicate = next(name for name in names if [*names, OUTCOME].count(name) > 1)
        raise ValueError(f"Each predictor needs a name of its own, but {duplicate!r} is used twice.")
    reader = PredictorReader(model_data.coding, names, factors)
    rows = reader.make_rows(replace(x, values=x.values.tocsr()) if is_sparse(x.values) else x)._replace(
        y=_read_response(model_data.y, model_data.response_name, x),
        weights=None if weights is None else as_weights(weights, len(x), x.index),
    )
    return TrainingData(rows, reader, shape)


def _read_formula(formula: Any, data: Any, weights: Any, subset: Any, na_action: Any, contrasts: Any) -> Any:
    table, na_action = as_table(data), match_arg(na_action, "na_action", ("na.fail", "na.omit", "na.exclude"))
    per_row = {"weights": weights}
    frame = read_source(formula, table, subset, None, per_row, drop_unused_levels=False, contrasts=contrasts)[1]
    if na_action == "na.fail" and len(frame.dropped):
        name = next(iter(frame.find_incomplete_rows()))
        raise ValueError(f'{name} has missing values. To drop the incomplete rows, pass na_action="na.omit".')
    if frame.terms.offsets:
        raise ValueError("train() does not support offset(), which caret ignores. Remove it from the formula.")
    variable_names = {name for node in frame.terms.variables.values() for name in node.list_column_names()}
    return build_model_data(frame), (table.row_count, len(variable_names) - 1)


def _find_factors(table: Any) -> dict[str, tuple[list[str], bool]]:
    """The levels of the text and categorical columns. Logical ones count as numbers."""
    columns = {name: table[name] for name in table.names}
    factors = {
        name: column for name, column in columns.items() if isinstance(column, Factor) and column.kind != "logical"
    }
    if factors:  # refuses numbers that were read as text, as a formula does
        read_source("~ " + " + ".join(map(format_name, factors)), table, None, None, {})
    return {name: (factor.levels, factor.ordered) for name, factor in factors.items()}


def _encode_table(table: Any, names: list[str], factors: Mapping[str, tuple[list[str], bool]]) -> Matrix:
    """The columns `names` as numbers, with level codes for `factors` and NaN for missing values."""
    columns = []
    for name in names:
        column = table[name]
        if name not in factors:
            columns.append(as_numbers(column, f"Column {name!r}"))
            continue
        if not isinstance(column, Factor):
            raise ValueError(f"Column {name!r} was a factor in the training data. Give it the same type.")
        codes = column.recode(factors[name][0])
        if len(unseen := column.codes[(codes < 0) & (column.codes >= 0)]):
            raise ValueError(f"Column {name!r} has the level {column.levels[unseen[0]]!r}, which x did not have.")
        columns.append(np.where(codes < 0, np.nan, codes))
    return Matrix(np.column_stack(columns), names, table.index)


def _read_response(y: Any, name: str, x: Matrix) -> Factor | Floats:
    if isinstance(y, Matrix):
        y = y.values
    if not isinstance(as_column(y, name, len(x), x.index), Factor):
        numbers = as_vector(y, name)
        if len(np.unique(numbers)) == 2:
            warn_user(f"{name} has two values but is numeric, so this is a regression. To classify, make it a factor.")
        return numbers
    classes = as_factor(y, name)
    if len(empty := np.flatnonzero(classes.count_levels() == 0)):
        raise ValueError(f"{name} has no row of the class {classes.levels[empty[0]]!r}. Drop the unused levels.")
    if len(classes.levels) < 2:
        raise ValueError(f"{name} has the single class {classes.levels[0]!r}, and a classifier needs two.")
    return classes


@storable("pre_process")
@dataclass(eq=False)
class PreProcess:
    """The centring and scaling that were learned from training rows.

    Attributes
    ----------
    method : list of str
    mean, std : ndarray or None
        A value for each predictor. A factor has 0 and 1, and a constant predictor has a `std` of 1.
    """

    method: list[str]
    mean: Floats | None
    std: Floats | None

    def _transform(self, rows: Rows) -> Rows:
        values = rows.x.values - (0.0 if self.mean is None else self.mean)
        if self.std is not None:
            values /= self.std
        return rows._replace(x=replace(rows.x, values=values))


def read_pre_process_steps(steps: Any) -> list[str]:
    """Check the argument `preProcess`."""
    listed = [] if steps is None else np.ravel(np.asarray(steps, dtype=object)).tolist()
    return list(dict.fromkeys(require_supported(step, "preProcess", ("center", "scale")) for step in listed))


def fit_pre_process(steps: list[str], rows: Rows) -> PreProcess:
    """Learn `steps` from `rows`."""
    values = rows.x.values
    is_factor = np.array([name in rows.factors for name in rows.x.names or ()])
    mean = np.where(is_factor, 0.0, values.mean(axis=0)) if "center" in steps else None
    is_unscaled = is_factor | (values == values[0]).all(axis=0)
    std = np.where(is_unscaled, 1.0, values.std(axis=0, ddof=int(len(values) > 1))) if "scale" in steps else None
    return PreProcess(steps, mean, std)
