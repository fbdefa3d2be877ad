"""What the HTML report's script reads: an index, and the code in compressed blocks.

The page unpacks a block only when it shows a copy from it, so it opens at once however much code
it holds. It highlights and aligns by the tokens that the scorer compared. `assets/data.js` and
`assets/code.js` read these shapes.
"""

from __future__ import annotations

import base64
import json
import os
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, compress, count, groupby, islice
from operator import attrgetter, sub
from typing import Any

import clonegraph
from clonegraph.frontend.reports import listing, wording
from clonegraph.frontend.terminal import printable
from clonegraph.model import Role, SourceText, Tokens

_BLOCK_SIZE = 256 * 1024
_MOST_DIFFERENCES = 200
# The layout tokens that open and close an indented block get roles of their own.
_NESTING_ROLES = {"\v": len(Role), "\f": len(Role) + 1}

_Key = tuple[int, int]  # a block, and a position in it
_file_of = attrgetter("bundle", "path")
_text_of = attrgetter("hashes.exact", "language")


class _Blocks:
    def __init__(self) -> None:
        self._packed: list[str] = []
        self._pending: list[str] = []
        self._size = 0

    def add(self, value: Any) -> _Key:
        if self._size >= _BLOCK_SIZE:
            self._pack()
        self._pending.append(json.dumps(value, separators=(",", ":")))
        self._size += len(self._pending[-1])
        return len(self._packed), len(self._pending) - 1

    def finish(self) -> list[str]:
        self._pack()
        return self._packed

    def _pack(self) -> None:
        packed = zlib.compress(f"[{','.join(self._pending)}]".encode())
        self._packed.append(base64.b64encode(packed).decode())
        self._pending, self._size = [], 0


def page_data(report: clonegraph.CloneReport) -> tuple[dict[str, Any], list[str]]:
    blocks = _Blocks()
    snippets = _add_snippets(report, blocks)
    bundles = {name: number for number, name in enumerate(report.summary.bundles)}
    files = {_file_of(file): number for number, file in enumerate(report.files)}
    lexical_classes: defaultdict[str, int] = defaultdict(count().__next__)
    members = [member for group in report.groups for member in group.members]
    folders = _local_folders(report, members)

    def copy(member: clonegraph.Member) -> dict[str, Any]:
        snippet, definitions = snippets[_text_of(member)]
        return {
            "file": files[_file_of(member)],
            "name": wording.name(member),
            "kind": member.kind,
            "language": member.language,
            "begin": member.begin_line,
            "end": member.end_line,
            "level": member.level,
            "likeness": wording.likeness(member.level, member.score),
            "category": member.category,
            "lexical": lexical_classes[member.hashes.lexical],
            "snippet": snippet,
            "definitions": [name for name in definitions if name != member.symbol],
            "changes": blocks.add(_changes(member)) if member.differences else None,
            "missing": [(printable(found.statement), found.line) for found in member.missing],
        }

    def facts(group: clonegraph.Group) -> dict[str, Any]:
        return {
            "id": group.id,
            "level": group.level,
            "score": group.score,
            "likeness": wording.likeness(group.level, group.score),
            "category": group.category,
            "routine": group.routine,
            "savedTokens": group.saved_tokens,
            "savedLines": group.saved_lines,
            "note": " ".join(wording.score_notes(report.summary, [group])),
            "parts": ": ".join(wording.shared_parts(group)) if group.parts else "",
            "lacks": wording.lacks(group) if any(m.missing for m in group.members) else "",
            "size": len(group.members),
        }

    def coverage(file: clonegraph.FileCoverage) -> dict[str, Any]:
        return {
            "bundle": bundles[file.bundle],
            "path": printable(file.path),
            "lines": file.lines,
            "duplicated": file.duplicated_lines,
            "actionable": file.actionable_lines,
        }

    index = {
        "bundles": [{"name": printable(name), "folder": folders.get(name)} for name in bundles],
        "workingFolder": _working_folder(),
        "leftOut": report.summary.groups - len(report.groups),
        "files": _table(map(coverage, report.files)),
        "groups": _table(map(facts, report.groups)),
        "copies": _table(map(copy, members)),
    }
    return index, blocks.finish()


def _working_folder() -> str:
    try:
        return printable(os.getcwd())
    except FileNotFoundError:
        return ""


def _table(records: Iterable[dict[str, Any]]) -> list[list[Any]]:
    """The fields' names, and then a row of values for each record."""
    rows: list[list[Any]] = []
    for record in records:
        rows += [list(record.values())] if rows else [list(record), list(record.values())]
    return rows


def _local_folders(
    report: clonegraph.CloneReport, members: Iterable[clonegraph.Member]
) -> dict[str, str]:
    """For each bundle that is on disk, what goes before its paths to open them from here."""
    folders = {}
    for member in members:
        if member.bundle not in folders:
            path = report.local_path(member)
            if path is not None and path.endswith(member.path):
                folders[member.bundle] = printable(path.removesuffix(member.path))
    return folders


def _changes(member: clonegraph.Member) -> list[Any]:
    """The number of distinct differences, and the first ones with their line on each side."""
    distinct = {}
    for found in wording.other_differences(member):
        if (change := (found.kind, found.from_, found.to)) not in distinct:
            distinct[change] = found
    return [len(distinct), _table(map(_change, islice(distinct.values(), _MOST_DIFFERENCES)))]


def _change(found: clonegraph.Difference) -> dict[str, Any]:
    old, new = wording.sides(found)
    whole = printable(found.from_), printable(found.to)
    return {
        "kind": found.kind,
        "from": old,
        "to": new,
        "whole": None if whole == (old, new) else whole,
        "fromLine": found.from_line,
        "line": found.line,
    }


def _add_snippets(
    report: clonegraph.CloneReport, blocks: _Blocks
) -> dict[Any, tuple[_Key, list[str]]]:
    """Add each distinct text once, reading each file once. Each comes with the names it defines."""
    distinct = {_text_of(member): member for group in report.groups for member in group.members}
    added = {}
    for _, in_file in groupby(sorted(distinct.values(), key=_file_of), key=_file_of):
        members = list(in_file)
        source, tokens = SourceText(report.content(members[0])), report.tokens(members[0])
        for member in members:
            snippet, definitions = _snippet(source, tokens, member)
            added[_text_of(member)] = blocks.add(snippet), definitions
    return added


def _snippet(
    source: SourceText, tokens: Tokens | None, chunk: clonegraph.Chunk
) -> tuple[list[Any], list[str]]:
    """The text, then for each token its bytes from the one before, its size and its role."""
    begin, end = source.utf8_offset(chunk.begin_byte), source.utf8_offset(chunk.end_byte)
    indent = listing.indent_at(source, begin)
    text = indent + source.utf8[begin:end].decode()
    if tokens is None:
        return [text], []
    inside = slice(bisect_left(tokens.starts, begin), bisect_left(tokens.starts, end))
    starts, texts, roles = tokens.starts[inside], tokens.texts[inside], tokens.roles[inside]
    snippet = [
        text,
        list(map(sub, starts, chain([begin - len(indent)], starts))),
        list(map(len, map(str.encode, texts))),
        list(map(_NESTING_ROLES.get, texts, roles)),
    ]
    names = compress(texts, map(int(Role.NAME).__eq__, roles))
    return snippet, list(map(printable, dict.fromkeys(names)))
