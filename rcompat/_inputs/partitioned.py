"""A formula on a Dask DataFrame, one partition at a time.

A first pass counts each partition's rows and returns example rows that together contain every factor level. The
ordinary model frame of the examples has the coding that the whole frame would have. Later passes apply it.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Factor, as_table, is_missing, require_same_order
from rcompat._data.text_checks import classify_strings
from rcompat._formula import Design, Terms
from rcompat._formula.design import sum_offsets
from rcompat._formula.evaluation import Evaluator
from rcompat._formula.functions.arguments import read_factor
from rcompat._formula.functions.comparisons import COMPARISONS
from rcompat._formula.model_frame import ROW_DROPPING_ARGUMENTS, find_complete_rows
from rcompat._inputs.coding import Coding
from rcompat._inputs.matrices import require_finite
from rcompat._inputs.model_data import ModelData, build_model_data, build_model_frame, suggest_backticks
from rcompat._inputs.rows import evaluate_in_table, read_per_row_values, read_subset
from rcompat._output.format import format_name
from rcompat._output.syntax.parser import parse_expression
from rcompat._output.syntax.tree import Node
from rcompat._runtime.tasks import single_threaded_blas
from rcompat._runtime.types import Bools, Ints

Result = TypeVar("Result")

MAX_LEVELS = 10_000
_ROW_FILTER_ARGUMENTS = (*ROW_DROPPING_ARGUMENTS, "subset")  # the arguments that can drop rows
_CONVERSIONS = (
    *("factor", "as.factor", "ordered", "as.ordered", "interaction", "relevel", "addNA", "C", "is.na"),
    *("as.character", "as.numeric", "as.double", "as.integer", "as.logical", "as.Date"),
)
_REMEDIES = {
    "numbers": ("as.numeric", '"float64"'),
    "booleans": ("as.logical", '"boolean"'),
    "dates": ("as.Date", '"date32[pyarrow]"'),
}


@dataclass(eq=False)
class PartitionedData:
    """The counterpart of ModelData for rows that stay on their partitions.

    `row_count` counts the rows kept. `per_row` has, in memory, their per-row arguments but weights and offset.
    """

    row_count: int
    names: list[str]
    intercept: bool
    dropped: Ints
    coding: Coding
    has_offset: bool
    per_row: dict[str, Any]
    response_levels: list[str] | None  # of a factor response; a partition's own levels may be fewer
    _partitions: list["_Partition"]
    _template: ModelData

    def reduce(
        self,
        function: Callable[[ModelData], Result],
        combine: Callable[[Result, Result], Result],
        folds: Ints | None = None,
    ) -> Result:
        """Call `function` on each partition that has rows, and combine the results in a fixed order.

        Its x may be a LazyMatrix. `folds` numbers the fold of each kept row from 0, and a partition finds its slice in
        `per_row["fold"]`.
        """
        import dask

        task = _wrap_constant(functools.partial(_apply_to_partition, function, self._template))
        results = []
        for frame, arguments, start, kept in self._partitions:
            partition_values = None if folds is None else folds[start : start + kept]
            results.append(
                dask.delayed(_call_single_threaded)(task, frame, _wrap_constant((arguments, partition_values, kept)))
            )
        merge = _wrap_constant(combine)
        while len(results) > 1:
            pairs = [results[first : first + 2] for first in range(0, len(results), 2)]
            results = [
                dask.delayed(_call_single_threaded)(merge, *pair) if len(pair) == 2 else pair[0] for pair in pairs
            ]
        return results[0].compute()


class _Partition(NamedTuple):
    frame: Any
    arguments: dict[str, Any]
    start: int
    kept: int


class _PartitionSummary(NamedTuple):
    length: int
    kept: int
    dropped: Ints
    is_excluded: Bools | None  # None if every row is kept
    examples: pd.DataFrame
    is_example_kept: Bools
    labels: dict[str, Any]
    row_labels: pd.Index | None  # None unless a pandas argument has to be checked against them
    string_kinds: dict[str, set[str]]  # `classify_strings` of each text column that the formula does not convert


def read_partitioned_data(
    formula: Any, data: Any, *, per_row: dict[str, Any] | None = None, subset: Any = None
) -> PartitionedData:
    """Make the first pass. Each per-row argument, and `subset`, is text as in `build_model_frame` or a vector."""
    import dask.dataframe as dd

    if not isinstance(formula, str) or not isinstance(data, dd.DataFrame):
        raise TypeError("Dask input must be a DataFrame, with a formula such as 'y ~ .'.")
    schema_table = as_table(pd.DataFrame(columns=data.columns))
    arguments = {name: value for name, value in {**(per_row or {}), "subset": subset}.items() if value is not None}
    texts = {name: value for name, value in arguments.items() if isinstance(value, str)}
    with suggest_backticks(formula, schema_table.names):
        terms = Terms.parse(formula, schema_table.names)
        frames = data[_list_required_columns(terms, texts, schema_table)].to_delayed()
    vectors = {name: value for name, value in arguments.items() if name not in texts}
    summaries, partition_vectors = _summarize_partitions(terms, frames, texts, vectors)
    template, response_levels = _build_template(terms, summaries)
    starts = np.cumsum([0, *(summary.kept for summary in summaries)]).tolist()
    row_offsets = np.cumsum([0, *(summary.length for summary in summaries)])
    row_filters = [
        {key: value for key, value in (texts | partition_values).items() if key in _ROW_FILTER_ARGUMENTS}
        for partition_values in partition_vectors
    ]
    return PartitionedData(
        row_count=starts[-1],
        names=list(template.x.names or ()),
        intercept=terms.intercept,
        dropped=np.concatenate(
            [first + summary.dropped for first, summary in zip(row_offsets, summaries, strict=False)]
        ),
        coding=template.coding,
        has_offset="offset" in arguments or bool(terms.offsets),
        per_row={
            name: _gather_labels(name, arguments, summaries, partition_vectors)
            for name in per_row or {}
            if name not in ROW_DROPPING_ARGUMENTS
        },
        response_levels=response_levels,
        _partitions=[
            _Partition(frames[k], row_filters[k], starts[k], s.kept) for k, s in enumerate(summaries) if s.kept
        ],
        _template=template,
    )


def _summarize_partitions(
    terms: Terms, frames: Any, texts: dict[str, str], vectors: dict[str, Any]
) -> tuple[tuple[_PartitionSummary, ...], list[dict[str, Any]]]:
    """Return each partition's summary, and its slice of each of the `vectors`."""
    import dask

    has_row_labels = any(isinstance(value, pd.Series | pd.DataFrame) for value in vectors.values())

    # Vectors can be split only once the partition lengths are known, which costs a pass if they can drop rows.
    presplit = (
        _split_vectors(vectors, dask.compute(*map(dask.delayed(len), frames))) if _can_drop_rows(vectors) else None
    )
    task = _wrap_constant(functools.partial(_summarize_partition, terms, has_row_labels))
    settings = [_wrap_constant(texts | (presplit[position] if presplit else {})) for position in range(len(frames))]
    summaries = dask.compute(
        *(dask.delayed(_call_single_threaded)(task, *each) for each in zip(frames, settings, strict=True))
    )
    _refuse_converted_columns(summaries)
    if has_row_labels:
        _require_same_row_order(vectors, summaries)
    return summaries, presplit or _split_vectors(vectors, [summary.length for summary in summaries])


