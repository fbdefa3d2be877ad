"""The chunks and hashes of files, with nothing stored."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import cast

from clonegraph._analysis.analysis import (
    AnalysisJob,
    FreshAnalysis,
    encoding_warnings,
    missing_canonical_warning,
)
from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._core.chunks import Analysis, ContentKey
from clonegraph._core.plugins import chunker
from clonegraph._core.results import Chunk, Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._corpus.layer import Layer
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import folder_as_typed
from clonegraph.model import NormalForms


@dataclass(frozen=True, slots=True, kw_only=True)
class NormalizedChunk(Chunk):
    """A chunk with the texts whose SHA-256 are its `lexical` and `canonical` hashes."""

    normalized: dict[str, str | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class ChunkReport(Result):
    chunks: tuple[Chunk, ...]
    skipped: tuple[Skip, ...]
    warnings: tuple[str, ...]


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
    found: list[Chunk] = []
    skipped: list[Skip] = []
    missing = 0
    warnings: list[str] = []
    analyses: dict[ContentKey, Analysis | Failure] = {}
    with Workers(settings.jobs, settings.max_parse_seconds) as workers:
        for path in dict.fromkeys(named):
            own = path_settings(path) if path_settings else settings
            listing = list_path(path, own)
            reader = FileReader(
                executor=workers, bundle=folder_as_typed(path), progress=progress, cache=analyses
            )
            layer = Layer(reader.read(listing.files, own))
            skipped += (*listing.skipped, *layer.skipped)
            missing += sum(cast(FreshAnalysis, f.analysis).missing_canonical for f in layer.files)
            warnings += encoding_warnings(layer.files)
            if not normalized:
                found += (chunk.result() for file in layer.files for chunk in file.chunks)
                continue
            jobs = (AnalysisJob(file.read(), file.language) for file in layer.files)
            for file, forms in zip(layer.files, workers.map(_normal_forms, jobs), strict=True):
                if isinstance(forms, Failure):
                    skipped.append(forms.at(file.path))
                else:
                    found += (
                        NormalizedChunk(**chunk.fields(), normalized=asdict(form))
                        for chunk, form in zip(file.chunks, forms, strict=True)
                    )
    if missing:
        warnings.append(missing_canonical_warning(missing))
    return ChunkReport(
        chunks=tuple(found),
        skipped=tuple(sorted(skipped, key=lambda skip: skip.path)),
        warnings=tuple(warnings),
    )


def _normal_forms(job: AnalysisJob) -> list[NormalForms]:
    return chunker().normal_forms(job.content, job.language)
