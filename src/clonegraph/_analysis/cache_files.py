"""Bytes by key in the user's cache folder. Whatever goes wrong there is only a miss.

An entry is a file that is renamed into place and starts with a checksum, so runs need no lock.
Entries are spread over shards that each have a share of the size limit. A run thus measures only
the shards that it wrote to, and deletes their least recently used entries.
"""

import logging
import os
import struct
import time
import zlib
from contextlib import suppress
from pathlib import Path

from clonegraph._core.posix import read_at_once

MOST_BYTES = 1 << 30
_SHARDS = 32
_CHECKSUM = struct.Struct("<I")
_BLOCK = 4096  # the least that a file takes on most disks
_USE_RESOLUTION_SECONDS = 3600  # recording every use would make each read a write
# By the first, backup programs pass the folder over. By the second git does, and so does `scan`.
_MARKERS = {"CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n", ".gitignore": "*\n"}


def cache_folder() -> Path | None:
    """None if the cache is off."""
    if os.environ.get("CLONEGRAPH_NO_CACHE", "") not in ("", "0"):
        return None
    if chosen := os.environ.get("CLONEGRAPH_CACHE"):
        return Path(os.path.abspath(os.path.expanduser(chosen)), "analyses")
    from platformdirs import user_cache_path

    return user_cache_path("clonegraph") / "analyses"


class CacheFiles:
    """Keys start with hexadecimal digits. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, int] = {}  # for each shard, the bytes since it was measured
        self._is_writable = True

    def get(self, key: str) -> memoryview | None:
        path = f"{self._shard(key)}/{key}"
        try:
            stored, status = read_at_once(path)
        except OSError:
            return None
        payload = memoryview(stored)[_CHECKSUM.size :]
        if stored[: _CHECKSUM.size] != _checksum(key, payload):
            return None
        if time.time() - status.st_mtime > _USE_RESOLUTION_SECONDS:
            with suppress(OSError):
                os.utime(path)
        return payload

    def put(self, key: str, payload: bytes) -> None:
        shard, share = self._shard(key), MOST_BYTES // _SHARDS
        if not self._is_writable or len(payload) > share:
            return
        # What a killed run leaves under this name is deleted in its turn, like any entry.
        draft = f"{shard}/{os.urandom(8).hex()}.tmp"
        try:
            if shard not in self._written:
                self._make(shard)
            with open(draft, "xb") as file:
                file.writelines((_checksum(key, payload), payload))
            os.replace(draft, f"{shard}/{key}")
        except (FileNotFoundError, IsADirectoryError):  # someone has cleared or changed the folder
            self._written.pop(shard, None)
        except OSError as error:
            self._is_writable = False
            logging.getLogger("clonegraph").warning(
                "cannot write to the cache %s (%s), so the next run is no quicker: set"
                " CLONEGRAPH_CACHE to another folder, or pass --no-cache",
                *(self._folder, error.strerror),
            )
        else:
            self._written[shard] = written = self._written.get(shard, 0) + len(payload) + _BLOCK
            if written > share // 4:
                self._trim(shard)
            return
        with suppress(OSError):
            os.unlink(draft)

    def trim(self) -> None:
        """Bring the shards that were written to within their share of the limit."""
        for shard, written in list(self._written.items()):
            if written:
                self._trim(shard)

    def _shard(self, key: str) -> str:
        return f"{self._folder}/{int(key[:4], 16) % _SHARDS:02}"

    def _make(self, shard: str) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)  # entries hold the code's tokens
        for name, text in _MARKERS.items():
            with suppress(FileExistsError), open(self._folder / name, "x") as file:
                file.write(text)
        os.makedirs(shard, exist_ok=True)

    def _trim(self, shard: str) -> None:
        self._written[shard] = 0
        entries = []
        with suppress(OSError), os.scandir(shard) as found:
            for entry in found:
                with suppress(OSError):  # another run has just deleted it
                    status = entry.stat(follow_symlinks=False)
                    entries.append((status.st_mtime, status.st_size, entry.path))
        room = MOST_BYTES // _SHARDS
        for _, size, path in sorted(entries, reverse=True):
            room -= -(-size // _BLOCK) * _BLOCK
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)


def _checksum(key: str, payload: bytes | memoryview) -> bytes:
    """It covers the key, so that an entry under another's name is damage too."""
    return _CHECKSUM.pack(zlib.crc32(payload, zlib.crc32(key.encode())))