def _build_template(terms: Terms, summaries: tuple[_PartitionSummary, ...]) -> tuple[ModelData, list[str] | None]:
    """Return model data of no rows that has the coding of all the partitions, and the levels of a factor response."""
    from dask.dataframe.dispatch import concat

    examples = concat([summary.examples for summary in summaries], ignore_index=True)
    selection = np.concatenate([summary.is_example_kept for summary in summaries])
    if not sum(summary.kept for summary in summaries):
        raise ValueError("No row of data is both complete and in the subset. Look for an empty column, and drop it.")
    sample = build_model_frame(terms, examples, subset=selection)
    template = build_model_data(sample)
    response_levels = template.y.levels if isinstance(template.y, Factor) else None
    template = replace(template, x=template.x[:0], y=None, per_row=dict.fromkeys(ROW_DROPPING_ARGUMENTS))
    return template, response_levels


def _require_same_row_order(vectors: dict[str, Any], summaries: Any) -> None:
    index = summaries[0].row_labels.append([summary.row_labels for summary in summaries[1:]])
    remedy = (
        "Dask's from_pandas sorts the rows unless sort=False. Store the values as a column of data and give its name"
    )
    for argument, value in vectors.items():
        if argument != "subset" or pd.api.types.is_bool_dtype(getattr(value, "dtype", None)):
            require_same_order(value, argument, index, remedy)


