"""Reading the places where copies live, which other commands leave out."""

from collections.abc import Callable
from dataclasses import replace

from clonegraph._analysis.reading import FileReader
from clonegraph._core.chunks import File
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._corpus.layer import Layer
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import folder_as_typed

_UNWANTED = Failure("read, and of no interest")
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


def read_place(
    path: str,
    reader: FileReader,
    settings: Settings,
    is_wanted: Callable[[bytes], bool] = lambda _: True,
) -> tuple[Layer, int]:
    """A folder, an archive or a file, and how many files were read. `bundle` is as in `scan`."""
    listing = list_path(path, settings)
    entries = replace(reader, bundle=folder_as_typed(path)).read(
        listing.files, settings, lambda file: None if is_wanted(file.read()) else _UNWANTED
    )
    kept = [e for e in entries if isinstance(e, File) or e.reason != _UNWANTED.reason]
    layer = Layer(sorted((*listing.skipped, *kept), key=lambda entry: entry.path))
    return layer, len(layer.files) + len(entries) - len(kept)
