"""Computing a formula's variables from the data. Columns and functions are looked up in separate tables."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Dates, Factor, Matrix, make_factor, make_logical
from rcompat._data.alignment import find_column_order
from rcompat._formula.calls import R_EQUIVALENTS, get_parameters, match_arguments, resolve_function
from rcompat._formula.functions import FUNCTIONS
from rcompat._formula.functions.arguments import Context, NeedsAllRowsError, keep_precision, recode_to_training_levels
from rcompat._formula.functions.arithmetic import OPERATORS, negate
from rcompat._formula.functions.comparisons import COMPARISONS
from rcompat._formula.functions.factors import FACTOR_CONSTRUCTORS
from rcompat._formula.functions.summaries import AGGREGATES
from rcompat._output.syntax.tree import Node
from rcompat._runtime.validation import suggest_name

# For each variable, the values that its calls computed from the training rows. The outermost call's keys are plain
# names. Those of a nested call have the prefix "<path>:", where the path lists argument indices, as in ".0.1:center".
TrainingState = dict[str, dict[str, Any]]

_PREDEFINED = {"T": Node("constant", "TRUE"), "F": Node("constant", "FALSE"), "pi": Node("number", math.pi)}


class Evaluator:
    """Evaluates variables on one table. `mode` says which rows it has: "training", "new" or one "partition".

    A call that depends on a whole column uses the values in `training_state`, and adds them if they are absent.
    """

    def __init__(self, table: DataTable, mode: str = "training", training_state: TrainingState | None = None) -> None:
        self.table, self.mode = table, mode
        self.training_state = dict(training_state or {})
        self._contexts: dict[str, Context] = {}  # of the variable being evaluated, by path

    def evaluate_variable(self, name: str, node: Node) -> Any:
        """The value of a variable, which has one entry per row."""
        if node.kind == "name" and node.value not in _PREDEFINED:
            column = self._check_column(str(node.value))
            if self.table.is_column(column) or self.table.is_scalar(column) or column not in self.table:
                return self.table[column]
        value = self.evaluate_expression(name, node)
        if value is None or len(value) != self.table.row_count:
            count = 0 if value is None else len(value)
            raise ValueError(f"{name} has length {count}, but {self.table.argument} has {self.table.row_count} rows.")
        return value

    def evaluate_expression(self, name: str, node: Node) -> Any:
        """The value of an expression, of any length."""
        self._contexts = {}
        for key, stored in self.training_state.get(name, {}).items():
            path, _, field = key.rpartition(":")
            self._get_context(path).state[field] = stored
        try:
            with np.errstate(all="ignore"):
                value = self._evaluate(node, "")
        except NeedsAllRowsError:
            raise ValueError(
                f"{name} depends on all the rows at once, so it cannot be computed partition by partition. "
                "Store it as a column first, or give it fixed values (raw = TRUE, breaks, knots, center and scale)."
            ) from None
        except (ValueError, TypeError) as error:
            raise ValueError(f"In {name[:200]}: {str(error).rstrip('.')}" + "." * (str(error)[-1:] != "?")) from None
        for path, context in self._contexts.items():
            state = {f"{path}:{field}" if path else field: stored for field, stored in context.state.items()}
            if state:
                self.training_state[name] = self.training_state.get(name, {}) | state
        return np.asarray(value) if isinstance(value, Dates) else value

    def _get_context(self, path: str) -> Context:
        return self._contexts.setdefault(path, Context(self.mode, self.table.uses_format_3_rules))

    def _check_column(self, name: str) -> str:
        if name not in self.table and name in R_EQUIVALENTS:
            raise ValueError(f"Formulas are R code: write {R_EQUIVALENTS[name]}, not {name}.")
        if name not in self.table and self.mode == "training" and not suggest_name(name, self.table.names):
            raise ValueError(
                f"{self.table.argument} has no column {name!r}; its columns begin {self.table.names[:3]}. To use a "
                "Python variable in a formula, put its value into the text or add it to the data."
            )
        return name

    def _evaluate(self, node: Node, path: str) -> Any:
        match node.kind:
            case "name" | "member":
                return self._evaluate_reference(node, path)
            case "number":
                return np.array([node.value], dtype=np.float64)
            case "string":
                return make_factor(np.array([node.value], dtype=object), "text")
            case "constant":
                return _evaluate_constant(str(node.value))
            case "group":
                return self._evaluate(node.args[0], f"{path}.0")
            case "call":
                return self._evaluate_call(node, path)
            case "unary":
                operand = self._evaluate(node.args[0], f"{path}.0")
                sign = np.array([-1.0 if node.value == "-" else 1.0])
                return negate(operand) if node.value == "!" else keep_precision(OPERATORS["*"](sign, operand), operand)
            case "chain":
                return self._evaluate_chain(node, path)
        raise ValueError("`.` stands for the other columns only as a term, not inside a function or on the left")

    def _find_column(self, node: Node) -> tuple[DataTable, str] | None:
        """The table and the name of the column that a node refers to, if it is a reference to one."""
        name = str(node.value)
        if node.kind == "member":
            return self.table.get_member_table(str(node.args[0].value)), name
        return (self.table, name) if node.kind == "name" and self.table.is_column(name) else None

    def _evaluate_reference(self, node: Node, path: str) -> Any:
        """Evaluate `name` or `frame$name`. A mapping's constants are stored, so new data may omit them."""
        name, state = str(node.value), self._get_context(path).state
        if column := self._find_column(node):
            return column[0].get_operand(name)
        if name not in self.table and "constant" in state:
            return _restore_value(state["constant"])
        if name not in self.table and name in _PREDEFINED:
            return self._evaluate(_PREDEFINED[name], path)
        value = self.table.get_operand(self._check_column(name))
        if isinstance(value, Matrix):
            column_names, column_count = state.setdefault("columns", (value.names, value.shape[1]))
            return _match_matrix_columns(value, column_names, column_count, name)
        if self.table.is_scalar(name) and (self.mode == "training" or "constant" in state):
            value = value[:1]
        if self.mode == "training" and isinstance(value, np.ndarray | Factor):
            state["constant"] = _store_value(value)
        return value

    def _evaluate_exactly(self, node: Node, path: str) -> Any:
        """Evaluate an operand of a comparison. Integers that a double would round become arrays of Python ints."""
        if not self.table.uses_format_3_rules:
            return self._keep_level_order(self._evaluate(node, path), path)
        if column := self._find_column(node):
            return self._keep_level_order(column[0].get_exact_operand(column[1]), path)
        if node.kind == "group":
            return self._evaluate_exactly(node.args[0], f"{path}.0")
        if any(isinstance(part.value, int) for part in node.walk()) and (literals := _read_literals(node)):
            return np.array(literals, dtype=object)
        return self._keep_level_order(self._evaluate(node, path), path)  # a mapping's integers keep their NumPy type

    def _keep_level_order(self, value: Any, path: str) -> Any:
        """Compare new rows in the training order of an ordered factor's levels, even if they are plain text."""
        state = self._get_context(path).state
        if "level_order" in state:
            return Factor(recode_to_training_levels(value, state["level_order"]), state["level_order"], ordered=True)
        if isinstance(value, Factor) and value.ordered:
            state["level_order"] = value.levels
        return value

    def _evaluate_chain(self, node: Node, path: str) -> Any:
        evaluate = self._evaluate_exactly if node.tags[0] in COMPARISONS else self._evaluate
        value = evaluate(node.args[0], f"{path}.0")
        for index, (symbol, operand) in enumerate(zip(node.tags, node.args[1:], strict=True), 1):
            if symbol not in OPERATORS:
                raise ValueError(f"formulas have no operator {symbol}.{suggest_name(symbol, OPERATORS)}")
            evaluate = self._evaluate_exactly if symbol in COMPARISONS else self._evaluate
            if symbol == "%in%":
                value = OPERATORS[symbol](value, self._evaluate_set(operand, f"{path}.{index}"))
            else:
                value = OPERATORS[symbol](value, evaluate(operand, f"{path}.{index}"))
        return value

    def _evaluate_set(self, node: Node, path: str) -> Any:
        """Evaluate the right operand of %in%. If it uses a column, its distinct training values are stored."""
        context = self._get_context(path)
        if "set" not in context.state:
            value = self._evaluate_exactly(node, path)
            if not any(map(self._find_column, node.walk())) or not isinstance(value, np.ndarray | Factor):
                return value
            context.require_all_rows()
            keys = value.codes if isinstance(value, Factor) else np.asarray(value)
            context.state["set"] = _store_value(value[~pd.Index(keys).duplicated()])
        return _restore_value(context.state["set"])

    def _evaluate_call(self, node: Node, path: str) -> Any:
        function, context = resolve_function(str(node.value)), self._get_context(path)
        if "result" in context.state:
            return _restore_value(context.state["result"])
        parameters = get_parameters(function)
        variadic, named = match_arguments(function, node)
        args = [self._evaluate_argument(function, node, index, path) for index in variadic]
        kwargs = {name: stored for name, stored in context.state.items() if name in parameters}
        for name, index in named.items():
            if name == "contr" and node.args[index].kind == "name" and str(node.args[index].value) not in self.table:
                kwargs[name] = node.args[index].value  # C(f, sum)
            elif name not in kwargs:
                kwargs[name] = self._evaluate_argument(function, node, index, path)
        if "context" in parameters:
            context.arguments = [(node.tags[index], node.args[index]) for index in variadic]
            kwargs["context"] = context
        value = FUNCTIONS[function](*args, **kwargs)
        if function in AGGREGATES:
            context.require_all_rows()
            context.state["result"] = _store_value(value)
        return value

    def _evaluate_argument(self, function: str, call: Node, index: int, path: str) -> Any:
        if function in FACTOR_CONSTRUCTORS and (column := self._find_column(call.args[index])):
            return column[0].get_labels(column[1])
        return self._evaluate(call.args[index], f"{path}.{index}")


