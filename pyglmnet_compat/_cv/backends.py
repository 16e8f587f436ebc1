"""Where the folds run: on our threads, or on the active joblib backend."""

import functools
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from pyglmnet_compat._fitting.schedule import FitSchedule
from rcompat._runtime import Ints, run_tasks

Result = TypeVar("Result")

_MIN_MAPPED_BYTES = 2**20  # joblib writes a larger array once for all tasks, and sends a smaller one with each


def run_fold_tasks(tasks: Sequence[Callable[[Ints], Result]], schedule: FitSchedule, parallel: bool) -> list[Result]:
    """With `parallel` but no backend configured, joblib would use one core, so our threads are used instead."""
    if parallel and "joblib" in sys.modules:  # otherwise no backend can be active
        import joblib

        if joblib.parallel.get_active_backend()[1] != 1:
            # Large arrays reach local workers as memory maps. Copy-on-write ones are writable, as kernels require.
            run_task = functools.partial(_run_serialized_task, _serialize_tasks(tasks))
            return joblib.Parallel(mmap_mode="c")(map(joblib.delayed(run_task), range(len(tasks))))
    return schedule.run_fits(tasks, "folds")


def _serialize_tasks(tasks: Sequence[Callable[[Ints], Any]]) -> list[np.ndarray]:
    """Return a pickle and its large out-of-band buffers, as plain arrays of bytes.

    Given a view of a user's memory map, joblib would make workers open the file instead. They would then miss changes
    made in memory, and misread a transposed or reversed view.
    """
    buffers: list[Any] = []

    def is_in_band(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes <= _MIN_MAPPED_BYTES:
            return True
        buffers.append(buffer.raw())
        return False

    stream = pickle.dumps(tasks, protocol=5, buffer_callback=is_in_band)
    return [np.frombuffer(part, np.uint8) for part in [stream, *buffers]]


def _run_serialized_task(parts: list[Any], index: int) -> Any:
    buffers = [np.require(part, requirements="W") for part in parts[1:]]  # other backends may deliver read-only ones
    return run_tasks([pickle.loads(parts[0], buffers=buffers)[index]], threads=1)[0]
