import copy
import io
import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytest

from rcompat import data, lm, update
from rcompat._output.call import Call
from rcompat._runtime.serialization import FORMAT, public_result


@public_result(__name__)
@dataclass(eq=False)
class Holder:
    value: Any


class PlainUnpickler(pickle.Unpickler):
    """Refuses every class but the fit's own and NumPy's."""

    def find_class(self, module, name):
        assert module == __name__ or module.partition(".")[0] == "numpy", f"{module}.{name} is in the pickle"
        return super().find_class(module, name)


def round_trip(value):
    return PlainUnpickler(io.BytesIO(pickle.dumps(Holder(value)))).load().value


INDEXES = [
    pd.RangeIndex(1, 7, 2, name="row"),
    pd.Index(["a", "b", "a"]),
    pd.Index([3, "b", 1.5]),
    pd.Index([(1, 2), (3, 4), (5, 6)], tupleize_cols=False),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["u", "v"]),
    pd.CategoricalIndex(["x", "y", "x"], ["y", "x"]),
    pd.to_datetime(["2020-01-01", None, "2020-03-01"]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: type(index).__name__)
def test_pandas_objects_are_stored_as_plain_data(index):
    columns = [
        [1.5, np.nan, 3.0],
        [True, False, True],
        ["a", None, "c"],
        pd.array([1, None, 3], dtype="Int64"),
        pd.Categorical(["lo", None, "hi"], ["lo", "hi"], ordered=True),
    ]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis(index).set_axis(["x", "x", "s", "n", "f"], axis=1)
    pd.testing.assert_frame_equal(round_trip(frame), frame)
    pd.testing.assert_frame_equal(round_trip(frame.iloc[:, :0]), frame.iloc[:, :0])
    pd.testing.assert_series_equal(round_trip(frame["f"]), frame["f"])


def test_containers_and_storable_classes():
    value = {"tag": "dict", "fields": (1, None), frozenset("ab"): [Call("f", [("x", "1")])], 2: {}}
    assert round_trip(value) == value
    assert round_trip(Holder(np.float32(2))).value == 2


def test_a_fit_to_sparse_and_arrow_columns_can_be_loaded_and_updated():
    arrow = pytest.importorskip("pyarrow")
    cars = data("mtcars")
    columns = {
        "gear": arrow.array(cars["gear"].astype(str)).dictionary_encode(),
        "hp": arrow.array(cars["hp"]).cast(arrow.decimal128(6, 1)),
    }
    cars = cars.assign(**{name: pd.arrays.ArrowExtensionArray(column) for name, column in columns.items()})
    fit = lm("mpg ~ am + gear + hp", cars.astype({"am": pd.SparseDtype(float, 0.0)}))
    loaded, wider = pickle.loads(pickle.dumps(fit)), ". ~ . + am:hp + gear:hp"
    pd.testing.assert_series_equal(update(loaded, wider).coef(), update(fit, wider).coef())


def test_a_deep_copy_shares_no_array():
    holder = Holder(np.zeros(3))
    assert not np.shares_memory(copy.deepcopy(holder).value, holder.value)


def test_what_is_not_data_is_refused():
    with pytest.raises(TypeError, match="holds a function"):
        pickle.dumps(Holder(round_trip))


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(ValueError, match="Upgrade"):
        Holder(1).__setstate__({"format": FORMAT + 1, "fields": {}})
