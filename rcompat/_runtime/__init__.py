"""Validation, options, threads and serialization: the layer that every other one uses."""

from rcompat._runtime.blas import single_threaded_blas
from rcompat._runtime.options import current_options
from rcompat._runtime.progress import progress_bar
from rcompat._runtime.serialization import public_result, storable
from rcompat._runtime.task_status import DONE, STOP
from rcompat._runtime.tasks import get_spare_thread_count, iterate_until_stopped, run_tasks
from rcompat._runtime.types import Bools, Floats, Ints
from rcompat._runtime.validation import (
    check_bool,
    check_float,
    check_int,
    match_arg,
    require_memory,
    suggest_name,
    unwrap_single_item,
    warn_user,
)

__all__ = [
    "DONE",
    "STOP",
    "Bools",
    "Floats",
    "Ints",
    "check_bool",
    "check_float",
    "check_int",
    "current_options",
    "get_spare_thread_count",
    "iterate_until_stopped",
    "match_arg",
    "progress_bar",
    "public_result",
    "require_memory",
    "run_tasks",
    "single_threaded_blas",
    "storable",
    "suggest_name",
    "unwrap_single_item",
    "warn_user",
]
