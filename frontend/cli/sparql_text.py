"""SPARQL answers and the list of named queries, for a terminal."""

from __future__ import annotations

from collections.abc import Iterable

import clonegraph
from clonegraph.frontend.terminal import counted, printable

_WIDEST_PADDING = 72  # a longer cell is shown whole, and pushes only its own row aside


def table(result: clonegraph.QueryResult) -> str:
    from rich.cells import cell_len

    if result.form == "ask":
        return str(result.boolean).lower()
    rows = [list(result.variables)]
    for row, cells in zip(result.rows, result.cells(), strict=True):
        kinds = (row[name]["type"] if name in row else None for name in result.variables)
        pairs = zip(kinds, cells, strict=True)
        rows.append([printable(_prefixed(cell) if k == "uri" else cell) for k, cell in pairs])
    widths = [min(max(map(cell_len, c)), _WIDEST_PADDING) for c in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = (
        "  ".join(cell + " " * (n - cell_len(cell)) for cell, n in zip(row, widths, strict=True))
        for row in rows
    )
    ending = counted(len(result.rows), "row") + (", truncated" if result.truncated else "")
    return "\n".join([*map(str.rstrip, lines), f"({ending})"])


def harmless(written: str, output_format: str) -> str:
    """An answer with no character that a terminal obeys, even one at the end of a pipe.

    Each format's own escape keeps its values as they are. CSV has none.
    """
    escape = {"csv": None, "xml": "&#x{:x};"}.get(output_format, "\\u{:04x}")
    lines = (printable(line, "\n\t", escape) for line in written.split("\r\n"))
    return "\r\n".join(lines)


def _prefixed(iri: str) -> str:
    from clonegraph.model import PREFIXES

    for prefix, namespace in PREFIXES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    return iri


def describe_queries(queries: Iterable[clonegraph.NamedQuery]) -> str:
    lines = []
    for query in queries:
        lines += [query.name, f"  {query.description}"]
        for parameter in query.parameters:
            note = f" [default: {parameter.default}]" if parameter.default else ""
            note = " [required]" if parameter.required else note
            value = parameter.type.upper()
            lines.append(f"  --param {parameter.name}={value}: {parameter.description}{note}")
    return "\n".join(lines)
