"""`trend`: the report of `scan` at each of a series of commits, straight from git."""

import gc
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._commands.check.allowances import CloneId
from clonegraph._commands.clones.allowed import accepted_ids
from clonegraph._commands.clones.report import clone_report
from clonegraph._commands.clones.results import CloneReport, Group, Summary
from clonegraph._commands.trend.trees import one_ahead, successive_trees
from clonegraph._commands.trend.turnover import turnover
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.collector import collector_paused
from clonegraph._core.memo import Memo
from clonegraph._core.results import Level, Progress, Result, field_values, require_choice
from clonegraph._core.settings import Settings
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._sources.attributes import ATTRIBUTES_FILE, Attributes
from clonegraph._sources.git import is_url, open_repository
from clonegraph._sources.git_timeline import Interval, Sample, timeline
from clonegraph._sources.listing import printable_path
from clonegraph._sources.path_kinds import Category, PathRules
from clonegraph.errors import InputError
from clonegraph.model import Kind

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

_POINTS_PER_SWEEP = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class TrendMember(Result):
    path: str
    kind: Kind
    name: str  # `Class.method`, or that of the chunk around a block
    begin_line: int
    end_line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TrendGroup(Result):
    """A clone group in brief."""

    id: str
    level: Level
    category: Category
    routine: str | None
    members: tuple[TrendMember, ...]
    earlier_id: str | None = None  # of an edited group


@dataclass(frozen=True, slots=True, kw_only=True)
class TrendPoint(Summary):
    """The summary of `scan` at a commit, and how its groups differ from those of the last point."""

    revision: str  # as typed, or a tag, or a period such as `2024-03`
    commit: str
    date: str
    came: tuple[TrendGroup, ...]
    went: tuple[TrendGroup, ...]  # at their lines in the last point
    edited: tuple[TrendGroup, ...]  # they have a new id, but two of their members remain


@dataclass(frozen=True, slots=True, kw_only=True)
class Trend(Result):
    repository: str
    points: tuple[TrendPoint, ...]  # oldest first
    warnings: tuple[str, ...]


def trend(
    repo: str | os.PathLike[str] = ".",
    revisions: Sequence[str] = (),
    *,
    every: Interval | None = None,
    last: int | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Trend:
    """Duplication at these revisions of a git repository or URL, or at intervals up to one.

    With neither, the interval is a month. `last` keeps only the newest points. One set of settings
    serves all points, and each version of a file is analysed once.
    """
    settings, typed = settings or Settings(), os.fspath(repo)
    revisions = [revisions] if isinstance(revisions, str) else revisions
    if every is not None:
        require_choice("interval", every, get_args(Interval))
    if last is not None and last < 1:
        raise InputError(f"last must be 1 or more, not {last}")
    if settings.level == "embedding":
        raise InputError("a trend compares code up to level near: pass --level near")
    with (
        Workers(settings.jobs, settings.max_parse_seconds).started() as workers,
        open_repository(typed) as repository,
        collector_paused(),
    ):
        samples = timeline(repository, revisions, every or (None if revisions else "month"))
        warnings = []
        if repository.is_shallow and (every or not revisions) and len(samples) != last:
            warnings.append("the clone is shallow: `git fetch --unshallow` brings earlier points")
        samples = samples[-last:] if last else samples
        label = repository.origin if is_url(typed) else printable_path(typed)
        scanner = _Scanner(
            label, settings, accepted_ids([] if is_url(typed) else [typed], settings)
        )
        reader = FileReader(executor=workers, bundle=label, defer_canonical=True)
        trees = successive_trees(repository, [s.commit for s in samples], reader, settings)
        points: list[TrendPoint] = []
        groups: Sequence[Group] | None = None
        for sample, entries in zip(samples, one_ahead(trees), strict=True):
            if progress is not None:
                progress("Scanning revisions", len(points), len(samples))
            report = scanner.report(Corpus([Layer(entries)], workers))
            points.append(_point(sample, report, report.groups if groups is None else groups))
            groups = report.groups
            failed = (skip for skip in report.skipped if skip.kind.is_failure)
            warnings += [*report.warnings, *(f"{s.path} was left out: {s.reason}" for s in failed)]
            if len(points) % _POINTS_PER_SWEEP == 0:
                gc.collect()  # it is paused, and replaced files refer to themselves
    if not any(point.files for point in points):
        warnings.append("no file was read, so none was compared")
    return Trend(
        repository=repository.name, points=tuple(points), warnings=tuple(dict.fromkeys(warnings))
    )


@dataclass
class _Scanner:
    label: str
    settings: Settings
    accepted: frozenset[CloneId]
    _memo: Memo = field(default_factory=Memo)
    _rules: PathRules | None = None
    _attributes: dict[str, File] | None = None

    def report(self, corpus: Corpus) -> CloneReport:
        self._memo.next_round()
        rules = self._rules_for(corpus)
        return clone_report(
            corpus,
            self.settings,
            ages={self.label: 0},
            rules_of=lambda _: rules,
            vectors=_no_vectors,
            local_path=lambda _: None,
            limit=None,
            routine=True,
            between=False,
            accepted=self.accepted,
            progress=None,
            brief=True,
            memo=self._memo,
        )

    def _rules_for(self, corpus: Corpus) -> PathRules:
        """They keep what they have parsed, so they last until a `.gitattributes` changes."""
        found = {file.path: file for file in corpus.files if file.path.endswith(ATTRIBUTES_FILE)}
        if self._rules is None or found != self._attributes:
            attributes = Attributes(lambda path: found[path].read() if path in found else None)
            self._rules, self._attributes = PathRules(self.settings, attributes=attributes), found
        return self._rules


def _no_vectors(_: Iterable[ChunkRef]) -> "Vectors":
    raise AssertionError("level embedding is refused")


def _point(sample: Sample, report: CloneReport, before: Sequence[Group]) -> TrendPoint:
    came, went, edited = turnover(before, report.groups)
    return TrendPoint(
        **field_values(report.summary),
        revision=sample.name,
        commit=sample.commit.sha,
        date=str(sample.commit.date),
        came=tuple(map(_in_brief, came)),
        went=tuple(map(_in_brief, went)),
        edited=tuple(_in_brief(new, old.id) for old, new in edited),
    )


def _in_brief(group: Group, earlier_id: str | None = None) -> TrendGroup:
    members = (
        TrendMember(
            path=m.path,
            kind=m.kind,
            name=m.qualified_name,
            begin_line=m.begin_line,
            end_line=m.end_line,
        )
        for m in group.members
    )
    return TrendGroup(
        id=group.id,
        level=group.level,
        category=group.category,
        routine=group.routine,
        members=tuple(members),
        earlier_id=earlier_id,
    )
