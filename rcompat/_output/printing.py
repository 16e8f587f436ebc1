"""R's layout of vectors, matrices and data frames. Each function returns text without a trailing newline."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output.format import (
    choose_common_format,
    format_numbers,
    format_string,
    format_value,
    measure_width,
    pad_text,
)
from rcompat._runtime.options import current_options
from rcompat._runtime.validation import require_memory

_EMPTY_VECTORS = {"b": "logical(0)", "i": "integer(0)", "u": "integer(0)", "f": "numeric(0)"}


def get_index_names(index: pd.Index) -> pd.Index | None:
    """An index as names. pandas' default one, which counts from 0, stands for none."""
    return None if isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1 else index


def format_table(table: pd.DataFrame, digits: int | None) -> str:
    """R's `print` of a table. Unlike a matrix's, all its cells share one format."""
    cells = np.array(_format_cells(table.to_numpy().ravel(), digits, quote=False)[0], dtype=object).reshape(table.shape)
    titles = _format_label(table.index.name), _format_label(table.columns.name)
    return format_matrix(cells, table.index, table.columns, quote=False, right=True, titles=titles)


def format_array(array: np.ndarray, digits: int | None) -> str:
    """R's `print` of an array of two or more dimensions, without names."""
    if array.ndim == 2:
        return format_matrix(array, None, None, digits=digits)
    blocks = []
    for reversed_index in np.ndindex(array.shape[:1:-1]):
        position = reversed_index[::-1]
        body = format_matrix(array[:, :, *position], None, None, digits=digits)
        blocks.append(", , " + ", ".join(str(k + 1) for k in position) + f"\n\n{body}\n")
    return "\n".join(blocks)


def _format_cells(values: Any, digits: int | None, quote: bool = True) -> tuple[list[str], bool]:
    """Each element as text, and whether they are strings. Numbers share one format."""
    is_numpy = isinstance(values, (np.ndarray, pd.Series)) and isinstance(values.dtype, np.dtype)
    if is_numpy and values.dtype.kind in "iuf":
        return format_numbers(values, digits), False
    if is_numpy and values.dtype.kind in "bU":
        is_text, texts = values.dtype.kind == "U", np.ravel(values).tolist()
        formatted = {item: format_string(_format_label(item), quote and is_text) for item in set(texts)}
        return list(map(formatted.__getitem__, texts)), is_text
    items = np.asarray(values, dtype=object).ravel()
    if not quote and len(items) and _are_printable_strings(texts := items.tolist()):
        return texts, True
    missing = pd.isna(items)
    present = items[~missing].tolist()
    is_text = not all(isinstance(item, numbers.Real | np.bool_) for item in present)
    cells = np.empty(len(items), dtype=object)
    cells[missing] = "<NA>" if is_text and not quote else "NA"
    if is_text or all(isinstance(item, bool | np.bool_) for item in present):
        cells[~missing] = [format_string(_format_label(item), quote and is_text) for item in present]
    else:
        cells[~missing] = format_numbers(present, digits)
    return cells.tolist(), is_text


def _format_label(value: Any) -> str:
    if type(value) is str:
        return value
    return "<NA>" if value is None or value is pd.NA or value != value else format_value(value)


def _format_labels(names: Iterable[Any]) -> list[str]:
    names = list(names)
    return (
        names if _are_printable_strings(names) else [format_string(_format_label(name), quote=False) for name in names]
    )


def _are_printable_strings(items: list[Any]) -> bool:
    """Whether all are strings that need no escapes, tested on their concatenation for speed."""
    return set(map(type, items)) <= {str} and format_string(joined := "".join(items), quote=False) == joined


def _measure_max_width(cells: list[str]) -> int:
    return max(map(len if "".join(cells).isascii() else measure_width, cells), default=0)


def _justify(cells: list[str], width: int, right: bool) -> list[str]:
    if not "".join(cells).isascii():
        return [pad_text(cell, width, right) for cell in cells]
    return [cell.rjust(width) for cell in cells] if right else [cell.ljust(width) for cell in cells]


