"""Prefix sums of weights by rank under updates, which is what counting concordant pairs needs."""

from rcompat._jit import jitable, kernel
from rcompat._runtime import Floats, Ints


@kernel
def fill_rank_sums(ranks: Ints, increments: Floats, tree: Floats, below: Floats, through: Floats) -> None:
    """Run a sequence of updates and queries on `tree`, a zeroed Fenwick tree longer than the largest of `ranks`.

    A step with a nonzero increment adds it at its rank, which is at least 1. Any other step is a query: it sets its
    entries of `below` and `through` to the sums so far over the lower ranks, without and with its own.
    """
    for step in range(len(ranks)):
        rank = ranks[step]
        if increments[step] == 0:
            below[step] = _sum_prefix(tree, rank - 1)
            through[step] = _sum_prefix(tree, rank)
        else:
            while rank < len(tree):
                tree[rank] += increments[step]
                rank += rank & -rank


@jitable
def _sum_prefix(tree: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank -= rank & -rank
    return total
