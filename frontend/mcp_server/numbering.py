"""Keeping a `chunk_idx` true after the index run that the agent did not ask for."""

from contextlib import suppress
from typing import Any

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.mcp_server.documents import Document, chunks_in


class Numbering:
    """What each `chunk_idx` stood for when an answer last gave it."""

    def __init__(self, store: clonegraph.Store) -> None:
        self._store = store
        self._given: dict[tuple[str, int], tuple[str, str | None]] = {}

    def record(self, result: clonegraph.Result, document: Document) -> None:
        for chunk, _ in chunks_in(result, document):
            if chunk.chunk_idx is not None and chunk.kind != "block":
                self._given[chunk.bundle, chunk.chunk_idx] = _name(chunk)

    def corrected(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments, with a path and symbol for a number that has come to mean another."""
        number, bundle = arguments.get("chunk_idx"), arguments.get("bundle")
        if number is None or arguments.get("path") is not None:
            return arguments
        if bundle is None and (here := clonegraph.locate(self._store).bundle):
            bundle = here.name
        if bundle is None or (meant := self._given.get((bundle, number))) is None:
            return arguments
        with suppress(InputError):
            if _name(clonegraph.chunk_detail(self._store, number, bundle=bundle).chunk) == meant:
                return arguments
        path, symbol = meant
        return arguments | {"chunk_idx": None, "bundle": bundle, "path": path, "symbol": symbol}


def _name(chunk: clonegraph.Chunk) -> tuple[str, str | None]:
    return chunk.path, None if chunk.kind == "file" else chunk.qualified_name
