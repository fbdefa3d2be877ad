"""Sets of files with their indexes: those of a store, and those analysed in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from clonegraph._analysis.analysis import Analysis
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.tokens import FileTokens
from clonegraph._match.chunk_index import Directory, Spot
from clonegraph._match.signature_table import MemoryIndex, Similar, similar
from clonegraph._store.near_index import load_strings
from clonegraph._store.store import Snapshot
from clonegraph.model import Fragment


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Document:
    """A file at its place. Each is equal only to itself."""

    bundle: str
    path: str
    language: str
    analysis: Analysis | int = field(repr=False)  # a number is that of a stored one
    first_idx: int | None = None  # if it is a stored bundle's
    read: Callable[[], bytes] | None = field(default=None, repr=False)  # if it is in memory


@dataclass(frozen=True, slots=True)
class Definition:
    """A file, class or function."""

    document: Document
    ordinal: int
    fragment: Fragment = field(compare=False)

    @property
    def is_function(self) -> bool:
        return self.fragment.kind in ("function", "method")

    @property
    def size(self) -> int:
        return self.fragment.token_count

    @property
    def position(self) -> tuple[str, str, int]:
        return self.document.bundle, self.document.path, self.ordinal

    def encloses(self, inner: "Definition") -> bool:
        """Whether the other is this one, or lies within it."""
        return (
            self.document is inner.document
            and self.ordinal <= inner.ordinal
            and inner.fragment.end_byte <= self.fragment.end_byte
        )

    def overlaps(self, other: "Definition") -> bool:
        return self.encloses(other) or other.encloses(self)


class Shelf:
    """Documents whose analyses are all stored, or all in memory. Threads may share it.

    It keeps no snapshot, so that it can outlive the one that it was made in.
    """

    def __init__(self, documents: Iterable[Document], view: Snapshot | None = None) -> None:
        self._documents: defaultdict[int, list[Document]] = defaultdict(list)
        self._analyses: dict[int, Analysis] = {}
        numbers: dict[int, int] = {}  # copies of a file share one analysis
        for document in documents:
            if isinstance(document.analysis, int):
                key = document.analysis
            else:
                key = numbers.setdefault(id(document.analysis), len(numbers))
                self._analyses[key] = document.analysis
            self._documents[key].append(document)
        self._is_stored = view is not None
        self.directory = (
            Directory.of_analyses((key, a.fragments) for key, a in self._analyses.items())
            if view is None
            else Directory.of_stored(view, self._documents)
        )

    @cached_property
    def by_path(self) -> dict[str, Document]:
        return {d.path: d for documents in self._documents.values() for d in documents}

    def placed(self, spots: Iterable[Spot]) -> Iterator[tuple[Document, int]]:
        return ((document, n) for key, n in spots for document in self._documents.get(key, ()))

    def similar(
        self, view: Snapshot | None, sketch: FileTokens, fragment: Fragment, threshold: float
    ) -> list[Similar]:
        if not self._documents:
            return []
        if view is not None and self._is_stored:
            return similar(view, sketch, fragment, threshold, self._documents)
        return self._memory_index.similar(sketch, fragment, threshold)

    def blinded(self, view: Snapshot | None, key: int) -> str:
        if view is not None and self._is_stored:
            return load_strings(view, key)[0]
        sketch = self._analyses[key].sketch
        return "" if sketch is None else sketch.blinded

    @cached_property
    def _memory_index(self) -> MemoryIndex:
        return MemoryIndex(
            (key, analysis.sketch, analysis.fragments)
            for key, analysis in self._analyses.items()
            if analysis.sketch is not None
        )


def bundle_shelf(view: Snapshot, bundle: StoredBundle) -> Shelf:
    def make() -> Shelf:
        documents = (
            Document(
                bundle=bundle.name,
                path=file.path,
                language=file.language,
                analysis=file.analysis_id,
                first_idx=file.first_idx,
            )
            for file in view.files(bundle)
        )
        return Shelf(documents, view)

    return view.keep(("gate shelf", bundle.id), make)


def shelves_of(view: Snapshot | None, documents: Iterable[Document]) -> list[Shelf]:
    listed = list(documents)
    stored = [document for document in listed if isinstance(document.analysis, int)]
    in_memory = Shelf(document for document in listed if not isinstance(document.analysis, int))
    return [in_memory, Shelf(stored, view)] if stored else [in_memory]
