"""Running the analysis on a Dask cluster. Contents travel with the jobs, so no disk is shared."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import clonegraph
from clonegraph._analysis.workers import J, R, Workers, batches
from clonegraph._core.plugins import chunker
from clonegraph._core.skips import Failure
from clonegraph.errors import ClonegraphError, InputError, UnavailableError

_CONNECT_SECONDS = 10
_NO_WORKERS_SECONDS = 60
_POLL_SECONDS = 2
_BATCHES_AHEAD = 4  # for each thread of the cluster


class _Cluster:
    def __init__(self, client: Any, address: str, cpu_seconds: float) -> None:
        self._client, self._address, self._cpu_seconds = client, address, cpu_seconds

    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        with self._naming_failures():
            ahead = _BATCHES_AHEAD * max(2, self._threads())
        running: deque[Any] = deque()
        for batch in batches(jobs):
            with self._naming_failures():
                # The scheduler keeps the arguments, so it can repeat the batch of a lost worker.
                work = _Batch(task, batch, self._cpu_seconds)
                running.append(self._client.submit(work.run, key=None, pure=False))
            if len(running) > ahead:
                yield from self._result(running.popleft())
        while running:
            yield from self._result(running.popleft())

    def _result(self, future: Any) -> list[Any]:
        last_seen = time.monotonic()
        with self._naming_failures():
            while True:
                try:
                    return list(future.result(timeout=_POLL_SECONDS))
                except TimeoutError:
                    if self._threads():
                        last_seen = time.monotonic()
                    elif time.monotonic() - last_seen > _NO_WORKERS_SECONDS:
                        raise UnavailableError(
                            f"the Dask scheduler at {self._address} has had no workers for"
                            f" {_NO_WORKERS_SECONDS} s: start some with `dask worker`"
                        ) from None

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except ClonegraphError:
            raise
        except Exception as error:
            raise UnavailableError(
                f"the Dask cluster at {self._address} failed, and nothing was stored: {error!r}."
                " Its scheduler and workers need this release of clonegraph installed"
            ) from error


class _Batch:
    """Jobs for one worker of the cluster, which must hash exactly as the client does."""

    def __init__(self, task: Callable[[Any], Any], jobs: list[Any], cpu_seconds: float) -> None:
        self._task, self._jobs, self._cpu_seconds = task, jobs, cpu_seconds
        self._release = _release()

    def run(self) -> list[Any]:
        if _release() != self._release:
            raise UnavailableError(
                f"a Dask worker has {_release()} and this machine has {self._release}:"
                " install the same release and language plugins on both"
            )
        # A parser's crash would take Dask's worker down, then each worker that retried the batch.
        return _processes(self._cpu_seconds).run(self._task, self._jobs)


@cache
def _release() -> str:
    languages = len(chunker().languages())
    return f"clonegraph {clonegraph.__version__} (scheme {chunker().scheme}, {languages} languages)"


@cache
def _processes(cpu_seconds: float) -> Workers:
    return Workers(None, cpu_seconds)


@contextmanager
def cluster(address: str, cpu_seconds: float) -> Iterator[_Cluster]:
    """An executor on the Dask scheduler at `address`."""
    try:
        import distributed
    except ImportError as error:
        raise UnavailableError(
            '--scheduler needs the cluster extra: run pip install ".[cluster]" in a clone of'
            " clonegraph"
        ) from error
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    # Dask logs each failure with a traceback, and then raises it too.
    log = logging.getLogger("distributed")
    level = log.level
    log.setLevel(logging.CRITICAL + 1)
    try:
        try:
            connect: Callable[..., Any] = distributed.Client
            client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UnavailableError(
                f"cannot reach a Dask scheduler at {address}: {error}"
            ) from error
        with client:
            yield _Cluster(client, address, cpu_seconds)
    finally:
        log.setLevel(level)
