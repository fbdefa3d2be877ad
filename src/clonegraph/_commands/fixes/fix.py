"""Reading a fix from two files, folders, archives, bundles or revisions, or from a patch."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from clonegraph._analysis.reading import FileReader
from clonegraph._commands.fixes.edits import EditRef, edits_of
from clonegraph._commands.fixes.patch import patch_edits
from clonegraph._commands.history.commits import read_changes
from clonegraph._commands.history.comparison import FileChanges
from clonegraph._commands.history.stored import stored_changes
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._sources.folder import list_path
from clonegraph._sources.git import open_repository
from clonegraph._sources.listing import Listing, folder_as_typed, holds_files, printable_path
from clonegraph._sources.screening import refusal_unread
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import InputError


@dataclass(frozen=True, slots=True)
class Fix:
    edits: Sequence[EditRef]
    skipped: Sequence[Skip]  # its own files that could not be read as code


def fix_in_patch(patch: str | bytes, reader: FileReader, settings: Settings) -> Fix:
    content = patch.encode(errors="replace") if isinstance(patch, str) else patch
    edits, skipped = patch_edits(content, replace(reader, bundle="patch", progress=None), settings)
    return Fix(edits, _of_the_fix(skipped))


def fix_in_repository(
    stack: ExitStack,
    repo: str | os.PathLike[str],
    before: str,
    after: str,
    reader: FileReader,
    settings: Settings,
) -> Fix:
    """The repository stays open on the stack, since the fix's lines are read last."""
    repository = stack.enter_context(open_repository(repo))
    commits = repository.resolve(before), repository.resolve(after)
    old, new = repository.differences(*commits, _for_the_fix(settings))
    readers = replace(reader, bundle=before), replace(reader, bundle=after)
    return _fix_of(read_changes(old, new, readers, settings))


def fix_between(
    stack: ExitStack, store: Store, before: str, after: str, reader: FileReader, settings: Settings
) -> Fix:
    """Two paths if both exist, else two bundles."""
    if not (os.path.exists(before) and os.path.exists(after)):
        view = stack.enter_context(snapshot(store))
        try:
            return _fix_of(stored_changes(view, view.bundle(before), view.bundle(after)))
        except InputError as error:
            missing = printable_path(after if os.path.exists(before) else before)
            raise InputError(
                f"there is no path {missing!r}, and {error}. For git revisions, add --repo PATH"
            ) from error
    if holds_files(before) != holds_files(after):
        raise InputError("one side of the fix is a folder and the other a file: give two of a kind")
    old, new = (list_path(path, _for_the_fix(settings)) for path in (before, after))
    same = _contents(old, settings) & _contents(new, settings)
    unchanged = {path for path, _ in same}
    old, new = (
        replace(side, files=tuple(file for file in side.files if file.path not in unchanged))
        for side in (old, new)
    )
    first, second = (replace(reader, bundle=folder_as_typed(path)) for path in (before, after))
    changes = read_changes(old, new, (first, second), settings)
    return _fix_of(changes, as_pair=not holds_files(before))


def _for_the_fix(settings: Settings) -> Settings:
    """The patterns choose where to search. A checkout's ignored files are no part of a fix."""
    return replace(settings, exclude=(), include=(), no_ignore=False)


def _contents(listing: Listing, settings: Settings) -> set[tuple[str, bytes]]:
    found = set()
    for file in listing.files:
        if not refusal_unread(file, settings):
            with suppress(OSError):  # reported when the file is read for analysis
                found.add((file.path, hashlib.sha256(file.read()).digest()))
    return found


def _fix_of(changes: FileChanges, *, as_pair: bool = False) -> Fix:
    files = *changes.before, *changes.after
    unparsed = sorted({file.path for file in files if not file.analysis.has_tokens})
    skipped = [*changes.skipped, *map(Failure.of(SkipKind.NOT_CODE).at, unparsed)]
    if as_pair and skipped:
        raise InputError(f"cannot read the fix from {skipped[0].path}: {skipped[0].reason}")
    return Fix(edits_of(changes, as_pair=as_pair and bool(files)), _of_the_fix(skipped))


def _of_the_fix(skipped: Iterable[Skip]) -> list[Skip]:
    return [replace(skip, reason=f"{skip.reason} (a file of the fix)") for skip in skipped]
