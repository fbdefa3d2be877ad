"""Clone groups, as `duplicates` and `scan` give them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from clonegraph._core.results import NOT_IN_JSON, Chunk, Difference, Level, Missing, Result
from clonegraph._core.skips import Skip
from clonegraph._sources.path_kinds import Category
from clonegraph.model import Tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class Blame(Result):
    """The commit that brought a copy. It and its date are None for one that is not committed."""

    commit: str | None
    date: str | None  # the committer's, in UTC
    original: bool  # it came before every other member of its group


@dataclass(frozen=True, slots=True, kw_only=True)
class Member(Chunk):
    """A copy. Its level, score and differences compare it with the first member of its group."""

    category: Category
    level: Level
    score: float
    differences: tuple[Difference, ...]
    blame: Blame | None = None  # only if it was asked for
    missing: tuple[Missing, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Part(Result):
    """A definition in a near group's first member that every other member has a copy of."""

    symbol: str
    begin_line: int
    end_line: int
    level: Level  # of its weakest copy
    score: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Group(Result):
    """Copies of one piece of code. It takes its weakest member's level and score."""

    id: str
    level: Level
    score: float
    category: Category  # other than `source`, it ranks last
    routine: str | None = None  # why nobody would act on it, such as `sibling-tests`
    saved_tokens: int  # what merging the copies would save
    saved_lines: int
    gain: int = 0  # points for how well a merge would pay. It gives the rank.
    members: tuple[Member, ...]
    parts: tuple[Part, ...] = ()  # they get no group of their own unless they have further copies
    related: tuple[Chunk, ...] = ()  # copies of only some members, or of more code around them


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair(Result):
    """Two functions or methods that match each other directly."""

    a: Chunk
    b: Chunk
    level: Level
    score: float


@dataclass(frozen=True, slots=True, kw_only=True)
class FileCoverage(Result):
    bundle: str
    path: str
    language: str
    lines: int
    duplicated_lines: int  # lines inside a member of a group
    actionable_lines: int = 0  # those of source code, in a group that is not routine


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary(Result):
    bundles: tuple[str, ...]
    level: Level
    min_tokens: int
    threshold: float
    files: int
    chunks: int
    lines: int
    duplicated_lines: int
    duplicated_share: float  # from 0 to 1
    actionable_lines: int = 0  # those of source code, in a group that is not routine
    actionable_share: float = 0.0
    groups: int
    routine_groups: int = 0
    groups_by_level: dict[str, int]
    suppressed: int  # chunks left out by an ignore comment or a path rule
    skipped: int
    files_with_errors: int  # indexed as far as they parse


@dataclass(frozen=True, slots=True, kw_only=True)
class CloneReport(Result):
    """Clone groups, best worth merging first and routine ones last."""

    groups: tuple[Group, ...]
    summary: Summary
    skipped: tuple[Skip, ...]
    warnings: tuple[str, ...]
    # False if routine groups were only counted.
    lists_routine: bool = field(default=True, metadata=NOT_IN_JSON)
    files: tuple[FileCoverage, ...] = field(metadata=NOT_IN_JSON, repr=False)
    # Every directly matching pair, nested ones included, in a fixed order.
    pairs: Callable[[], Iterator[Pair]] = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    # The bytes of a member's whole file. `clonegraph.model.SourceText` decodes them.
    content: Callable[[Chunk], bytes] = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    # The tokens of a member's whole file, or None if it is not code.
    tokens: Callable[[Chunk], Tokens | None] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )
    # A path that opens a chunk's file from the current folder, or None if none does.
    local_path: Callable[[Chunk], str | None] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )

    @property
    def listable(self) -> int:
        """How many groups it would hold with no limit."""
        return self.summary.groups - (0 if self.lists_routine else self.summary.routine_groups)
