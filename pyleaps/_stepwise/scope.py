"""The range of models that a stepwise search may visit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rcompat._formula import ModelFrame, Terms
from rcompat._runtime import suggest_name
from rcompat._stats import ModelFit, read_scope_model


@dataclass
class Scope:
    """Every model has the terms of `lower`, and gains only those of `upper`."""

    lower: Terms | None
    upper: Terms | None


def read_scope(scope: Any, start: Terms) -> Scope:
    """Read R's `scope` argument. A formula or a fit alone is the upper model, which by default is `start`."""
    if scope is None:
        return Scope(None, start)
    bounds = scope if isinstance(scope, Mapping) else {"upper": scope}
    for name in bounds.keys() - {"lower", "upper"}:
        raise ValueError(
            f"scope has the keys 'lower' and 'upper', not {name!r}.{suggest_name(str(name), ['lower', 'upper'])}"
        )
    models = {name: read_scope_model(model, start) for name, model in bounds.items() if model is not None}
    lower, upper = models.get("lower"), models.get("upper")
    if lower is not None:
        _require_nested(lower, start, "The lower model of scope has {}, which the first model lacks.")
    if upper is not None and upper.terms:
        _require_nested(
            start, upper, 'The upper model of scope lacks {}, which the first model has. Start it with "~ . +".'
        )
    return Scope(lower, upper)


def _require_nested(smaller: Terms, larger: Terms, message: str) -> None:
    larger_terms = set(larger.terms)
    for term in smaller.terms:
        if term not in larger_terms:
            raise ValueError(message.format(smaller.format_term(term)))


def build_search_frame(fit: ModelFit, all_terms: Terms) -> ModelFrame:
    """Evaluate the variables of `all_terms`, which must be complete on the rows of `fit`."""
    frame, row_count = fit._source.build_frame(all_terms), len(fit._rows)
    if frame.row_count != row_count:
        dropped = set(fit.dropped.tolist())
        variables = [
            name for name, rows in frame.find_incomplete_rows().items() if not dropped.issuperset(rows.tolist())
        ]
        raise _make_rows_error(
            variables, f"Adding from scope would leave {frame.row_count} of the model's {row_count} rows"
        )
    return frame


def require_same_rows(fit: ModelFit, frame: ModelFrame, terms: Terms) -> None:
    """Raise ValueError if the model `terms` would use a row that `fit` dropped for missing values."""
    if not len(fit.dropped):
        return
    incomplete = fit._source.find_incomplete_rows(frame)
    removed = [name for name in incomplete if name in fit.terms.variables | frame.terms.variables]
    removed = [name for name in removed if name not in terms.variables]
    still_dropped = {row for name, rows in incomplete.items() if name not in removed for row in rows.tolist()}
    variables = [name for name in removed if not still_dropped.issuperset(incomplete[name].tolist())]
    if variables:
        regained_count = len(set(fit.dropped.tolist()) - still_dropped)
        raise _make_rows_error(variables, f"The next model would have {regained_count} more rows than the first")


def _make_rows_error(variables: list[str], problem: str) -> ValueError:
    return ValueError(
        f"{problem}, because of missing values in {', '.join(variables[:5])}. AIC compares only models of the same "
        "rows: drop the incomplete ones first, as with data.dropna()."
    )
