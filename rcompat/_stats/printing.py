"""The parts of R's printed fits, summaries and analysis of variance tables."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence

import numpy as np

from rcompat._output import Call, format_matrix, format_number, format_numbers, format_vector, round_like_r, signif
from rcompat._output.format import format_pval, zapsmall
from rcompat._runtime import Bools, Floats, check_int, current_options

_STAR_LIMITS = (0.001, 0.01, 0.05, 0.1)
_STARS = ("***", "**", "*", ".", " ")
_LEGEND_TITLE = "Signif. codes:  "
_LEGEND = "0 {} 0.001 {} 0.01 {} 0.05 {} 0.1 {} 1".format(*(f"\u2018{star}\u2019" for star in _STARS))
# R chooses the format of an anova column by its name.
_STATISTIC_COLUMN = re.compile(r"F|Cp|Chisq|. value")
_P_VALUE_COLUMN = re.compile(r"Pr?\(.*")


def get_print_digits(digits: int | None = None) -> int:
    """The significant digits of a printed model: `digits`, or by default three fewer than the option."""
    return max(3, current_options.digits - 3) if digits is None else check_int(digits, "digits", 1, 22)


def format_significant(value: float, digits: int) -> str:
    """Format a statistic rounded to `digits` significant digits, also to the left of the point."""
    return format_number(float(signif(value, digits)), None)


def format_call(call: Call | None) -> str:
    """Format the call as lm and glm print it."""
    return "NULL" if call is None else repr(call)


def format_call_heading(call: Call | None) -> str:
    """Format the call as glmnet and gglasso print it, with its lines joined."""
    return "\nCall:  " + " ".join(call.format_lines() if call else ["NULL"]) + " \n"


def format_anova(columns: Iterable[tuple[str, Floats]], rows: Sequence[str], digits: int | None = None) -> str:
    """Format named columns as R's `print.anova` does. NaN is blank, and p-values in the last column get stars."""
    columns, digits = list(columns), digits or max(current_options.digits - 2, 3)
    cells = np.empty((len(rows), len(columns)), dtype=object)
    has_p_values = bool(_P_VALUE_COLUMN.fullmatch(columns[-1][0]))
    statistics = [index for index, (name, _) in enumerate(columns) if _STATISTIC_COLUMN.fullmatch(name)]
    statistic_cells = _format_statistics(np.ravel([columns[index][1] for index in statistics]), digits)
    cells[:, statistics] = np.reshape(statistic_cells, (len(statistics), len(rows))).T  # they share one format
    for index, (name, values) in enumerate(columns):
        if has_p_values and index == len(columns) - 1:
            cells[:, index] = _format_p_values(values, digits)
        elif index not in statistics:  # R rounds twice, which can change the last digit
            cells[:, index] = format_numbers(values if name.endswith("Df") else zapsmall(values, digits), digits)
        cells[np.isnan(values), index] = ""
    p_values = columns[-1][1] if has_p_values else np.full(len(rows), np.nan)
    return _format_with_stars(cells, rows, [name for name, _ in columns], p_values)


def format_missing_note(dropped_count: int) -> list[str]:
    """The line on rows dropped for missing values, if there are any."""
    plural = "s" if dropped_count > 1 else ""
    return [f"  ({dropped_count} observation{plural} deleted due to missingness)"] if dropped_count else []


def format_coefficients(estimates: Floats, names: list[str], digits: int) -> list[str]:
    """The coefficients of a printed fit."""
    if not names:
        return ["No coefficients"]
    return ["Coefficients:", format_vector(format_numbers(estimates, digits), names, quote=False, gap=2)]


def format_coefficient_table(
    table: Floats, is_aliased: Bools, names: list[str], columns: list[str], digits: int
) -> list[str]:
    """A summary's coefficients. `table` has the estimate, standard error, statistic and p-value of estimable ones."""
    if not names:
        return ["No Coefficients"]
    note = f" ({is_aliased.sum()} not defined because of singularities)" if is_aliased.any() else ""
    values = np.full((len(names), 4), np.nan)
    values[~is_aliased] = table
    return ["Coefficients:" + note, format_estimate_table(values, is_aliased, names, columns, digits)]


def format_estimate_table(
    table: Floats, is_aliased: Bools, names: list[str], columns: list[str], digits: int, stars: bool = True
) -> str:
    """R's `printCoefmat`: columns of estimates in one format, a statistic and a p-value. NaN is NA where aliased."""
    magnitudes = np.abs(table[:, :-2])
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    decimals = digits - 1 - math.floor(math.log10(magnitudes.min())) if magnitudes.size else digits - 1
    estimates = format_numbers(round_like_r(table[:, :-2], max(1, decimals)), digits)
    cells = np.empty(table.shape, dtype=object)
    cells[:, :-2] = np.reshape(estimates, (len(table), -1))
    cells[~is_aliased, -2] = _format_statistics(table[~is_aliased, -2], digits)
    cells[:, -1] = _format_p_values(table[:, -1], digits)
    cells[np.isnan(table)] = "NaN"
    cells[np.isnan(table) & is_aliased[:, None]] = "NA"
    return _format_with_stars(cells, names, columns, table[:, -1] if stars else np.ones(len(table)))


def format_correlations(correlation: Floats, names: list[str], digits: int) -> list[str]:
    """The lower triangle of the coefficients' correlations."""
    if len(names) < 2:
        return []
    texts = format_numbers(round_like_r(correlation, 2), digits, nsmall=2, nan="NaN")
    cells = np.where(np.tri(len(names), k=-1, dtype=bool), np.reshape(texts, correlation.shape), "")
    return ["", "Correlation of Coefficients:", format_matrix(cells[1:, :-1], names[1:], names[:-1], quote=False)]


def _get_test_digits(digits: int) -> int:
    return max(1, min(5, digits - 1))


def _format_statistics(values: Floats, digits: int) -> list[str]:
    return format_numbers(round_like_r(values, _get_test_digits(digits)), digits, nan="NaN")


def _format_p_values(p_values: Floats, digits: int) -> list[str]:
    cells = np.full(len(p_values), "NaN", dtype=object)
    is_known = ~np.isnan(p_values)
    cells[is_known] = format_pval(p_values[is_known], _get_test_digits(digits))
    return cells.tolist()


def _format_with_stars(cells: np.ndarray, rows: Sequence[str], columns: list[str], p_values: Floats) -> str:
    """Lay out `cells`, with significance stars and their legend if any of `p_values` is below 0.1."""
    if not (p_values < _STAR_LIMITS[-1]).any():
        return format_matrix(cells, rows, columns, quote=False, right=True)
    levels = np.searchsorted(_STAR_LIMITS, p_values)
    stars = ["" if math.isnan(p_value) else _STARS[level] for p_value, level in zip(p_values, levels, strict=True)]
    width = max(map(len, stars))
    cells = np.column_stack([cells, np.array([star.ljust(width) for star in stars], dtype=object)])
    return "\n".join([format_matrix(cells, rows, [*columns, ""], quote=False, right=True), "---", _format_legend()])


def _format_legend() -> str:
    width = current_options.width
    if len(_LEGEND_TITLE + _LEGEND) <= width:
        return _LEGEND_TITLE + _LEGEND
    if len(_LEGEND) <= width:
        return f"{_LEGEND_TITLE}\n{_LEGEND}"
    return f"{_LEGEND_TITLE}\n" + textwrap.fill(_LEGEND, width - 3, initial_indent="  ", subsequent_indent="  ")
