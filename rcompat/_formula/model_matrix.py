"""From evaluated variables to the columns of a model matrix."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rcompat._data import Factor, LazyColumn, Matrix
from rcompat._data.lazy_matrix import (
    LazyMatrix,
    SourceColumn,
    is_within_allocation_limit,
    make_lazy_matrix,
    read_source_column,
)
from rcompat._formula.contrasts import get_contrast_matrix, get_scheme, make_numbered_labels
from rcompat._formula.terms import TermIndex, Terms
from rcompat._linalg import split_row_blocks
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import require_memory

# A term's variables in order, each with whether it is a factor that gets one column per level rather than contrasts.
TermCoding = tuple[tuple[str, bool], ...]

MAX_COLUMNS = 1_000_000
# The codings whose columns are indicators of levels, and which levels get one.
_INDICATOR_LEVELS: dict[str | None, slice] = {"levels": slice(None), "treatment": slice(1, None), "SAS": slice(-1)}


@functools.lru_cache(maxsize=32)
def choose_term_codings(terms: Terms, factors: frozenset[str]) -> list[TermCoding]:
    """R's rule: a factor gets contrasts if the rest of its term is empty or lies within an earlier term.

    Without an intercept, the first factor met gets one column per level. The response alone gets no column.
    """
    earlier = TermIndex()
    codings: list[TermCoding] = []
    spans_intercept = terms.intercept
    for term in terms.terms:
        coding = []
        for variable in terms.sort_variables(term):
            if variable in factors:
                rest = term - {variable}
                has_margin = not rest or rest in earlier.terms or bool(earlier.find_supersets(rest))
                replaces_intercept = not spans_intercept and variable != terms.response_name
                coding.append((variable, replaces_intercept or not has_margin))
                spans_intercept |= replaces_intercept
            else:
                coding.append((variable, False))
        earlier.append(term)
        codings.append(() if len(coding) == 1 and coding[0][0] == terms.response_name else tuple(coding))
    return codings


class MatrixBuilder:
    """Builds terms' columns from variables that are numbers, a Matrix or a Factor, at the given rows."""

    def __init__(self, variables: dict[str, Any], row_count: int, rows: Any = slice(None)) -> None:
        self.variables, self.row_count, self.rows = variables, row_count, rows

    def build(self, codings: Sequence[TermCoding], intercept: bool = False) -> tuple[Floats, list[str], list[int]]:
        """A column-major matrix, its column names and the number of columns of each term."""
        widths = list(map(self.count_columns, codings))
        self._check_size(codings, widths)
        values = np.empty((self.row_count, intercept + sum(widths)), order="F")
        names = ["(Intercept)"] if intercept else []
        values[:, : len(names)] = 1.0
        with np.errstate(all="ignore"):
            for coding, width in zip(codings, widths, strict=True):
                if width:
                    names += self._fill_term(coding, values[:, len(names) : len(names) + width])
        return values, names, widths

    def build_without_copy(self, codings: Sequence[TermCoding], total_rows: int) -> tuple[Any, list[str], list[int]]:
        """As `build`, but return a LazyMatrix if few columns are computed. The variables have `total_rows` rows."""
        values = self._build_lazy(codings, total_rows)
        if values is None:
            return self.build(codings)
        return values, *MatrixBuilder(self.variables, 0, slice(0)).build(codings)[1:]

    def _build_lazy(self, codings: Sequence[TermCoding], total_rows: int) -> LazyMatrix | None:
        widths = list(map(self.count_columns, codings))
        self._check_size(codings, widths)
        computed_widths = (
            width for coding, width in zip(codings, widths, strict=True) if not self._is_cheap_to_hold(coding)
        )
        if not is_within_allocation_limit(8 * total_rows * sum(computed_widths), self.row_count * sum(widths)):
            return None
        all_rows = MatrixBuilder(self.variables, total_rows)
        sources = (column for coding in codings if coding for column in all_rows._iterate_source_columns(coding))
        return make_lazy_matrix(
            sources, (self.row_count, sum(widths)), None if isinstance(self.rows, slice) else self.rows
        )

    def _is_cheap_to_hold(self, coding: TermCoding) -> bool:
        """Whether a term is a numeric variable that exists already, or indicator columns."""
        if len(coding) != 1:
            return False
        value, uses_all_levels = self.variables[coding[0][0]], coding[0][1]
        return isinstance(value, np.ndarray | LazyColumn | Matrix) or (
            isinstance(value, Factor) and _get_coding_scheme(value, uses_all_levels) in _INDICATOR_LEVELS
        )

    def _iterate_source_columns(self, coding: TermCoding) -> Iterator[SourceColumn]:
        """Indicator columns are boolean, and False where the factor is missing."""
        value, uses_all_levels = self.variables[coding[0][0]], coding[0][1]
        if not self._is_cheap_to_hold(coding):
            yield from ((column, True) for column in self.build([coding])[0].T)
        elif isinstance(value, Factor):
            for level in range(len(value.levels))[_INDICATOR_LEVELS[_get_coding_scheme(value, uses_all_levels)]]:
                yield value.codes == level, True
        elif isinstance(value, Matrix):
            yield from ((column, False) for column in value.values.T)
        else:
            yield read_source_column(lambda: value[:])

    def count_columns(self, coding: TermCoding) -> int:
        """How many columns a term has."""
        total = 1 if coding else 0
        for variable, uses_all_levels in coding:
            total *= self._count_variable_columns(variable, uses_all_levels)
        return total

    def _count_variable_columns(self, variable: str, uses_all_levels: bool) -> int:
        value = self.variables[variable]
        if isinstance(value, Factor):
            if isinstance(value.contrasts, tuple) and not uses_all_levels:
                return len(value.contrasts[1])
            return len(value.levels) - (not uses_all_levels)
        return value.shape[1] if isinstance(value, Matrix) else 1

    def _check_size(self, codings: Sequence[TermCoding], widths: list[int]) -> None:
        total = sum(widths)
        if total < 100:
            return require_memory(self.row_count * total, "The model matrix")
        widest = ":".join(variable for variable, _ in codings[widths.index(max(widths))])
        size = f"{total:,} columns" + (f", {max(widths):,} of them for {widest}" if max(widths) > 10 else "")
        if total > MAX_COLUMNS:
            raise ValueError(f"The formula gives {size}; the limit is {MAX_COLUMNS:,}. Use fewer terms or levels.")
        return require_memory(self.row_count * total, f"The model matrix ({size})")

    def _fill_term(self, coding: TermCoding, out: Floats) -> list[str]:
        """Write a term's columns. In an interaction the first variable varies fastest."""
        variable, uses_all_levels = coding[0]
        if len(coding) == 1:
            return self._fill_variable(variable, uses_all_levels, out)
        names = self._fill_variable(
            variable, uses_all_levels, out[:, : self._count_variable_columns(variable, uses_all_levels)]
        )
        for variable, uses_all_levels in coding[1:]:
            block = np.empty((self.row_count, self._count_variable_columns(variable, uses_all_levels)), order="F")
            suffixes, filled_count = self._fill_variable(variable, uses_all_levels, block), len(names)
            for column in reversed(range(len(suffixes))):
                np.multiply(
                    out[:, :filled_count],
                    block[:, column, None],
                    out=out[:, column * filled_count : (column + 1) * filled_count],
                )
            names = [f"{name}:{suffix}" for suffix in suffixes for name in names]
        return names

    def _copy_rows(self, value: Any, out: Floats) -> None:
        if isinstance(self.rows, slice):
            out[:] = value[self.rows]
            return
        source = np.asarray(value)
        for block in split_row_blocks(self.row_count, out[:1].size):
            out[block] = source[self.rows[block]]

    def _fill_variable(self, variable: str, uses_all_levels: bool, out: Floats) -> list[str]:
        value = self.variables[variable]
        if isinstance(value, (np.ndarray, LazyColumn)):
            self._copy_rows(value, out[:, 0])
            return [variable]
        if isinstance(value, Matrix):
            self._copy_rows(value.values, out)
            suffixes = [""] if out.shape[1] == 1 else value.names or make_numbered_labels(out.shape[1])
            return [variable + suffix for suffix in suffixes]
        codes = value.codes[self.rows]
        scheme = _get_coding_scheme(value, uses_all_levels)
        if scheme in _INDICATOR_LEVELS:
            kept = range(len(value.levels))[_INDICATOR_LEVELS[scheme]]
            for column, level in enumerate(kept):
                out[:, column] = codes == level
            suffixes = value.levels[_INDICATOR_LEVELS[scheme]]
        else:
            contrasts, suffixes = get_contrast_matrix(value, variable)
            for block in split_row_blocks(*out.shape):
                out[block] = contrasts[codes[block]]
        if np.count_nonzero(missing := codes < 0):
            out[missing] = np.nan
        return [variable + suffix for suffix in suffixes]


def _get_coding_scheme(factor: Factor, uses_all_levels: bool) -> str | None:
    return "levels" if uses_all_levels else get_scheme(factor)
