"""The chunks of a corpus that a clone report may name."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from operator import attrgetter

from clonegraph._core.alphabet import BLINDED, verbatim
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.criteria import Criteria
from clonegraph._sources.path_kinds import Category, PathRules
from clonegraph.model import Role

# A file or class is only a wrapper if it has this few tokens besides its largest definition and
# that is most of it, or if the rest is this small a share of it.
_WRAPPER_TOKENS = 50
_WRAPPER_SHARE = 0.1
_RUST_TEST_MARKS = (
    *(verbatim("test", "]"), verbatim("::", "test", "("), verbatim("bench", "]")),
    verbatim("cfg", "(", "test", ")"),
)
_RUST_TEST_MODULES = verbatim("mod", "tests", "{"), verbatim("mod", "test", "{")


class Selection:
    """The chunks that are large enough and not suppressed, with the category of each."""

    def __init__(
        self,
        files: Sequence[File],
        criteria: Criteria,
        rules_of: Callable[[File], PathRules],
        ages: Mapping[str, int],
    ) -> None:
        """A bundle's age is 0 if it is the latest of its repository that is searched, and so on."""
        self._ages = {bundle: age for bundle, age in ages.items() if age}
        self._rules_of = rules_of
        self.chunks: dict[ChunkRef, None] = {}  # in order of position
        self.suppressed = 0  # how many more there would be without ignore comments and path rules
        # These add next to nothing to the one chunk in them, or hold an ignored one. They are in
        # no group, though a function is still in pairs.
        self.ungrouped: set[ChunkRef] = set()
        self.only_children: dict[ChunkRef, ChunkRef] = {}  # of the files and classes that have one
        for file in files:
            self._add(file, criteria)

    def _add(self, file: File, criteria: Criteria) -> None:
        large = list(filter(criteria.is_large_enough, file.chunks))
        is_suppressed = self._rules_of(file).suppresses(file.path)
        kept = [] if is_suppressed else [chunk for chunk in large if not chunk.fragment.ignored]
        self.suppressed += len(large) - len(kept)
        if not kept:
            return
        self.chunks |= dict.fromkeys(kept)
        children = defaultdict(list)
        for chunk in kept:
            children[chunk.parent].append(chunk)
        for chunk in kept:
            if not chunk.is_function and len(inner := children.get(chunk, [])) == 1:
                self.only_children[chunk] = inner[0]
                if _is_wrapper(chunk, inner[0]):
                    self.ungrouped.add(chunk)
        for ignored in [chunk for chunk in file.chunks if chunk.fragment.ignored]:
            self.ungrouped.update(ignored.ancestors())

    @cached_property
    def categories(self) -> dict[ChunkRef, Category]:
        """They are first needed while workers look for candidates, when there is time to spare."""
        categories: dict[ChunkRef, Category] = {}
        for file, in_file in groupby(self.chunks, attrgetter("file")):
            chunks = list(in_file)
            category = self._rules_of(file).category(file)
            categories |= dict.fromkeys(chunks, category)
            if file.language == "rust" and category == "source":  # it keeps tests beside the code
                for chunk in chunks:
                    parent = chunk.parent
                    if parent and (categories.get(parent) == "test" or is_rust_test(chunk)):
                        categories[chunk] = "test"
        return categories

    def add_block(self, block: ChunkRef) -> None:
        """It has the category of the chunk around it."""
        self.categories[block] = next(filter(None, map(self.categories.get, block.ancestors())))

    @property
    def has_revisions(self) -> bool:
        return bool(self._ages)

    def age(self, chunk: ChunkRef) -> int:
        return self._ages.get(chunk.file.bundle, 0)

    def latest(self, chunks: Sequence[ChunkRef]) -> list[ChunkRef]:
        """Without those that are also among them at a later revision."""
        if not self._ages:
            return list(chunks)
        youngest: dict[object, int] = {}
        for chunk in sorted(chunks, key=self.age):
            youngest.setdefault(chunk.identity, self.age(chunk))
        return [chunk for chunk in chunks if self.age(chunk) == youngest[chunk.identity]]


def _is_wrapper(chunk: ChunkRef, only_child: ChunkRef) -> bool:
    most = max(min(_WRAPPER_TOKENS, only_child.size), chunk.size * _WRAPPER_SHARE)
    return chunk.size - only_child.size < most


def is_rust_test(chunk: ChunkRef) -> bool:
    """In `mod tests`, or with `#[test]`, `#[tokio::test]`, `#[cfg(test)]` or `#[bench]`."""
    header = chunk.span.verbatim[: max(0, chunk.span.blinded.find(BLINDED[Role.NAME]))]
    if any(mark in header for mark in _RUST_TEST_MARKS):
        return True
    # A module is no chunk, so see whether the braces of the last one of tests are still open.
    (blinded, texts), first = chunk.file.analysis.strings, chunk.fragment.first_token
    start = max(texts.rfind(opening, 0, first) for opening in _RUST_TEST_MODULES)
    braces = re.findall("[{}]", blinded[start:first]) if start >= 0 else []
    return bool(braces) and all(accumulate(1 if brace == "{" else -1 for brace in braces))
