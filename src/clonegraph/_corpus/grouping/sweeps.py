"""Sweeping each family of chunks for close pairs, in workers where that pays."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from clonegraph._analysis.workers import Executor
from clonegraph._core.skips import Failure
from clonegraph._core.tokens import Family, TokenSpan
from clonegraph._match.criteria import Criteria
from clonegraph._match.signatures import Numbers
from clonegraph._match.sweep import closest_in_order, closest_pairs

# Fewer are not worth a round trip, and more could pass the time limit of a worker.
_WORKER_TOKENS = range(200_000, 15_000_000)


class _Job(NamedTuple):
    content: bytes  # the strings, joined
    family: Family
    threshold: float
    threads: int
    record: bytes


def swept(
    families: Iterable[Sequence[TokenSpan]],
    criteria: Criteria,
    executor: Executor | None,
    jobs: int,
) -> Iterator[Iterator[tuple[int, int]]]:
    """The `closest_pairs` of each family. The later ones are swept while the caller uses the first.

    Threads alone would often wait for the interpreter.
    """

    def sweep(
        blinded: Sequence[str], family: Family, threshold: float, jobs: int, record: bytes
    ) -> tuple[Numbers, Numbers, bytes]:
        if executor is not None and jobs > 1 and sum(map(len, blinded)) in _WORKER_TOKENS:
            job = _Job("\0".join(blinded).encode("utf-16"), family, threshold, jobs, record)
            if not isinstance(found := next(executor.map(_sweep, [job])), Failure):
                return found
        return closest_in_order(blinded, family, threshold, jobs, record)

    each = partial(
        closest_pairs, threshold=criteria.threshold, jobs=jobs, sweep=sweep, memo=criteria.memo
    )
    if jobs == 1:
        return map(each, families)
    threads = ThreadPoolExecutor(jobs - 1)
    coming = threads.map(each, families)
    threads.shutdown(wait=False)
    return coming


def _sweep(job: _Job) -> tuple[Numbers, Numbers, bytes]:
    blinded = job.content.decode("utf-16").split("\0")
    return closest_in_order(blinded, job.family, job.threshold, job.threads, job.record)
