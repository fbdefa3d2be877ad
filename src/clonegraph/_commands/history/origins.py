"""Where one function came from, one revision earlier."""

from collections.abc import Sequence
from dataclasses import dataclass

from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.results import ChangeKind
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.criteria import similarity
from clonegraph._match.pairing.candidates import stable_name

# So alike that no function elsewhere could be a better match: the other files need not be read.
_PLAIN_SCORE = 0.9


@dataclass(frozen=True, slots=True)
class Origin:
    change: ChangeKind | None  # None if it did not change
    old: ChunkRef | None = None
    confidence: float = 1.0
    doubt: str | None = None  # why it may be older than it seems

    @property
    def predecessor(self) -> ChunkRef | None:
        return None if self.change == "copied" else self.old


def unchanged_in(file: File, function: ChunkRef) -> ChunkRef | None:
    """The function in another version of its file, if it has the same place and tokens there."""
    key = function.full_name, function.fragment.lexical
    return next((d for d in file.functions if (d.full_name, d.fragment.lexical) == key), None)


def plain_origin(earlier: Sequence[File], function: ChunkRef) -> Origin | None:
    """The function's namesake in these earlier versions of its file, if it barely changed."""
    comparison = Comparison(FileChanges(earlier, [function.file]))
    link = comparison.link_to(function)
    if (
        link
        and stable_name(link.old) == stable_name(function)
        and similarity(link.old, function).score >= _PLAIN_SCORE
    ):
        return Origin(comparison.kind_of(link.old, function), link.old, link.confidence)
    return None


def origin_among(files: FileChanges, function: ChunkRef) -> Origin:
    """What `moves` would say of it."""
    path = function.file.path
    for skip in files.skipped:
        if skip.path == path:
            return Origin("added", doubt=f"{path} was skipped {skip.reason}")
    file = next(file for file in files.after if file.path == path)
    new = file.chunks[function.ordinal]
    comparison = Comparison(files)
    if link := comparison.link_to(new):
        return Origin(comparison.kind_of(link.old, new), link.old, link.confidence)
    if any(d.path == path and d.has_errors for d in files.before):
        return Origin("added", doubt=f"the version of {path} before it has syntax errors")
    if original := comparison.originals([new]).get(new):
        return Origin("copied", original)
    if files.skipped:
        skip = files.skipped[0]
        return Origin("added", doubt=f"{skip.path}, for one, was skipped {skip.reason}")
    return Origin("added")
