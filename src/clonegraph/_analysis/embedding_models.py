"""The embedder plugin, and the names and identities of its models."""

import hashlib
from dataclasses import dataclass
from functools import cache

from clonegraph._analysis.embedding_text import TEXT_VERSION
from clonegraph._core.plugins import load_plugins
from clonegraph._sources.listing import printable_path
from clonegraph.errors import PluginError
from clonegraph.protocols import Embedder, EmbeddingModel

_BUILT_IN = "fastembed"


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    loaded: EmbeddingModel

    @property
    def identity(self) -> str:
        """Equal for two models only if their vectors of functions can be compared."""
        return hashlib.sha256(f"{TEXT_VERSION} {self.loaded.fingerprint}".encode()).hexdigest()[:16]

    def vector(self, text: str) -> bytes:
        from clonegraph._match.vectors import pack

        return pack(self.loaded.embed(text))


@cache
def embedder() -> Embedder:
    """The built-in embedder, unless another is installed."""
    found: dict[str, Embedder] = load_plugins("clonegraph.embedders", Embedder)
    names = [name for name in found if name != _BUILT_IN] or list(found)
    if len(names) != 1:
        listed = ", ".join(names) or "none; reinstall clonegraph"
        raise PluginError(f"one embedder is needed, and there is: {listed}")
    return found[names[0]]


def model_name(typed: str | None) -> str:
    return printable_path(embedder().resolve(typed))


def load_model(typed: str | None, *, download: bool = True) -> Model:
    """The model, or an `UnavailableError` with the line that fixes it."""
    return Model(model_name(typed), embedder().load(embedder().resolve(typed), download=download))
