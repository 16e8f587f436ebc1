"""Users' columns and frames, reduced to the few kinds of value that R has."""

from rcompat._data.alignment import align_to_columns, read_column_indices, require_consistent_rows, require_same_order
from rcompat._data.collation import make_collation_key
from rcompat._data.column import Column, UnsupportedColumn, as_numbers, is_missing, read_column
from rcompat._data.lazy_matrix import LazyMatrix, is_large
from rcompat._data.surv import Surv
from rcompat._data.table import (
    DataTable,
    LazyColumn,
    apply_type_rules,
    as_frame,
    as_table,
    is_frame,
    is_partitioned,
)
from rcompat._data.text_checks import diagnose_numeric_text, diagnose_whitespace
from rcompat._data.values import Dates, Factor, Matrix, is_sparse, make_factor, make_logical
from rcompat._data.vectors import require_rows

__all__ = [
    "Column",
    "DataTable",
    "Dates",
    "Factor",
    "LazyColumn",
    "LazyMatrix",
    "Matrix",
    "Surv",
    "UnsupportedColumn",
    "align_to_columns",
    "apply_type_rules",
    "as_frame",
    "as_numbers",
    "as_table",
    "diagnose_numeric_text",
    "diagnose_whitespace",
    "is_frame",
    "is_large",
    "is_missing",
    "is_partitioned",
    "is_sparse",
    "make_collation_key",
    "make_factor",
    "make_logical",
    "read_column",
    "read_column_indices",
    "require_consistent_rows",
    "require_rows",
    "require_same_order",
]
