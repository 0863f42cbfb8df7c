"""Making what the next steps need in a thread, while the device works on this one."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Prefetcher:
    """Keeps `depth` steps in hand. With none it starts no thread."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self._thread = ThreadPoolExecutor(1, "diptych-batches")
        self._due: dict[Hashable, Future[Any]] = {}

    def get[T](self, make: Callable[..., T], step: int, *arguments: Hashable) -> T:
        """`make(step, *arguments)`, which must follow from those alone. Steps may come in any
        order, and an error is raised at the step that has it."""
        if not self.depth:
            return make(step, *arguments)
        calls: list[tuple] = [(make, step + lead, *arguments) for lead in range(self.depth + 1)]
        self._due = {call: self._due.get(call) or self._thread.submit(*call) for call in calls}
        return self._due.pop(calls[0]).result()
