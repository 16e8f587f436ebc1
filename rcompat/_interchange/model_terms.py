"""A formula that R stored, with what its functions learned: levels, contrasts, spline knots and the like."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._formula import Terms
from rcompat._formula.evaluation import TrainingState
from rcompat._interchange.language import deparse, get_function_name, read_constant
from rcompat._interchange.values import RValue
from rcompat._output.format import format_name
from rcompat._output.syntax.parser import parse_expression
from rcompat._output.syntax.tree import format_label

# The arguments that R adds to each function in the attribute "predvars".
_LEARNED_ARGUMENTS = {
    "scale": ("center", "scale"),
    "ns": ("knots", "Boundary.knots", "intercept"),
    "bs": ("knots", "Boundary.knots", "intercept", "degree"),
}


def format_variable(variable: RValue) -> str:
    """A variable's code. What formulas cannot express, such as `d[, 2]`, becomes the name of a column."""
    text = deparse(variable)
    try:
        parse_expression(text)
    except ValueError:
        return format_name(text)
    return text


def read_terms(value: RValue) -> tuple[Terms, list[str]]:
    """R's terms object, and our label for each of its variables, in R's order."""
    variables = value.attributes["variables"].elements[1:]
    labels = [format_label(parse_expression(format_variable(variable))) for variable in variables]
    terms = Terms.parse(deparse(value, format_variable))
    factors = value.attributes["factors"].to_ints()
    stored_terms = [frozenset(np.array(labels)[column > 0].tolist()) for column in factors.T] if factors.size else []
    if set(stored_terms) != set(terms.terms):
        raise ValueError("its terms are not those of its formula")
    ordered_variables = {name: terms.variables[name] for name in labels if name in terms.variables}
    return Terms(
        terms.response, terms.predictors, ordered_variables, stored_terms, terms.intercept, terms.offsets
    ), labels


def read_training_state(value: RValue, labels: list[str]) -> TrainingState:
    """What `poly`, `scale`, `ns` and `bs` computed from the training rows."""
    calls = value.attributes["predvars"].elements[1:] if "predvars" in value.attributes else []
    states = {name: _read_learned_arguments(call) for name, call in zip(labels, calls, strict=False)}
    return {name: state for name, state in states.items() if state}


def _read_learned_arguments(call: RValue) -> dict[str, Any]:
    if call.type != "language":
        return {}
    function = get_function_name(call) or deparse(call.elements[0]).rpartition("::")[2]
    if function == "poly" and call.get("coefs") is not None:
        return _read_polynomials(call)
    state: dict[str, Any] = {"df": None} if function in ("ns", "bs") and call.get("knots") is not None else {}
    for name in _LEARNED_ARGUMENTS.get(function, ()):
        argument = call.get(name)
        if argument is not None and argument.type in ("logical", "integer", "double"):
            is_switch = argument.type == "logical"
            state[name.replace(".", "_")] = read_constant(argument) if is_switch else argument.to_floats().ravel()
    return state


def _read_polynomials(call: RValue) -> dict[str, Any]:
    stored = call["coefs"]
    recurrences: list[dict[str, Any]] = [
        {"alpha": each["alpha"].to_floats(), "norms2": each["norm2"].to_floats()[1:]}
        for each in (stored.elements if stored.get("alpha") is None else [stored])
    ]
    degree = np.array([len(recurrences[0]["alpha"])], dtype=np.float64)
    state = {"coefs": recurrences, "degree": degree}
    if len(recurrences) == 1 and call.items[2][0] == "" and call.elements[2].symbol:
        state[".1:constant"] = degree  # in poly(x, k), k was a variable of R's session
    return state


def read_contrasts(fit: RValue, ordered_names: set[str]) -> dict[str, Any]:
    """The contrasts that are not the default, as a name or a matrix, by R's name of the factor."""
    contrasts: dict[str, Any] = {}
    for name, value in [] if fit.get("contrasts") is None else fit["contrasts"].items:
        if value.type != "character":
            contrasts[name] = pd.DataFrame(value.to_floats(), columns=value.get_labels(1))
        elif value.to_scalar() != ("contr.poly" if name in ordered_names else "contr.treatment"):
            contrasts[name] = value.to_scalar()
    return contrasts
