"""The chunks of a corpus that a clone report may name."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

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
        self.categories: dict[ChunkRef, Category] = {}  # in order of position
        self.suppressed = 0  # how many more there would be without ignore comments and path rules
        # These add next to nothing to the one chunk in them, or hold an ignored one. They are in
        # no group, though a function is still in pairs.
        self.ungrouped: set[ChunkRef] = set()
        for file in files:
            self._add(file, criteria, rules_of(file))

    def _add(self, file: File, criteria: Criteria, rules: PathRules) -> None:
        large = list(filter(criteria.is_large_enough, file.chunks))
        kept = [] if rules.suppresses(file.path) else [c for c in large if not c.fragment.ignored]
        self.suppressed += len(large) - len(kept)
        category = rules.category(file)
        self.categories |= dict.fromkeys(kept, category)
        self.ungrouped.update(c for c in kept if not c.is_function and self._is_wrapper(c))
        for ignored in (chunk for chunk in file.chunks if chunk.fragment.ignored):
            self.ungrouped.update(ignored.ancestors())
        if file.language == "rust" and category == "source":  # it keeps tests beside the code
            for chunk in kept:
                if chunk.parent and (
                    self.categories.get(chunk.parent) == "test" or is_rust_test(chunk)
                ):
                    self.categories[chunk] = "test"

    def add_block(self, block: ChunkRef) -> None:
        """It has the category of the chunk around it."""
        self.categories[block] = next(filter(None, map(self.categories.get, block.ancestors())))

    def only_child(self, chunk: ChunkRef) -> ChunkRef | None:
        children = [child for child in chunk.children() if child in self.categories]
        return children[0] if len(children) == 1 else None

    def _is_wrapper(self, chunk: ChunkRef) -> bool:
        inner = self.only_child(chunk)
        return inner is not None and chunk.size - inner.size < max(
            min(_WRAPPER_TOKENS, inner.size), chunk.size * _WRAPPER_SHARE
        )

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
