"""From a corpus to its clone report."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from clonegraph._analysis.workers import available_cores
from clonegraph._commands.clones.pairs import direct_pairs
from clonegraph._commands.clones.ranking import described, ranked
from clonegraph._commands.clones.results import CloneReport, FileCoverage, Summary
from clonegraph._core.results import HASH_LEVELS, LEVELS, Progress
from clonegraph._core.settings import Settings
from clonegraph._corpus.corpus import Corpus, File
from clonegraph._corpus.grouping.clusters import Cluster, cluster_of
from clonegraph._corpus.grouping.extension import Extension
from clonegraph._corpus.grouping.outermost import outermost
from clonegraph._corpus.grouping.selection import Copies, hash_classes, same_hash, select_sites
from clonegraph._match.scorer import DEFAULT_THRESHOLD
from clonegraph.errors import InputError
from clonegraph.model import Tokens


@contextmanager
def collector_paused() -> Iterator[None]:
    """A search makes a million objects that all live to its end: sweeping them frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def require_group_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"limit must be 0 or more, not {limit}")


def find_clones(
    corpus: Corpus, settings: Settings, limit: int | None, progress: Progress | None
) -> CloneReport:
    if progress is not None:
        progress("Matching", 0, None)
    sites, suppressed = select_sites(corpus, settings.min_tokens)
    classes = hash_classes(corpus, sites, settings.level)
    threshold, extension = _extend(corpus, classes, settings)
    findings = list(outermost(list(_clusters(classes, extension))))
    clusters = [finding.cluster for finding in findings]

    files = {(file.bundle, file.path): file for file in corpus.files}
    coverage = _coverage(corpus.files, clusters)
    return CloneReport(
        groups=described(corpus, ranked(findings)[:limit], extension.compare),
        summary=_summary(corpus, settings, threshold, clusters, coverage, suppressed),
        skipped=corpus.skipped,
        warnings=corpus.warnings(),
        files=coverage,
        pairs=lambda: direct_pairs(corpus, classes, extension.links()),
        content=lambda chunk: corpus.content(files[chunk.bundle, chunk.path]),
        tokens=lambda chunk: _file_tokens(corpus, files[chunk.bundle, chunk.path]),
        local_path=lambda chunk: corpus.local_path(files[chunk.bundle, chunk.path]),
    )


def _file_tokens(corpus: Corpus, file: File) -> Tokens | None:
    return corpus.file_tokens(file) if file.is_code else None


def _extend(
    corpus: Corpus, classes: Sequence[Copies], settings: Settings
) -> tuple[float, Extension]:
    """The threshold in force, and what the level adds. Each level imports only what it needs."""
    threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    if settings.level in HASH_LEVELS:
        return threshold, Extension((), same_hash, tuple)

    from clonegraph._corpus.grouping.near import near_matches

    jobs = settings.jobs or available_cores()
    if settings.level == "near":
        return threshold, near_matches(classes, corpus.tokens, threshold, jobs)

    from clonegraph._corpus.grouping.embedding import with_embeddings
    from clonegraph._match.vectors import DEFAULT_COSINE

    cosine = DEFAULT_COSINE if settings.threshold is None else settings.threshold
    near = near_matches(classes, corpus.tokens, DEFAULT_THRESHOLD, jobs)
    return cosine, with_embeddings(corpus, classes, near, cosine)


def _clusters(classes: Sequence[Copies], extension: Extension) -> Iterator[Cluster]:
    taken = {number for group in extension.joined for number in group}
    alone = [[n] for n, copies in enumerate(classes) if len(copies) > 1 and n not in taken]
    for group in (*extension.joined, *alone):
        if cluster := cluster_of([classes[number] for number in group], extension.compare):
            yield cluster


def _coverage(files: Iterable[File], clusters: Iterable[Cluster]) -> tuple[FileCoverage, ...]:
    spans = defaultdict(list)
    for site in (site for cluster in clusters for site in cluster.sites):
        lines = site.fragment.begin_line, site.fragment.end_line
        spans[site.file.bundle, site.file.path].append(lines)
    return tuple(
        FileCoverage(
            bundle=file.bundle,
            path=file.path,
            language=file.language,
            lines=file.lines,
            duplicated_lines=min(file.lines, _covered(spans.get((file.bundle, file.path), ()))),
        )
        for file in files
    )


def _covered(spans: Iterable[tuple[int, int]]) -> int:
    lines = reached = 0
    for begin, end in sorted(spans):
        lines += max(0, end - max(reached, begin - 1))
        reached = max(reached, end)
    return lines


def _summary(
    corpus: Corpus,
    settings: Settings,
    threshold: float,
    clusters: Sequence[Cluster],
    coverage: Sequence[FileCoverage],
    suppressed: int,
) -> Summary:
    lines = sum(file.lines for file in coverage)
    duplicated = sum(file.duplicated_lines for file in coverage)
    by_level = Counter(cluster.weakest.level for cluster in clusters)
    return Summary(
        bundles=corpus.bundles,
        level=settings.level,
        min_tokens=settings.min_tokens,
        threshold=threshold,
        files=len(corpus.files),
        chunks=sum(len(file.fragments) for file in corpus.files),
        lines=lines,
        duplicated_lines=duplicated,
        duplicated_share=round(duplicated / lines, 4) if lines else 0.0,
        groups=len(clusters),
        groups_by_level={level: by_level[level] for level in LEVELS if by_level[level]},
        suppressed=suppressed,
        skipped=len(corpus.skipped),
        files_with_errors=sum(file.fragments[0].has_errors for file in corpus.files),
    )
