"""The embedder plugin: ONNX sentence models, run by fastembed, which is imported only on use."""

from __future__ import annotations

import hashlib
import json
import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from clonegraph.errors import InputError, UnavailableError
from clonegraph.plugins.chunks_embeddings import model_files

_DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_ALIASES = (None, "all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2")
_INSTALL = 'run `pip install "fastembed>=0.10"`, or `pip install ".[embeddings]"` in a clone'
# In word pieces. MiniLM was trained on no more, and attention costs the square of the length.
_WINDOW = 256
# A window is cut out as text and tokenized again, which can make a few more pieces of it.
_WINDOW_SLACK = 8
_REGISTRY_LOCK = threading.Lock()


class FastEmbedder:
    """The built-in `clonegraph.protocols.Embedder`."""

    def resolve(self, model: str | None) -> str:
        if model is not None and not model.strip():
            raise InputError("the model's name is empty: give a hub name or a folder")
        if model in _DEFAULT_ALIASES or model is None:
            return _DEFAULT_MODEL
        path = os.path.expanduser(model)
        is_path = os.path.isdir(path) or path.startswith((os.sep, os.curdir))
        return os.path.abspath(path) if is_path else model

    def missing(self) -> str | None:
        from importlib.util import find_spec

        with suppress(ImportError):
            if find_spec("fastembed") is not None:
                return None
        return f"the embeddings extra is not installed: {_INSTALL}"

    def load(self, name: str, *, download: bool = True) -> OnnxModel:
        try:
            import fastembed  # noqa: F401
        except ImportError as error:
            broken = f"the embeddings extra cannot be imported ({error}): {_INSTALL}"
            raise UnavailableError(self.missing() or broken) from error
        folder = model_files.locate(name, download=download)
        try:
            return OnnxModel(folder)
        except Exception as error:  # onnxruntime and tokenizers raise plain exceptions
            cause = " ".join(str(error).split())
            raise UnavailableError(
                f"the model in {folder} cannot be loaded ({cause}): replace its files, or pass"
                " another --model"
            ) from error


class OnnxModel:
    def __init__(self, folder: Path) -> None:
        from fastembed.common.preprocessor_utils import load_tokenizer

        self._folder = folder
        self._recipe = _Recipe(model_files.weights(folder), _pooling(folder))
        self._session = _session(folder, self._recipe)
        self._splitter, _ = load_tokenizer(folder)
        limit = (self._splitter.truncation or {}).get("max_length", _WINDOW)
        self._window: int = min(_WINDOW, limit - _WINDOW_SLACK)
        self._splitter.no_truncation()
        self.embed("probe")  # a model that loads and cannot run fails here, before any work

    @cached_property
    def fingerprint(self) -> str:
        """Of the files' contents: a copied folder keeps its vectors, and a changed one does not."""
        digest = hashlib.sha256(f"{self._recipe.pooling} {self._window}".encode())
        weights = self._folder / self._recipe.weights
        for file in (
            *sorted(weights.parent.glob(f"{weights.name}*")),
            self._folder / "tokenizer.json",
        ):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()

    def embed(self, text: str) -> Sequence[float]:
        import numpy as np

        # One window a run: in a padded batch, the last digits would depend on the neighbours.
        windows = self._windows(text.encode(errors="replace").decode())
        vectors = list(self._session.embed(list(windows), batch_size=1))
        mean: list[float] = np.mean(vectors, axis=0).tolist()
        return mean

    def _windows(self, text: str) -> Iterator[str]:
        """The whole text, in parts of about equal length that the model takes uncut."""
        offsets = self._splitter.encode(text, add_special_tokens=False).offsets
        count = math.ceil(len(offsets) / self._window)
        cuts = [offsets[len(offsets) * n // count][0] for n in range(1, count)]
        return (text[start:end] for start, end in pairwise((0, *cuts, len(text))))


@dataclass(frozen=True, slots=True)
class _Recipe:
    weights: str
    pooling: str


def _pooling(folder: Path) -> str:
    """What a sentence-transformers folder says, else the mean."""
    file = folder / model_files.POOLING
    config = json.loads(file.read_bytes()) if file.exists() else {}
    if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
        return "CLS"
    if config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken":
        return "LAST_TOKEN"
    return "MEAN"


def _session(folder: Path, recipe: _Recipe) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    # fastembed runs only what is in its registry. An entry says how to run, and the path says what.
    entry = f"clonegraph/{recipe.pooling}/{recipe.weights}"
    with _REGISTRY_LOCK:
        if all(known["model"] != entry for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                entry,
                pooling=PoolingType[recipe.pooling],
                normalization=True,
                sources=ModelSource(hf=entry),
                dim=0,
                model_file=recipe.weights,
            )
    # One thread a text: callers embed several at once, which wastes less than splitting each.
    path = str(folder)
    return TextEmbedding(entry, cache_dir=path, specific_model_path=path, threads=1, cuda=False)
