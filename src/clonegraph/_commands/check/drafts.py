"""Code that is handed to a check: reading it, and telling which stored definitions it replaces."""

import codecs
import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from clonegraph._analysis.analysis import Analysis, AnalysisJob, analyze
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.corpus import Reader
from clonegraph._commands.check.subject import Notes, is_broken
from clonegraph._core.plugins import chunker
from clonegraph._core.posix import open_without_waiting
from clonegraph._core.results import hash_level
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._core.tokens import family
from clonegraph._corpus.layers import Definition
from clonegraph._match.scorer import similarity
from clonegraph._sources.listing import printable_path
from clonegraph._sources.screening import nature_of
from clonegraph.errors import InputError

UNNAMED = "<code>"
_ALIASES = {"c++": "cpp", "c#": "csharp", "golang": "go", "shell": "bash", "python3": "python"}
_MOST_OVERLOADS = 50  # that are weighed as one definition's earlier version


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    content: bytes = field(repr=False)
    path: str | None  # where it will go: a label, which is never opened
    language: str | None
    whole_file: bool  # it replaces all that the path holds
    unreadable: str | None = None

    @property
    def label(self) -> str:
        return printable_path(self.path) if self.path else UNNAMED


def encoded(code: str | bytes) -> bytes:
    if isinstance(code, bytes):
        return code
    content = code.encode(errors="backslashreplace")
    # It is decoded already, and the mark keeps a coding line in it from being obeyed.
    needs_mark = not content.isascii() and b"coding" in content[:1024]
    return codecs.BOM_UTF8 + content.removeprefix(codecs.BOM_UTF8) if needs_mark else content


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
        unreadable = f"unreadable: {error.strerror}"
    if len(content) > most_bytes:
        unreadable = _oversized(most_bytes)
    place = os.path.realpath(path)
    return Draft(
        content=content, path=place, language=language, whole_file=True, unreadable=unreadable
    )


def analyses(
    drafts: Sequence[Draft], settings: Settings, executor: Executor
) -> list[Analysis | Failure]:
    jobs = [_job(draft, settings) for draft in drafts]
    results = executor.map(analyze, (job for job in jobs if isinstance(job, AnalysisJob)))
    return [next(results) if isinstance(job, AnalysisJob) else job for job in jobs]


def _job(draft: Draft, settings: Settings) -> AnalysisJob | Failure:
    if draft.unreadable:
        return Failure(draft.unreadable)
    if len(draft.content) > settings.max_file_size:
        return Failure(_oversized(settings.max_file_size))
    language = _language(draft)
    if language == "text":
        known = ", ".join(name for name in chunker().languages() if name != "text")
        cause = (
            f"unknown language {draft.language[:40]!r}" if draft.language else "unknown language"
        )
        return Failure(f"{cause}: give one of {known}, or a path with its extension")
    if nature_of("", draft.content, language) == "binary":
        return Failure("binary")
    return AnalysisJob(draft.content, language, snippet=True)


def _oversized(most_bytes: int) -> str:
    return f"oversized: over the max-file-size of {most_bytes} bytes"


def _language(draft: Draft) -> str:
    if not draft.language:
        return chunker().detect(draft.label, draft.content)
    typed = draft.language.strip().lower().removeprefix(".")
    typed = _ALIASES.get(typed, typed)
    return typed if typed in chunker().languages() else chunker().detect(f"code.{typed}", b"")


def note_gaps(definitions: Sequence[Definition], is_code: bool, notes: Notes) -> None:
    """Say what of one draft cannot be compared. The file's own definition comes first."""
    whole, *inner = definitions
    broken = [definition for definition in inner if is_broken(definition)]
    if broken or whole.fragment.has_errors:
        notes.does_not_parse(next((d for d in broken if d.is_function), whole))
    elif not whole.size:
        notes.unchecked.append(f"{whole.document.path}: it holds no code")
    elif not inner and is_code and whole.fragment.canonical is None:
        notes.does_not_parse(whole)
    elif not inner:
        notes.warnings.append(
            f"{whole.document.path} has no function or class, so it was compared with whole files"
        )


def replaced(
    reader: Reader, news: Sequence[Definition], olds: Sequence[Definition]
) -> dict[Definition, Definition]:
    """For each new definition, the one of its name that it replaces in the same file, if any."""
    namesakes: defaultdict[tuple[str, str], list[Definition]] = defaultdict(list)
    for old in olds:
        namesakes[family(old.fragment.kind), old.fragment.symbol].append(old)
    pairs: dict[Definition, Definition] = {}
    for is_exacting in (True, False):
        for new in (new for new in news if new not in pairs):
            free = namesakes[family(new.fragment.kind), new.fragment.symbol]
            if rivals := list(_rivals(new, free, is_exacting))[:_MOST_OVERLOADS]:
                pairs[new] = _closest(reader, new, rivals)
                free.remove(pairs[new])
    return pairs


def _rivals(new: Definition, olds: Sequence[Definition], is_exacting: bool) -> Iterator[Definition]:
    owner = new.fragment.parent_symbol
    for old in olds:
        if is_exacting:
            if owner == old.fragment.parent_symbol and hash_level(old.fragment, new.fragment):
                yield old
        elif owner in (None, old.fragment.parent_symbol):  # a bare method does not name its class
            yield old


def _closest(reader: Reader, new: Definition, rivals: Sequence[Definition]) -> Definition:
    def likeness(old: Definition) -> tuple[bool, float, bool]:
        return (
            hash_level(old.fragment, new.fragment) is not None,
            similarity(*reader.tokens(old), *reader.tokens(new)),
            old.fragment.parent_symbol == new.fragment.parent_symbol,
        )

    return max(rivals, key=likeness) if rivals[1:] else rivals[0]
