"""A listing's files as documents, analysing only those that the store does not have."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._analysis.analysis import Analysis
from clonegraph._analysis.reading import ReadFile, analyze_each, read_file
from clonegraph._analysis.workers import Executor
from clonegraph._commands.check.parsing import NOT_CODE
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._corpus.layers import Document
from clonegraph._sources.listing import SourceFile
from clonegraph._store.store import Snapshot

_STORED = "SELECT id FROM analyses WHERE sha256 = ? AND language = ?"


@dataclass(frozen=True, slots=True, kw_only=True)
class Tree:
    bundle: str
    prefix: str  # what goes before each path of the listing
    executor: Executor
    progress: Progress | None
    defer_canonical: bool
    only_code: bool

    def documents(
        self,
        sources: Sequence[SourceFile],
        settings: Settings,
        *,
        view: Snapshot | None = None,
        passes_over: Callable[[ReadFile], str | None],
    ) -> tuple[list[Document], list[Skip]]:
        """`passes_over` gives the reason to leave a file unanalysed, if there is one."""
        admitted: list[tuple[SourceFile, tuple[str, str]]] = []
        analyses: dict[tuple[str, str], Analysis | Failure | int | None] = {}
        skipped: list[Skip] = []

        def new_contents() -> Iterator[ReadFile]:
            for done, source in enumerate(sources):
                if self.progress is not None:
                    self.progress("Analysing", done, len(sources))
                file = read_file(source, settings)
                if reason := file.reason if isinstance(file, Skip) else passes_over(file):
                    skipped.append(Skip(path=self.prefix + source.path, reason=reason))
                elif isinstance(file, ReadFile):
                    admitted.append((source, file.key))
                    if file.key not in analyses:
                        row = view.db.execute(_STORED, file.key).fetchone() if view else None
                        analyses[file.key] = row[0] if row else None
                        if row is None:
                            yield file

        fresh = analyze_each(new_contents(), self.executor, defer_canonical=self.defer_canonical)
        for file, result in fresh:
            analyses[file.key] = result
        documents = []
        for source, key in admitted:
            path, analysis = self.prefix + source.path, analyses[key]
            if isinstance(analysis, Failure):
                skipped.append(Skip(path=path, reason=analysis.reason))
            elif isinstance(analysis, Analysis) and not analysis.is_code and self.only_code:
                skipped.append(Skip(path=path, reason=NOT_CODE))
            elif analysis is not None:
                documents.append(
                    Document(
                        bundle=self.bundle,
                        path=path,
                        language=key[1],
                        analysis=analysis,
                        read=source.read,
                    )
                )
        return documents, skipped
