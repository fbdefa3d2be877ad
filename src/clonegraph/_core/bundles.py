"""What a bundle is, and which one a user means."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from clonegraph._core.results import Chunk
from clonegraph.errors import InputError


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    date: str | None  # the committer's, in UTC: 2024-01-31T12:00:00Z. An import has none
    depth: int = 0  # among commits of the same second, a descendant's is higher


@dataclass(frozen=True, slots=True, kw_only=True)
class BundleIdentity:
    """What a bundle is a bundle of."""

    repository: str
    origin: str  # an absolute path, or a URL without credentials
    is_working_tree: bool = False  # `origin` is a folder whose files are the bundle's
    revision: str | None = None  # as typed
    commit: Commit | None = None

    @property
    def name(self) -> str:
        return self.repository if self.revision is None else f"{self.repository}@{self.revision}"


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredBundle(BundleIdentity):
    id: int
    selection: str  # JSON: the `Settings` arguments that chose its files
    files: int
    chunks: int
    lines: int
    indexed_at: str | None = None  # as a commit's date

    @property
    def encoding(self) -> str | None:
        """The setting that it was indexed with."""
        named: str | None = json.loads(self.selection).get("encoding")
        return named


B = TypeVar("B", bound=BundleIdentity)
_NAMES_IN_ERRORS = 20
_FOLDER = ContextVar("folder", default="")


def recency(bundle: BundleIdentity) -> tuple[bool, str, int, bool, str]:
    """A sort key that puts a repository's latest bundle last.

    A URL's `HEAD` has no revision in its name, but takes its place by its date all the same.
    """
    date, depth = (bundle.commit.date, bundle.commit.depth) if bundle.commit else (None, 0)
    return date is None, date or "", depth, bundle.revision is None, bundle.name


def latest(bundles: Collection[B]) -> list[B]:
    """For each repository, its working tree, else its newest commit."""
    by_repository = {bundle.repository: bundle for bundle in sorted(bundles, key=recency)}
    return sorted(by_repository.values(), key=lambda bundle: bundle.name)


def named(bundles: Collection[B], name: str) -> B:
    """The bundle of that name, else the latest of the repository of that name."""
    for bundle in bundles:
        if bundle.name == name:
            return bundle
    if of_repository := [bundle for bundle in bundles if bundle.repository == name]:
        return max(of_repository, key=recency)
    raise InputError(f"there is no bundle {name!r}: {describe(bundles)}")


@contextmanager
def working_in(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Ask this thread's or task's lookups and checks as from a folder, without changing to it.

    The folder decides which bundle is meant, and what a relative path in a question starts from.
    """
    token = _FOLDER.set(os.path.join(_FOLDER.get(), folder))
    try:
        yield
    finally:
        _FOLDER.reset(token)


def located(path: str = os.curdir) -> Path | None:
    """A path's real place. A relative one has none once the current folder has been deleted."""
    try:
        return Path(os.path.realpath(os.path.join(_FOLDER.get(), path)))
    except (OSError, ValueError):
        return None


def path_on_disk(folders: dict[str, str], chunk: Chunk) -> str | None:
    """A stored chunk's file as it opens from here, given the folders of the working trees."""
    if chunk.bundle not in folders:
        return None
    path = os.path.join(folders[chunk.bundle], chunk.path)
    if not os.path.isfile(path):
        return None
    here = located()
    return os.path.relpath(path, here) if here and Path(path).is_relative_to(here) else path


def holding(bundles: Collection[B], path: Path | None) -> B | None:
    """The latest bundle of the innermost indexed folder that an absolute path lies in."""
    if path is None:
        return None
    enclosing = [b for b in latest(bundles) if b.origin and path.is_relative_to(b.origin)]
    depth = max((len(bundle.origin) for bundle in enclosing), default=0)
    innermost = [bundle for bundle in enclosing if len(bundle.origin) == depth]
    return innermost[0] if len(innermost) == 1 else None


def current(bundles: Collection[B], name: str | None) -> B:
    """The bundle named, else the only one, else that of the folder that we are in."""
    if name is not None:
        return named(bundles, name)
    if len(bundles) == 1:
        return next(iter(bundles))
    if (here := holding(bundles, located())) is not None:
        return here
    raise InputError(f"{'name a' if bundles else 'there is no'} bundle: {describe(bundles)}")


def describe(bundles: Collection[BundleIdentity]) -> str:
    """The end of an error message that says which names are valid."""
    names = [bundle.name for bundle in bundles]
    if not names:
        return "the store is empty, so run `clonegraph index PATH` first"
    more = len(names) - _NAMES_IN_ERRORS
    listed = ", ".join(names[:_NAMES_IN_ERRORS])
    return f"the store has {listed}" + (f" and {more} more" if more > 0 else "")
