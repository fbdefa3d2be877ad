"""Reading and analysing the code that is handed to a check."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field

from clonegraph._analysis.analysis import AnalysisJob, FreshAnalysis, analyze, encoding_warnings
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.subject import Notes, is_broken
from clonegraph._core.chunks import File
from clonegraph._core.plugins import chunker
from clonegraph._core.posix import open_without_waiting
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._sources.listing import printable_path
from clonegraph._sources.screening import nature_of
from clonegraph.errors import InputError
from clonegraph.model._text import labelled

UNNAMED = "<code>"
_LONGEST_PATH = 4096
_ALIASES = {"c++": "cpp", "c#": "csharp", "golang": "go", "shell": "bash", "python3": "python"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    content: bytes = field(repr=False)
    path: str | None  # where it will go: a label, which is never opened
    language: str | None
    whole_file: bool  # it replaces all that the path holds
    unreadable: Failure | None = None

    @property
    def label(self) -> str:
        return printable_path(self.path) if self.path else UNNAMED


def require_path(path: str) -> None:
    is_text = not any("\ud800" <= c < "\udc80" or "\udd00" <= c <= "\udfff" for c in path)
    if len(path) > _LONGEST_PATH or "\0" in path or not is_text:
        raise InputError(f"path must be text of at most {_LONGEST_PATH} characters, with no NUL")


def encoded(code: str | bytes) -> bytes:
    return code if isinstance(code, bytes) else code.encode(errors="backslashreplace")


def read_draft(path: str, language: str | None, most_bytes: int) -> Draft:
    content, unreadable = b"", None
    try:
        if stat.S_ISDIR(os.stat(path).st_mode):
            raise InputError(f"{printable_path(path)} is a folder: name files, or use `scan`")
        with open_without_waiting(path) as file:
            content = file.read(most_bytes + 1)
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"there is no file {printable_path(path)!r}: for unsaved code, pass - and --path"
        ) from error
    except OSError as error:
        unreadable = Failure.of(SkipKind.UNREADABLE, f": {error.strerror}")
    if len(content) > most_bytes:
        unreadable = _oversized(most_bytes)
    place = os.path.realpath(path)
    return Draft(
        content=content, path=place, language=language, whole_file=True, unreadable=unreadable
    )


def analyses(
    drafts: Sequence[Draft], settings: Settings, executor: Executor
) -> list[FreshAnalysis | Failure]:
    jobs = [job_for(draft, settings) for draft in drafts]
    results = executor.map(analyze, (job for job in jobs if isinstance(job, AnalysisJob)))
    return [next(results) if isinstance(job, AnalysisJob) else job for job in jobs]


def job_for(draft: Draft, settings: Settings) -> AnalysisJob | Failure:
    if draft.unreadable:
        return draft.unreadable
    if len(draft.content) > settings.max_file_size:
        return _oversized(settings.max_file_size)
    language = _language(draft)
    if language == "text":
        cause = (
            f"unknown language {draft.language[:40]!r}" if draft.language else "unknown language"
        )
        return Failure(
            f"{cause}: give one such as python or lua, or a path with its extension",
            SkipKind.NOT_CODE,
        )
    if nature_of("", draft.content, language) == "binary":
        return Failure.of(SkipKind.BINARY)
    return AnalysisJob(labelled(draft.content, settings.encoding), language, snippet=True)


def _oversized(most_bytes: int) -> Failure:
    return Failure.of(SkipKind.OVERSIZED, f": over the max-file-size of {most_bytes} bytes")


def _language(draft: Draft) -> str:
    if not draft.language:
        return chunker().detect(draft.label, draft.content)
    typed = draft.language.strip().lower().removeprefix(".")
    typed = _ALIASES.get(typed, typed)
    return typed if typed in chunker().languages() else chunker().detect(f"code.{typed}", b"")


def note_gaps(file: File, notes: Notes) -> None:
    """Say what of one draft cannot be compared."""
    notes.warnings += encoding_warnings([file])
    whole, *inner = file.chunks
    broken = [chunk for chunk in inner if is_broken(chunk)]
    if broken or whole.fragment.has_errors:
        notes.does_not_parse(next((d for d in broken if d.is_function), whole))
    elif not whole.size:
        notes.unchecked.append(f"{file.path}: it holds no code")
