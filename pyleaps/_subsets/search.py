"""One subset search, from the R factor of the data to the list of models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyleaps._kernels.best_subsets import BestSubsets
from pyleaps._subsets.exhaustive import search_exhaustively
from pyleaps._subsets.greedy import search_greedily
from pyleaps._subsets.qr_reduction import OrderedDesign
from rcompat._data import read_column_indices
from rcompat._runtime import Bools, Floats, check_bool, check_int, match_arg, require_memory

INTERCEPT = "(Intercept)"
_METHODS = ("exhaustive", "backward", "forward", "seqrep")
_FORCED_IN, _FREE, _FORCED_OUT = range(3)  # the roles of columns, in the order in which leaps sorts them
_MAX_COLUMN_COUNT, _MAX_NBEST = 50, 40  # above either, leaps requires really.big


@dataclass
class SearchResult:
    """The models that a search found. Columns are in the search's `column_order`."""

    members: Bools  # (models, columns), sorted by size and then by RSS
    rss: Floats
    is_dependent: list[bool]
    full_rss: float


@dataclass
class SubsetSearch:
    """The validated options of a search.

    `column_order` holds indices into `names`: the columns forced in, the free ones from `free_start` to `free_end`,
    and those forced out.
    """

    names: list[str]
    intercept: bool
    column_order: list[int]
    free_start: int
    free_end: int
    nvmax: int
    nbest: int
    method: str
    nested: bool

    @classmethod
    def from_arguments(
        cls,
        predictors: Sequence[str],
        intercept: bool,
        *,
        nvmax: Any,
        really_big: Any,
        nbest: Any = 1,
        force_in: Any = None,
        force_out: Any = None,
        method: Any = "exhaustive",
        nested: Any = None,
    ) -> "SubsetSearch":
        """Validate the arguments of `regsubsets` against the names of the `predictors`."""
        count = len(predictors)
        if not count:
            raise ValueError("There is no predictor to select: x has no columns, or the formula has no terms.")
        method, nbest = match_arg(method, "method", _METHODS), check_int(nbest, "nbest", 1)
        is_unlimited = nvmax is None or (isinstance(nvmax, float) and nvmax == math.inf)
        nvmax = count if is_unlimited else min(check_int(nvmax, "nvmax", 1), count)
        nested = (nbest == 1 if nested is None else check_bool(nested, "nested")) and method in ("forward", "backward")
        if not check_bool(really_big, "really_big") and method == "exhaustive":
            _check_search_size(count + intercept, nbest)
        roles = [_FORCED_IN] * intercept + _assign_roles(predictors, force_in, force_out, nvmax)
        column_order = sorted(range(len(roles)), key=roles.__getitem__)
        free_start, free_end = roles.count(_FORCED_IN), len(roles) - roles.count(_FORCED_OUT)
        names = [INTERCEPT] * intercept + list(predictors)
        return cls(names, intercept, column_order, free_start, free_end, nvmax, 1 if nested else nbest, method, nested)

    def find_models(self, r_factor: Floats) -> SearchResult:
        """Search the columns of the data's `r_factor`, which must be row-major and is overwritten."""
        design = OrderedDesign.from_r_factor(r_factor, self.column_order)
        free = slice(self.free_start, self.free_end)
        if any(design.is_dependent[: self.free_start]):
            name = self.names[self.column_order[design.is_dependent.index(True)]]
            raise ValueError(f"force_in includes {name!r}, which is constant or depends on the other forced columns.")
        if all(design.is_dependent[free]):
            raise ValueError("There is nothing to select: every free column is constant or depends on those forced in.")
        candidates = design.reduce_to_candidates(self.free_start, self.free_end)
        count = len(candidates.columns)
        max_size = min(self.nvmax + self.intercept - self.free_start, candidates.rank)
        nbest = min(self.nbest, math.comb(count, min(max_size, count // 2)))
        require_memory((max_size + 1) * nbest * (count / 8 + 2), f"A list of nbest={self.nbest} subsets of each size")
        if self.method == "exhaustive":
            best = search_exhaustively(candidates, max_size, nbest)
        else:
            best = search_greedily(candidates, self.method, max_size, nbest, self.nested)
        free_members, rss = _sort_subsets(best, candidates.rank)
        members = np.zeros((len(rss), len(self.column_order)), dtype=bool)
        members[:, : self.free_start] = True
        members[:, free if candidates.rank == count else candidates.columns] = free_members
        return SearchResult(members, rss * candidates.rss_scale, design.is_dependent, design.full_rss)


def _sort_subsets(best: BestSubsets, rank: int) -> tuple[Bools, Floats]:
    """The members and RSS of the filled slots, by size and then by RSS."""
    _, nbest, column_count = best.members.shape
    keys = best.rss
    if rank < column_count:  # on a tie, the subset with fewer dependent columns comes first
        keys = keys * (1 + 1e-11 * best.members[:, :, rank:].sum(axis=2))
    slots = keys.argsort(kind="stable") + np.arange(0, keys.size, nbest)[:, None]
    slots = slots[np.isfinite(keys.take(slots))]
    return best.members.reshape(-1, column_count).take(slots, axis=0), best.rss.take(slots)


def _check_search_size(column_count: int, nbest: int) -> None:
    if column_count > _MAX_COLUMN_COUNT or nbest > _MAX_NBEST:
        raise ValueError(
            f"An exhaustive search can take very long with more than {_MAX_COLUMN_COUNT} columns (there are "
            f"{column_count}, any intercept included) or nbest above {_MAX_NBEST}. Pass really_big=True to run it, "
            "or use another method."
        )


def _assign_roles(predictors: Sequence[str], force_in: Any, force_out: Any, nvmax: int) -> list[int]:
    """Whether each predictor is forced in, free or forced out."""
    roles = [_FREE] * len(predictors)
    if force_in is None and force_out is None:
        return roles
    for index in read_column_indices(force_in, "force_in", predictors):
        roles[index] = _FORCED_IN
    for index in read_column_indices(force_out, "force_out", predictors):
        if roles[index] == _FORCED_IN:
            raise ValueError(f"{predictors[index]!r} is in both force_in and force_out. Remove it from one.")
        roles[index] = _FORCED_OUT
    if _FREE not in roles:
        raise ValueError("force_in and force_out cover every column, which leaves nothing to select.")
    if nvmax <= (forced_count := roles.count(_FORCED_IN)):
        raise ValueError(f"nvmax counts the {forced_count} columns of force_in, so it must be larger than that.")
    return roles
