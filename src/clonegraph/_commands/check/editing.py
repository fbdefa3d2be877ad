"""Checking a file as an agent or an editor is about to have it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Unpack

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._analysis.deferred import complete_hashes
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check import drafts, earlier
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.drift import drift
from clonegraph._commands.check.policy import Overrides, Policy
from clonegraph._commands.check.report import build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.run import CheckRun, Request, run_check
from clonegraph._commands.check.subject import Subject, is_broken
from clonegraph._commands.check.verdict import Gate
from clonegraph._core import bundles as naming
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.workspace import selection_of
from clonegraph._sources.folder import is_listed
from clonegraph._sources.path_kinds import is_code_language
from clonegraph._sources.screening import nature_of, refusal
from clonegraph._store.store import Store
from clonegraph.model._text import labelled


def check_edit(
    store: Store,
    path: str | os.PathLike[str],
    content: str | bytes,
    *,
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """The duplication and drift that writing this content to a file would add. It has no hints.

    What the file duplicated before is no finding. A file that holds no code, or that indexing
    would leave out, is only listed as skipped.
    """
    request = Request(store, [_draft(path, content, None)], None, "bundle", settings, overrides)
    return run_check(request, _EditRun)


def _draft(path: str | os.PathLike[str], content: str | bytes, language: str | None) -> Draft:
    drafts.require_path(typed := os.fspath(path))
    place = str(naming.located(typed) or typed)
    return Draft(content=drafts.encoded(content), path=place, language=language, whole_file=True)


@dataclass
class _Buffer:
    opened: File | None = None  # as it first was, which is what drift is measured from
    latest: File | None = None
    origin: str = ""
    matched: set[object] = field(default_factory=set)  # the `full_name` of chunks with findings


class Buffers:
    """The files that are open in an editor, which stand in for the saved ones. For one thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: dict[str, _Buffer] = {}
        self._unsaved = Layer()

    def check(
        self,
        path: str | os.PathLike[str],
        text: str,
        *,
        language: str | None = None,
        quick: bool = False,
        progress: Progress | None = None,
    ) -> CheckReport:
        """Open or update a buffer, and give all its copies and its drift since it was opened.

        `quick` is for a keystroke, when no other file has changed: it passes over the functions
        that are as they were opened and had no copy. It has no hints.
        """
        draft = _draft(path, text, language)
        run = partial(
            _BufferRun,
            buffer=self._open.setdefault(draft.label, _Buffer()),
            unsaved=self._unsaved_beside,
            quick=quick,
            progress=progress,
        )
        return run_check(Request(self._store, [draft], None, "bundle", None, {}), run)

    def close(self, path: str | os.PathLike[str]) -> None:
        self._open.pop(_draft(path, "", None).label, None)

    def _unsaved_beside(self, own: _Buffer, saved: Corpus) -> Layer:
        others = (b.latest for b in self._open.values() if b is not own and b.origin == own.origin)
        files = [
            file
            for file in filter(None, others)
            if (on_disk := saved.file(file.bundle, file.path)) is None or on_disk.key != file.key
        ]
        if files != self._unsaved.files:  # an unchanged layer keeps its indexes
            self._unsaved = Layer(files)
        return self._unsaved


@dataclass
class _EditRun(CheckRun):
    """Only the edited functions are compared, so only they get their costly canonical hashes."""

    def report(self) -> CheckReport:
        (draft,) = self.request.drafts
        policy, executor, (analysis,), saved = self.open(self._analyses)
        file = self._file(draft, analysis, policy, saved)
        if file is None:
            nothing = Subject(files=(), candidates=(), earlier={}, earlier_files=())
            return self._report(Gate(Corpus([]), policy.criteria, nothing, policy, self.notes))
        old = self._earlier_version(file, saved)
        edited, continued = _edited(old, file, executor)
        if broken := [chunk for chunk in edited if chunk.is_function and is_broken(chunk)]:
            self.notes.does_not_parse(broken[0])
        elif file.has_errors and not (old and old.has_errors):
            self.notes.does_not_parse(file.chunks[0])
        subject = Subject(
            files=[file],
            candidates=edited,
            earlier=continued,
            earlier_files=[old] if old else [],
            only_new=True,
            wants_hints=False,
        )
        corpus = Corpus([Layer([file]), *self._others(saved), *saved.layers], executor)
        return self._judge(Gate(corpus, policy.criteria, subject, policy, self.notes))

    def _judge(self, gate: Gate) -> CheckReport:
        return replace(self._report(gate), drift=tuple(drift(gate)))

    def _report(self, gate: Gate) -> CheckReport:
        names = [bundle.name for bundle in self.bundles]
        return build_report(gate, bundles=names, local_path=self.local_path)

    def _earlier_version(self, file: File, saved: Corpus) -> File | None:
        return saved.file(file.bundle, file.path)

    def _others(self, saved: Corpus) -> list[Layer]:
        return []

    def _analyses(
        self, given: Sequence[Draft], settings: Settings, executor: Executor
    ) -> Sequence[Analysis | Failure]:
        (draft,) = given
        job = drafts.job_for(draft, settings)
        if isinstance(job, Failure):
            return [job]
        if not is_code_language(job.language):
            return [Failure.of(SkipKind.NOT_CODE)]
        return [self._analysis(AnalysisJob(job.content, job.language), executor)]

    def _analysis(self, job: AnalysisJob, executor: Executor) -> Analysis | Failure:
        return next(executor.map(analyze, [replace(job, defer_canonical=True)]))

    def _file(
        self, draft: Draft, analysis: Analysis | Failure, policy: Policy, saved: Corpus
    ) -> File | None:
        """None if it is not to be compared, or cannot be. The notes then say which."""
        bundle, path = self.destination(draft, saved)
        if isinstance(analysis, Failure) and analysis.kind is SkipKind.NOT_CODE:
            self.notes = replace(self.notes, unchecked=[], warnings=[])  # no index is needed
            self.notes.skipped.append(Failure.of(SkipKind.NOT_CODE).at(path))
        elif self.home is None or bundle != self.home.name or not self.home.is_working_tree:
            if not self.notes.unchecked:
                self.notes.unchecked.append(f"{draft.label} is in no indexed working tree")
        elif not is_listed(self.home.origin, path, selection := selection_of(self.home)):
            self.notes.skipped.append(Failure.of(SkipKind.IGNORED, " or the settings").at(path))
        elif isinstance(analysis, Failure):
            self.notes.cannot_check(analysis.at(path))
        elif policy.trusts_new_comments and (
            refused := refusal(nature_of(path, draft.content, analysis.language), selection)
        ):
            self.notes.skipped.append(refused.at(path))
        else:
            return File(
                bundle=bundle,
                repository=bundle,
                path=path,
                analysis=analysis,
                read=partial(labelled, draft.content, policy.settings.encoding),
                sha256=hashlib.sha256(draft.content).hexdigest(),
            )
        return None


