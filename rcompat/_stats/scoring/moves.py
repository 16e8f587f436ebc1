"""The models that differ from the current one by a term, as changes to a set of columns."""

import functools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from rcompat._formula import ModelFrame, Term, TermCoding, Terms, choose_term_codings
from rcompat._inputs import Factor, Matrix, require_finite
from rcompat._runtime import require_memory


class Move(NamedTuple):
    """One term dropped or added. Other terms' columns change too if the move recodes their factors."""

    term: Term
    is_addition: bool
    removed: list[int]  # indices among the CandidateColumns
    added: list[int]

    def apply_to(self, columns: list[int]) -> list[int]:
        """The indices of a model's `columns` after this move."""
        return [column for column in columns if column not in self.removed] + self.added


class CandidateColumns:
    """Assigns an index to each model matrix column when it is first needed. The intercept's is 0."""

    def __init__(self, frame: ModelFrame) -> None:
        self.frame, self.scope = frame, frame.terms
        self.column_count = int(self.scope.intercept)
        self._factors = frozenset(
            name for name in self.scope.used_variables if isinstance(frame.get_variable(name), Factor)
        )
        self._columns_by_coding: dict[TermCoding, list[int]] = {}
        self._codings_by_first_column: dict[int, TermCoding] = {}
        self._get_margins = functools.cache(self._list_margins)
        self._get_plain_move = functools.cache(self._make_plain_move)

    def build_matrix(self, columns: Iterable[int], avoid_copy: bool = False) -> Any:
        """Build `columns`, which make up whole terms, without the intercept. A new array unless `avoid_copy`."""
        by_first_column = self._codings_by_first_column
        codings = [by_first_column[column] for column in columns if column in by_first_column]
        values, names, _ = self.frame.build_columns(codings, avoid_copy=avoid_copy)
        require_finite(Matrix(values, names, self.frame.index), "the model matrix")
        return values

    def get_columns(self, terms: Terms) -> list[int]:
        """The indices of a model's columns, in order."""
        by_term = self.get_term_columns(terms)
        return [0] * self.scope.intercept + [column for columns in by_term.values() for column in columns]

    def get_term_columns(self, terms: Terms) -> dict[Term, list[int]]:
        """The indices of each term's columns in the model `terms`."""
        if self._collect_margins(terms) <= self._collect_terms(terms):
            return {term: self._get_plain_move(term, False).removed for term in terms.terms}
        codings = self._choose_codings(terms.terms)
        return {term: self._index_codings([coding]) for term, coding in zip(terms.terms, codings, strict=True)}

    def list_moves(self, terms: Terms, droppable: list[Term], addable: list[Term]) -> list[Move]:
        """The deletions from the model `terms`, and then the additions.

        A model is hierarchical if it has the margins of all its terms. Then every factor is coded by contrasts, so a
        move between two such models recodes no other term.
        """
        margins, present = self._collect_margins(terms), self._collect_terms(terms)
        is_hierarchical, moves = margins <= present, []
        for is_addition, term in [(False, term) for term in droppable] + [(True, term) for term in addable]:
            if is_hierarchical and (self._get_margins(term) <= present if is_addition else term not in margins):
                moves.append(self._get_plain_move(term, is_addition))
            else:
                moves.append(self._make_recoding_move(terms, term, is_addition))
        return moves

    def _list_margins(self, term: Term) -> set[Term]:
        """The terms without which a factor in `term` may get a column per level. The empty one is the intercept."""
        margins = {term - {name} for name in term & self._factors}
        return margins | {frozenset()} if margins else margins

    def _collect_margins(self, terms: Terms) -> set[Term]:
        return set().union(*map(self._get_margins, terms.terms)) if self._factors else set()

    def _collect_terms(self, terms: Terms) -> set[Term]:
        return {*terms.terms, frozenset()} if self.scope.intercept else set(terms.terms)

    def _make_plain_move(self, term: Term, is_addition: bool) -> Move:
        columns = self._index_codings([tuple((name, False) for name in self.scope.sort_variables(term))])
        return Move(term, True, [], columns) if is_addition else Move(term, False, columns, [])

    def _make_recoding_move(self, terms: Terms, term: Term, is_addition: bool) -> Move:
        codings = dict(zip(terms.terms, self._choose_codings(terms.terms), strict=True))
        new_terms = sorted([*codings, term], key=len) if is_addition else [other for other in codings if other != term]
        new_codings = dict(zip(new_terms, self._choose_codings(new_terms), strict=True))
        removed = [coding for other, coding in codings.items() if new_codings.get(other) != coding]
        added = [coding for other, coding in new_codings.items() if codings.get(other) != coding]
        return Move(term, is_addition, self._index_codings(removed), self._index_codings(added))

    def _choose_codings(self, terms: list[Term]) -> list[TermCoding]:
        return choose_term_codings(replace(self.scope, terms=terms), self._factors)

    def _index_codings(self, codings: list[TermCoding]) -> list[int]:
        known = self._columns_by_coding
        return [column for coding in codings for column in known.get(coding) or self._register_coding(coding)]

    def _register_coding(self, coding: TermCoding) -> list[int]:
        if coding in ((), ((self.scope.response_name, False),)):  # R drops the response from the right side
            return []
        first_column = self.column_count
        self.column_count += self.frame.count_columns(coding)
        require_memory(4 * self.column_count * self.frame.row_count, "A search among the terms in scope")
        self._codings_by_first_column[first_column] = coding
        self._columns_by_coding[coding] = list(range(first_column, self.column_count))
        return self._columns_by_coding[coding]
