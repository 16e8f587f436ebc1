"""The text that a stepwise search prints."""

from rcompat._formula import Terms
from rcompat._output import format_number, round_like_r
from rcompat._runtime import Floats, Ints
from rcompat._stats import format_anova

_MASS_COLUMN_NAMES = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}


def format_model(title: str, aic: float, terms: Terms) -> str:
    """Format the lines that introduce a model."""
    return "\n".join([f"{title}:  AIC={format_number(float(round_like_r(aic, 2)), None)}", *terms.format_lines(), ""])


def format_moves(columns: dict[str, Floats], labels: list[str], order: Ints, is_mass: bool) -> str:
    """Format one step's table with its rows in `order`. If `is_mass`, the tests have MASS's column names."""
    names = _MASS_COLUMN_NAMES if is_mass else {}
    if is_mass and "RSS" in columns:
        names = names | {"F value": "F Value"}
    sorted_columns = [(names.get(name, name), values[order]) for name, values in columns.items()]
    return format_anova(sorted_columns, [labels[index] for index in order])


def format_path_heading(first: Terms, last: Terms) -> list[str]:
    """Format the lines above stepAIC's `anova`."""
    title = ["Stepwise Model Path ", "Analysis of Deviance Table"]
    return [*title, "", "Initial Model:", *first.format_lines(), "", "Final Model:", *last.format_lines(), "", ""]
