"""Worker processes, so that a text that crashes or stalls a parser costs that text only."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Protocol, Self, TypeVar

from clonegraph._analysis import worker
from clonegraph._analysis.sandbox import ChildEndedError, Sandbox
from clonegraph._core.posix import CPU_TIME_EXCEEDED, can_fork
from clonegraph._core.posix import available_cores as available_cores
from clonegraph._core.skips import Failure, SkipKind
from clonegraph.errors import UnavailableError

_BATCH_BYTES = 128 * 1024
_BATCH_JOBS = 64
_BATCHES_AHEAD = 6  # for each worker: enough to pass one slow file, few enough to bound memory
_STALL_REMEDY = " (raise --max-parse-seconds to wait)"


class Job(Protocol):
    @property
    def content(self) -> bytes: ...


J = TypeVar("J", bound=Job)
R = TypeVar("R")


class Executor(Protocol):
    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        """Run a module-level function on each job. Results come in the order of the jobs."""


def batches(jobs: Iterable[J]) -> Iterator[list[J]]:
    """Jobs in groups that are each worth a round trip."""
    batch: list[J] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += len(job.content)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_JOBS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Workers:
    """A pool of processes, each started when it is first needed. Threads may share it."""

    def __init__(
        self, count: int | None, cpu_seconds: float, stall_remedy: str = _STALL_REMEDY
    ) -> None:
        self._count = count or available_cores()
        self._cpu_seconds = cpu_seconds
        self._stall_remedy = stall_remedy
        self._lock = threading.Lock()
        self._idle: list[Sandbox] = []
        self._live: set[Sandbox] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def started(self, count: int = 1, *, is_needed: bool = True) -> Self:
        """Have so many processes now, to do their imports while the caller goes on.

        They are forked if the caller has no other thread yet. What both will need is then imported
        first, and so only once, unless there may turn out to be no work.
        """
        while len(self._live) < min(count, self._count):
            if is_needed and can_fork():
                worker.import_shared()
            with self._lock:
                self._idle.append(self._start())
        return self

    def close(self) -> None:
        with self._lock:
            self._closed = True
            live, idle = list(self._live), self._idle
            self._live, self._idle = set(), []
        for process in live:
            process.kill()
        for process in idle:
            process.close()

    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        waiting = batches(jobs)
        first = list(islice(waiting, self._count))
        self.started(len(first))  # before the threads
        threads = ThreadPoolExecutor(self._count)
        running: deque[Future[list[R | Failure]]] = deque()
        try:
            for batch in chain(first, waiting):
                running.append(threads.submit(self.run, task, batch))
                while running and (
                    len(running) > self._count * _BATCHES_AHEAD or running[0].done()
                ):
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def run(self, task: Callable[[J], R], jobs: list[J]) -> list[R | Failure]:
        """Run jobs in one process, replacing it after any job that ends it."""
        results: list[R | Failure] = []
        while len(results) < len(jobs):
            process = self._take()
            try:
                remaining = jobs[len(results) :]
                process.send(worker.run_jobs, task, remaining, self._cpu_seconds)
                for _ in remaining:
                    results.append(process.receive())
            except ChildEndedError as ended:
                results.append(self._failure(ended.status))
            except BaseException:
                process.close()
                raise
            finally:
                self._give_back(process)
        return results

    def _take(self) -> Sandbox:
        with self._lock:
            while self._idle:
                process = self._idle.pop()
                if process.alive:
                    return process
                self._live.discard(process)
                process.close()
            return self._start()

    def _start(self) -> Sandbox:
        if self._closed:
            raise UnavailableError("the workers were stopped")
        process = Sandbox(forked=can_fork())
        process.send(worker.prepare)
        self._live.add(process)
        return process

    def _give_back(self, process: Sandbox) -> None:
        with self._lock:
            if process.alive and not self._closed:
                self._idle.append(process)
                return
            self._live.discard(process)
        process.close()

    def _failure(self, status: int) -> Failure:
        if status == CPU_TIME_EXCEEDED:
            detail = f": over {self._cpu_seconds:g} s{self._stall_remedy}"
            return Failure.of(SkipKind.STALLED, detail)
        if status < 0:
            return Failure(f"crashed the parser: {signal.strsignal(-status)}")
        raise UnavailableError(f"a worker process exited with status {status}: see its error above")
