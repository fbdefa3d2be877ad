"""A working tree and a commit do not list the same files, even when nothing has changed."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._sources.patterns import Patterns
from clonegraph.model import SourceText


def skips_beside(layer: BundleLayer, other: BundleLayer) -> list[Skip]:
    """One bundle's skips, with those of the other bundle's files that it could not have held."""
    (bundle,), skips = layer.bundles, list(layer.skipped)
    if not (bundle.is_working_tree or other.bundles[0].is_working_tree):
        return skips
    held = {file.path for file in layer.files} | {skip.path for skip in skips}
    lacking = [file.path for file in other.files if file.path not in held]
    # A commit skips a submodule that a working tree reads, and a folder may be unreadable.
    folders = {s.path: s for s in skips if s.kind in (SkipKind.SUBMODULE, SkipKind.UNREADABLE)}
    skips += (
        replace(folders[folder], path=path)
        for path in lacking
        for folder in _folders_above(path)
        if folder in folders
    )
    if bundle.is_working_tree and not json.loads(bundle.selection).get("no_ignore"):
        rules = {
            posixpath.dirname(f.path): Patterns(SourceText(f.read()).text.split("\n"), lenient=True)
            for f in layer.files
            if posixpath.basename(f.path) == ".gitignore"
        }
        ignored = Failure.of(SkipKind.IGNORED, " (--no-ignore reads it)")
        skips += (ignored.at(path) for path in lacking if _is_ignored(path, rules))
    return skips


def _is_ignored(path: str, rules: Mapping[str, Patterns]) -> bool:
    """For the file or a folder above it, the innermost rule that has a verdict ignores it."""
    for entry in (path, *(f"{folder}/" for folder in _folders_above(path) if folder)):
        verdicts = (
            rules[folder].verdict(entry[len(folder) :].removeprefix("/"))
            for folder in _folders_above(entry.removesuffix("/"))
            if folder in rules
        )
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return True
    return False


def _folders_above(path: str) -> Iterator[str]:
    """Innermost first, and last the top, which is empty."""
    while path:
        yield (path := posixpath.dirname(path))
