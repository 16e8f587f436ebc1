"""The one input layer: every function reads users' data through it."""

from rcompat._data import (
    DataTable,
    Factor,
    LazyMatrix,
    Matrix,
    as_frame,
    as_numbers,
    as_table,
    is_frame,
    is_large,
    is_partitioned,
    is_sparse,
)
from rcompat._data.vectors import as_column, as_factor, as_vector, as_weights
from rcompat._inputs.coding import Coding
from rcompat._inputs.matrices import as_matrix, require_finite
from rcompat._inputs.model_data import ModelData, build_model_data, build_model_frame, get_formula_data, read_model_data
from rcompat._inputs.partitioned import PartitionedData, read_partitioned_data
from rcompat._inputs.rows import evaluate_in_table, read_per_row_values

__all__ = [
    "Coding",
    "DataTable",
    "Factor",
    "LazyMatrix",
    "Matrix",
    "ModelData",
    "PartitionedData",
    "as_column",
    "as_factor",
    "as_frame",
    "as_matrix",
    "as_numbers",
    "as_table",
    "as_vector",
    "as_weights",
    "build_model_data",
    "build_model_frame",
    "evaluate_in_table",
    "get_formula_data",
    "is_frame",
    "is_large",
    "is_partitioned",
    "is_sparse",
    "read_model_data",
    "read_partitioned_data",
    "read_per_row_values",
    "require_finite",
]
