import numpy as np
import pytest

from rcompat import seq
from tests.reference import load

R = load("base")


def test_the_doubles_match_r():
    np.testing.assert_array_equal(seq(4, -2, length_out=100), R["seq_length"])
    np.testing.assert_array_equal(seq(0, 0.7, by=0.1), R["seq_by"])
    np.testing.assert_array_equal(seq(to=1, by=0.3, length_out=5), R["seq_back"])


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (seq(3), [1, 2, 3]),
        (seq(0), [1, 0]),
        (seq(["a", "b"]), [1, 2]),
        (seq([]), []),
        (seq(along_with="abc"), [1, 2, 3]),
    ],
)
def test_counting_gives_integers(actual, expected):
    assert (actual.tolist(), actual.dtype) == (expected, np.int64)


def test_exponents_are_floats():
    assert (10 ** seq(0, 20))[-1] == 1e20
    assert (2 ** -seq(0, 9, 4)).tolist() == [1, 2**-4, 2**-8]
    assert seq(5, by=-2, length_out=3).tolist() == [5, 3, 1]
    assert (10 ** seq(1, -1)).tolist() == pytest.approx([10, 1, 0.1])
    assert (10 ** seq(0, 20, length_out=2)).tolist() == pytest.approx([1, 1e20])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"from_": 1, "to": 5, "by": -1}, "by must be positive"),
        ({"from_": 5, "to": 1, "by": 0}, "by must be negative"),
        ({"from_": 1, "to": 5, "by": 1, "length_out": 5}, "only three"),
        ({"from_": 1, "to": np.nan}, "to must be finite"),
        ({"from_": "5"}, "from_ must be a single number"),
        ({"from_": 0, "to": 1, "by": 1e-15}, "GB of memory"),
        ({"length_out": -1}, "length_out must be at least 0"),
        ({"along_with": 3}, "along_with must be a sequence"),
        ({"lenght_out": 3}, "Did you mean 'length_out'"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        seq(**arguments)
