"""The code cells of Jupyter notebooks. Outputs and Markdown cells are never read."""

import json
import re
from collections.abc import Iterator
from typing import Any

from clonegraph.model import SourceText, Tokens
from clonegraph.plugins.chunks_embeddings.embedded.region import Piece, Region

_STRING_PART = re.compile(
    rb"[^\\]+|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.",  # a surrogate pair is one character
)
_CELL_MAGIC = re.compile(rb"\s*%%(?:script[ \t]+)?(\w+)")
# These run the rest of the cell in the notebook's own language.
_WRAPPING_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug"})
# `%matplotlib inline`, `!pip install a` and `len?` are IPython's, and no Python.
_IPYTHON_LINE = re.compile(rb"[ \t]*(?:%%?[a-zA-Z]|![ ]?[\w./{$]|[\w.]+\?\??\s*$)")


class NotNotebookError(Exception):
    pass


def cells(text: SourceText, tokens: Tokens) -> list[Region]:
    """`tokens` are those of the JSON, which say where each string of a source is."""
    try:
        notebook = json.loads(text.text)
        language = _kernel_language(notebook.get("metadata") or {})
        return [
            _cell(language, strings)
            for path, strings in _sources(tokens).items()
            if _at(notebook, path).get("cell_type") == "code"
        ]
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
        raise NotNotebookError from error


def _kernel_language(metadata: Any) -> str:
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return str(kernel.get("language") or info.get("name") or "python").lower()


def _at(value: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        value = value[step]
    return value


def _sources(tokens: Tokens) -> dict[tuple[str | int, ...], list[tuple[int, str]]]:
    """For the path of each cell, the offset and JSON text of each string of its source."""
    sources: dict[tuple[str | int, ...], list[tuple[int, str]]] = {}
    path: list[str | int] = []
    texts = tokens.texts
    for index, word in enumerate(texts):
        if word in ("{", "["):
            path.append("" if word == "{" else 0)
        elif word in ("}", "]"):
            path.pop()
        elif word == ":":
            path[-1] = texts[index - 1][1:-1]
        elif word == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
        elif word[0] == '"':
            match path:
                case ["cells", _, "source", *_]:
                    sources.setdefault(tuple(path[:2]), []).append((tokens.starts[index], word))
                case ["worksheets", _, "cells", _, "input", *_]:  # format 3
                    sources.setdefault(tuple(path[:4]), []).append((tokens.starts[index], word))
    return sources


def _cell(language: str, strings: list[tuple[int, str]]) -> Region:
    lines: list[list[Piece]] = [[]]
    for start, string in strings:
        for piece in _unescaped(string.encode(), start):
            lines[-1].append(piece)
            if piece.code == b"\n":
                lines.append([])
    texts = [b"".join(piece.code for piece in line) for line in lines]
    label = language
    if (magic := _CELL_MAGIC.match(b"".join(texts))) and magic[1].decode() not in _WRAPPING_MAGICS:
        label = magic[1].decode()
    kept = (
        line
        for line, code in zip(lines, texts, strict=True)
        if not (_IPYTHON_LINE if label == "python" else _CELL_MAGIC).match(code)
    )
    return Region(label, (piece for line in kept for piece in line))


def _unescaped(string: bytes, start: int) -> Iterator[Piece]:
    for part in _STRING_PART.finditer(string, 1, len(string) - 1):
        code = part[0]
        if code.startswith(b"\\"):
            code = json.loads(b'"%b"' % code).encode(errors="replace")
        if code != b"\r":
            yield Piece(code, start + part.start(), start + part.end())
