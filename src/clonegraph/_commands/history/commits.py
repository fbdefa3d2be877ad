"""The files that differ between two commits, analysed in memory."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Executor, Workers
from clonegraph._commands.history.comparison import LEAST_RENAMED_COPY, FileChanges
from clonegraph._commands.history.skips import merge_skips
from clonegraph._core.bundles import Commit
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._sources.git import Repository, is_url, open_repository
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.screening import refusal_unread
from clonegraph.model import Role, SourceText

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True, slots=True)
class CommitReader:
    repository: Repository
    label: str  # its chunks' `bundle`
    settings: Settings
    executor: Executor
    progress: Progress | None = None

    def file_changes(self, old: Commit, new: Commit) -> FileChanges:
        return self.compare(*self.repository.differences(old, new, self.settings), old)

    def compare(self, old: Listing, new: Listing, base: Commit) -> FileChanges:
        """Compare files that differ. The other files of `base` can only be originals of copies."""
        reader = replace(self._reader, cache={})
        changes = read_changes(old, new, (reader, reader), self.settings)
        return replace(changes, unchanged_holders=partial(self._holders, base, old))

    @property
    def _reader(self) -> FileReader:
        return FileReader(executor=self.executor, bundle=self.label, progress=self.progress)

    def read(self, sources: Sequence[SourceFile]) -> list[File | Skip]:
        """Each file's analysis, or why it has none. Equal contents are analysed once."""
        return self._reader.read(sources, self.settings)

    def _holders(self, base: Commit, changed: Listing, copies: Sequence[ChunkRef]) -> list[File]:
        """Searching the text is a hundred times quicker than parsing, and rules out most files."""
        word_filter = _WordFilter(copies)
        compared = set(changed.files)
        likely = []
        for source in self.repository.listing(base, self.settings).files:
            if source not in compared and not refusal_unread(source, self.settings):
                with suppress(OSError):
                    if word_filter.passes(source.read()):
                        likely.append(source)
        return [result for result in self.read(likely) if isinstance(result, File)]


def read_changes(
    old: Listing, new: Listing, readers: tuple[FileReader, FileReader], settings: Settings
) -> FileChanges:
    """Two listings of files that differ. What one side cannot read is left out of both."""
    sides = readers[0].read(old.files, settings), readers[1].read(new.files, settings)
    skipped = merge_skips(
        [*old.skipped, *(result for result in sides[0] if isinstance(result, Skip))],
        [*new.skipped, *(result for result in sides[1] if isinstance(result, Skip))],
        (result.path for side in sides for result in side if isinstance(result, File)),
    )
    unread = {skip.path for skip in skipped}
    before, after = (
        [r for r in side if isinstance(r, File) and r.path not in unread] for side in sides
    )
    return FileChanges(before, after, skipped=skipped)


@contextmanager
def open_commits(
    path_or_url: str | os.PathLike[str], settings: Settings, progress: Progress | None
) -> Iterator[CommitReader]:
    typed = os.fspath(path_or_url)
    with (
        open_repository(typed) as repository,
        Workers(settings.jobs, settings.max_parse_seconds) as workers,
    ):
        label = repository.origin if is_url(typed) else printable_path(typed)
        yield CommitReader(repository, label, settings, workers, progress)


class _WordFilter:
    """Tells which texts hold, in order, the words that an original of some function must have."""

    def __init__(self, copies: Iterable[ChunkRef]) -> None:
        self._by_longest = defaultdict(set)
        for words in map(_fixed_words, copies):
            self._by_longest[max(words, key=len, default="")].add(words)

    def passes(self, content: bytes) -> bool:
        text = SourceText(content).text
        present = {"", *_IDENTIFIER.findall(text)}
        return any(
            present.issuperset(words) and _in_order(words, text)
            for longest in present & self._by_longest.keys()
            for words in self._by_longest[longest]
        )


def _fixed_words(function: ChunkRef) -> tuple[str, ...]:
    """The words that no function with its hash can spell differently."""
    tokens = [(text, role) for text, role in function.tokens() if _IDENTIFIER.fullmatch(text)]
    if function.size < LEAST_RENAMED_COPY or function.fragment.canonical is None:
        return tuple(text for text, role in tokens if role != Role.LITERAL)
    # Python's canonical form also has one spelling for `elif`, and for a body that is a docstring.
    free = {text for text, role in tokens if role in (Role.VARIABLE, Role.NAME)}
    free |= {function.fragment.symbol, "if", "elif", "else", "pass"}
    return tuple(text for text, role in tokens if role != Role.LITERAL and text not in free)


def _in_order(words: Iterable[str], text: str) -> bool:
    offset = 0
    for word in words:
        if (offset := text.find(word, offset)) < 0:
            return False
        offset += len(word)
    return True