def _find_unconverted_columns(node: Node) -> list[str]:
    """The columns in an expression, except those whose type it states, as `factor(g)` and `g == "a"` do."""
    if node.kind == "name":
        return [str(node.value)]
    has_string = any(part.kind == "string" for part in node.walk())
    if any(map(node.is_call_to, _CONVERSIONS)) or (node.kind == "chain" and node.tags[0] in COMPARISONS and has_string):
        return [name for arg in node.args if arg.kind != "name" for name in _find_unconverted_columns(arg)]
    return [name for arg in node.args for name in _find_unconverted_columns(arg)]


def _classify_text_columns(terms: Terms, table: DataTable, arguments: dict[str, Any]) -> dict[str, set[str]]:
    nodes = [terms.variables[name] for name in (*terms.used_variables, terms.response_name) if name is not None]
    for argument in _ROW_FILTER_ARGUMENTS:
        if isinstance(text := arguments.get(argument), str):
            nodes.append(Node("name", text) if text in table else parse_expression(text))
    names = [name for node in nodes for name in _find_unconverted_columns(node) if name in table]
    arrays = {name: table.get_array(table.get_column_index(name)) for name in names}
    strings = {name: array for name, array in arrays.items() if isinstance(array.dtype, pd.StringDtype)}
    return {name: classify_strings(array.dropna().unique()) for name, array in strings.items()}


def _refuse_converted_columns(summaries: Any) -> None:
    """Dask converts every object column to text, so text that reads as numbers, booleans or dates is ambiguous."""
    kinds_by_column: dict[str, set[str]] = {}
    for summary in summaries:
        for name, kinds in summary.string_kinds.items():
            kinds_by_column.setdefault(name, set()).update(kinds)
    for name, kinds in kinds_by_column.items():
        if kinds and "text" not in kinds:
            kind, code = max(kinds), format_name(name)
            function, dtype = _REMEDIES[kind]
            raise ValueError(
                f"Column {name!r} holds {kind} as text. Dask converts Python objects to text, so its type is unknown. "
                f"For {kind}, write {function}({code}) in the formula, or give the column the type {dtype} before "
                f"Dask reads it. For categories, write factor({code})."
            )


def _wrap_constant(value: Any) -> Any:
    """Put a value in the graph once, as it is: Dask would otherwise search it for tasks."""
    import dask

    return dask.delayed(functools.partial(_identity, value), traverse=False)()


def _identity(value: Result) -> Result:
    return value


def _call_single_threaded(function: Callable[..., Result], *args: Any) -> Result:
    with single_threaded_blas():
        return function(*args)


def _list_required_columns(terms: Terms, texts: dict[str, str], schema_table: DataTable) -> list[Any]:
    names = {name for node in terms.variables.values() for name in node.list_column_names()}
    for argument, text in texts.items():
        try:
            names.update([text] if text in schema_table else parse_expression(text).list_column_names())
        except ValueError:
            evaluate_in_table(text, argument, schema_table)  # raises, naming the argument
    for name in sorted(names - {"T", "F", "pi"}):
        schema_table.get_column_index(name)
    return [label for label, name in zip(schema_table.frame.columns, schema_table.names, strict=True) if name in names]


def _can_drop_rows(vectors: dict[str, Any]) -> bool:
    values = (
        read_per_row_values(vectors[name], name, None, None) for name in ROW_DROPPING_ARGUMENTS if name in vectors
    )
    return "subset" in vectors or any(is_missing(value).any() for value in values)


def _split_vectors(vectors: dict[str, Any], lengths: Any) -> list[dict[str, Any]]:
    """Each partition's slice of the vectors."""
    ends = np.cumsum([0, *lengths])
    n = int(ends[-1])
    converted = {name: read_per_row_values(value, name, n, None) for name, value in vectors.items() if name != "subset"}
    if "subset" in vectors:
        rows = read_subset(vectors["subset"], n, None)
        if not isinstance(rows, Factor) and (np.diff(rows) <= 0).any():
            raise ValueError("With Dask data, subset cannot reorder or repeat rows. Sort its row numbers.")
        converted["subset"] = rows if isinstance(rows, Factor) else np.bincount(rows, minlength=n) > 0
    return [{name: values[ends[k] : ends[k + 1]] for name, values in converted.items()} for k in range(len(lengths))]


def _gather_labels(
    name: str, arguments: dict[str, Any], summaries: Any, partition_vectors: list[dict[str, Any]]
) -> Any:
    if name not in arguments:
        return None
    chunks = []
    for summary, partition_values in zip(summaries, partition_vectors, strict=True):
        values = np.asarray(partition_values[name]) if name in partition_values else summary.labels[name]
        chunks.append(values if summary.is_excluded is None else values[~summary.is_excluded])
    return np.concatenate(chunks)


