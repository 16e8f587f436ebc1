"""Annotations of the arrays that kernels take. Each carries its numba type, from which `signatures.py` is derived.

Every array is C-contiguous and writable.
"""

from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from rcompat._runtime import Bools, Floats, Ints

Floats1D = Annotated[Floats, types.float64[::1]]
Floats2D = Annotated[Floats, types.float64[:, ::1]]
Floats3D = Annotated[Floats, types.float64[:, :, ::1]]
Ints1D = Annotated[Ints, types.int64[::1]]
Ints2D = Annotated[Ints, types.int64[:, ::1]]
Bools1D = Annotated[Bools, types.boolean[::1]]
Int8s1D = Annotated[NDArray[np.int8], types.int8[::1]]
Int8s2D = Annotated[NDArray[np.int8], types.int8[:, ::1]]
Int16s1D = Annotated[NDArray[np.int16], types.int16[::1]]
# numba tests a signed index for a negative value on every use, so the indices of sparse matrices are unsigned.
UInt32s1D = Annotated[NDArray[np.uint32], types.uint32[::1]]
UInt64s1D = Annotated[NDArray[np.uint64], types.uint64[::1]]
