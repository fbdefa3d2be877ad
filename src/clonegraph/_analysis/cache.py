"""The analyses that earlier runs made, by content, in the user's cache folder."""

import atexit
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from clonegraph._analysis.analysis import AnalysisJob, FreshAnalysis, analyze
from clonegraph._analysis.cache_files import CacheFiles, cache_folder
from clonegraph._analysis.cache_format import decode, decode_analysis, encode, encode_analysis
from clonegraph._core.chunks import ContentKey
from clonegraph._core.memo import Memo
from clonegraph._core.plugins import chunker

T = TypeVar("T")

# The code whose results are kept, besides the plugins.
_OWN_PACKAGES = ("_analysis", "_core", "_match", "_sources", "model")
_PLUGIN_GROUPS = ("clonegraph.chunkers", "clonegraph.languages")


@dataclass(frozen=True, slots=True)
class CacheEntry:
    """Where one analysis is kept, with the parts of it that are worked out later and seldom."""

    files: CacheFiles
    key: str

    def load(self, part: str, expected: type[T]) -> T | None:
        return decode(self.files.get(f"{self.key}.{part}"), expected)

    def save(self, part: str, value: object) -> None:
        self.files.put(f"{self.key}.{part}", encode(value))


def encoded_analysis(job: AnalysisJob) -> bytes:
    """A worker sends what the cache keeps, so that the one process that takes it has less to do."""
    return encode_analysis(analyze(job))


class AnalysisCache:
    def __init__(self, files: CacheFiles, *, defer_canonical: bool) -> None:
        self._files = files
        self._defer_canonical = defer_canonical

    @staticmethod
    def open(*, defer_canonical: bool) -> "AnalysisCache | None":
        """None if the cache is off."""
        if (folder := cache_folder()) is None:
            return None
        return AnalysisCache(_files_in(folder), defer_canonical=defer_canonical)

    def get(self, content: ContentKey) -> FreshAnalysis | None:
        entry = self._entry(content)
        stored = self._files.get(entry.key)
        found = None if stored is None else decode_analysis(stored)
        return found and found.kept_at(entry)

    def put(self, content: ContentKey, encoded: bytes) -> CacheEntry:
        entry = self._entry(content)
        self._files.put(entry.key, encoded)
        return entry

    def _entry(self, content: ContentKey) -> CacheEntry:
        return _entry(self._files, (self._defer_canonical, content))


@contextmanager
def kept_memo(question: object) -> Iterator[Memo]:
    """What the last run with this question worked out. This one leaves its own for the next."""
    if (folder := cache_folder()) is None:
        yield Memo()
        return
    entry = _entry(_files_in(folder), question)
    memo = Memo(entry.load("memo", dict[int, Any]))
    yield memo
    if memo.has_news:
        entry.save("memo", memo.used)


def _entry(files: CacheFiles, subject: object) -> CacheEntry:
    digest = hashlib.sha256(repr((_version(), subject)).encode())
    return CacheEntry(files, digest.hexdigest()[:40])


@cache
def _files_in(folder: Path) -> CacheFiles:
    files = CacheFiles(folder)
    atexit.register(files.trim)
    return files


@cache
def _version() -> str:
    """A digest of all that shapes an analysis: Python, the installed packages, and our own code.

    Source is read because a version number stays the same while a checkout or a plugin is edited.
    """
    digest = hashlib.sha256(repr((sys.version, sys.byteorder, chunker().scheme)).encode())
    digest.update(repr(sorted(_distributions())).encode())
    for file in _source_files():
        with suppress(OSError):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def _distributions() -> set[str]:
    """The names of their metadata folders hold their versions, and are quick to list."""
    names: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            names.update(n for n in os.listdir(folder) if n.endswith((".dist-info", ".egg-info")))
    return names


def _source_files() -> Iterator[Path]:
    from importlib.metadata import entry_points

    for package in _OWN_PACKAGES:
        yield from sorted((Path(__file__).parents[1] / package).rglob("*.py"))
    installed = entry_points()
    plugins = (entry for group in _PLUGIN_GROUPS for entry in installed.select(group=group))
    for name in sorted({entry.module for entry in plugins}):
        module = import_module(name)
        if module.__file__ is not None:
            file = Path(module.__file__)
            yield from sorted(file.parent.rglob("*.py")) if module.__package__ else (file,)
