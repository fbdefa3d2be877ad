"""Growing all the anchors of a corpus, in workers, while this process groups whole chunks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import File
from clonegraph._core.skips import Failure
from clonegraph._corpus.blocks import growth_bounds
from clonegraph._match.criteria import Criteria
from clonegraph._match.growth import Code, Stretch, stretches
from clonegraph._match.seeds import SeedTable

_JOB_ANCHORS = 2000  # about a fifth of a second, which is also what a worker takes to start


@dataclass(slots=True)
class _Job:
    calls: list[tuple[Any, ...]] = field(default_factory=list)  # the arguments of `stretches`
    anchors: int = 0
    content: bytes = b""


class Stretches:
    """Workers only fill the memo, so the result is the same without them."""

    def __init__(self, files: Sequence[File], criteria: Criteria) -> None:
        self._memo = criteria.memo
        table = SeedTable(enumerate(file.analysis.seed_row() for file in files))
        starts = defaultdict(list)
        for a, a_first, b, b_first, _ in table.anchors(criteria.min_block_tokens):
            starts[a, b].append((a_first, b_first))
        code, bounds = cache(lambda n: Code.of(files[n].analysis)), growth_bounds(criteria)
        # By file, since only the most recent files' tokens stay cached.
        self._calls = {
            (files[a], files[b]): (code(a), code(b), a == b, tuple(starts[a, b]), *bounds)
            for a, b in sorted(starts)
        }
        self._running: list[tuple[_Job, Future[list[list[Stretch]] | Failure]]] = []

    @contextmanager
    def growing(self, executor: Executor | None, workers: int) -> Iterator[None]:
        """Meanwhile, so many workers grow what the memo lacks."""
        threads = ThreadPoolExecutor(max(1, workers))
        try:
            if executor is not None and workers:
                for job in self._full_jobs():
                    future = threads.submit(lambda job: next(executor.map(_grown, [job])), job)
                    self._running.append((job, future))
            yield
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _full_jobs(self) -> Iterator[_Job]:
        """What is left over is not worth a round trip."""
        job = _Job()
        for call in self._calls.values():
            if self._memo.known(stretches, *call) is None:
                job.calls.append(call)
                job.anchors += len(call[3])
                if job.anchors >= _JOB_ANCHORS:
                    yield job
                    job = _Job()

    def __iter__(self) -> Iterator[tuple[File, File, list[Stretch]]]:
        # From the last, so that this process takes the jobs that no worker has reached.
        for job, future in reversed(self._running):
            results = _grown(job) if future.cancel() else future.result()
            if not isinstance(results, Failure):
                for call, found in zip(job.calls, results, strict=True):
                    self._memo.add(found, stretches, *call)
        for (a, b), call in self._calls.items():
            yield a, b, self._memo(stretches, *call)


def _grown(job: _Job) -> list[list[Stretch]]:
    return [stretches(*call) for call in job.calls]
