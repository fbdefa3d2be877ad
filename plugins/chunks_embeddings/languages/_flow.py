"""JavaScript with Flow's annotations, nearly all of which the TypeScript grammar reads."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.languages import tsx
from clonegraph.plugins.chunks_embeddings.languages._rules import is_text
from clonegraph.plugins.chunks_embeddings.stream import blank

if TYPE_CHECKING:
    from tree_sitter import Node

_ONLY_FLOW = re.compile(
    rb"(?<=[\n{|,])[ \t]*(?:static )?([-+])(?=[\w$]+\??:|\[\w+:)"  # variance: `+size: number`
    rb"|\b(opaque)(?= type )|(: ?%checks|%checks)\b"
    rb"|(?<=\w)(<>)(?=[,;)=| ])"  # default type arguments
    rb"|(?<=[{,])\s*(\.\.\.)(?=\s*\})"  # an inexact object type
)


def _hide_flow(shown: bytes, root: Node) -> bytes:
    mended = bytearray(shown)
    for found in _ONLY_FLOW.finditer(shown):
        span = found.span(found.lastindex or 0)
        if not is_text(root, *span):
            blank(mended, *span)
    return bytes(mended)


LANGUAGE = replace(tsx.LANGUAGE, name="flow", recover=_hide_flow)