@dataclass(kw_only=True)
class _BufferRun(_EditRun):
    buffer: _Buffer
    unsaved: Callable[[_Buffer, Corpus], Layer]
    quick: bool
    progress: Progress | None

    def _analysis(self, job: AnalysisJob, executor: Executor) -> Analysis | Failure:
        latest = self.buffer.latest
        if latest and latest.language == job.language and latest.read() == job.content:
            return latest.analysis
        if self.buffer.opened is None:  # it will be compared with every later version
            return next(executor.map(analyze, [job]))
        return super()._analysis(job, executor)

    def _earlier_version(self, file: File, saved: Corpus) -> File | None:
        self.buffer.latest, self.buffer.origin = file, self.home.origin if self.home else ""
        self.buffer.opened = self.buffer.opened or replace(file)
        return self.buffer.opened

    def _others(self, saved: Corpus) -> list[Layer]:
        return [self.unsaved(self.buffer, saved)]

    def _judge(self, gate: Gate) -> CheckReport:
        (file,), edited, buffer = gate.subject.files, set(gate.subject.candidates), self.buffer
        candidates = [
            chunk
            for chunk in file.chunks
            if gate.is_substantial(chunk)
            and (not self.quick or chunk in edited or chunk.full_name in buffer.matched)
        ]
        gate.corpus.complete(candidates)
        subject = replace(gate.subject, candidates=candidates, only_new=False, in_editor=True)
        report = self._report(
            Gate(gate.corpus, gate.criteria, subject, gate.policy, gate.notes, self.progress)
        )
        places = {(m.candidate.kind, m.candidate.begin_byte) for m in report.matches}
        blocks = [m.candidate for m in report.matches if m.candidate.kind == "block"]
        buffer.matched = (buffer.matched if self.quick else set()) | {
            chunk.full_name
            for chunk in file.chunks
            if (chunk.fragment.kind, chunk.fragment.begin_byte) in places
            or any(chunk.is_function and _holds(chunk, block.begin_byte) for block in blocks)
        }
        return replace(report, drift=tuple(drift(gate)))


def _holds(chunk: ChunkRef, byte: int) -> bool:
    return chunk.fragment.begin_byte <= byte < chunk.fragment.end_byte


def _edited(
    old: File | None, new: File, executor: Executor
) -> tuple[list[ChunkRef], dict[ChunkRef, ChunkRef]]:
    """The chunks to compare, with their hashes completed, and what each chunk continues."""
    continued = earlier.in_file(old, new) if old else {}
    changed = [
        chunk
        for chunk in new.chunks
        if chunk.size and (chunk not in continued or not chunk.hash_level(continued[chunk]))
    ]
    complete_hashes((chunk for chunk in changed if chunk.is_function), executor)
    added = [chunk for chunk in changed if chunk not in continued]
    if old and added and len(old.chunks) > len(continued):  # it may have been renamed
        free = set(old.chunks) - set(continued.values())
        renamed = earlier.in_change([old], [new])
        continued |= {chunk: renamed[chunk] for chunk in added if renamed.get(chunk) in free}
    changed = [chunk for chunk in changed if earlier.is_judged_itself(chunk, continued)]
    complete_hashes(changed, executor)
    return [c for c in changed if earlier.is_edited(c, continued.get(c))], continued
