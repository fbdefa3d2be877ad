"""Bundles as a layer, whether the store holds them or a SPARQL server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TypeVar

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph.errors import InputError

T = TypeVar("T")


class BundleLayer(Layer, ABC):
    """One consistent state of some bundles, read only as far as a question needs."""

    def __init__(self, bundles: Sequence[StoredBundle]) -> None:
        super().__init__()
        self.bundles = bundles  # in order of name
        self._by_name = {bundle.name: bundle for bundle in bundles}

    @cached_property
    def corpus(self) -> Corpus:
        """What a search of these bundles takes."""
        return Corpus([self])

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why what was read from it so far may be out of date."""
        return ()

    def chosen_by_place(self, bundle: StoredBundle) -> StoredBundle:
        """Note that a question about a folder's files will be answered from this bundle."""
        return bundle

    @abstractmethod
    def only(self, *names: str) -> "BundleLayer":
        """The layer of these bundles alone."""

    @abstractmethod
    def paths(self, bundle: str) -> list[str]: ...

    def chunk_at(self, bundle: str, chunk_idx: int) -> ChunkRef:
        count = self._by_name[bundle].chunks
        if not 0 <= chunk_idx < count:
            valid = f"has 0 to {count - 1}" if count else "has no chunks"
            raise InputError(f"chunk_idx {chunk_idx} is out of range: {bundle!r} {valid}")
        return self._chunk_at(self._by_name[bundle], chunk_idx)

    @abstractmethod
    def _chunk_at(self, bundle: StoredBundle, chunk_idx: int) -> ChunkRef: ...

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, or what it gave before if the bundles cannot have changed since."""
        return make()
