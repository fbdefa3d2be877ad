"""What every source gives the pipeline: a sorted list of files that are read on demand."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from clonegraph._core.skips import Skip

_ARCHIVE_SUFFIXES = (
    *(".whl", ".zip", ".jar", ".egg"),
    *(".tar", ".tar.gz", ".tgz", ".crate", ".tar.bz2", ".tbz2", ".tar.xz", ".txz"),
)
VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str  # relative, with `/`, and valid Unicode: see `printable_path`
    size: int
    # Equal signatures at one path mean equal content, so an unchanged file need not be read.
    signature: str | None
    # May raise OSError, which costs this file only.
    read: Callable[[], bytes] = field(repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Listing:
    files: tuple[SourceFile, ...]
    skipped: tuple[Skip, ...] = ()
    ignored: int = 0  # files and folders left out by `.gitignore`, `exclude` or `include`

    @staticmethod
    def of(files: Iterable[SourceFile], skipped: Iterable[Skip], ignored: int = 0) -> "Listing":
        """A listing sorted by path, with no path twice."""
        by_path: dict[str, SourceFile] = {}
        skips = list(skipped)
        for file in files:
            if by_path.setdefault(file.path, file) is not file:
                skips.append(Skip(path=file.path, reason="another file has the same printed path"))
        return Listing(
            tuple(by_path[path] for path in sorted(by_path)),
            tuple(sorted(skips, key=lambda skip: skip.path)),
            ignored,
        )


def printable_path(path: str | bytes) -> str:
    r"""A path as JSON and RDF can hold it: a byte that is not UTF-8 becomes `\xNN`."""
    if isinstance(path, str):
        if path.isascii():
            return path
        path = path.encode(errors="surrogateescape")
    return path.decode(errors="backslashreplace")


def archive_suffix(path: str) -> str:
    """Such as `.tar.gz`. It is empty for a name that is no archive's."""
    return next(filter(path.lower().endswith, _ARCHIVE_SUFFIXES), "")


def is_archive(path: str) -> bool:
    return bool(archive_suffix(path)) and os.path.isfile(path)


def holds_files(path: str) -> bool:
    """Whether it is a folder, or an archive, which is read as one."""
    return os.path.isdir(path) or is_archive(path)


def folder_as_typed(path: str) -> str:
    """What stands for the bundle of a path that is not stored."""
    return printable_path(path if holds_files(path) else os.path.dirname(path) or os.curdir)


def joined(bundle: str, path: str) -> str:
    return path if bundle == os.curdir else os.path.join(bundle, path)
