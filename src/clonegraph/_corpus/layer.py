"""A layer of a corpus: some files, with the indexes that propose candidates among them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from clonegraph._core.chunks import Analysis, ChunkRef, File, Hash
from clonegraph._core.skips import Skip
from clonegraph._core.tokens import TokenSpan

if TYPE_CHECKING:
    from clonegraph._match.chunk_index import ChunkIndex, ChunkKey
    from clonegraph._match.routine_idioms import Idioms
    from clonegraph._match.seeds import Anchor, SeedTable
    from clonegraph._match.signature_table import SignatureTable

# A whole file, by its bundle and path, or a single chunk.
Hidden = tuple[str, str] | ChunkRef
# Given a span and a threshold, the chunks that could be near clones, roughly closest first.
NearSearch = Callable[[TokenSpan, float], Iterable[ChunkRef]]
# Given seeds and the least size of a block, the files in which they may lead to one.
BlockSearch = Callable[[Any, int], Iterable[tuple[File, "Anchor"]]]


class Layer:
    """A folder, a git tree, a staged change or a snippet. Threads may share it.

    Each index is built when it is first needed. A stored bundle overrides how chunks are found.
    """

    def __init__(
        self, entries: Iterable[File | Skip] = (), *, hides: Collection[Hidden] | None = None
    ) -> None:
        """`hides` is what it replaces in lower layers: by default the paths of its own files."""
        self._entries = list(entries)
        if hides is None:
            hides = {(e.bundle, e.path) for e in self._entries if isinstance(e, File)}
        self.hides = hides

    @cached_property
    def files(self) -> list[File]:
        return [entry for entry in self._entries if isinstance(entry, File)]

    @cached_property
    def skipped(self) -> list[Skip]:
        return [entry for entry in self._entries if isinstance(entry, Skip)]

    def file(self, bundle: str, path: str) -> File | None:
        return self._by_path.get((bundle, path))

    def with_hashes(self, hashes: Sequence[Hash]) -> list[ChunkRef]:
        """The chunks that have any of these hashes, strictest first, and perhaps a few others."""
        return list(self.indexed(self.index.with_hashes(hashes))) if self.files else []

    def near_search(self, hidden: Set[File]) -> NearSearch:
        """It passes over the contents that only hidden files have."""
        if not self.files:
            return lambda *_: ()
        table = self._signatures
        mask = table.mask(self._visible_analyses(hidden))
        return lambda query, threshold: self.indexed(table.candidates(mask, query, threshold))

    def block_search(self, hidden: Set[File]) -> BlockSearch:
        table = self._seeds
        mask = table.mask(self._visible_analyses(hidden))
        files_of = cache(lambda n: [file for file in self._files_with(n) if file not in hidden])
        return lambda seeds, least_tokens: (
            (file, anchor)
            for anchor in table.anchors_with(mask, seeds, least_tokens)
            for file in files_of(anchor.b_number)
        )

    def functions_named(self, names: Collection[str]) -> Iterable[ChunkRef]:
        return (f for file in self.files for f in file.functions if f.fragment.symbol in names)

    def _visible_analyses(self, hidden: Set[File]) -> Collection[int]:
        return [n for n, (_, files) in enumerate(self._analyses) if not hidden >= set(files)]

    def _files_with(self, analysis_number: int) -> list[File]:
        return self._analyses[analysis_number][1]

    @cached_property
    def _seeds(self) -> "SeedTable":
        from clonegraph._match.seeds import SeedTable

        return SeedTable(enumerate(analysis.seed_row() for analysis, _ in self._analyses))

    @cached_property
    def index(self) -> "ChunkIndex":
        from clonegraph._match.chunk_index import ChunkIndex

        return ChunkIndex([analysis for analysis, _ in self._analyses])

    @cached_property
    def idioms(self) -> "Idioms":
        from clonegraph._match.routine_idioms import Idioms

        return Idioms(self.files)

    def indexed(self, keys: Iterable["ChunkKey"]) -> Iterator[ChunkRef]:
        """The chunks that `index` names, in each file that has their content."""
        return (file.chunk(ordinal) for n, ordinal in keys for file in self._analyses[n][1])

    @cached_property
    def _analyses(self) -> list[tuple[Analysis, list[File]]]:
        files = defaultdict(list)
        for file in self.files:
            files[file.analysis].append(file)
        return list(files.items())

    @cached_property
    def _signatures(self) -> "SignatureTable":
        from clonegraph._match.signature_table import SignatureTable

        code = ((n, found) for n, (found, _) in enumerate(self._analyses) if found.is_code)
        return SignatureTable((n, *analysis.signature_row()) for n, analysis in code)

    @cached_property
    def _by_path(self) -> dict[tuple[str, str], File]:
        return {(file.bundle, file.path): file for file in self.files}
