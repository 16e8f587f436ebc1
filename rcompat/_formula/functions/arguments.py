"""Reading the arguments of a formula's functions."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rcompat._data import Dates, Factor, Matrix, UnsupportedColumn, as_numbers, make_factor
from rcompat._output.syntax.tree import Node
from rcompat._runtime.types import Floats, Ints

MAX_SEQUENCE = 1_000_000


class NeedsAllRowsError(Exception):
    """A function needs the whole column, and has been given one partition of it."""


@dataclass
class Context:
    """The circumstances of one call in a formula.

    Attributes
    ----------
    mode : {"training", "new", "partition"}
    uses_format_3_rules : bool
        False for a fit saved in an earlier format.
    arguments : list
        The variadic arguments, each with the name given to it or "".
    state : dict
        What the call computed from the training rows. An entry named after a parameter replaces that argument.
    """

    mode: str
    uses_format_3_rules: bool = True
    arguments: list[tuple[str, Node]] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)

    def require_all_rows(self) -> None:
        """Refuse a partition, because each row's result depends on other rows."""
        if self.mode == "partition":
            raise NeedsAllRowsError


def read_numbers(value: Any, argument: str = "the argument") -> Floats:
    """A vector or matrix of doubles."""
    if isinstance(value, Matrix):
        return value.values
    if not isinstance(value, np.ndarray | Factor | UnsupportedColumn):
        raise ValueError(f"{argument} must be numeric")
    return as_numbers(value, argument)


def read_vector(value: Any, argument: str = "the argument") -> Floats:
    """A vector of doubles. A matrix of one column will do."""
    values = read_numbers(value, argument)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(f"{argument} must be a vector, not a matrix")
    return values.reshape(-1)


def read_scalar(value: Any, argument: str) -> float:
    """One finite number."""
    values = np.array([value], dtype=np.float64) if isinstance(value, int | float) else read_vector(value, argument)
    if len(values) != 1 or not np.isfinite(values[0]):
        raise ValueError(f"{argument} must be a single number")
    return float(values[0])


def read_integer(value: Any, argument: str, low: int, high: int) -> int:
    """One whole number in a range."""
    number = read_scalar(value, argument)
    if not number.is_integer() or not low <= number <= high:
        raise ValueError(f"{argument} must be a whole number from {low} to {high:,}")
    return int(number)


def read_bool(value: Any, argument: str) -> bool:
    """TRUE or FALSE."""
    return bool(read_scalar(value, argument))


def read_string(value: Any, argument: str) -> str:
    """One string."""
    if isinstance(value, str):
        return value
    if not is_text(value) or len(value) != 1 or value.codes[0] < 0:
        raise ValueError(f"{argument} must be a single string")
    return value.levels[value.codes[0]]


def is_text(value: Any) -> bool:
    """Whether the value is text or a factor, as opposed to numbers or logicals."""
    return isinstance(value, Factor) and value.kind != "logical"


def read_factor(value: Any) -> Factor:
    """Any vector as a factor."""
    if isinstance(value, list):  # levels from the training state
        return make_factor(np.array(value, dtype=object))
    if isinstance(value, Dates):
        return value.as_factor()
    return value if isinstance(value, Factor) else make_factor(read_vector(value))


def read_strings(value: Any) -> Any:
    """R's `as.character`: an object array, with None where a value is missing."""
    return read_factor(value).to_strings()


def broadcast_rows(*arrays: Any) -> list[Any]:
    """Arrays of one shape. Only constants are recycled, and a vector across the columns of a matrix."""
    if len({len(array) for array in arrays} - {1}) > 1:
        raise ValueError(f"the lengths {' and '.join(str(len(array)) for array in arrays)} do not match")
    ndim = max(array.ndim for array in arrays)
    return list(np.broadcast_arrays(*(array[:, None] if array.ndim < ndim else array for array in arrays)))


def wrap_like(result: Floats, *inputs: Any) -> Floats | Matrix:
    """A result that is a matrix keeps the column names of its input."""
    if result.ndim == 1:
        return result
    return Matrix(result, next((value.names for value in inputs if np.shape(value)[1:] == result.shape[1:]), None))


def _has_reduced_precision(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.dtype.itemsize < 8


def keep_precision(result: Any, operand: Any) -> Any:
    """Give `result`, which differs from `operand` only in sign, the type of a float32 or float16 `operand`."""
    return result.astype(operand.dtype) if _has_reduced_precision(operand) else result


def round_to_column_type(values: Floats, column: Any) -> Floats:
    """Round doubles to the precision of a float32 or float16 column, so that its 0.2 equals 0.2."""
    if not _has_reduced_precision(column):
        return values
    rounded = values.astype(column.dtype)
    return np.where(np.isfinite(rounded) & (rounded != 0), rounded, values)  # keep what overflows or underflows


def recode_to_training_levels(value: Any, levels: list[str]) -> Ints:
    """Each row's index in `levels`, or -1 if it is missing. Any other level is an error."""
    factor = read_factor(value).match_level_format(levels)
    codes = factor.recode(levels)
    unseen = factor.codes[(codes < 0) & (factor.codes >= 0)]
    if len(unseen):
        raise ValueError(f"the training data did not have the level {factor.levels[unseen[0]]!r}")
    return codes
