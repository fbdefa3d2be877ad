"""Reading, screening and analysing a listing's files, each distinct content once."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.cache import AnalysisCache, encoded_analysis
from clonegraph._analysis.cache_format import decode_analysis
from clonegraph._analysis.workers import Executor, R
from clonegraph._core.chunks import Analysis, ContentKey, File, Nature
from clonegraph._core.memo import NO_MEMO, Memo, digest
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._sources.listing import SourceFile
from clonegraph._sources.screening import is_lfs_pointer, nature_of, refusal, refusal_unread
from clonegraph.errors import InputError
from clonegraph.model._text import label_of, labelled


@dataclass(frozen=True, slots=True)
class ReadFile:
    source: SourceFile
    content: bytes = field(repr=False)
    sha256: str
    language: str
    nature: Nature

    @property
    def key(self) -> ContentKey:
        return self.sha256, self.language, label_of(self.content)

    @property
    def screened(self) -> "Screened":
        return Screened(self.source, self.key, self.nature, lambda: self.content)


class Screened(NamedTuple):
    """What reading a file tells of it."""

    source: SourceFile
    key: ContentKey
    nature: Nature
    read: Callable[[], bytes]  # the content, without reading it twice

    @property
    def language(self) -> str:
        return self.key[1]


def read_file(source: SourceFile, settings: Settings, memo: Memo = NO_MEMO) -> ReadFile | Skip:
    """`memo` learns what the file's signature stands for."""
    if refused := refusal_unread(source, settings):
        return refused.at(source.path)
    try:
        content = source.read()
    except FileNotFoundError:
        return Failure.of(SkipKind.VANISHED, " before it was read").at(source.path)
    except OSError as error:
        return Failure.of(SkipKind.UNREADABLE, f": {error.strerror or error}").at(source.path)
    if is_lfs_pointer(content):
        return Failure.of(SkipKind.LFS_POINTER, ": the content is not in git").at(source.path)
    language = chunker().detect(source.path, content)
    nature = nature_of(source.path, content, language)
    refused = refusal(nature, settings)
    content = content if refused else labelled(content, settings.encoding)
    file = ReadFile(source, content, hashlib.sha256(content).hexdigest(), language, nature)
    if source.signature:
        memo.add((*file.key, nature), read_file, _seen(source, settings))
    return refused.at(source.path) if refused else file


def run_on_each(
    task: Callable[[AnalysisJob], R],
    files: Iterable[ReadFile],
    executor: Executor,
    *,
    defer_canonical: bool = False,
) -> Iterator[tuple[ReadFile, R | Failure]]:
    """Each file with its result, in order, holding only those in flight."""
    in_flight: deque[ReadFile] = deque()

    def jobs() -> Iterator[AnalysisJob]:
        for file in files:
            in_flight.append(file)
            yield AnalysisJob(file.content, file.language, defer_canonical=defer_canonical)

    for result in executor.map(task, jobs()):
        yield in_flight.popleft(), result


@dataclass(frozen=True, slots=True, kw_only=True)
class FileReader:
    """Turns the files of a listing into `File` objects, without storing them.

    What it analyses is kept in the user's cache, and not analysed by a later run.
    """

    executor: Executor
    bundle: str
    prefix: str = ""  # goes before each path
    defer_canonical: bool = False
    progress: Progress | None = None
    # An analysis that exists already, in the store say.
    lookup: Callable[[ContentKey], Analysis | None] = lambda _: None
    # What earlier calls analysed, if the caller keeps that between calls.
    cache: dict[ContentKey, Analysis | Failure] | None = None
    # What earlier runs found in files with the same signatures, which need not be read again.
    memo: Memo = NO_MEMO

    def read(
        self,
        sources: Sequence[SourceFile],
        settings: Settings,
        refuse: Callable[[Screened], Failure | None] = lambda _: None,
    ) -> list[File | Skip]:
        """One result for each source. `refuse` may give a reason not to analyse a file."""
        analyses = {} if self.cache is None else self.cache
        # Opened at the first content that is not known, which a lookup's usual run has none of.
        on_disk = cache(partial(AnalysisCache.open, defer_canonical=self.defer_canonical))
        screened: list[tuple[ContentKey, Nature] | Skip] = []

        def is_analysed(key: ContentKey) -> bool:
            if key not in analyses:
                known = self.lookup(key)
                if known is None and (kept := on_disk()):
                    known = kept.get(key)
                if known is not None:
                    analyses[key] = known
            return key in analyses

        def new_contents() -> Iterator[ReadFile]:
            sent = set()
            for done, source in enumerate(sources):
                if self.progress is not None:
                    self.progress("Analysing", done, len(sources))
                found, file = self._remembered(source, settings), None
                if found is None or not (isinstance(found, Skip) or is_analysed(found.key)):
                    if isinstance(read := read_file(source, settings, self.memo), Skip):
                        found = read
                    else:
                        found, file = read.screened, read
                if isinstance(found, Screened) and (refused := refuse(found)):
                    found = refused.at(source.path)
                elif file and file.key not in sent and not is_analysed(file.key):
                    sent.add(file.key)
                    yield file
                screened.append(found if isinstance(found, Skip) else (found.key, found.nature))

        for file, encoded in run_on_each(
            encoded_analysis, new_contents(), self.executor, defer_canonical=self.defer_canonical
        ):
            # A failure may be this run's own: its time limit, or a worker that was killed.
            if isinstance(encoded, Failure):
                analyses[file.key] = encoded
                continue
            analysis = decode_analysis(encoded)
            assert analysis is not None
            if kept := on_disk():
                analysis.kept_at(kept.put(file.key, encoded))
            analyses[file.key] = analysis

        def result(source: SourceFile, found: tuple[ContentKey, Nature] | Skip) -> File | Skip:
            path = self.prefix + source.path
            if isinstance(found, Skip):
                return replace(found, path=path)
            key, nature = found
            if isinstance(analysis := analyses[key], Failure):
                return analysis.at(path)
            return File(
                bundle=self.bundle,
                repository=self.bundle,
                path=path,
                analysis=analysis,
                read=partial(_read_again, source, key),
                sha256=key[0],
                encoding=key[2],
                nature=nature,
            )

        return list(map(result, sources, screened))

    def _remembered(self, source: SourceFile, settings: Settings) -> Screened | Skip | None:
        if not (known := source.signature and self.memo.known(read_file, _seen(source, settings))):
            return None
        sha256, language, encoding, nature = known
        if refused := refusal_unread(source, settings) or refusal(nature, settings):
            return refused.at(source.path)
        return Screened(source, (sha256, language, encoding), nature, source.read)


def _seen(source: SourceFile, settings: Settings) -> int:
    choices = settings.encoding, settings.include_generated, settings.include_minified
    return digest(ascii((source.path, source.signature, choices)).encode())


def _read_again(source: SourceFile, key: ContentKey) -> bytes:
    """Contents are not kept in memory, and offsets would be wrong in an edited one."""
    sha256, _, encoding = key
    with suppress(OSError):
        if hashlib.sha256(content := source.read()).hexdigest() == sha256:
            return labelled(content, encoding)
    raise InputError(f"{source.path} changed meanwhile: run the command again")
