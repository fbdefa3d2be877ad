"""Generations of the graph: Oxigraph folders that never change once they are published.

Oxigraph allows no reader beside a writer. So a writer fills a new generation, and readers hold a
shared lock on the folder of theirs, which keeps it from being deleted under them.
"""

import os
import shutil
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from clonegraph._core import posix
from clonegraph._core.store_layout import GENERATIONS_NAME
from clonegraph.errors import StoreError

# For each file of a generation, its size and its CRC-32.
Manifest = Mapping[str, list[int]]

_UNLISTED = ("LOG", "LOCK")  # RocksDB's log and lock file, which hold no data


def generation_path(directory: Path, number: int) -> Path:
    return directory / GENERATIONS_NAME / str(number)


def numbers(directory: Path) -> list[int]:
    """Those of the generations on disk."""
    names = (path.name.partition(".")[0] for path in (directory / GENERATIONS_NAME).glob("*"))
    return [int(name) for name in names if name.isdecimal()]


def damaged(directory: Path, cause: object) -> StoreError:
    return StoreError(
        f"the graph of the store {directory} is damaged ({cause}): run `clonegraph rebuild`"
    )


def lease(path: Path) -> int | None:
    """A descriptor that keeps a generation until it is closed, or None if that is gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    posix.lock(descriptor, shared=True)
    if path.exists():
        return descriptor
    os.close(descriptor)
    return None


def delete_unused(directory: Path, current: int) -> None:
    """Delete every other generation that no reader holds, and whatever a killed writer left."""
    folder = directory / GENERATIONS_NAME
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.name == str(current) or not path.name.partition(".")[0].isdecimal():
            continue
        with suppress(OSError):  # a reader holds it, so a later writer will delete it
            descriptor = os.open(path, os.O_RDONLY)
            try:
                posix.lock(descriptor, wait=False)
                # Rename it under the lock, so that a waiting reader sees that it is gone.
                renamed = path if path.suffix else path.rename(path.with_suffix(".old"))
            finally:
                os.close(descriptor)
            shutil.rmtree(renamed)


def seal(path: Path, previous: Manifest) -> Manifest:
    """Flush a finished generation to disk, and list its files."""
    manifest = {}
    for file in sorted(path.iterdir()):
        if file.name.startswith(_UNLISTED):
            file.unlink()
        elif file.suffix == ".sst" and file.name in previous:
            manifest[file.name] = previous[file.name]  # a hard link to a file that never changes
        else:
            sync(file)
            manifest[file.name] = [file.stat().st_size, _checksum(file)]
    sync(path)
    sync(path.parent)
    return manifest


def find_damage(path: Path, manifest: Manifest, *, thorough: bool = False) -> str | None:
    """What is wrong with a generation's files, by their sizes or, if thorough, their bytes."""
    for name, (size, checksum) in manifest.items():
        file = path / name
        try:
            if (found := file.stat().st_size) != size:
                return f"{name} has {found} bytes in place of {size}"
            # RocksDB checks a table's blocks as it reads them, but may misread its small files.
            if (thorough or file.suffix != ".sst") and _checksum(file) != checksum:
                return f"{name} does not match its checksum"
        except (FileNotFoundError, NotADirectoryError):
            return f"{name} is missing"
    return None


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
