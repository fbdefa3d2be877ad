"""Comparing two revisions: which function became which, and what to call that."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from clonegraph._commands.history.results import Change, ChangeKind
from clonegraph._core.chunks import ChunkRef, File, by_position, functions_of
from clonegraph._core.skips import Skip
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.matcher import Matcher
from clonegraph._match.criteria import Criteria, similarity
from clonegraph._match.formatting import is_reformatted, without_quotes
from clonegraph._match.pairing.functions import Link, pair_functions

# Short functions are equal by chance. One with another name must be longer to count as a copy,
# and the shortest count only if there is a single original.
LEAST_RENAMED_COPY = 25
_LEAST_COMMON_COPY = 20
_LEAST_COPY = 10
_MOST_ORIGINALS = 50  # that are weighed for one copy


@dataclass(frozen=True, slots=True)
class FileChanges:
    """The files that differ between two revisions, each side in order of path."""

    before: Sequence[File]
    after: Sequence[File]
    # The files that did not change and may hold the originals of these functions.
    unchanged_holders: Callable[[Sequence[ChunkRef]], Iterable[File]] = lambda _: ()
    skipped: tuple[Skip, ...] = ()


class Comparison:
    def __init__(self, files: FileChanges) -> None:
        self.files = files
        self.links = pair_functions(files.before, files.after)
        self._successors = {link.old: link.new for link in self.links}

    @cached_property
    def changes(self) -> dict[tuple[ChunkRef | None, ChunkRef | None], Change]:
        """Each changed function's old and new definition, with its change."""
        found: dict[tuple[ChunkRef | None, ChunkRef | None], Change] = {}
        for link in self.links:
            if kind := self.kind_of(link.old, link.new):
                found[link.old, link.new] = describe(kind, link.old, link.new, link.confidence)
        # A formatter's semicolons can take a callback over the least size of a chunk, or under it.
        reformatted = {c for pair, change in found.items() if change.formatting_only for c in pair}
        for old in functions_of(self.files.before):
            if old not in self._successors and reformatted.isdisjoint(old.ancestors()):
                found[old, None] = describe("removed", old, None)
        linked = set(self._successors.values())
        added = [
            new
            for new in functions_of(self.files.after)
            if new not in linked and reformatted.isdisjoint(new.ancestors())
        ]
        originals = self.originals(added)
        for new in added:
            original = originals.get(new)
            found[original, new] = describe("copied" if original else "added", original, new)
        return found

    def link_to(self, new: ChunkRef) -> Link | None:
        """Where a new function came from: after a pull-up, the most alike of its sources."""
        links = (link for link in self.links if link.new is new)
        return max(links, key=lambda link: similarity(link.old, new).score, default=None)

    def kind_of(self, old: ChunkRef, new: ChunkRef) -> ChangeKind | None:
        """None for a function that kept its place and its tokens."""
        is_renamed = without_quotes(old.fragment.symbol) != without_quotes(new.fragment.symbol)
        if not self._stayed(old, new):
            return "moved-renamed" if is_renamed else "moved"
        if is_renamed:
            return "renamed"
        return None if old.fragment.lexical == new.fragment.lexical else "modified"

    def _stayed(self, old: ChunkRef, new: ChunkRef) -> bool:
        """Whether it is in the same file and class, or in a function that was only renamed."""
        if old.parent and new.parent and self._successors.get(old.parent) is new.parent:
            return self._stayed(old.parent, new.parent)
        was, now = (list(map(without_quotes, chunk.container[1])) for chunk in (old, new))
        return old.file.path == new.file.path and was == now

    def originals(self, added: Sequence[ChunkRef]) -> dict[ChunkRef, ChunkRef]:
        """For each of these that is a copy, the old function that it has the hash of."""
        copies = [new for new in added if new.size >= _LEAST_COPY]
        if not copies:
            return {}
        corpus = Corpus([Layer([*self.files.before, *self.files.unchanged_holders(copies)])])
        gone = set(functions_of(self.files.before)) - self._successors.keys()
        matcher = Matcher(
            corpus, Criteria(level="canonical"), lambda old: old not in gone, budget=_MOST_ORIGINALS
        )
        options = {}
        for new in copies:
            hits = matcher.matches(new).hits
            equal = [hit.chunk for hit in hits if hit.level != "canonical"]
            if len(equal) > 1 and new.size < _LEAST_COMMON_COPY:
                continue
            if not equal and new.size >= LEAST_RENAMED_COPY:
                equal = [hit.chunk for hit in hits]
            if equal:
                options[new] = sorted(equal, key=by_position)
        # The functions of a copied file should all name one original file.
        votes = Counter((old.file, new.file) for new, olds in options.items() for old in olds)
        return {
            new: max(
                olds,
                key=lambda old: (
                    old.fragment.exact == new.fragment.exact,
                    votes[old.file, new.file],
                    old.container[1] == new.container[1],
                ),
            )
            for new, olds in options.items()
        }


def describe(
    kind: ChangeKind, old: ChunkRef | None, new: ChunkRef | None, confidence: float = 1.0
) -> Change:
    level, score = similarity(old, new) if old and new else (None, None)
    return Change(
        change=kind,
        before=old.result() if old else None,
        after=new.result() if new else None,
        level=level,
        score=score,
        confidence=confidence,
        formatting_only=bool(old and new and is_reformatted(old, new)),
    )
