"""The code that one question searches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from clonegraph._core.chunks import ChunkRef, File, Hash
from clonegraph._core.skips import Skip
from clonegraph._core.tokens import TokenSpan
from clonegraph._corpus.layer import BlockSearch, Layer, NearSearch

if TYPE_CHECKING:
    from clonegraph._analysis.workers import Executor
    from clonegraph._match.seeds import Anchor


@dataclass(frozen=True)
class Corpus:
    """Layers of files, uppermost first. An upper layer hides what it replaces in a lower one.

    A check of unsaved code has three: the code, the files edited since indexing, and the bundle.
    """

    layers: Sequence[Layer]
    executor: "Executor | None" = None  # needed if any canonical hashes were deferred
    warnings: list[str] = field(default_factory=list)
    skips: Callable[[], Iterable[Skip]] | None = None  # where they are not those of all the layers

    @cached_property
    def files(self) -> list[File]:
        """In order of bundle and path."""
        visible = (
            file
            for depth, layer in enumerate(self.layers)
            for file in layer.files
            if not any((file.bundle, file.path) in upper.hides for upper in self.layers[:depth])
        )
        return sorted(visible, key=lambda file: (file.bundle, file.path))

    @property
    def skipped(self) -> tuple[Skip, ...]:
        if self.skips is not None:
            return tuple(self.skips())
        return tuple(skip for layer in self.layers for skip in layer.skipped)

    def file(self, bundle: str, path: str) -> File | None:
        for layer in self.layers:
            if (file := layer.file(bundle, path)) or (bundle, path) in layer.hides:
                return file
        return None

    def visible(self, layer: Layer, chunks: Iterable[ChunkRef]) -> Iterable[ChunkRef]:
        """Those of a layer's chunks that no upper layer hides."""
        above = [upper.hides for upper in self.layers[: self.layers.index(layer)] if upper.hides]
        if not above:
            return chunks
        return (
            chunk
            for chunk in chunks
            if not any(chunk in h or (chunk.file.bundle, chunk.file.path) in h for h in above)
        )

    def search(self, ask: Callable[[Layer], Iterable[ChunkRef]]) -> Iterator[ChunkRef]:
        """The visible chunks that each layer gives."""
        return (chunk for layer in self.layers for chunk in self.visible(layer, ask(layer)))

    def hidden_files(self, layer: Layer) -> set[File]:
        hides = (key for upper in self.layers[: self.layers.index(layer)] for key in upper.hides)
        return set(filter(None, (layer.file(*key) for key in hides if isinstance(key, tuple))))

    def near_candidates(self, query: TokenSpan, threshold: float) -> Iterator[Iterable[ChunkRef]]:
        """Those of each layer in turn."""
        for layer, search in zip(self.layers, self._near_searches, strict=True):
            yield self.visible(layer, search(query, threshold))

    @cached_property
    def _near_searches(self) -> list[NearSearch]:
        return [layer.near_search(self.hidden_files(layer)) for layer in self.layers]

    def block_anchors(self, seeds: Any, least_tokens: int) -> Iterator[tuple[File, "Anchor"]]:
        """The visible files that share enough of these seeds, and where."""
        for search in self._block_searches if len(seeds) else ():
            yield from search(seeds, least_tokens)

    @cached_property
    def _block_searches(self) -> list[BlockSearch]:
        return [layer.block_search(self.hidden_files(layer)) for layer in self.layers]

    def with_hashes(self, hashes: Sequence[Hash]) -> list[ChunkRef]:
        """The chunks that have any of these hashes."""
        found = list(self.search(lambda layer: layer.with_hashes(hashes)))
        self.complete(found)
        return [c for c in found if any(getattr(c.fragment, h.level) == h.value for h in hashes)]

    def complete(self, chunks: Iterable[ChunkRef]) -> None:
        """Give these chunks the canonical hashes that were deferred."""
        if self.executor is not None:
            from clonegraph._analysis.deferred import complete_hashes

            for file, failure in complete_hashes(chunks, self.executor):
                self.warnings.append(f"{file.path} has no canonical hashes: {failure.reason}")
