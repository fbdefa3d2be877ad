"""Worker processes, so that a text that crashes or stalls a parser costs that text only."""

import fcntl
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol, Self, TypeVar

from clonegraph._core.skips import Failure, SkipKind
from clonegraph.errors import ClonegraphError, UnavailableError

_BATCH_BYTES = 128 * 1024
_BATCH_JOBS = 64
_BATCHES_AHEAD = 6  # for each worker: enough to pass one slow file, few enough to bound memory
_PIPE_BYTES = 1 << 20
# `-P` and the parent's own path keep the folder being indexed out of the worker's imports.
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[1:]; from clonegraph._analysis.worker import main; main()"
)


class Job(Protocol):
    @property
    def content(self) -> bytes: ...


J = TypeVar("J", bound=Job)
R = TypeVar("R")


class Executor(Protocol):
    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        """Run a module-level function on each job. Results come in the order of the jobs."""


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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

    def __init__(self, count: int | None, cpu_seconds: float) -> None:
        self._count = count or available_cores()
        self._cpu_seconds = cpu_seconds
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._live: set[_Process] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def started(self) -> Self:
        """Start one process now, to do its imports while the caller lists files."""
        self._give_back(self._take())
        return self

    def close(self) -> None:
        with self._lock:
            self._closed = True
            live, idle = list(self._live), self._idle
            self._live, self._idle = set(), []
        for process in live:
            process.kill()
        for process in idle:
            process.reap()

    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        threads = ThreadPoolExecutor(self._count)
        running: deque[Future[list[R | Failure]]] = deque()
        try:
            for batch in batches(jobs):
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
                results += process.run(task, jobs[len(results) :], self._cpu_seconds)
            except BaseException:
                process.kill()
                process.reap()
                raise
            finally:
                self._give_back(process)
        return results

    def _take(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise UnavailableError("the workers were stopped")
            while self._idle:
                process = self._idle.pop()
                if process.alive:
                    return process
                self._live.discard(process)
                process.reap()
            process = _Process()
            self._live.add(process)
            return process

    def _give_back(self, process: "_Process") -> None:
        with self._lock:
            if process.alive and not self._closed:
                self._idle.append(process)
                return
            self._live.discard(process)
        process.reap()


class _Process:
    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A process group of its own leaves Ctrl-C to the parent.
            process_group=0,
            # Idle BLAS threads would spin on the other workers' cores.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._popen.stdin is not None and self._popen.stdout is not None
        self._requests, self._replies = self._popen.stdin, self._popen.stdout
        if hasattr(fcntl, "F_SETPIPE_SZ"):
            with suppress(OSError):
                fcntl.fcntl(self._replies, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def run(self, task: Callable[[J], Any], jobs: list[J], cpu_seconds: float) -> list[Any]:
        """The results up to and including that of a job that ends the process."""
        results: list[Any] = []
        try:
            pickle.dump((task, jobs, cpu_seconds), self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
            for _ in jobs:
                result = pickle.load(self._replies)
                if isinstance(result, ClonegraphError):
                    raise result
                results.append(result)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            results.append(self._cause_of_death(cpu_seconds))
        return results

    def _cause_of_death(self, cpu_seconds: float) -> Failure:
        status = self._popen.wait()
        if status == -signal.SIGPROF:
            return Failure.of(
                SkipKind.STALLED, f": over {cpu_seconds:g} s (raise --max-parse-seconds to wait)"
            )
        if status < 0:
            return Failure(f"crashed the parser: {signal.strsignal(-status)}")
        raise UnavailableError(f"a worker process exited with status {status}: see its error above")

    def kill(self) -> None:
        self._popen.kill()

    def reap(self) -> None:
        self._popen.wait()
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
