"""The answers of `moves` and `history`."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from clonegraph._core.results import NOT_IN_JSON, Chunk, Level, Result
from clonegraph._core.skips import Skip

ChangeKind = Literal["moved", "renamed", "moved-renamed", "modified", "copied", "added", "removed"]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(Result):
    """What became of one function. An added or removed one has one side, and no level or score."""

    change: ChangeKind
    before: Chunk | None
    after: Chunk | None
    level: Level | None  # `near` for any edit that changes all three hashes
    score: float | None
    confidence: float  # that the two sides are one function, from 0 to 1
    formatting_only: bool = False  # the tokens differ, but only as a formatter would change them


@dataclass(frozen=True, slots=True, kw_only=True)
class ContainerChange(Change):
    """A file or class that was moved, renamed, added or removed as a whole."""

    functions: int
    members: tuple[Change, ...] = field(metadata=NOT_IN_JSON)  # those functions' own changes


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision(Result):
    name: str  # the bundle's, or the revision as typed
    commit: str | None
    date: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveReport(Result):
    old: Revision
    new: Revision
    changes: tuple[Change, ...]
    containers: tuple[ContainerChange, ...]
    counts: dict[str, int]  # of all the changes, by kind, whatever was asked for
    skipped: tuple[Skip, ...]  # not read on one side or both, so not compared
    warnings: tuple[str, ...]
    statements: tuple[Change, ...] = ()  # runs of statements outside functions, as blocks


@dataclass(frozen=True, slots=True, kw_only=True)
class Version(Result):
    """A function as one commit left it. `change` says how it came from the version before."""

    chunk: Chunk
    commit: str | None  # None for a working tree
    change: ChangeKind
    level: Level | None
    score: float | None
    valid_from: str | None
    valid_until: str | None  # None while no later commit is known to change it
    confidence: float
    copied_from: Chunk | None = None
    formatting_only: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Lineage(Result):
    versions: tuple[Version, ...]  # newest first
    complete: bool  # False if the last version may be older than the history that was searched
    warnings: tuple[str, ...]
