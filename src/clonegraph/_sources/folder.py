"""Listing the files of a folder."""

import errno
import os
import stat
import time
from functools import partial
from pathlib import Path

from clonegraph._results import Skip
from clonegraph._settings import Settings
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.patterns import Patterns, Selection
from clonegraph._store.layout import CATALOG_NAME
from clonegraph.errors import InputError
from clonegraph.model import SourceText

# A file this fresh could change again within its timestamp's granularity, so it gets no signature.
_SETTLED_NANOSECONDS = 2_000_000_000
_VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})

# One ignore file: what to put before a listed path, how much of it to cut, and the patterns.
_Rules = tuple[str, int, Patterns]


def list_path(path: str | os.PathLike[str], settings: Settings) -> Listing:
    """The files under a folder, or one file under its own name."""
    typed = os.fspath(path)
    try:
        status = os.stat(typed)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot read {printable_path(typed)!r}: {cause}") from error
    if stat.S_ISDIR(status.st_mode):
        return _Walk(Path(typed).resolve(), settings).listing()
    name = printable_path(os.path.basename(typed))
    if not stat.S_ISREG(status.st_mode):
        return Listing((), (Skip(path=name, reason="not a regular file"),))
    read = partial(_read_regular_file, os.path.realpath(typed))
    return Listing((SourceFile(name, status.st_size, None, read),))


class _Walk:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._honour_ignores = not settings.no_ignore
        self._selection = Selection(settings)
        self._settled = time.time_ns() - _SETTLED_NANOSECONDS
        self._files: list[SourceFile] = []
        self._skipped: list[Skip] = []
        self._ignored = 0

    def listing(self) -> Listing:
        inherited = _rules_above(self._root) if self._honour_ignores else ()
        pending = [(str(self._root), "", inherited)]
        while pending:
            pending += self._visit(*pending.pop())
        return Listing.of(self._files, self._skipped, self._ignored)

    def _visit(
        self, folder: str, prefix: str, rules: tuple[_Rules, ...]
    ) -> list[tuple[str, str, tuple[_Rules, ...]]]:
        """Note a folder's files, and return its subfolders."""
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            if not prefix:
                raise InputError(f"cannot read {folder!r}: {error.strerror}") from error
            self._skip(prefix[:-1], f"unreadable: {error.strerror}")
            return []
        if prefix and CATALOG_NAME in entries:
            self._ignored += 1  # a store inside the tree that it indexes
            return []
        if self._honour_ignores:
            if ".git" in entries:  # a submodule or nested repository has rules of its own
                rules = _rules_in(Path(folder, ".git/info/exclude"), "", len(prefix))
            if ".gitignore" in entries:
                rules += _rules_in(Path(folder, ".gitignore"), "", len(prefix))
        subfolders = []
        for name in sorted(entries.keys() - _VERSION_CONTROL):
            entry, path = entries[name], prefix + printable_path(name)
            if entry.is_dir(follow_symlinks=False):
                if _is_ignored(rules, path + "/") or not self._selection.enters(path):
                    self._ignored += 1
                else:
                    subfolders.append((entry.path, path + "/", rules))
            elif _is_ignored(rules, path) or not self._selection.takes(path):
                self._ignored += 1
            else:
                self._note_file(entry, path)
        return subfolders

    def _note_file(self, entry: os.DirEntry[str], path: str) -> None:
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError as error:
            self._skip(path, f"unreadable: {error.strerror}")
            return
        if stat.S_ISLNK(status.st_mode):
            self._skip(path, "symbolic link: not followed")
        elif not stat.S_ISREG(status.st_mode):
            self._skip(path, "not a regular file")
        else:
            signature = None
            if status.st_ctime_ns < self._settled:
                signature = f"{status.st_ctime_ns:x}.{status.st_ino:x}.{status.st_size:x}"
            read = partial(_read_regular_file, entry.path)
            self._files.append(SourceFile(path, status.st_size, signature, read))

    def _skip(self, path: str, reason: str) -> None:
        self._skipped.append(Skip(path=path, reason=reason))


def _read_regular_file(path: str) -> bytes:
    # The path may have become a link or a FIFO since it was listed: neither follow nor wait.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "not a regular file")
        return file.read()


def _is_ignored(rules: tuple[_Rules, ...], path: str) -> bool:
    for before, cut, patterns in reversed(rules):
        if (verdict := patterns.verdict(before + path[cut:])) is not None:
            return verdict
    return False


def _rules_in(file: Path, before: str, cut: int) -> tuple[_Rules, ...]:
    try:
        text = SourceText(_read_regular_file(str(file))).text
    except OSError:
        return ()  # as in git; an unreadable `.gitignore` is reported when it is read as a file
    return ((before, cut, Patterns(text.split("\n"), lenient=True)),)


def _rules_above(root: Path) -> tuple[_Rules, ...]:
    """The enclosing repository's rules, unless they ignore `root`, which was asked for by name."""
    top = next((folder for folder in root.parents if os.path.lexists(folder / ".git")), None)
    if top is None:
        return ()
    files = [(top, top / ".git/info/exclude")]
    files += [(f, f / ".gitignore") for f in reversed(root.parents) if f.is_relative_to(top)]
    rules: tuple[_Rules, ...] = ()
    for folder, file in files:
        rules += _rules_in(file, printable_path(root.relative_to(folder).as_posix()) + "/", 0)
    return () if _is_ignored(rules, "") else rules
