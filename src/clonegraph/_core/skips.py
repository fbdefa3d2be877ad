"""Files that were left out, and the kinds of reason for that."""

from dataclasses import dataclass, field
from enum import StrEnum

from clonegraph._core.results import NOT_IN_JSON, Result


class SkipKind(StrEnum):
    """Code branches on the kind, and people read the reason. The value is the kind's label."""

    BINARY = "binary"
    GENERATED = "generated"
    MINIFIED = "minified"
    OVERSIZED = "oversized"
    NOT_CODE = "not code in a supported language"
    LINK = "symbolic link"
    SPECIAL_FILE = "not a regular file"
    VANISHED = "vanished"
    IGNORED = "left out by .gitignore"
    WORKTREE = "another worktree of the repository"
    LFS_POINTER = "Git LFS pointer"
    SUBMODULE = "submodule"
    UNMERGED = "unmerged"
    UNREADABLE = "unreadable"
    STALLED = "stalled the parser"
    FAILED = "could not be analysed"

    @property
    def is_failure(self) -> bool:
        """Whether the file was meant to be analysed, and could not be."""
        return self in _FAILURES


_FAILURES = frozenset(
    {SkipKind.SUBMODULE, SkipKind.UNMERGED, SkipKind.UNREADABLE, SkipKind.STALLED, SkipKind.FAILED}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Skip(Result):
    path: str
    reason: str
    kind: SkipKind = field(default=SkipKind.FAILED, metadata=NOT_IN_JSON, compare=False)


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a text has no analysis. It becomes a `Skip` at each path that holds the text."""

    reason: str
    kind: SkipKind = SkipKind.FAILED

    @staticmethod
    def of(kind: SkipKind, detail: str = "") -> "Failure":
        """One whose reason starts with its kind's label. `detail` brings its own punctuation."""
        return Failure(kind + detail, kind)

    def at(self, path: str) -> Skip:
        return Skip(path=path, reason=self.reason, kind=self.kind)
