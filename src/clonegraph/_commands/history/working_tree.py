"""A working tree and a commit do not list the same files, even when nothing has changed."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.skips import Skip
from clonegraph._sources.patterns import Patterns
from clonegraph._store.store import Snapshot
from clonegraph.model import SourceText


def skips_beside(view: Snapshot, bundle: StoredBundle, other: StoredBundle) -> list[Skip]:
    """A bundle's skips, with the other's files that it cannot speak of."""
    skips = view.skips(bundle)
    if not (bundle.is_working_tree or other.is_working_tree):
        return skips
    held = {file.path for file in view.files(bundle)} | {skip.path for skip in skips}
    lacking = [file.path for file in view.files(other) if file.path not in held]
    skips += _inside_skipped_folders(lacking, skips)
    if bundle.is_working_tree and not json.loads(bundle.selection).get("no_ignore"):
        rules = _ignore_rules(view, bundle)
        reason = "left out by .gitignore (--no-ignore reads it)"
        skips += [Skip(path=path, reason=reason) for path in lacking if _is_ignored(path, rules)]
    return skips


def _inside_skipped_folders(paths: Sequence[str], skips: Sequence[Skip]) -> list[Skip]:
    """A commit skips a submodule that a working tree reads, and a folder may be unreadable."""
    reasons = {s.path: s.reason for s in skips if s.reason.startswith(("submodule", "unreadable"))}
    return [
        Skip(path=path, reason=reasons[folder])
        for path in paths
        for folder in _folders_above(path)
        if folder in reasons
    ]


def _ignore_rules(view: Snapshot, bundle: StoredBundle) -> dict[str, Patterns]:
    return {
        posixpath.dirname(file.path): Patterns(
            SourceText(view.content(file.sha256)).text.split("\n"), lenient=True
        )
        for file in view.files(bundle)
        if posixpath.basename(file.path) == ".gitignore"
    }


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
