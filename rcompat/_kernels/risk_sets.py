"""Sums over the risk sets of survival data, in time linear in the rows and without sorting them.

Each stratum has one empty *slot* followed by a slot for each of its event times, in increasing order. Row i is at risk
in the slots s with `entry_slots[i] < s <= exit_slots[i]`, so a sum over risk sets is a cumulative sum over slots.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcompat._jit import jitable, kernel
from rcompat._runtime import Floats, Ints

SlotIndices = NDArray[np.uint32]


class RiskSetIndex(NamedTuple):
    """The range of slots in which each row is at risk."""

    entry_slots: SlotIndices  # (rows,), or empty if every row is at risk from the start of its stratum
    exit_slots: SlotIndices  # (rows,)
    stratum_bounds: Ints  # (strata + 1,): the empty slot of each stratum, then the number of slots

    def select_rows(self, rows: Ints) -> "RiskSetIndex":
        """Return the index of a subset of the rows, with the same slots."""
        entry_slots = self.entry_slots[rows] if len(self.entry_slots) else self.entry_slots
        return RiskSetIndex(entry_slots, self.exit_slots[rows], self.stratum_bounds)


@jitable
def accumulate_risk_sets(index: RiskSetIndex, values: Floats, sums: Floats) -> None:
    """Set `sums[s]` to the sum of `values` over the rows at risk in slot s. An empty slot's sum has no meaning."""
    entry_slots, exit_slots, bounds = index
    for slot in range(len(sums)):
        sums[slot] = 0.0
    for i in range(len(values)):
        if not len(entry_slots):
            sums[exit_slots[i]] += values[i]
        elif exit_slots[i] > entry_slots[i]:
            sums[exit_slots[i]] += values[i]
            sums[entry_slots[i]] -= values[i]
    for stratum in range(len(bounds) - 1):
        total = 0.0
        for distance in range(bounds[stratum + 1] - bounds[stratum]):
            current = np.uint64(bounds[stratum + 1] - 1 - distance)
            total += sums[current]
            sums[current] = total


@kernel
def fill_risk_set_sums(index: RiskSetIndex, weights: Floats, values: Floats, workspace: Floats, sums: Floats) -> None:
    """Set `sums[k, s]` to the sum of `weights * values[k]` over the rows at risk in slot s. `workspace` is (rows,)."""
    for k in range(len(values)):
        for i in range(len(weights)):
            workspace[i] = weights[i] * values[k, i]
        accumulate_risk_sets(index, workspace, sums[k])


@kernel
def fill_exposure_sums(index: RiskSetIndex, values: Floats, workspace: Floats, sums: Floats) -> None:
    """Set `sums[k, i]` to the sum of `values[k]` over the slots in which row i is at risk. `workspace` is (slots,)."""
    entry_slots, exit_slots, bounds = index
    for k in range(len(values)):
        for stratum in range(len(bounds) - 1):
            total = 0.0
            workspace[bounds[stratum]] = total
            for slot in range(np.uint64(bounds[stratum] + 1), np.uint64(bounds[stratum + 1])):
                total += values[k, slot]
                workspace[slot] = total
        for i in range(len(exit_slots)):
            sums[k, i] = workspace[exit_slots[i]]
        for i in range(len(entry_slots)):
            sums[k, i] -= workspace[entry_slots[i]]
