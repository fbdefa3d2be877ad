"""What the gate answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from clonegraph._core.results import NOT_IN_JSON, Chunk, Match, Result
from clonegraph._core.skips import Skip

Signal = Literal[
    "exact", "lexical", "canonical", "near", "name", "name_words", "calls", "embedding"
]


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckMatch(Match):
    """Existing code that the checked code duplicates."""

    candidate: Chunk  # the code that was checked
    id: str  # for `allow`
    matched_on: tuple[Signal, ...]
    signature: str
    blocks: bool
    short: bool  # one side is under `min_tokens`, so it never blocks
    family: str = ""  # the same for all the matches of copies of one original
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Hint(Chunk):
    """Existing code that may do the same job as the checked code. It never blocks."""

    candidate: Chunk
    matched_on: tuple[Signal, ...]
    signature: str
    message: str
    routine: str | None = None  # if the two do match, why nobody would act on that


@dataclass(frozen=True, slots=True, kw_only=True)
class Drift(Result):
    """A copy that was changed while its twins were not. It never blocks."""

    changed: Chunk
    twins: tuple[Match, ...]  # each compared with the copy as it was before the change
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Allowance(Result):
    """An entry of `clonegraph-allowed.toml`: who accepted which clone over what, when and why."""

    id: str
    clone: str
    over: tuple[str, ...]
    by: str
    date: str
    reason: str
    until: str | None  # the last day on which it counts


@dataclass(frozen=True, slots=True, kw_only=True)
class AllowReport(Result):
    file: str
    allowed: tuple[Allowance, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckReport(Result):
    """`reason` says what could not be checked. With one, the status is never `clear`."""

    status: Literal["clear", "duplicate", "unchecked"]
    blocked: bool
    threshold: float
    matches: tuple[CheckMatch, ...]
    hints: tuple[Hint, ...]
    drift: tuple[Drift, ...]
    reason: str | None
    allowed: tuple[Allowance, ...]  # the entries that took a match out of `matches`
    checked: int  # chunks that were compared
    min_tokens: int
    bundles: tuple[str, ...]  # those that were searched
    skipped: tuple[Skip, ...]  # changed files that were left out
    warnings: tuple[str, ...]
    # A path that opens a chunk's file from the current folder, or None if none does.
    local_path: Callable[[Chunk], str | None] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )
    # The bytes of the file of a chunk that was checked and has a finding.
    content: Callable[[Chunk], bytes] = field(
        default=lambda _: b"", metadata=NOT_IN_JSON, repr=False, compare=False
    )
    # A line of such a chunk that the change's diff holds, or else its first.
    changed_line: Callable[[Chunk], int] = field(
        default=lambda chunk: chunk.begin_line, metadata=NOT_IN_JSON, repr=False, compare=False
    )
