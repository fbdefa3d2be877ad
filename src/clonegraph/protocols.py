"""What a plugin provides. Each is a class, made with no arguments, named by an entry point."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol, runtime_checkable

from clonegraph.model import FileAnalysis, FileVersion, Fragment, NormalForms, Triple


@runtime_checkable
class Chunker(Protocol):
    """Cuts and hashes texts (entry point group `clonegraph.chunkers`). Every method is pure."""

    @property
    def scheme(self) -> str:
        """The hash scheme's version. Hashes of different schemes are never compared."""

    def languages(self) -> Collection[str]:
        """The names that `analyze` takes."""

    def detect(self, path: str, content: bytes) -> str:
        """A file's language, `text` if it has none. It runs no parser, so it cannot crash."""

    def analyze(
        self, content: bytes, language: str, *, defer_canonical: bool = False
    ) -> FileAnalysis:
        """Cut a whole file, or raise `AnalysisError`.

        With `defer_canonical`, a fragment whose canonical hash is costly may get a
        `canonical_key` in its place.
        """

    def analyze_snippet(self, content: bytes, language: str) -> FileAnalysis:
        """As `analyze`, for code that may be out of its file: a bare or indented method, say."""

    def canonical_hashes(
        self, content: bytes, language: str, fragments: Sequence[Fragment]
    ) -> list[str | None]:
        """The canonical hashes that `analyze` deferred for these fragments of `content`."""

    def normal_forms(self, content: bytes, language: str) -> list[NormalForms]:
        """The texts that were hashed, for each fragment that `analyze` gives."""


@runtime_checkable
class GraphContributor(Protocol):
    """Describes file versions in RDF (entry point group `clonegraph.graph_contributors`)."""

    def triples(self, file: FileVersion) -> Iterable[Triple]:
        """Triples whose subjects' IRIs start with `file.iri`. They go with the file version."""

    def shapes(self) -> str:
        """SHACL shapes, as Turtle, with one for each predicate that `triples` writes."""


class EmbeddingModel(Protocol):
    """A loaded model. Threads may share it."""

    @property
    def fingerprint(self) -> str:
        """Equal for two models only if their vectors can be compared."""

    def embed(self, text: str) -> Sequence[float]:
        """The vector of a whole text, however long it is."""


@runtime_checkable
class Embedder(Protocol):
    """Loads embedding models (entry point group `clonegraph.embedders`)."""

    def resolve(self, model: str | None) -> str:
        """The full name of a model as users type it, None being the default. It loads nothing."""

    def missing(self) -> str | None:
        """If no model can be loaded on this install, the line that says how to mend that."""

    def load(self, name: str, *, download: bool = True) -> EmbeddingModel:
        """The model of a resolved name, or an `UnavailableError` that gives the remedy."""
