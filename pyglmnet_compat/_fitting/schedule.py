"""How the fits of one call are run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from rcompat._runtime import Ints, run_tasks

Result = TypeVar("Result")


class FitSchedule(NamedTuple):
    """The threading and progress options that the fits of one call share."""

    lambda_count: int  # the steps of each fit in a progress bar
    shows_trace: bool = False
    is_short: bool = False  # the fits are too short to need threads, a progress bar or a check for Ctrl-C
    max_concurrent_fits: int | None = None

    def run_fits(self, tasks: Sequence[Callable[[Ints], Result]], label: str) -> list[Result]:
        """Call each task with its status array, and return the results in order."""
        if self.is_short and len(tasks) == 1 and not self.shows_trace:  # too small for BLAS to start threads
            return [tasks[0](np.zeros(2, dtype=np.int64))]
        return run_tasks(
            tasks,
            on_calling_thread=self.is_short,
            label=label,
            steps=self.lambda_count,
            trace=self.shows_trace,
            threads=self.max_concurrent_fits,
        )
