"""What a check is about, and what it could not cover."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.skips import Skip

_REASONS_SHOWN = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """The checked code. Its files are also in the corpus, so two copies in it match."""

    files: Collection[File]  # in order
    candidates: Sequence[ChunkRef]  # in order, so each comes before those inside it
    earlier: Mapping[ChunkRef, ChunkRef]  # for a chunk in `files`, what it replaces
    earlier_files: Collection[File]  # all that `files` replace
    only_new: bool = False  # two chunks that were copies before are no finding
    foreign: Collection[str] = ()  # the bundles of other repositories
    wants_hints: bool = True
    in_editor: bool = False  # each finding is read alone, and has room for its copies

    @property
    def most_listed(self) -> int:
        """Of each candidate's matches. An agent's answer has to fit its context."""
        return 20 if self.in_editor else 3

    def before(self, chunk: ChunkRef) -> ChunkRef | None:
        is_checked = chunk.file in self.files
        return self.earlier.get(chunk) if is_checked else chunk


@dataclass(slots=True)
class Notes:
    unchecked: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def cannot_check(self, skip: Skip) -> None:
        self.unchecked.append(f"{skip.path}: {skip.reason}")
        self.skipped.append(skip)

    def does_not_parse(self, chunk: ChunkRef) -> None:
        file, fragment = chunk.file, chunk.fragment
        what = (
            "it" if fragment.kind == "file" else f"{fragment.symbol} (line {fragment.begin_line})"
        )
        self.unchecked.append(f"{file.path}: {what} does not parse as {chunk.language}")

    @property
    def reason(self) -> str | None:
        reasons = list(dict.fromkeys(self.unchecked))
        if more := len(reasons[_REASONS_SHOWN:]):
            reasons[_REASONS_SHOWN:] = [f"and {more} more"]
        return "; ".join(reasons) or None


def is_broken(chunk: ChunkRef) -> bool:
    """Whether code has a syntax error, be it one that only the canonical form's parser sees."""
    fragment = chunk.fragment
    return fragment.has_errors or (chunk.is_function and fragment.canonical is None)
