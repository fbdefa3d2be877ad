"""Worker processes that stay warm for as long as a store is open."""

import threading
from collections.abc import Callable, Iterable, Iterator

from clonegraph._analysis.workers import J, R, Workers
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._store.store import Store, resource

_CALLS_AT_ONCE = 4  # each may start processes, and a server takes any number of requests


class SharedWorkers:
    """An `Executor` for many threads."""

    def __init__(self, settings: Settings) -> None:
        self._workers = Workers(settings.jobs, settings.max_parse_seconds)
        self._slots = threading.BoundedSemaphore(_CALLS_AT_ONCE)

    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        with self._slots:
            return iter(list(self._workers.map(task, jobs)))

    def start(self, count: int = 1) -> None:
        """Have so many processes do their imports now."""
        self._workers.started(count)

    def close(self) -> None:
        self._workers.close()


def shared_workers(store: Store, settings: Settings) -> SharedWorkers:
    key = "workers", settings.jobs, settings.max_parse_seconds
    return resource(store, key, lambda: SharedWorkers(settings))
