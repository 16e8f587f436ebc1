"""Progress bars for long runs."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_DELAY_SECONDS = 2.0


@contextlib.contextmanager
def progress_bar(label: str | None, total: int | None, trace: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of completed steps.

    With a `label`, a bar appears in a terminal or notebook after a delay. With `trace` it appears at once, anywhere.
    """
    is_visible = label is not None and (trace or "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()))
    start_time = time.monotonic() + (0.0 if trace else _DELAY_SECONDS)
    bar = None

    def report_progress(completed_count: int) -> None:
        nonlocal bar
        if is_visible and bar is None and time.monotonic() >= start_time:
            from tqdm.auto import tqdm

            bar = tqdm(desc=label, total=total, initial=completed_count, leave=trace)
        if bar is not None:
            bar.update(completed_count - bar.n)

    try:
        yield report_progress
    finally:
        if bar is not None:
            bar.close()
