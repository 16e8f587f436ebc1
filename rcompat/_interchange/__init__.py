"""R's files, and comparisons with R's results.

`parser` extends rdata, `convert` maps what it parsed to Python objects, and `encoding` and `writing` go the other way.
The front packages build their own result classes from an `RValue`, in their modules `_from_r`.
"""

from rcompat._interchange.language import read_call, read_constant
from rcompat._interchange.linear_models import read_family
from rcompat._interchange.values import RValue
from rcompat._interchange.vectors import read_sparse_matrix

__all__ = ["RValue", "read_call", "read_constant", "read_family", "read_sparse_matrix"]
