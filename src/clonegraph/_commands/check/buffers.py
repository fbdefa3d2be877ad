"""Checking the files that are open in an editor."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from clonegraph._analysis.analysis import AnalysisJob, FreshAnalysis, analyze
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.drift import drift
from clonegraph._commands.check.edit_run import EditRun, draft_of
from clonegraph._commands.check.keystroke import (
    FunctionEdit,
    FunctionRun,
    NoFunctionError,
    WholeCheck,
)
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.run import Request, run_check
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.results import Progress
from clonegraph._core.skips import Failure
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._store.store import Store, require_current_scheme, snapshot
from clonegraph._store.stored_files import stored_analysis
from clonegraph.errors import StoreError


@dataclass
class _Buffer:
    opened: File | None = None  # as it first was, which is what drift is measured from
    latest: File | None = None
    origin: str = ""
    whole: WholeCheck | None = None  # the last that ran to its end
    unparsed: Draft | None = None  # a later text, of which only one function was parsed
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

        `quick` is for a keystroke, when no other file has changed. It passes over the functions
        that were not edited, and so may miss a copy of the class around one. It has no hints.
        """
        draft = draft_of(path, text, language)
        buffer = self._open.setdefault(draft.label, _Buffer())
        for other in self._open.values():
            if other is not buffer and other.unparsed:  # it is about to be searched
                self._check_whole(other, other.unparsed, quick=True, progress=None)
        whole = buffer.whole if quick else None
        if whole and (edit := FunctionEdit.between(whole.layer.files[0], draft.content)):
            alone = replace(draft, content=edit.alone, language=edit.function.language)
            run = partial(FunctionRun, edit=edit, whole=whole, others=partial(self._beside, buffer))
            with suppress(NoFunctionError):
                report = run_check(self._request(alone), run)
                buffer.unparsed = draft
                return edit.merged(whole.report, report)
        return self._check_whole(buffer, draft, quick=quick, progress=progress)

    def _check_whole(
        self, buffer: _Buffer, draft: Draft, *, quick: bool, progress: Progress | None
    ) -> CheckReport:
        others = partial(self._beside, buffer)
        run = partial(_BufferRun, buffer=buffer, others=others, quick=quick, progress=progress)
        earlier_whole = buffer.whole
        report = run_check(self._request(draft), run)  # `progress` may raise, to give way
        buffer.unparsed = None
        if buffer.whole is earlier_whole:  # nothing was compared
            buffer.whole = None
        return report

    def _request(self, draft: Draft) -> Request:
        return Request(self._store, [draft], None, "bundle", None, {})

    def close(self, path: str | os.PathLike[str]) -> None:
        self._open.pop(draft_of(path, "", None).label, None)

    def _beside(self, own: _Buffer, saved: Corpus) -> Layer:
        others = (b.latest for b in self._open.values() if b is not own and b.origin == own.origin)
        files = [
            file
            for file in filter(None, others)
            if (on_disk := saved.file(file.bundle, file.path)) is None or on_disk.key != file.key
        ]
        if files != self._unsaved.files:  # an unchanged layer keeps its indexes
            self._unsaved = Layer(files)
        return self._unsaved


@dataclass(kw_only=True)
class _BufferRun(EditRun):
    buffer: _Buffer
    others: Callable[[Corpus], Layer]  # the unsaved buffers
    quick: bool
    progress: Progress | None

    def _analysis(self, job: AnalysisJob, executor: Executor) -> Analysis | Failure:
        latest = self.buffer.latest
        if latest and latest.language == job.language and latest.read() == job.content:
            return latest.analysis
        if self.buffer.opened is None:  # it will be compared with every later version
            return self._as_stored(job) or next(executor.map(analyze, [job]))
        return super()._analysis(job, executor)

    def _as_stored(self, job: AnalysisJob) -> FreshAnalysis | None:
        """A copy, since the store drops its own once the file is saved and indexed again."""
        key = hashlib.sha256(job.content).hexdigest(), job.language, ""
        with suppress(StoreError), snapshot(self.request.store) as view:
            require_current_scheme(view)
            if (it := stored_analysis(view, key)) and it.is_code:
                return FreshAnalysis(
                    it.language, [*it.fragments], 0, True, it.tokens, it.seed_row()
                )
        return None

    def _earlier_version(self, file: File, saved: Corpus) -> File | None:
        self.buffer.latest, self.buffer.origin = file, self.home.origin if self.home else ""
        self.buffer.opened = self.buffer.opened or replace(file)
        return self.buffer.opened

    def _others(self, saved: Corpus) -> list[Layer]:
        return [self.others(saved)]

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
        report = replace(report, drift=tuple(drift(gate)))
        buffer.whole = WholeCheck(gate.corpus.layers[0], gate.subject.earlier, report)
        return report


def _holds(chunk: ChunkRef, byte: int) -> bool:
    return chunk.fragment.begin_byte <= byte < chunk.fragment.end_byte
