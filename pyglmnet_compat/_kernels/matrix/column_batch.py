"""Sweeps over the rows that serve several updates of dense columns at once.

One sweep adds the pending multiples of the previous columns to `delta_eta`. It also computes the inner products of the
next `BATCH_WIDTH` columns with the residuals and with each other. The latter keep the former current as each column is
updated, so the iterates are those of one column at a time, with a quarter of the sweeps.
"""

from typing import Any

import numpy as np

from pyglmnet_compat._kernels.simd import REGISTER_WIDTH, broadcast_scalar, load_vector, store_vector, sum_lanes
from rcompat._jit import inlined, jitable
from rcompat._runtime import Floats, Ints

BATCH_WIDTH = 4

# The rows of a batch's sums. Row `slot` holds the weighted products of that slot's column with each of the columns.
WEIGHTED_SUMS, RESIDUAL_DOTS = BATCH_WIDTH, BATCH_WIDTH + 1
BATCH_SUMS_SHAPE = (BATCH_WIDTH + 2, BATCH_WIDTH)

COLUMN_BATCH = np.dtype(
    [
        ("columns", "i8", BATCH_WIDTH),
        ("next_columns", "i8", BATCH_WIDTH),  # of the next batch, for prefetching
        ("is_valid", "i8"),  # `sums` is current for `columns`
        ("is_reversed", "i8"),  # the next sweep visits the row blocks in reverse order
        ("pending_count", "i8"),  # multiples of columns that have yet to be added to `delta_eta`
        ("pending_columns", "i8", BATCH_WIDTH),
        ("pending_multiples", "f8", BATCH_WIDTH),
        ("sums", "f8", BATCH_SUMS_SHAPE),
    ],
    align=True,
)


@jitable
def pad_pending_updates(batch: Any, filler: int) -> None:
    """Pad the pending updates to `BATCH_WIDTH` with zero multiples of column `filler`."""
    for slot in range(batch.pending_count, BATCH_WIDTH):
        batch.pending_columns[slot] = filler
        batch.pending_multiples[slot] = 0.0


@inlined
def locate_columns(columns: Ints, row_count: int, row: int) -> tuple[int, int, int, int]:
    """Return the flat index of `row` in each of a batch's `columns`."""
    a, b, c, d = columns[0], columns[1], columns[2], columns[3]
    return a * row_count + row, b * row_count + row, c * row_count + row, d * row_count + row


@inlined
def _read_pending_updates(batch: Any, row_count: int) -> tuple[Any, Any]:
    """Return the flat indices at which the padded pending columns start, and their multiples as vectors."""
    starts, multiples = locate_columns(batch.pending_columns, row_count, 0), batch.pending_multiples
    m0, m1 = broadcast_scalar(multiples[0], REGISTER_WIDTH), broadcast_scalar(multiples[1], REGISTER_WIDTH)
    m2, m3 = broadcast_scalar(multiples[2], REGISTER_WIDTH), broadcast_scalar(multiples[3], REGISTER_WIDTH)
    return starts, (m0, m1, m2, m3)


@inlined
def _apply_pending_updates(dense: Floats, updates: tuple[Any, Any], target: Floats, i: int) -> Any:
    """Add the `updates` to one vector of `target`, from row `i` on, and return it."""
    (starts, multiples), values = updates, load_vector(target, i, REGISTER_WIDTH)
    for slot in range(BATCH_WIDTH):
        values = values + multiples[slot] * load_vector(dense, starts[slot] + i, REGISTER_WIDTH)
    store_vector(target, i, values)
    return values


@jitable
def add_pending_columns(dense: Floats, batch: Any, target: Floats) -> None:
    """Add all the padded pending updates to `target`."""
    updates = _read_pending_updates(batch, len(target))
    for i in range(0, len(target), REGISTER_WIDTH):
        _apply_pending_updates(dense, updates, target, i)


@jitable
def sweep_rows(
    dense: Floats, batch: Any, weights: Floats, residuals: Floats, delta_eta: Floats, start: int, stop: int, out: Floats
) -> None:
    """On rows `start` to `stop`, add the padded pending updates to `delta_eta`, and write the batch's sums to `out`.

    The loop is unrolled by hand so that its sums are in registers: `ab` is the weighted product of columns a and b.
    """
    starts, updates = locate_columns(batch.columns, len(weights), 0), _read_pending_updates(batch, len(weights))
    ar = br = cr = dr = aw = bw = cw = dw = broadcast_scalar(0.0, REGISTER_WIDTH)
    aa = ab = ac = ad = bb = bc = bd = cc = cd = dd = broadcast_scalar(0.0, REGISTER_WIDTH)
    for i in range(start, stop, REGISTER_WIDTH):
        w = load_vector(weights, i, REGISTER_WIDTH)
        r = load_vector(residuals, i, REGISTER_WIDTH) - w * _apply_pending_updates(dense, updates, delta_eta, i)
        a, b = load_vector(dense, starts[0] + i, REGISTER_WIDTH), load_vector(dense, starts[1] + i, REGISTER_WIDTH)
        c, d = load_vector(dense, starts[2] + i, REGISTER_WIDTH), load_vector(dense, starts[3] + i, REGISTER_WIDTH)
        wa, wb, wc, wd = w * a, w * b, w * c, w * d
        ar, br, cr, dr = ar + a * r, br + b * r, cr + c * r, dr + d * r
        aw, bw, cw, dw = aw + wa, bw + wb, cw + wc, dw + wd
        aa, ab, ac, ad = aa + wa * a, ab + wa * b, ac + wa * c, ad + wa * d
        bb, bc, bd = bb + wb * b, bc + wb * c, bd + wb * d
        cc, cd, dd = cc + wc * c, cd + wc * d, dd + wd * d
    sums = (aa, ab, ac, ad), (ab, bb, bc, bd), (ac, bc, cc, cd), (ad, bd, cd, dd), (aw, bw, cw, dw), (ar, br, cr, dr)
    for row in range(BATCH_WIDTH + 2):
        for slot in range(BATCH_WIDTH):
            out[row, slot] = sum_lanes(sums[row][slot])