def _evaluate_constant(name: str) -> Any:
    if name in ("TRUE", "FALSE", "NA"):
        return make_logical(np.array([name == "TRUE"]), np.array([name == "NA"]))
    return None if name == "NULL" else np.array([np.inf if name == "Inf" else np.nan])


def _read_literals(node: Node) -> list[Any]:
    """The numbers in an expression such as `c(1, -2, NA)`, or none if it contains anything else."""
    if node.kind == "number":
        return [node.value]
    if node.kind == "constant" and node.value == "NA":
        return [math.nan]
    if node.kind == "unary" and node.value == "-":
        return [-number for number in _read_literals(node.args[0])]
    parts = [_read_literals(arg) for arg in node.args] if node.is_call_to("c") else []
    return [number for part in parts for number in part] if all(parts) else []


def _match_matrix_columns(matrix: Matrix, names: list[str] | None, column_count: int, argument: str) -> Matrix:
    """Put a matrix's columns in the order of the training ones, whose `names` it then takes."""
    if names is not None and matrix.names is not None and matrix.names != names:
        return Matrix(matrix.values[:, find_column_order(matrix.names, names, argument)], names)
    if matrix.shape[1] != column_count:
        raise ValueError(f"{argument} has {matrix.shape[1]} columns, but had {column_count} in the training data")
    return Matrix(matrix.values, names)


def _store_value(value: Any) -> Any:
    """A copy of numbers, dates or a factor, in types that a saved fit can hold."""
    if isinstance(value, Factor):
        return {"codes": value.codes.copy(), "levels": value.levels, "ordered": value.ordered, "kind": value.kind}
    return {"days": np.array(value)} if isinstance(value, Dates) else np.array(value)


def _restore_value(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return stored["days"].view(Dates) if "days" in stored else Factor(**stored)
