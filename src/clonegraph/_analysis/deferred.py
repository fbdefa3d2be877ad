"""Computing deferred canonical hashes. They are costly, and a search needs few of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from clonegraph._analysis.analysis import FreshAnalysis
from clonegraph._analysis.workers import Executor
from clonegraph._core.chunks import ChunkRef, File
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
    files: dict[FreshAnalysis, File] = {}
    wanted: defaultdict[FreshAnalysis, set[int]] = defaultdict(set)
    for chunk in deferred:
        analysis = chunk.file.analysis
        assert isinstance(analysis, FreshAnalysis)
        if _is_deferred(analysis.fragment(chunk.ordinal)):  # a copy of the file may have had it
            files.setdefault(analysis, chunk.file)
            wanted[analysis].add(chunk.ordinal)
    known = {analysis: _kept_hashes(analysis) for analysis in files}
    missing = {analysis: sorted(wanted[analysis].difference(known[analysis])) for analysis in files}
    asked = [analysis for analysis in files if missing[analysis]]
    jobs = (
        _Job(files[a].read(), files[a].language, [a.fragment(n) for n in missing[a]]) for a in asked
    )
    failures = []
    for analysis, hashes in zip(asked, executor.map(_hashes, jobs) if asked else (), strict=True):
        if isinstance(hashes, Failure):
            failures.append((files[analysis], hashes))
        else:
            known[analysis].update(zip(missing[analysis], hashes, strict=True))
            if analysis.cache_entry is not None:
                analysis.cache_entry.save("hashes", known[analysis])
    for analysis, ordinals in wanted.items():
        for ordinal in ordinals:
            fragment, canonical = analysis.fragments[ordinal], known[analysis].get(ordinal)
            key = fragment.canonical_key if canonical else None
            analysis.fragments[ordinal] = replace(fragment, canonical=canonical, canonical_key=key)
    for chunk in deferred:
        chunk.fragment = chunk.file.analysis.fragment(chunk.ordinal)
    return failures


def _kept_hashes(analysis: FreshAnalysis) -> dict[int, str | None]:
    """Those that earlier runs computed. They are kept apart from the analysis, and given only to
    the chunks that ask, so that a search goes the same way with the cache as without it."""
    entry = analysis.cache_entry
    return (entry and entry.load("hashes", dict[int, str | None])) or {}


def _is_deferred(fragment: Fragment) -> bool:
    return fragment.canonical is None and fragment.canonical_key is not None


def _hashes(job: _Job) -> list[str | None]:
    return chunker().canonical_hashes(job.content, job.language, job.fragments)
