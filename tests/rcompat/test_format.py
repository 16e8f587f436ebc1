import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcompat import options
from rcompat._output.format import (
    format_name,
    format_number,
    format_numbers,
    format_pval,
    measure_width,
    round_like_r,
    signif,
    zapsmall,
)
from tests.reference import load

R = load("base")


@pytest.mark.parametrize("digits", [3, 7, 15])
def test_format_matches_r(digits):
    for values, expected in zip(R["numbers"], R[f"format_{digits}"], strict=True):
        assert format_numbers(values, digits) == np.atleast_1d(expected).tolist()


def test_rounding_matches_r_to_the_bit():
    np.testing.assert_array_equal(np.transpose([round_like_r(R["halves"], k) for k in range(-1, 3)]), R["round"])
    np.testing.assert_array_equal(np.transpose([signif(R["halves"], k) for k in range(1, 5)]), R["signif"])
    np.testing.assert_array_equal(zapsmall(R["halves"], 5), R["zapsmall"])


@pytest.mark.parametrize("rounded", [round_like_r, signif, zapsmall])
def test_rounding_keeps_what_is_not_finite(rounded):
    np.testing.assert_array_equal(rounded([np.nan, np.inf, -np.inf, 0.0], 3), [np.nan, np.inf, -np.inf, 0.0])


def test_p_values_match_r():
    assert [format_pval(R["p"], digits) for digits in range(1, 7)] == [list(expected) for expected in R["format_pval"]]


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=5), st.integers(1, 15))
def test_cells_have_one_width_and_the_requested_digits(values, digits):
    cells = format_numbers(values, digits)
    assert len(set(map(len, cells))) == 1
    np.testing.assert_allclose(np.array(cells, dtype=float), values, rtol=5.5 * 10.0**-digits)


@given(st.floats(allow_nan=False))
def test_seventeen_digits_round_trip(value):
    assert float(format_number(value, 17)) == value


def test_names_get_backticks_unless_syntactic():
    names = ["x.1", ".x", "größe", ".1x", "_x", "a b", "if", "a`b"]
    assert list(map(format_name, names)) == ["x.1", ".x", "größe", "`.1x`", "`_x`", "`a b`", "`if`", "`a\\`b`"]


def test_width_counts_terminal_columns():
    assert list(map(measure_width, ["abc", "日本", "e\u0301"])) == [3, 4, 1]


def test_a_number_is_reformatted_when_the_options_change():
    assert (format_number(1e5), format_number(1 / 3, None)) == ("1e+05", "0.3333333")
    options(scipen=5, digits=3)
    assert (format_number(1e5), format_number(1 / 3, None)) == ("100000", "0.333")