def format_vector(
    values: Any, names: Iterable[Any] | None = None, *, digits: int | None = None, quote: bool = True, gap: int = 1
) -> str:
    """R's `print` of a vector of numbers, logicals or strings."""
    cells, is_text = _format_cells(values, digits, quote)
    if not cells:
        return ("" if names is None else "named ") + _EMPTY_VECTORS.get(np.asarray(values).dtype.kind, "character(0)")
    space, lines = " " * gap, []
    if names is None:
        width, margin = _measure_max_width(cells), len(f"[{len(cells)}]")
        per_line = max((current_options.width - margin) // (width + gap), 1)
        cells = _justify(cells, width, not is_text)
        for start in range(0, len(cells), per_line):
            lines.append(space.join([f"[{start + 1}]".rjust(margin), *cells[start : start + per_line]]))
        return "\n".join(lines)
    labels = _format_labels(names)
    width = _measure_max_width(cells + labels)
    per_line = max(current_options.width // (width + gap), 1)
    for start in range(0, len(cells), per_line):
        for row in (labels, cells):
            lines.append(space.join(_justify(row[start : start + per_line], width, True)) + space)
    return "\n".join(lines)


def format_factor(factor: pd.Categorical, names: pd.Index | None) -> str:
    """R's `print` of a factor, with as many of its levels as fit on a line."""
    levels = [_format_label(level) for level in factor.categories]
    values = np.array([*levels, "<NA>"], dtype=object)[factor.codes]
    body = format_vector(values, names, quote=False) if len(values) else "ordered()" if factor.ordered else "factor()"
    separator, shown = " < " if factor.ordered else " ", _format_labels(levels)
    available_width = current_options.width - 15
    cumulative_widths = np.cumsum([measure_width(level) + len(separator) for level in shown])
    if len(shown) <= 1 or cumulative_widths[-1] <= available_width:
        return f"{body}\nLevels: {separator.join(shown)}"
    fitting_count = max(int(np.count_nonzero(cumulative_widths <= available_width)), 1)
    shown = [*shown[: max(fitting_count - 1, 1)], "...", *(shown[-1:] if fitting_count > 1 else [])]
    return f"{body}\n{len(levels)} Levels: {separator.join(shown)}"


def format_matrix(
    values: Any,
    row_names: Iterable[Any] | None,
    column_names: Iterable[Any] | None,
    *,
    digits: int | None = None,
    quote: bool = True,
    right: bool = False,
    titles: tuple[str, str] | None = None,
    gap: int = 1,
) -> str:
    """R's `print` of a matrix. Each column has its own number format; `titles` are the names of the dimnames."""
    table = values if isinstance(values, np.ndarray) else np.array(values, dtype=object, ndmin=2)
    columns = [_format_cells(column, digits, quote) for column in table.T]
    right = right or not any(is_text for _, is_text in columns)
    return _format_grid([cells for cells, _ in columns], len(table), row_names, column_names, right, titles, gap)


def _format_grid(
    columns: list[list[str]],
    row_count: int,
    row_names: Iterable[Any] | None,
    column_names: Iterable[Any] | None,
    right: bool,
    titles: tuple[str, str] | None = None,
    gap: int = 1,
) -> str:
    """Columns of formatted cells under their headers, wrapped into blocks at the `width` option."""
    if not columns and not row_count:
        return "<0 x 0 matrix>"
    if row_names is None:
        row_labels = [f"[{k + 1},]".rjust(len(f"[{row_count + 1},]")) for k in range(row_count)]
        margin = len(f"[{row_count + 1},]")
    else:
        row_labels = _format_labels(row_names)
        margin = _measure_max_width(row_labels)
    if titles:
        indent = max(measure_width(titles[0]) - margin, 2)
        row_labels, margin = [" " * indent + row_label for row_label in row_labels], margin + indent
    row_labels = _justify([titles[0] if titles else "", *row_labels], margin, False)
    headers = [f"[,{k + 1}]" for k in range(len(columns))] if column_names is None else _format_labels(column_names)
    blocks, used_width = [[row_labels]], margin
    for header, cells in zip(headers, columns, strict=True):
        width = _measure_max_width([header, *cells])
        if len(blocks[-1]) > 1 and used_width + gap + width >= current_options.width:
            blocks.append([row_labels])
            used_width = margin
        blocks[-1].append(_justify([header, *cells], width, right))
        used_width += gap + width
    heading = [f"{' ' * margin}{titles[1]}"] if titles else []
    return "\n".join(line for block in blocks for line in (*heading, *map((" " * gap).join, zip(*block, strict=True))))


def format_frame(frame: pd.DataFrame, *, digits: int | None = None) -> str:
    """R's `print` of a data frame."""
    if frame.columns.empty:
        return f"data frame with 0 columns and {len(frame)} rows"
    if frame.empty:
        return format_vector(_format_labels(frame.columns), quote=False) + "\n<0 rows> (or 0-length row.names)"
    columns = []
    for _, column in frame.items():
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        columns.append(_format_labels(column) if is_factor else _format_cells(column, digits, quote=False)[0])
    row_labels = range(1, len(frame) + 1) if get_index_names(frame.index) is None else frame.index
    return _format_grid(columns, len(frame), row_labels, frame.columns, right=True)


def format_sparse(
    matrix: Any,
    row_names: Iterable[Any] | None = None,
    column_names: Sequence[Any] | None = None,
    *,
    digits: int | None = None,
) -> str:
    """R's `print` of a dgCMatrix, with a dot for each zero. `matrix` is a SciPy array or a 2-D float array."""
    require_memory(10.0 * np.prod(matrix.shape, dtype=float), "Printing every cell of this sparse matrix")
    table = (
        matrix if isinstance(matrix, np.ndarray) else matrix.toarray().astype(np.float64).reshape(matrix.shape[0], -1)
    )
    columns = [_format_sparse_column(column, digits) for column in table.T]
    headers = [""] * len(columns) if column_names is None else column_names
    body = _format_grid(columns, len(table), row_names, headers, right=True)
    return f'{table.shape[0]} x {table.shape[1]} sparse Matrix of class "dgCMatrix"\n{body}'


def _format_sparse_column(column: np.ndarray, digits: int | None) -> list[str]:
    """A column's cells, with a dot under the units digit for each zero."""
    spec, width = choose_common_format(column.tolist(), digits)
    decimals, cells = int(spec[1:-1]), format_numbers(column, digits)
    trailing_width = decimals + (decimals > 0)
    if spec.endswith("e"):
        trailing_width = width - (decimals > 0) - bool((column[np.isfinite(column)] < 0).any())
    return ["." + " " * trailing_width if value == 0 else cell for cell, value in zip(cells, column, strict=True)]
