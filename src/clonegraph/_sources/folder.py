"""Listing the files of a folder."""

import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clonegraph._core.posix import open_regular_file
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._sources.checkouts import is_second_worktree
from clonegraph._sources.git_ignore import IgnoreRules
from clonegraph._sources.listing import (
    VERSION_CONTROL,
    Listing,
    SourceFile,
    is_archive,
    printable_path,
)
from clonegraph._sources.path_kinds import nature_by_name
from clonegraph._sources.patterns import Selection
from clonegraph.errors import InputError

if TYPE_CHECKING:
    from clonegraph._sources.file_watch import FileWatch

# A file this fresh could change again within its timestamp's granularity, so it gets no signature.
_SETTLED_NANOSECONDS = 2_000_000_000
_RULE_MARKERS = frozenset({".git", ".gitignore"})

_Signatures = Mapping[str, str | None]  # by path


def list_path(path: str | os.PathLike[str], settings: Settings) -> Listing:
    """The files under a folder or in an archive, or one file under its own name."""
    typed = os.fspath(path)
    try:
        status = os.stat(typed)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot read {printable_path(typed)!r}: {cause}") from error
    if stat.S_ISDIR(status.st_mode):
        return _Walk(Path(typed).resolve(), settings).listing()
    if is_archive(typed):
        from clonegraph._sources.archive import list_archive

        return list_archive(typed, settings)
    name = printable_path(os.path.basename(typed))
    if not stat.S_ISREG(status.st_mode):
        return Listing((), (Failure.of(SkipKind.SPECIAL_FILE).at(name),))
    read = partial(_read_regular_file, os.path.realpath(typed))
    return Listing((SourceFile(name, status.st_size, None, read),))


def is_listed(root: str, path: str, settings: Settings) -> bool:
    """Whether a folder's listing would have a file at this path, which need not exist yet."""
    return _Walk(Path(root), settings).would_list(path)


class _Folder(NamedTuple):
    folder: str
    prefix: str
    inherited: IgnoreRules


class _Contents(NamedTuple):
    """What one folder holds."""

    files: Sequence[tuple[str, str]] = ()  # each one's location and listed path
    subfolders: Sequence[_Folder] = ()
    ignored: int = 0
    skipped: tuple[Skip, ...] = ()
    markers: frozenset[str] = frozenset()  # those of `_RULE_MARKERS` that it has


class _Walk:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._honour_ignores = not settings.no_ignore
        self._selection = Selection(settings)

    def listing(self) -> Listing:
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        files, skipped, ignored = [], list[Skip](), 0
        for _, entries in self._folders(self._visit):
            ignored += entries.ignored
            skipped += entries.skipped
            for location, path in entries.files:
                found = _source_file(location, path, settled)
                if isinstance(found, Skip):
                    skipped.append(found)
                else:
                    files.append(found)
        return Listing.of(files, skipped, ignored)

    def would_list(self, path: str) -> bool:
        rules = IgnoreRules.above(self._root) if self._honour_ignores else IgnoreRules()
        prefix = ""
        for name in path.split("/"):
            folder = os.path.join(self._root, prefix)
            rules = self._rules_at(_Folder(folder, prefix, rules), _markers_in(folder))
            if prefix + name == path:
                break
            prefix += f"{name}/"
            is_entered = name not in VERSION_CONTROL and self._selection.enters(prefix[:-1])
            if not is_entered or rules.ignores(prefix):
                return False
        return self._selection.takes(path) and not rules.ignores(path)

    def _folders(self, visit: Callable[[_Folder], _Contents]) -> Iterator[tuple[str, _Contents]]:
        inherited = IgnoreRules.above(self._root) if self._honour_ignores else IgnoreRules()
        pending = [_Folder(str(self._root), "", inherited)]
        while pending:
            place = pending.pop()
            entries = visit(place)
            pending += entries.subfolders
            yield place.folder, entries

    def _visit(self, place: _Folder) -> _Contents:
        folder, prefix, _ = place
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            if not prefix:
                raise InputError(f"cannot read {folder!r}: {error.strerror}") from error
            return _Contents(skipped=(_unreadable(prefix[:-1], error),))
        if prefix and CATALOG_NAME in entries:
            return _Contents(ignored=1)  # a store inside the tree that it indexes
        if prefix and ".git" in entries and is_second_worktree(Path(folder), self._root):
            return _Contents(skipped=(Failure.of(SkipKind.WORKTREE).at(prefix[:-1]),))
        markers = _RULE_MARKERS.intersection(entries)
        rules = self._rules_at(place, markers)
        files, subfolders, ignored = [], [], 0
        for name in sorted(entries.keys() - VERSION_CONTROL):
            entry, path = entries[name], prefix + printable_path(name)
            if entry.is_dir(follow_symlinks=False):
                if rules.ignores(path + "/") or not self._selection.enters(path):
                    ignored += 1
                else:
                    subfolders.append(_Folder(entry.path, path + "/", rules))
            elif rules.ignores(path) or not self._selection.takes(path):
                ignored += 1
            else:
                files.append((entry.path, path))
        return _Contents(files, subfolders, ignored, markers=markers)

    def _rules_at(self, place: _Folder, markers: frozenset[str]) -> IgnoreRules:
        folder, prefix, rules = place
        if self._honour_ignores:
            if ".git" in markers:  # a submodule or nested repository has rules of its own
                rules = IgnoreRules.of_repository(Path(folder), "", len(prefix))
            if ".gitignore" in markers:
                rules = rules.with_file(Path(folder, ".gitignore"), "", len(prefix))
        return rules


