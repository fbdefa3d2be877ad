"""The answers of `unpatched` and `origin`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from clonegraph._core.results import NOT_IN_JSON, Chunk, Result
from clonegraph._core.skips import Skip

CopyState = Literal["unpatched", "unknown", "patched"]
STATES: tuple[CopyState, ...] = ("unpatched", "unknown", "patched")


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceLine(Result):
    line: int
    text: str  # of a very long line, the part that matters


@dataclass(frozen=True, slots=True, kw_only=True)
class EvidenceLine(SourceLine):
    """A copy's line at one of an edit's changes.

    It is `old` code, or `new` code, or beside the place where added code is `missing` or removed
    code is `gone`, or `other` code than either side of the fix has.
    """

    shows: Literal["old", "missing", "new", "gone", "other"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy(Chunk):
    state: CopyState
    score: float  # how like the nearer side of the edit it is, formatting and renames apart
    reason: str
    evidence: tuple[EvidenceLine, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit(Result):
    """A function, or a run of statements, that the fix changed."""

    before: Chunk
    after: Chunk
    removed: tuple[SourceLine, ...]
    added: tuple[SourceLine, ...]
    in_tests: bool
    copies: tuple[Copy, ...]  # unpatched first, then unknown


@dataclass(frozen=True, slots=True, kw_only=True)
class FixReport(Result):
    edits: tuple[Edit, ...]  # those in tests last
    counts: dict[str, int]  # of copies by state, over the edits that are not in tests
    searched: tuple[str, ...]  # the folders or bundles
    files: int
    skipped: tuple[Skip, ...]
    warnings: tuple[str, ...]
    # A copy's path as it opens from the current folder, if it does.
    local_path: Callable[[Chunk], str | None] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin(Result):
    path: str  # a folder, or a file that was copied alone
    repository: str
    bundles: tuple[str, ...]  # several if the code cannot tell them apart
    files: int
    share: float  # of its functions and statements, those that the release has
    changed: tuple[Chunk, ...]  # the functions that the release does not have
    changed_statements: tuple[Chunk, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class OriginReport(Result):
    origins: tuple[Origin, ...]
    skipped: tuple[Skip, ...]
    warnings: tuple[str, ...]
