import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.live.session import RError


def test_values_round_trip(r):
    matrix = np.random.default_rng(0).normal(size=(3, 2))
    frame = pd.DataFrame(
        {
            "a b": [1.5, np.nan, -np.inf],
            "f": pd.Categorical(["u", None, "v"], ["v", "u"], ordered=True),
            "i": [1, 2, 3],
            "l": [True, False, True],
            "s": ["é", None, "NA"],
        },
        index=["x", "y", "z"],
    )
    r.assign(m=matrix, frame=frame, s=sparse.csr_array(matrix), named=frame["i"], items={"k": 2.5, "none": None})
    np.testing.assert_array_equal(r.evaluate("m"), matrix)
    np.testing.assert_array_equal(r.evaluate("s"), matrix)
    pd.testing.assert_frame_equal(r.evaluate("frame"), frame)
    assert r.evaluate("named").to_dict() == {"x": 1, "y": 2, "z": 3}
    assert r.evaluate("items") == {"k": 2.5, "none": None}


def test_captured_output_matches_the_console(r):
    assert r.capture_output("cat('a\\n'); 1:2") == "a\n[1] 1 2\n"
    assert r.capture_output("x <- 1") == ""


def test_an_r_error_is_raised(r):
    with pytest.raises(RError, match="no luck"):
        r.evaluate("stop('no luck')")
