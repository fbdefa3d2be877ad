"""Making Kotlin that is newer than the grammar read as older Kotlin."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.stream import blank

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING = rb'''"{3}(?s:.*?)"{3,}|"(?:\\.|[^"\\\n])*+"'''
_NEWER = re.compile(
    rb"(?P<dollars>\$+)(?:%s)|%s|'(?:\\.|[^'\\\n])'|//[^\n]*|/\*(?s:.*?)\*/"
    % (_STRING, _STRING)
    + rb"|(?m:^)[ \t]*+(?:(?P<context>context\((?:[^()\n]|\([^()\n]*\))*+\))(?=\s+[@a-z])"
    rb"|(?P<otherwise>else if)(?= [^{\n]*->)"
    rb"|(?:!?is |!?in )?[\w.<>?*]++(?<!else)(?P<guard> if)(?= [^{\n]*->))"
)


def hide_newer_syntax(shown: bytes, root: Node) -> bytes:
    """Multi-dollar strings, context parameters, and guards in `when`."""
    mended = bytearray(shown)
    for found in _NEWER.finditer(shown):
        if found.lastgroup == "dollars":
            mended[found.start() : found.end()] = found[0].replace(b"$", b" ")
        elif found.lastgroup:
            start, end = found.span(found.lastgroup)
            blank(mended, start, end)
            if found.lastgroup == "guard":  # `is A if b ->` reads as `is A,   b ->`
                mended[start] = ord(",")
    return bytes(mended)
