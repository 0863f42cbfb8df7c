"""Prefetching: a thread prepares the next steps' batches while the device works on this one."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Prefetcher:
    """Works `depth` steps ahead. With a depth of 0 it starts no thread."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self._thread = ThreadPoolExecutor(1, "diptych-batches")
        self._pending: dict[Hashable, Future[Any]] = {}

    def get[T](self, make: Callable[..., T], step: int, *arguments: Hashable) -> T:
        """`make(step, *arguments)`, which must follow from those alone. Steps may come in any
        order, and an error is raised at the step that has it."""
        if not self.depth:
            return make(step, *arguments)
        calls: list[tuple] = [(make, step + lead, *arguments) for lead in range(self.depth + 1)]
        self._pending = {
            call: self._pending.get(call) or self._thread.submit(*call) for call in calls
        }
        return self._pending.pop(calls[0]).result()
