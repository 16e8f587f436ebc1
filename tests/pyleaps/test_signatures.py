"""No dtype, memory layout or read-only flag of the input adds a kernel specialization."""

import numpy as np
import pytest

from pyleaps import cv_regsubsets, regsubsets
from pyleaps._kernels.signatures import list_signatures

LAYOUTS = {"C": np.ascontiguousarray, "F": np.asfortranarray, "strided": lambda x: np.repeat(x, 2, axis=1)[::-1, ::2]}


@pytest.mark.filterwarnings("ignore:.*linear dependenc")
@pytest.mark.parametrize("dtype", ["f8", "f4", ">f8", "i1", "?"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(40, 1), (3, 2), (40, 14), (10, 14), (700, 14)])
def test_only_listed_signatures_are_compiled(dtype, layout, shape):
    rng = np.random.default_rng(0)
    x, y = LAYOUTS[layout](rng.integers(0, 3, shape).astype(dtype)), rng.normal(size=shape[0])
    x.flags.writeable = y.flags.writeable = False
    for method in ("exhaustive", "forward", "backward", "seqrep"):
        regsubsets(x, y, method=method, nbest=2, nvmax=3)
    if shape[1] > 2:
        cv_regsubsets(x, y, force_in=2, force_out=1, foldid=np.arange(len(y)) % 3)
    for kernel, signature in list_signatures():
        assert set(kernel.signatures) <= {signature}
