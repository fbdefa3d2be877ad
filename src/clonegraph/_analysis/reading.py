"""Reading, screening and analysing a listing's files, each distinct content once."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from clonegraph._analysis.analysis import Analysis, AnalysisJob, analyze
from clonegraph._analysis.workers import Executor, R
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._sources.listing import Listing, SourceFile
from clonegraph._sources.screening import Nature, nature_of, refusal, refusal_unread


@dataclass(frozen=True, slots=True)
class ReadFile:
    source: SourceFile
    content: bytes = field(repr=False)
    sha256: str
    language: str
    nature: Nature

    @property
    def key(self) -> tuple[str, str]:
        """Files with one key have one analysis."""
        return self.sha256, self.language


@dataclass(frozen=True, slots=True)
class AnalyzedFile:
    """A file analysed in memory. It keeps no content: `source.read()` gives that again."""

    source: SourceFile
    sha256: str
    nature: Nature
    analysis: Analysis

    @property
    def path(self) -> str:
        return self.source.path


def read_file(source: SourceFile, settings: Settings) -> ReadFile | Skip:
    if refused := refusal_unread(source, settings):
        return refused.at(source.path)
    try:
        content = source.read()
    except FileNotFoundError:
        return Failure.of(SkipKind.VANISHED, " before it was read").at(source.path)
    except OSError as error:
        return Failure.of(SkipKind.UNREADABLE, f": {error.strerror or error}").at(source.path)
    language = chunker().detect(source.path, content)
    nature = nature_of(source.path, content, language)
    if refused := refusal(nature, settings):
        return refused.at(source.path)
    return ReadFile(source, content, hashlib.sha256(content).hexdigest(), language, nature)


def analyze_each(
    files: Iterable[ReadFile], executor: Executor, *, defer_canonical: bool = False
) -> Iterator[tuple[ReadFile, Analysis | Failure]]:
    return run_on_each(analyze, files, executor, defer_canonical=defer_canonical)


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


def analyze_listing(
    listing: Listing,
    settings: Settings,
    executor: Executor,
    *,
    defer_canonical: bool = False,
    progress: Progress | None = None,
) -> tuple[list[AnalyzedFile], list[Skip]]:
    """Analyse a listing in memory. Both lists are sorted by path; copies share one `Analysis`."""
    skipped = list(listing.skipped)
    admitted: list[tuple[SourceFile, Nature, tuple[str, str]]] = []

    def distinct_files() -> Iterator[ReadFile]:
        seen = set()
        for done, source in enumerate(listing.files, 1):
            file = read_file(source, settings)
            if isinstance(file, Skip):
                skipped.append(file)
            else:
                admitted.append((source, file.nature, file.key))
                if file.key not in seen:
                    seen.add(file.key)
                    yield file
            if progress is not None:
                progress("Analysing", done, len(listing.files))

    results = {
        file.key: result
        for file, result in analyze_each(
            distinct_files(), executor, defer_canonical=defer_canonical
        )
    }
    files = []
    for source, nature, key in admitted:
        result = results[key]
        if isinstance(result, Failure):
            skipped.append(Skip(path=source.path, reason=result.reason))
        else:
            files.append(AnalyzedFile(source, key[0], nature, result))
    return files, sorted(skipped, key=lambda skip: skip.path)
