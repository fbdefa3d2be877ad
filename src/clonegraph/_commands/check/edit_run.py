"""One check of a file's new content, which compares only what was edited."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._analysis.deferred import complete_hashes
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check import drafts, earlier
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.drift import drift
from clonegraph._commands.check.policy import Policy
from clonegraph._commands.check.report import build_report
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.run import CheckRun
from clonegraph._commands.check.subject import Subject, is_broken
from clonegraph._commands.check.verdict import Gate
from clonegraph._core import bundles as naming
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.workspace import selection_of
from clonegraph._sources.folder import is_listed
from clonegraph._sources.path_kinds import is_code_language
from clonegraph._sources.screening import nature_of, refusal
from clonegraph.model._text import labelled


def draft_of(path: str | os.PathLike[str], content: str | bytes, language: str | None) -> Draft:
    drafts.require_path(typed := os.fspath(path))
    place = str(naming.located(typed) or typed)
    return Draft(content=drafts.encoded(content), path=place, language=language, whole_file=True)


@dataclass
class EditRun(CheckRun):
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
