"""A running R, through rpy2. Values come back in the same form as stored outputs."""

import json

import numpy as np
import pandas as pd
from scipy import sparse

from tests.reference import REFERENCE_DIRECTORY, unpack

# The prelude is attached rather than global, so that emptying the workspace keeps it.
_START = "function(path) sys.source(path, attach(NULL, name = 'prelude'))"
_EVALUATE = """function(code, encode) tryCatch(
  c("value", encode(eval(parse(text = code, encoding = "UTF-8"), globalenv()))),
  error = function(error) c("error", conditionMessage(error))
)"""
_RESET = """
rm(list = ls(all.names = TRUE)); options(width = 80, digits = 7, scipen = 0)
glmnet.control(factory = TRUE); set.seed(0, sample.kind = "Rejection")
"""


class RError(Exception):
    """R stopped with an error."""


class Session:
    def __init__(self):
        from rpy2 import rinterface

        rinterface.initr()
        self._r = rinterface
        self._evaluate = rinterface.evalr(_EVALUATE)
        self.run(f"({_START})({json.dumps(str(REFERENCE_DIRECTORY / 'prelude.R'))})")

    def reset(self):
        self.run(_RESET)

    def run(self, code):
        """Run R code for its effects."""
        self._run_and_encode(code, "function(value) { force(value); '' }")

    def evaluate(self, code):
        """The value of the last expression, as `tests.reference.unpack` gives it."""
        return unpack(json.loads(self._run_and_encode(code, "function(value) .json(list(.pack(value)))"))[0])

    def capture_output(self, code):
        """What the code prints, its last value included if visible. Each line ends with a newline."""
        return self._run_and_encode(code, ".printed")

    def assign(self, **values):
        """Set R variables to scalars, arrays, Series, Categoricals, DataFrames, sparse arrays, dicts or None."""
        for name, value in values.items():
            self._r.globalenv[name] = self._convert_value(value)

    def _run_and_encode(self, code, encode):
        status, result = self._evaluate(code, self._r.evalr(encode))
        if status == "error":
            raise RError(result)
        return result

    def _call_function(self, function, *values):
        return self._r.evalr(function)(*map(self._convert_value, values))

    def _convert_value(self, value):
        if value is None:
            return self._r.NULL
        if isinstance(value, self._r.Sexp):
            return value
        if isinstance(value, dict):
            return self._call_function("setNames", self._call_function("list", *value.values()), list(map(str, value)))
        if isinstance(value, pd.DataFrame):
            columns = {name: column.array for name, column in value.items()}
            frame = self._call_function("list2DF", columns)
            return self._call_function("`rownames<-`", frame, _get_names(value.index))
        if isinstance(value, pd.Series):
            return self._call_function("setNames", value.array, _get_names(value.index))
        if isinstance(value, pd.Categorical):
            make = "function(codes, levels, ordered) factor(codes, seq_along(levels) - 1, levels, ordered = ordered)"
            return self._call_function(make, value.codes, list(map(str, value.categories)), bool(value.ordered))
        if sparse.issparse(value):
            entries = value.tocoo()
            make = "function(i, j, x, dims) Matrix::sparseMatrix(i + 1, j + 1, x = as.double(x), dims = dims)"
            return self._call_function(make, entries.row, entries.col, entries.data, entries.shape)
        array = np.asarray(value)
        vector = self._convert_vector(array.ravel(order="F"))
        return self._call_function("`dim<-`", vector, array.shape) if array.ndim > 1 else vector

    def _convert_vector(self, array):
        if array.dtype.kind == "f":
            doubles = self._r.FloatSexpVector.from_memoryview(memoryview(array.astype(np.float64)))
            return self._call_function("function(x) replace(x, is.nan(x), NA)", doubles)
        kind = pd.api.types.infer_dtype(array)
        make, missing = {
            "boolean": (self._r.BoolSexpVector, self._r.NA_Logical),
            "integer": (self._r.IntSexpVector, self._r.NA_Integer),
        }.get(kind, (self._r.StrSexpVector, self._r.NA_Character))
        return make([missing if absent else item for item, absent in zip(array.tolist(), pd.isna(array), strict=True)])


def _get_names(index):
    """R's names for an index; none for a default index."""
    is_default_index = isinstance(index, pd.RangeIndex) and index.start in (0, 1) and index.step == 1
    return None if is_default_index else list(map(str, index))