class _EvaluatedPartition:
    """One partition's variables and per-row arguments, and its complete rows."""

    def __init__(self, terms: Terms, frame: pd.DataFrame, arguments: dict[str, Any]) -> None:
        self.table = table = as_table(frame)
        self.evaluator = Evaluator(table, "partition")
        self.variables = {name: self.evaluator.evaluate_variable(name, node) for name, node in terms.variables.items()}
        self.row_values = {}
        for name, value in arguments.items():
            value = evaluate_in_table(value, name, table, "partition") if isinstance(value, str) else value
            self.row_values[name] = (
                value if name == "subset" else read_per_row_values(value, name, table.row_count, None)
            )
        subset = self.row_values.pop("subset", None)
        if isinstance(arguments.get("subset"), str) and getattr(subset, "kind", None) != "logical":
            raise ValueError("With Dask data, a subset given as text must be True or False in each row.")
        row_filters = [
            *self.variables.values(),
            *(self.row_values[name] for name in ROW_DROPPING_ARGUMENTS if name in self.row_values),
        ]
        selection = None if subset is None else read_subset(subset, table.row_count, None)
        rows, self.dropped = find_complete_rows(row_filters, table.row_count, selection)
        self.rows = np.arange(table.row_count) if rows is None else rows


def _summarize_partition(
    terms: Terms, returns_row_labels: bool, frame: pd.DataFrame, arguments: dict[str, Any]
) -> _PartitionSummary:
    row_labels = frame.index if returns_row_labels else None
    if not len(frame):
        empty = np.zeros(0, dtype=bool)
        return _PartitionSummary(
            0, 0, np.arange(0), None, frame, empty, dict.fromkeys(arguments, empty), row_labels, {}
        )
    part = _EvaluatedPartition(terms, frame, arguments)
    kept = np.bincount(part.rows, minlength=len(frame)) > 0
    example_rows, used = [part.rows[:1]], set(terms.used_variables)
    for name, node in terms.variables.items():
        interactions = [call for call in node.walk() if call.is_call_to("interaction")]
        margins = [arg for call in interactions for tag, arg in zip(call.tags, call.args, strict=True) if not tag]
        for factor in (
            part.variables[name],
            *(read_factor(part.evaluator.evaluate_variable(name, arg)) for arg in margins),
        ):
            if isinstance(factor, Factor):
                example_rows += [_find_row_per_level(factor, name, rows, name in used) for rows in (kept, ~kept)]
    examples = np.unique(np.concatenate(example_rows))
    labels = {name: np.asarray(value) for name, value in part.row_values.items() if name not in ROW_DROPPING_ARGUMENTS}
    is_excluded = None if kept.all() else ~kept
    return _PartitionSummary(
        len(frame),
        len(part.rows),
        part.dropped,
        is_excluded,
        frame.take(examples),
        kept[examples],
        labels,
        row_labels,
        _classify_text_columns(terms, part.table, arguments),
    )


def _find_row_per_level(factor: Factor, name: str, is_candidate: Bools, is_predictor: bool) -> Ints:
    rows = np.flatnonzero(is_candidate & (factor.codes >= 0))
    example = np.full(len(factor.levels), -1)
    example[factor.codes[rows]] = rows
    found = example[example >= 0]
    if is_predictor and len(found) > MAX_LEVELS:
        raise ValueError(f"{name} has more than {MAX_LEVELS:,} levels. If it is an identifier, leave it out.")
    return found if is_predictor else found[:2]


def _apply_to_partition(
    function: Callable[[ModelData], Result],
    template: ModelData,
    frame: pd.DataFrame,
    settings: tuple[dict[str, Any], Ints | None, int],
) -> Result:
    arguments, folds, kept = settings
    design = template.coding.design
    assert isinstance(design, Design)
    part = _EvaluatedPartition(design.terms, frame, arguments)
    if len(part.rows) != kept:
        raise ValueError("The partitions of data changed between two passes. Persist it, or write it to files, first.")
    rows = slice(None) if kept == len(frame) else part.rows
    x = design.build_matrix(part.variables, kept, rows, "data", avoid_copy=True)
    x.index = frame.index[rows]
    require_finite(x, "the model matrix")
    row_values = part.row_values | {"offset": sum_offsets(design.terms, part.variables, part.row_values.get("offset"))}
    per_row = template.per_row | {name: values[rows] for name, values in row_values.items() if values is not None}
    per_row["fold"] = folds
    return function(replace(template, x=x, y=part.variables[template.response_name][rows], per_row=per_row))
