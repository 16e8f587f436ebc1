"""Running tasks on threads, with progress reports and cancellation by Ctrl-C.

Work is split into tasks by the size of the problem, never by the number of threads, and BLAS is limited to one thread
meanwhile. Results therefore do not depend on `options(threads=)`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from rcompat._runtime.blas import single_threaded_blas
from rcompat._runtime.interrupts import defer_interrupt
from rcompat._runtime.options import current_options
from rcompat._runtime.progress import progress_bar
from rcompat._runtime.task_status import DONE, STOP
from rcompat._runtime.types import Ints

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
_INTEGERS_PER_CACHE_LINE = 8


class _WorkerState(threading.local):
    """The task that the current thread is running."""

    task_status: Ints | None = None
    spare_thread_count = 0


_worker = _WorkerState()


def run_tasks(
    tasks: Sequence[Callable[[Ints], Result]],
    *,
    on_calling_thread: bool = False,
    label: str | None = None,
    steps: int = 1,
    trace: bool = False,
    threads: int | None = None,
) -> list[Result]:
    """Call each task with its status array, starting them in order, and return their results in order.

    If tasks fail, the exception of the first of them is raised. A task's own subtasks run on its thread.

    Parameters
    ----------
    on_calling_thread : bool
        Start no thread unless `trace` is set, as for work that costs less than starting one.
    label, steps, trace
        With a label, a long run shows a progress bar in which each task counts for `steps`. `trace` shows it at
        once, even in a pipe.
    threads : int, optional
        A lower limit than `options(threads=)`, for tasks that need much memory.
    """
    parent_status = _worker.task_status
    if parent_status is not None:
        return [task(parent_status) for task in iterate_until_stopped(tasks, parent_status)]
    statuses = np.zeros((len(tasks), _INTEGERS_PER_CACHE_LINE), dtype=np.int64)
    with single_threaded_blas():
        # Executors refuse new work once the main thread has ended.
        if (on_calling_thread and not trace) or not threading.main_thread().is_alive():
            return [task(status) for task, status in zip(tasks, statuses, strict=True)]
        thread_limit = min(current_options.threads, threads or current_options.threads)
        with progress_bar(label, steps * len(tasks), trace) as report_progress:
            return _run_on_threads(tasks, statuses, steps, thread_limit, report_progress)


def get_spare_thread_count() -> int:
    """Return how many threads of its own the calling task may start without exceeding the limit."""
    return _worker.spare_thread_count


def iterate_until_stopped(items: Iterable[Result], task_status: Ints | None) -> Iterator[Result]:
    """Yield `items` to a loop in Python, and raise KeyboardInterrupt once its task is cancelled."""
    for item in items:
        if task_status is not None and task_status[STOP]:
            raise KeyboardInterrupt
        yield item


def _run_on_threads(
    tasks: Sequence[Callable[[Ints], Result]],
    statuses: Ints,
    steps: int,
    thread_limit: int,
    report_progress: Callable[[int], None],
) -> list[Result]:
    def run_task(index: int) -> Result:
        task_status = _worker.task_status = statuses[index]
        _worker.spare_thread_count = max(thread_limit // len(tasks) - 1, 0)
        try:
            if task_status[STOP]:
                raise KeyboardInterrupt
            with single_threaded_blas():
                result = tasks[index](task_status)
        except BaseException:
            statuses[index:, STOP] = 1  # earlier tasks finish, so that the reported error is deterministic
            raise
        task_status[DONE] = steps
        return result

    # Each call creates its own pool, so that a forked process inherits none.
    executor = ThreadPoolExecutor(thread_limit)
    try:
        # A KeyboardInterrupt inside concurrent.futures can leave a future locked, and its worker blocked for ever.
        with defer_interrupt():
            futures = [executor.submit(run_task, index) for index in range(len(tasks))]
        while True:
            with defer_interrupt():
                if not wait(futures, _POLL_SECONDS).not_done:
                    break
            report_progress(int(np.minimum(statuses[:, DONE], steps).sum()))
        results = [future.result() for future in futures]
    except BaseException:
        statuses[:, STOP] = 1
        raise
    finally:
        executor.shutdown(wait=False)  # after Ctrl-C a worker may be compiling; it writes only to its own arrays
    report_progress(steps * len(tasks))
    return results
