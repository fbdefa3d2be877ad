"""Growing all the anchors of a corpus, in workers, while this process groups whole chunks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import File
from clonegraph._core.skips import Failure
from clonegraph._corpus.blocks import growth_bounds, stretches_of
from clonegraph._match.criteria import Criteria
from clonegraph._match.growth import Code, Starts, Stretch, stretches
from clonegraph._match.seeds import SeedTable

_JOB_ANCHORS = 2000  # about a fifth of a second, which is also what a worker takes to start


_Call = tuple[File, File, bool, Starts, int, float]  # the arguments of `stretches_of`


class _Job(NamedTuple):
    calls: list[tuple[Any, ...]]  # the arguments of `stretches`
    content: bytes = b""

    @staticmethod
    def of(calls: Iterable[_Call]) -> "_Job":
        code = cache(lambda file: Code.of(file.analysis))  # so that each file is sent once
        return _Job([(code(a), code(b), *others) for a, b, *others in calls])


class Stretches:
    """Workers only fill the memo, so the result is the same without them."""

    def __init__(self, files: Sequence[File], criteria: Criteria) -> None:
        self._memo = criteria.memo
        table = SeedTable(enumerate(file.analysis.seed_row() for file in files))
        starts = defaultdict(list)
        for a, a_first, b, b_first, _ in table.anchors(criteria.min_block_tokens):
            starts[a, b].append((a_first, b_first))
        bounds = growth_bounds(criteria)
        # By file, since only the most recent files' tokens stay cached.
        self._calls = [
            (files[a], files[b], a == b, tuple(starts[a, b]), *bounds) for a, b in sorted(starts)
        ]
        self._running: list[tuple[list[_Call], _Job, Future[list[list[Stretch]] | Failure]]] = []

    @contextmanager
    def growing(self, executor: Executor | None, workers: int) -> Iterator[None]:
        """Meanwhile, so many workers grow what the memo lacks."""
        threads = ThreadPoolExecutor(max(1, workers))
        try:
            if executor is not None and workers:
                for calls in self._full_jobs():
                    job = _Job.of(calls)
                    future = threads.submit(lambda job: next(executor.map(_grown, [job])), job)
                    self._running.append((calls, job, future))
            yield
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _full_jobs(self) -> Iterator[list[_Call]]:
        """What is left over is not worth a round trip."""
        calls, anchors = [], 0
        for call in self._calls:
            if self._memo.known(stretches_of, *call) is None:
                calls.append(call)
                if (anchors := anchors + len(call[3])) >= _JOB_ANCHORS:
                    yield calls
                    calls, anchors = [], 0

    def __iter__(self) -> Iterator[tuple[File, File, list[Stretch]]]:
        # From the last, so that this process takes the jobs that no worker has reached.
        for calls, job, future in reversed(self._running):
            results = _grown(job) if future.cancel() else future.result()
            if not isinstance(results, Failure):
                for call, found in zip(calls, results, strict=True):
                    self._memo.add(found, stretches_of, *call)
        for call in self._calls:
            yield call[0], call[1], self._memo(stretches_of, *call)


def _grown(job: _Job) -> list[list[Stretch]]:
    return [stretches(*call) for call in job.calls]
