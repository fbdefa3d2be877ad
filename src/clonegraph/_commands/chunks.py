"""The chunks and hashes of files, with nothing stored."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from clonegraph._analysis.analysis import AnalysisJob, missing_canonical_warning
from clonegraph._analysis.reading import ReadFile, read_file
from clonegraph._analysis.workers import Workers
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Chunk, Progress, Result, chunk_fields
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import printable_path
from clonegraph.model import Fragment, NormalForms


@dataclass(frozen=True, slots=True, kw_only=True)
class NormalizedChunk(Chunk):
    """A chunk with the texts whose SHA-256 are its `lexical` and `canonical` hashes."""

    normalized: dict[str, str | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkReport(Result):
    chunks: tuple[Chunk, ...]
    skipped: tuple[Skip, ...]
    warnings: tuple[str, ...]


_Cut = tuple[tuple[Fragment, ...], int, list[NormalForms] | None]


def chunks(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    normalized: bool = False,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    progress: Progress | None = None,
) -> ChunkReport:
    """Cut and hash files or folders. With `normalized`, each chunk is a `NormalizedChunk`.

    `path_settings`, such as `Settings.load`, gives each path its own choice of files.
    """
    settings = settings or Settings()
    typed = [paths] if isinstance(paths, str | os.PathLike) else paths
    named = [os.fspath(path) for path in typed]
    own = {path: path_settings(path) if path_settings else settings for path in named}
    listings = {path: list_path(path, own[path]) for path in own}
    skipped = [skip for listing in listings.values() for skip in listing.skipped]
    sources = [(path, file) for path, listing in listings.items() for file in listing.files]
    places: list[tuple[str, str, str]] = []

    def jobs() -> Iterator[AnalysisJob]:
        for done, (path, source) in enumerate(sources):
            if progress is not None:
                progress("Analysing", done, len(sources))
            if isinstance(file := read_file(source, own[path]), ReadFile):
                places.append((folder_as_typed(path), source.path, file.language))
                yield AnalysisJob(file.content, file.language)
            else:
                skipped.append(file)

    with Workers(settings.jobs, settings.max_parse_seconds) as workers:
        cuts = list(workers.map(_cut_with_forms if normalized else _cut, jobs()))
    found: list[Chunk] = []
    missing = 0
    for place, cut in zip(places, cuts, strict=True):
        if isinstance(cut, Failure):
            skipped.append(Skip(path=place[1], reason=cut.reason))
        else:
            found += _chunks(cut, *place)
            missing += cut[1]
    return ChunkReport(
        chunks=tuple(found),
        skipped=tuple(sorted(skipped, key=lambda skip: skip.path)),
        warnings=(missing_canonical_warning(missing),) if missing else (),
    )


def folder_as_typed(path: str) -> str:
    """What stands for the bundle of a path that is not stored."""
    return printable_path(path if os.path.isdir(path) else os.path.dirname(path) or ".")


def _cut(job: AnalysisJob) -> _Cut:
    analysis = chunker().analyze(job.content, job.language)
    return analysis.fragments, analysis.missing_canonical, None


def _cut_with_forms(job: AnalysisJob) -> _Cut:
    return *_cut(job)[:2], chunker().normal_forms(job.content, job.language)


def _chunks(cut: _Cut, bundle: str, path: str, language: str) -> Iterator[Chunk]:
    fragments, _, forms = cut
    for n, fragment in enumerate(fragments):
        fields = chunk_fields(fragment, bundle=bundle, chunk_idx=None, path=path, language=language)
        if forms is None:
            yield Chunk(**fields)
        else:
            texts = {"lexical": forms[n].lexical, "canonical": forms[n].canonical}
            yield NormalizedChunk(**fields, normalized=texts)
