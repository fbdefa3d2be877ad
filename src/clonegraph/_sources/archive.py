"""Listing a wheel, a zip or a tarball. Nothing is unpacked to disk."""

import bz2
import errno
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any, NamedTuple

from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._sources.listing import (
    VERSION_CONTROL,
    Listing,
    SourceFile,
    archive_suffix,
    printable_path,
)
from clonegraph._sources.patterns import Selection
from clonegraph._sources.screening import refusal_unread
from clonegraph.errors import InputError

MOST_MEMBERS = 500_000
# Source code shrinks to a fifth or a tenth of its size, and a bomb to a thousandth.
MOST_EXPANSION = 100
FREE_BYTES = 256 << 20  # so much is read however small the archive is
_MOST_HEADER_BYTES = 1 << 20  # `tarfile` reads a member's long name or attributes whole

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".tar": open,
    **dict.fromkeys((".tar.gz", ".tgz", ".crate"), gzip.open),
    **dict.fromkeys((".tar.bz2", ".tbz2"), bz2.open),
    **dict.fromkeys((".tar.xz", ".txz"), lzma.open),
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, NotImplementedError, RecursionError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)


class _Member(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]
    refused: Failure | None


def list_archive(path: str, settings: Settings) -> Listing:
    """An archive's files, under their own paths. Its `.gitignore` files do not apply."""
    open_tar = _DECOMPRESSORS.get(archive_suffix(path))
    limit = FREE_BYTES + MOST_EXPANSION * os.path.getsize(path)
    selection = Selection(settings)
    files, skipped, ignored = [], [], 0
    try:
        members = (
            _tar_members(open_tar(path, "rb"), limit) if open_tar else _zip_members(path, limit)
        )
        for member in members:
            name = printable_path(member.name).removeprefix("./")
            file = SourceFile(name, member.size, None, member.read)
            if VERSION_CONTROL.intersection(name.split("/")):
                continue
            if not _is_plain_path(name):
                skipped.append(Failure.of(SkipKind.UNREADABLE, ": not a relative path").at(name))
            elif not selection.takes(name):
                ignored += 1
            elif refused := member.refused or refusal_unread(file, settings):
                skipped.append(refused.at(name))
            elif open_tar:  # it can only be read in order, so its files are kept, compressed
                kept = zlib.compress(member.read(), 1)
                files.append(replace(file, read=partial(zlib.decompress, kept)))
            else:
                files.append(file)
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the archive {printable_path(path)!r}: {cause}") from error
    return Listing.of(files, skipped, ignored)


def _is_plain_path(name: str) -> bool:
    """Reports join these to other paths, so none may lead out of the archive."""
    steps = name.replace("\\", "/").split("/")
    return not ({"", ".", ".."}.intersection(steps) or steps[0][1:] == ":" or "\0" in name)


def _require_within_limits(members: int, size: int, limit: int) -> None:
    remedy = "unpack it yourself if you trust it"
    if members > MOST_MEMBERS:
        raise ValueError(f"it has over {MOST_MEMBERS:,} members: {remedy}")
    if size > limit:
        raise ValueError(f"it expands to over {MOST_EXPANSION} times its size: {remedy}")


def _zip_members(path: str, limit: int) -> Iterator[_Member]:
    archive = zipfile.ZipFile(path)  # it closes when the last of its files is dropped
    entries = archive.infolist()
    _require_within_limits(len(entries), sum(entry.file_size for entry in entries), limit)
    for entry in entries:
        if entry.filename.endswith("/"):
            continue
        refused = None
        if stat.S_ISLNK(entry.external_attr >> 16):
            refused = Failure.of(SkipKind.LINK, ": not followed")
        elif entry.flag_bits & 1:
            refused = Failure.of(SkipKind.UNREADABLE, ": encrypted")
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # `zipfile` puts no bound on what one read of the other methods expands to.
            refused = Failure.of(SkipKind.UNREADABLE, ": compressed by another method than deflate")
        yield _Member(entry.filename, entry.file_size, partial(_read_zip, archive, entry), refused)


def _read_zip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # bounded, should the stated size be false
    except _DAMAGE as error:
        raise OSError(errno.EIO, f"damaged in its archive ({error})") from error


class _BoundedStream(io.RawIOBase):
    """Gives no more than `end` bytes in all."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0
        self.end = _MOST_HEADER_BYTES

    def read(self, size: int = -1) -> bytes:
        self._position += len(data := self._stream.read(size))
        if self._position > self.end:
            raise ValueError("a member's header is too long")
        return data


def _tar_members(stream: IO[bytes], limit: int) -> Iterator[_Member]:
    """Each can be read only until the next is asked for."""
    bounded = _BoundedStream(stream)
    with stream, tarfile.open(fileobj=bounded, mode="r|") as archive:
        size = 0
        for count, entry in enumerate(archive, 1):
            size = max(size + entry.size, archive.offset)  # a sparse file is larger than its data
            _require_within_limits(count, size, limit)
            bounded.end = archive.offset + _MOST_HEADER_BYTES
            refused = None
            if entry.issym() or entry.islnk():
                refused = Failure.of(SkipKind.LINK, ": not followed")
            elif not entry.isfile():
                refused = Failure.of(SkipKind.SPECIAL_FILE)
            if not entry.isdir():
                yield _Member(entry.name, entry.size, partial(_read_tar, archive, entry), refused)
        # `tarfile` takes a damaged header, or none, for the end. The real end is all zeros.
        rest = archive.fileobj.read(tarfile.BLOCKSIZE)
        if not rest or any(rest):
            raise ValueError("it is damaged or cut short")


def _read_tar(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    stream = archive.extractfile(entry)
    assert stream is not None, "only regular files are read"
    return stream.read()
