"""`serve --brief`: any tool's answer, schema and description in the size that an agent can use."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import clonegraph
from clonegraph.frontend.mcp_server.documents import Document, chunks_in

MOST_CHARACTERS = 20_000
_LEFT_OUT = ("hashes", "begin_byte", "end_byte")
# A chunk has these only when they say something.
_OPTIONAL = ("parent_symbol", "differences", "bundles", "signature", "first_lines")
_LONG_REST = 400  # characters of a description


def text_of(document: object) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False)


def shortened(
    result: clonegraph.Result, document: Document, store: clonegraph.Store | clonegraph.Endpoint
) -> Document:
    """Without hashes and offsets, and with the start of each match, which an endpoint lacks."""
    chunks = list(chunks_in(result, document))
    matches = [chunk for chunk, shown in chunks if _is_match(shown)]
    previews = {}
    if matches and isinstance(store, clonegraph.Store):
        previews = clonegraph.previews(store, matches)
    for chunk, shown in chunks:
        if preview := previews.get(chunk):
            shown |= preview.to_json()
        if shown.get("bundles") == [chunk.bundle]:
            del shown["bundles"]
        for key in (*_LEFT_OUT, *(key for key in _OPTIONAL if not shown.get(key))):
            shown.pop(key, None)
    document.pop("iri", None)
    return document


def _is_match(keys: Mapping[str, object]) -> bool:
    return "score" in keys or "matched_on" in keys


def page(answer: Callable[..., Document], arguments: dict[str, Any]) -> Document:
    """The longest page that fits, with where the next begins. Failing that, it is cut."""
    if "offset" not in arguments or "limit" not in arguments:
        return _cut(answer(**arguments))
    limit, offset = arguments["limit"], arguments["offset"]
    while True:
        document = answer(**arguments | {"limit": limit})
        total = document.get("total")
        has_more = document.get("truncated") if total is None else offset + limit < total
        document = {"next_offset": offset + limit if has_more else None} | document
        shown = limit if total is None else min(limit, total - offset)
        if (size := len(text_of(document))) <= MOST_CHARACTERS or shown <= 1:
            return _cut(document)
        limit = max(1, min(shown - 1, shown * MOST_CHARACTERS // size))


def _cut(document: Document) -> Document:
    """Shorten the longest list or text until the rest fits, and name in `cut` what was."""
    while (excess := len(text_of(document)) - MOST_CHARACTERS) > 0:
        holder, key, name = _longest(document)
        value = holder[key]
        if not isinstance(value, str | list) or not value:
            break
        holder[key] = value[: len(value) * max(0, (n := len(text_of(value))) - excess) // n]
        document["cut"] = sorted({*document.get("cut", ()), name})
        if "truncated" in document:
            document["truncated"] = True
    return document


def _longest(document: Document) -> tuple[Any, Any, str]:
    """Down through objects, and lists of one item, to the list or text that takes most room."""
    holder: Any = document
    names = []
    while True:
        keys = holder if isinstance(holder, dict) else range(len(holder))
        key = max((len(text_of(holder[k])), k) for k in keys)[1]
        names += [key] if isinstance(key, str) else []
        value = holder[key]
        if not value or not (
            isinstance(value, dict) or (isinstance(value, list) and not value[1:])
        ):
            return holder, key, ".".join(names)
        holder = value


def schema(full: Document, *, paged: bool) -> Document:
    """The output schema of what `shortened` and `page` make of an answer."""
    brief: Document = _schema(full)
    brief["properties"].pop("iri", None)
    brief["required"] = [key for key in brief["required"] if key != "iri"]
    brief["properties"]["cut"] = {"type": "array", "items": {"type": "string"}}
    if paged:
        brief["properties"]["next_offset"] = {"type": ["integer", "null"]}
    return brief


def _schema(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_schema, node))
    if not isinstance(node, dict):
        return node
    node = {key: _schema(value) for key, value in node.items()}
    properties = node.get("properties", {})
    if all(key in properties for key in _LEFT_OUT):
        for key in _LEFT_OUT:
            del properties[key]
        if _is_match(properties):
            properties |= clonegraph.Preview.json_schema()["properties"]
        node["required"] = [k for k in node["required"] if k not in (*_LEFT_OUT, *_OPTIONAL)]
    return node


def description(full: str, *, needs_arguments: bool) -> tuple[str, str]:
    """Its first paragraph, and a long rest, which a call with no arguments gets with its error."""
    first, _, rest = full.partition("\n\n")
    if needs_arguments and len(rest) > _LONG_REST:
        return f"{first} Call it with no arguments to read more.", rest
    return first, ""
