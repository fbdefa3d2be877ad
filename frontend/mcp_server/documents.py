"""Finding the chunks in any tool's answer."""

from collections.abc import Iterator
from typing import Any

import clonegraph

Document = dict[str, Any]


def chunks_in(result: object, document: Any) -> Iterator[tuple[clonegraph.Chunk, Document]]:
    """Each chunk of a result, with its object in the result's JSON."""
    if isinstance(result, clonegraph.Chunk):
        yield result, document
    if isinstance(result, clonegraph.Result):
        for key, inner in document.items():
            if type(inner) in (dict, list) and inner:
                yield from chunks_in(getattr(result, key, None), inner)
    elif isinstance(result, tuple | list):
        for item, inner in zip(result, document, strict=True):
            yield from chunks_in(item, inner)