class _Seen(NamedTuple):
    signature: str
    rules: IgnoreRules
    contents: _Contents
    # The signatures of its files, which hold for as long as the watches on them are quiet.
    watched: tuple[Set[int], list[str | None]] | None = None


class FolderWatch(_Walk):
    """Repeated listings of one folder, which read again only the subfolders that changed.

    With a `FileWatch`, they also look only at the files of subfolders in which one has changed.
    It leaves out files with a binary suffix. It is for one thread at a time.
    """

    def __init__(self, root: Path, settings: Settings, watch: "FileWatch | None" = None) -> None:
        super().__init__(root, settings)
        self._watch = watch
        self._seen: dict[str, _Seen] = {}
        self._compared: object = None
        self._difference: tuple[Set[str], list[tuple[str, str]]] = set(), []

    def compare(self, signatures: _Signatures) -> tuple[Set[str], Listing]:
        """Those of these paths that have lost their signature, and a listing of the files that
        have another. Pass the same mapping for as long as it holds, and never change it."""
        if self._watch:
            self._watch.read_events()
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        earlier, self._seen = self._seen, {}
        folders = [
            (entries, self._signatures(folder, entries, settled))
            for folder, entries in self._folders(partial(self._revisit, earlier, settled))
        ]
        if (signatures, folders) != self._compared:  # quick where they are the same objects
            self._compared, self._difference = (signatures, folders), _compare(signatures, folders)
        lost, differing = self._difference
        others = [skip for entries, _ in folders for skip in entries.skipped]
        found = [*others, *(_source_file(location, path, settled) for location, path in differing)]
        files = (file for file in found if isinstance(file, SourceFile))
        return lost, Listing.of(files, (skip for skip in found if isinstance(skip, Skip)))

    def _signatures(self, folder: str, entries: _Contents, settled: int) -> list[str | None]:
        watch, seen = self._watch, self._seen.get(folder)
        if watch and seen and seen.watched and watch.are_quiet(seen.watched[0]):
            return seen.watched[1]
        locations = [location for location, _ in entries.files]
        found = [_signature_at(location, settled) for location in locations]
        if watch and seen:
            watches = watch.add(locations) if all(found) else None
            if watches:  # a file may have changed before its watch began
                found = [_signature_at(location, settled) for location in locations]
            watched = (watches, found) if watches and all(found) else None
            self._seen[folder] = seen._replace(watched=watched)
        return found

    def _revisit(self, earlier: Mapping[str, _Seen], settled: int, place: _Folder) -> _Contents:
        signature = _signature_at(place.folder, settled)
        seen = earlier.get(place.folder)
        # Editing an ignore file in place leaves its folder's signature as it was.
        if (
            seen
            and seen.signature == signature
            and seen.rules == self._rules_at(place, seen.contents.markers)
        ):
            self._seen[place.folder] = seen
            return seen.contents
        rules = self._rules_at(place, _markers_in(place.folder))
        entries = self._visit(place)
        entries = entries._replace(
            files=[f for f in entries.files if nature_by_name(f[1]) != "binary"]
        )
        if signature is not None:
            self._seen[place.folder] = _Seen(signature, rules, entries)
        return entries


def _compare(
    signatures: _Signatures, folders: list[tuple[_Contents, list[str | None]]]
) -> tuple[Set[str], list[tuple[str, str]]]:
    same, differing = set(), []
    for entries, found in folders:
        for (location, path), signature in zip(entries.files, found, strict=True):
            if signature and signature == signatures.get(path):
                same.add(path)
            else:
                differing.append((location, path))
    return signatures.keys() - same, differing


def _markers_in(folder: str) -> frozenset[str]:
    return frozenset(name for name in _RULE_MARKERS if os.path.lexists(f"{folder}/{name}"))


def _source_file(location: str, path: str, settled: int) -> SourceFile | Skip:
    try:
        status = os.lstat(location)
    except OSError as error:
        return _unreadable(path, error)
    if stat.S_ISLNK(status.st_mode):
        return Failure.of(SkipKind.LINK, ": not followed").at(path)
    if not stat.S_ISREG(status.st_mode):
        return Failure.of(SkipKind.SPECIAL_FILE).at(path)
    read = partial(_read_regular_file, location)
    return SourceFile(path, status.st_size, _signature(status, settled), read)


def _signature(status: os.stat_result, settled: int) -> str | None:
    if status.st_ctime_ns >= settled:
        return None
    return f"{status.st_ctime_ns:x}.{status.st_ino:x}.{status.st_size:x}"


def _signature_at(location: str, settled: int) -> str | None:
    try:
        return _signature(os.lstat(location), settled)
    except OSError:
        return None


def _unreadable(path: str, error: OSError) -> Skip:
    return Failure.of(SkipKind.UNREADABLE, f": {error.strerror}").at(path)


def _read_regular_file(path: str) -> bytes:
    with open_regular_file(path) as file:
        return file.read()
