"""R's stored results, and the comparison that tests make with them."""

import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE_DIRECTORY = Path(__file__).resolve().parent.parent / "reference_outputs"


@functools.cache
def load(topic):
    """What reference_outputs/scripts/<topic>.R kept, by key. Tests share the result, so they must not change it."""
    stored = json.loads((REFERENCE_DIRECTORY / "expected" / f"{topic}.json").read_text(encoding="utf-8"))
    return {key: unpack(packed) for key, packed in stored.items()}


def unpack(packed, scalar=True):
    """An R value as a Python user would hold it.

    A vector is an array, a Series if it has names, or a scalar if it is one unnamed value. A matrix, dense or sparse,
    is an array, or a DataFrame if it has column names. A list is a dict if it has names. NA is NaN among numbers and
    None elsewhere. A data frame's automatic row names count from 1.
    """
    if packed is None:
        return None
    if packed["type"] == "list":
        items = [unpack(item) for item in packed["items"]]
        return items if packed["names"] is None else dict(zip(packed["names"], items, strict=True))
    if packed["type"] == "frame":
        frame = pd.DataFrame(dict(enumerate(unpack(item, scalar=False) for item in packed["items"])))
        return frame.set_axis(packed["names"], axis=1).set_axis(packed["rows"] or range(1, len(frame) + 1))
    if packed["type"] in ("factor", "ordered"):
        codes = [-1 if code == "NA" else code - 1 for code in packed["values"]]
        return pd.Categorical.from_codes(codes, packed["levels"], ordered=packed["type"] == "ordered")
    values = _make_array(packed["type"], packed["values"]).reshape(packed.get("dim", -1), order="F")
    labels = packed.get("labels")
    if labels and values.ndim == 1:
        return pd.Series(values, index=labels[0])
    if labels and values.ndim == 2 and labels[1]:
        return pd.DataFrame(values, index=labels[0], columns=labels[1])
    return values.item() if scalar and values.shape == (1,) else values


def _make_array(r_type, values):
    if r_type == "double" or (r_type == "integer" and "NA" in values):
        return np.array([np.nan if value == "NA" else float(value) for value in values])
    return np.array(values, dtype=object if None in values else {"integer": int, "logical": bool}.get(r_type, object))


def assert_close(actual, expected, rtol=1e-7, atol=None, *, names=False):
    """Fail unless the shapes agree, apart from axes of length 1, and each value is R's to `rtol`.

    Unless `atol` says otherwise, values below a thousandth of the largest are held to the absolute error allowed at
    that size. With `names`, the row and column labels must be R's too.
    """
    __tracebackhide__ = True
    if names:
        assert [list(map(str, axis)) for axis in actual.axes] == [list(axis) for axis in expected.axes[: actual.ndim]]
    actual, expected = (
        np.squeeze(each.toarray() if hasattr(each, "toarray") else np.asarray(each)) for each in (actual, expected)
    )
    assert actual.shape == expected.shape, f"shape {actual.shape}, but R's is {expected.shape}"
    if expected.dtype.kind not in "biuf":
        assert actual.tolist() == expected.tolist()
        return
    actual, expected = actual.astype(float), expected.astype(float)
    if atol is None:
        atol = rtol * 1e-3 * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
