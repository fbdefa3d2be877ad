"""Reading the places where copies live, which other commands leave out."""

from dataclasses import replace

from clonegraph._analysis.reading import FileReader
from clonegraph._core.settings import Settings
from clonegraph._corpus.layer import Layer
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import folder_as_typed

_BUNDLE_BYTES = 32 << 20
_BUNDLE_SECONDS = 180.0


def widened(settings: Settings | None) -> Settings:
    """Ignored, generated and minified files are read, and default limits make room for bundles."""
    usual = Settings()
    settings = replace(
        settings or usual, no_ignore=True, include_generated=True, include_minified=True
    )
    if settings.max_file_size == usual.max_file_size:
        settings = replace(settings, max_file_size=_BUNDLE_BYTES)
    if settings.max_parse_seconds == usual.max_parse_seconds:
        settings = replace(settings, max_parse_seconds=_BUNDLE_SECONDS)
    return settings


def read_place(path: str, reader: FileReader, settings: Settings) -> Layer:
    """A folder, an archive or a file. Its files' `bundle` is as in `scan`."""
    listing = list_path(path, settings)
    entries = replace(reader, bundle=folder_as_typed(path)).read(listing.files, settings)
    return Layer(sorted((*listing.skipped, *entries), key=lambda entry: entry.path))
