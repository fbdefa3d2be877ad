"""From a corpus to its clone report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from clonegraph._analysis.workers import Workers, available_cores
from clonegraph._commands.check.allowances import CloneId
from clonegraph._commands.clones.allowed import with_allowed
from clonegraph._commands.clones.ranking import Ranked, described, ranked
from clonegraph._commands.clones.results import CloneReport, FileCoverage, Pair, Summary
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.memo import Memo
from clonegraph._core.results import LEVELS, Chunk, Progress
from clonegraph._core.settings import Settings
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.grouping.judging import judged
from clonegraph._corpus.grouping.outermost import Finding, outermost
from clonegraph._corpus.grouping.search import CloneSearch
from clonegraph._corpus.grouping.selection import Selection
from clonegraph._corpus.layer import Layer
from clonegraph._match.criteria import Criteria
from clonegraph._match.routine import Judge
from clonegraph._sources.path_kinds import PathRules
from clonegraph.errors import InputError
from clonegraph.model import Tokens

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors


def require_group_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"limit must be 0 or more, not {limit}")


def clone_report(
    corpus: Corpus,
    settings: Settings,
    *,
    ages: Mapping[str, int],
    rules_of: Callable[[File], PathRules],
    vectors: Callable[[Iterable[ChunkRef]], "Vectors"],
    local_path: Callable[[Chunk], str | None],
    limit: int | None,
    routine: bool,
    between: bool,
    accepted: frozenset[CloneId],
    progress: Progress | None,
    brief: bool = False,
    memo: Memo | None = None,
) -> CloneReport:
    """`ages` has every bundle, as `Selection` takes it. `vectors` embeds chunks of code.

    `brief` groups lack the differences and the deferred hashes, which are costly.
    """
    if progress is not None:
        progress("Matching", 0, None)
    criteria = Criteria.from_settings(settings, memo=memo or Memo())
    selection = Selection(corpus.files, criteria, rules_of, ages)
    if criteria.level == "embedding":
        criteria = replace(criteria, vectors=vectors(filter(criteria.can_score, selection.chunks)))
    search = CloneSearch(corpus, selection, criteria, settings.jobs or available_cores())
    findings = _findings(search, with_blocks=settings.blocks)
    if between:
        findings = [found for found in findings if _spans_repositories(found.distinct)]
    findings = with_allowed(findings, accepted, corpus)
    # Ranking takes scores, so the groups that are only counted go without.
    unlisted = [] if routine else [found for found in findings if found.cluster.routine]
    ranking = ranked((f for f in findings if routine or not f.cluster.routine), selection)
    files = {(file.bundle, file.path): file for file in corpus.files}
    coverage = _coverage(corpus.files, ranking, unlisted, selection)

    def tokens(chunk: Chunk) -> Tokens | None:
        analysis = files[chunk.bundle, chunk.path].analysis
        return analysis.tokens.expanded() if analysis.has_tokens else None

    return CloneReport(
        groups=described(search, [r for r in ranking if routine or not r.routine][:limit], brief),
        summary=_summary(search, tuple(ages), ranking, unlisted, coverage),
        skipped=corpus.skipped,
        warnings=tuple(corpus.warnings),
        lists_routine=routine,
        files=coverage,
        pairs=lambda: _pairs(search, settings, between),
        content=lambda chunk: files[chunk.bundle, chunk.path].read(),
        tokens=tokens,
        local_path=local_path,
    )


def _findings(search: CloneSearch, *, with_blocks: bool) -> Sequence[Finding]:
    """What needs no candidates is done while workers look for those."""
    corpus, selection, criteria = search.corpus, search.selection, search.criteria
    candidates = search.candidates()
    judge = Judge(
        selection.categories.__getitem__,
        lambda: Layer(corpus.files).idioms,
        criteria.min_tokens,
        memo=criteria.memo,
    )

    def whole_chunks() -> list[Finding]:
        clusters = list(judged(search.clusters(candidates), selection, criteria, judge))
        return list(outermost(clusters, selection, criteria))

    if not with_blocks:
        return whole_chunks()
    from clonegraph._corpus.grouping.blocks import BlockSearch

    blocks = BlockSearch(search)
    with blocks.stretches.growing(corpus.executor, search.jobs - 1):
        return blocks.added_to(whole_chunks(), judge)


def _spans_repositories(chunks: Iterable[ChunkRef]) -> bool:
    return len({chunk.file.repository for chunk in chunks}) > 1


def _pairs(search: CloneSearch, settings: Settings, between: bool) -> Iterator[Pair]:
    # They are read after the search's own workers have gone.
    with Workers(settings.jobs, settings.max_parse_seconds) as workers:
        pairs = search.pairs(workers)
    result = cache(ChunkRef.result)
    for a, b, (level, score) in pairs:
        if not between or _spans_repositories((a, b)):
            yield Pair(a=result(a), b=result(b), level=level, score=score)


def _coverage(
    files: Iterable[File],
    ranking: Sequence[Ranked],
    unlisted: Sequence[Finding],
    selection: Selection,
) -> tuple[FileCoverage, ...]:
    spans, actionable = defaultdict(list), defaultdict(list)
    listed = ((rank.finding, rank.category == "source" and not rank.routine) for rank in ranking)
    for finding, is_actionable in (*listed, *((finding, False) for finding in unlisted)):
        for chunk in finding.cluster.members:
            lines = chunk.fragment.begin_line, chunk.fragment.end_line
            spans[chunk.file].append(lines)
            if is_actionable and selection.categories[chunk] == "source":
                actionable[chunk.file].append(lines)
    return tuple(
        FileCoverage(
            bundle=file.bundle,
            path=file.path,
            language=file.language,
            lines=file.lines,
            duplicated_lines=min(file.lines, _covered(spans.get(file, ()))),
            actionable_lines=min(file.lines, _covered(actionable.get(file, ()))),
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
    search: CloneSearch,
    bundles: tuple[str, ...],
    ranking: Sequence[Ranked],
    unlisted: Sequence[Finding],
    coverage: Sequence[FileCoverage],
) -> Summary:
    corpus, criteria = search.corpus, search.criteria
    lines = sum(file.lines for file in coverage)
    duplicated = sum(file.duplicated_lines for file in coverage)
    actionable = sum(file.actionable_lines for file in coverage)
    by_level = Counter(found.cluster.level for found in (*(r.finding for r in ranking), *unlisted))
    return Summary(
        bundles=bundles,
        level=criteria.level,
        min_tokens=criteria.min_tokens,
        threshold=criteria.level_threshold,
        files=len(corpus.files),
        chunks=sum(len(file.chunks) for file in corpus.files),
        lines=lines,
        duplicated_lines=duplicated,
        duplicated_share=round(duplicated / lines, 4) if lines else 0.0,
        actionable_lines=actionable,
        actionable_share=round(actionable / lines, 4) if lines else 0.0,
        groups=len(ranking) + len(unlisted),
        routine_groups=sum(rank.routine is not None for rank in ranking) + len(unlisted),
        groups_by_level={level: by_level[level] for level in LEVELS if by_level[level]},
        suppressed=search.selection.suppressed,
        skipped=len(corpus.skipped),
        files_with_errors=sum(file.has_errors for file in corpus.files),
    )
