"""Running several fits in lockstep, so that one pass over the data serves them all."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")


class PassScheduler(Generic[Request]):
    """Each fit runs on its own thread, and blocks in `request` until every unfinished fit has made a request."""

    def __init__(self, run_pass: Callable[[list[Request]], Sequence[Any]]) -> None:
        self._run_pass = run_pass
        # In each round, every unfinished fit puts one message: its request, or None when it ends.
        self._messages: SimpleQueue[tuple[Request, Future[Any]] | None] = SimpleQueue()

    def request(self, request: Request) -> Any:
        """Return the answer to `request`, from the next pass."""
        answer: Future[Any] = Future()
        self._messages.put((request, answer))
        return answer.result()

    def run_fits(self, fits: Sequence[Callable[[], Result]]) -> list[Future[Result]]:
        """Run `fits` to their ends, and return their finished futures. If the first fit fails, so do the others."""
        with ThreadPoolExecutor(len(fits)) as executor:
            futures = [executor.submit(fit) for fit in fits]
            for future in futures:
                future.add_done_callback(lambda _: self._messages.put(None))
            running_count = len(fits)
            while running_count:
                messages = [self._messages.get() for _ in range(running_count)]
                pending = [message for message in messages if message is not None]
                running_count = len(pending)
                if pending:
                    self._evaluate_requests(pending, futures[0])
        return futures

    def _evaluate_requests(self, pending: list[tuple[Request, Future[Any]]], first_fit: Future[Any]) -> None:
        requests, answers = zip(*pending, strict=True)
        try:
            if first_fit.done():
                first_fit.result()
            results = self._run_pass(list(requests))
        except BaseException as error:  # each fit raises it, and ends
            for answer in answers:
                answer.set_exception(error)
        else:
            for answer, result in zip(answers, results, strict=True):
                answer.set_result(result)
