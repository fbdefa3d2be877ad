"""Computing deferred canonical hashes. They are costly, and a search needs few of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from clonegraph._analysis.analysis import FreshAnalysis
from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.plugins import chunker
from clonegraph._core.skips import Failure
from clonegraph.model import Fragment


@dataclass(frozen=True, slots=True)
class _Job:
    content: bytes = field(repr=False)
    language: str
    fragments: list[Fragment]


def complete_hashes(chunks: Iterable[ChunkRef], executor: Executor) -> list[tuple[File, Failure]]:
    """Give these chunks their canonical hashes. Returns the files in which that failed."""
    deferred = [chunk for chunk in chunks if _is_deferred(chunk.fragment)]
    files: dict[Analysis, File] = {}
    wanted: defaultdict[Analysis, set[int]] = defaultdict(set)
    for chunk in deferred:
        analysis = chunk.file.analysis
        if _is_deferred(analysis.fragment(chunk.ordinal)):  # a copy of the file may have had it
            files.setdefault(analysis, chunk.file)
            wanted[analysis].add(chunk.ordinal)
    jobs = (
        _Job(file.read(), file.language, [analysis.fragment(n) for n in sorted(wanted[analysis])])
        for analysis, file in files.items()
    )
    failures = []
    for analysis, hashes in zip(files, executor.map(_hashes, jobs) if files else (), strict=True):
        assert isinstance(analysis, FreshAnalysis)
        if isinstance(hashes, Failure):
            failures.append((files[analysis], hashes))
        for n, ordinal in enumerate(sorted(wanted[analysis])):
            fragment = analysis.fragments[ordinal]
            canonical = None if isinstance(hashes, Failure) else hashes[n]
            key = fragment.canonical_key if canonical else None
            analysis.fragments[ordinal] = replace(fragment, canonical=canonical, canonical_key=key)
    for chunk in deferred:
        chunk.fragment = chunk.file.analysis.fragment(chunk.ordinal)
    return failures


def _is_deferred(fragment: Fragment) -> bool:
    return fragment.canonical is None and fragment.canonical_key is not None


def _hashes(job: _Job) -> list[str | None]:
    return chunker().canonical_hashes(job.content, job.language, job.fragments)
