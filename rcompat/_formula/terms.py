"""R's terms object.

Terms pass from one model to the next as objects. Their text is only ever printed, never parsed again, so no column
name can be interpreted as code.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rcompat._formula.expansion import Expansion, Term, is_algebra, replace_dot
from rcompat._output.deparse import deparse_lines
from rcompat._output.syntax.parser import join_formula, parse_formula
from rcompat._output.syntax.tree import Node, deparse, format_label, join_operands, parenthesize
from rcompat._runtime.serialization import storable

_ONE = Node("number", 1.0)


@storable("terms")
@dataclass(eq=False, frozen=True, repr=False)
class Terms:
    """A formula, expanded. Instances are shared and never changed.

    Attributes
    ----------
    response, predictors : Node
        The two sides as written, with `.` expanded.
    variables : dict
        Every variable mentioned, by label, in order of appearance. Removed ones count, since they drop rows.
    terms : list of Term
        In R's order, without the intercept and offsets.
    """

    response: Node | None
    predictors: Node
    variables: dict[str, Node]
    terms: list[Term]
    intercept: bool
    offsets: list[str]

    @staticmethod
    def parse(formula: str, columns: Sequence[str] = ()) -> "Terms":
        """Expand a formula, in which `.` stands for those of `columns` that are not on the left."""
        return _parse_terms(formula, tuple(columns))

    def __repr__(self) -> str:
        return "\n".join(self.format_lines())

    @functools.cached_property
    def response_name(self) -> str | None:
        return None if self.response is None else format_label(self.response)

    @functools.cached_property
    def labels(self) -> list[str]:
        return [self.format_term(term) for term in self.terms]

    @functools.cached_property
    def text(self) -> str:
        """The formula on one line."""
        return deparse(join_formula(self.response, self.predictors))

    def format_lines(self, width_cutoff: int = 60) -> list[str]:
        """The formula as R's `deparse` breaks it."""
        return deparse_lines(self.text, width_cutoff)

    def format_term(self, term: Term) -> str:
        return ":".join(self.sort_variables(term))

    def sort_variables(self, term: Term) -> list[str]:
        """A term's variables, in this formula's order."""
        return list(term) if len(term) == 1 else sorted(term, key=self._variable_order.__getitem__)

    @functools.cached_property
    def _variable_order(self) -> dict[str, int]:
        return {variable: rank for rank, variable in enumerate(self.variables)}

    @functools.cached_property
    def used_variables(self) -> list[str]:
        """The variables that the predictors and offsets are made of."""
        required = set(self.offsets).union(*self.terms)
        return [variable for variable in self.variables if variable in required]

    def update(self, new: "str | Terms") -> "Terms":
        """R's `update.formula`: on each side of `new`, `.` stands for that side of this formula."""
        response, predictors = parse_formula(new) if isinstance(new, str) else (new.response, new.predictors)
        if response is None or self.response is not None:
            old = self.response
            response = old if response is None or old is None else replace_dot(response, old, bool)
        expanded = _expand_terms(response, replace_dot(predictors, self.predictors, bool))
        return expanded._simplify(expanded.terms)

    def drop(self, term: Term) -> "Terms":
        """`update(~ . - term)`."""
        return self._simplify([kept for kept in self.terms if kept != term])

    def add(self, term: Term, source: "Terms") -> "Terms":
        """`update(~ . + term)`, for a term of `source`."""
        variables = self.variables | {variable: source.variables[variable] for variable in source.sort_variables(term)}
        return replace(self, variables=variables)._simplify(sorted([*self.terms, term], key=len))

    def union(self, other: "Terms") -> "Terms":
        """This formula with the terms and variables of `other` too, for a model frame that serves both."""
        terms = sorted(dict.fromkeys(self.terms + other.terms), key=len)
        merged = replace(self, variables=self.variables | other.variables, terms=terms)
        return replace(merged, predictors=merged._simplify(terms).predictors)

    def list_droppable(self, lower: "Terms | None" = None) -> list[Term]:
        """R's `drop.scope`: the terms outside `lower` that no other such term contains."""
        kept = set(lower.terms if lower else ())
        removable = TermIndex(term for term in self.terms if term not in kept)
        return [term for term in removable.terms if not removable.find_supersets(term)]

    def list_addable(self, upper: "Terms") -> list[Term]:
        """R's `add.scope`: the terms of `upper` not yet here that contain no other such term."""
        present = set(self.terms)
        absent = TermIndex(term for term in upper.terms if term not in present)
        blocked = {superset for term in absent.terms for superset in absent.find_supersets(term)}
        return [term for term in absent.terms if term not in blocked]

    def _simplify(self, terms: list[Term]) -> "Terms":
        """The plain sum of `terms`, without the variables that none of them uses."""
        nodes, parts = self.variables, []
        variables = {} if self.response_name is None else {self.response_name: nodes[self.response_name]}
        for term in terms:
            operands = []
            for name in self.sort_variables(term):
                variables[name] = nodes[name]
                operands.append(parenthesize(nodes[name]))
            parts.append(join_operands(":", operands))
        variables |= {offset: nodes[offset] for offset in self.offsets}
        parts = parts + [nodes[offset] for offset in self.offsets] or [_ONE]
        if self.intercept:
            predictors = join_operands("+", parts)
        else:
            predictors = Node("chain", "", (*parts, _ONE), ("+",) * (len(parts) - 1) + ("-",))
        return Terms(self.response, predictors, variables, terms, self.intercept, self.offsets)


class TermIndex:
    """Terms that can be searched quickly for those containing given variables."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms: dict[Term, None] = {}
        self._interactions: dict[str, list[Term]] = {}
        self._degree = 0
        for term in terms:
            self.append(term)

    def append(self, term: Term) -> None:
        self.terms[term] = None
        if len(term) > 1:
            self._degree = max(self._degree, len(term))
            for variable in term:
                self._interactions.setdefault(variable, []).append(term)

    def find_supersets(self, term: Term) -> list[Term]:
        if len(term) >= self._degree:
            return []
        candidates = min((self._interactions.get(variable, []) for variable in term), key=len)
        return [other for other in candidates if term < other]


@functools.lru_cache(maxsize=32)
def _parse_terms(formula: str, columns: tuple[str, ...]) -> Terms:
    response, predictors = parse_formula(formula)
    # As in R, a response `d$y` excludes both `d` and `y`.
    response_nodes = list(response.walk()) if response else []
    response_columns = {str(node.value) for node in response_nodes if node.kind in ("name", "member")}
    others = [Node("name", column) for column in columns if column not in response_columns]
    has_dot = any(node.kind == "dot" for node in predictors.walk())
    if has_dot and not others and any(node.kind == "member" for node in response_nodes):
        raise ValueError("`.` does not look inside the frame before $. Pass that frame as data, and write 'y ~ .'.")
    return _expand_terms(
        response, replace_dot(predictors, join_operands("+", others), is_algebra) if others else predictors
    )


def _expand_terms(response: Node | None, predictors: Node) -> Terms:
    expansion = Expansion()
    if response is not None:
        expansion.register_variable(response)
    terms = expansion.expand(predictors)
    offsets = [name for name, node in expansion.variables.items() if node.is_call_to("offset")]
    ordered = sorted((term for term in terms if term.isdisjoint(offsets)), key=len)
    return Terms(response, predictors, expansion.variables, ordered, expansion.intercept, offsets)
