"""What the HTML report's script reads: an index, and the code in compressed blocks.

The page unpacks a block only when it shows a copy from it, so it opens at once however much code
it holds. It highlights and aligns by the tokens that the scorer compared. `assets/data.js` and
`assets/code.js` read these shapes.
"""

from __future__ import annotations

import base64
import json
import zlib
from bisect import bisect_left
from collections import defaultdict
from itertools import chain, count, groupby
from operator import attrgetter, sub
from typing import Any

import clonegraph
from clonegraph.frontend.reports import listing, wording
from clonegraph.frontend.terminal import printable
from clonegraph.model import SourceText, Tokens

_BLOCK_SIZE = 256 * 1024
_MOST_DIFFERENCES = 200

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

    def member_row(member: clonegraph.Member) -> list[Any]:
        return [
            files[_file_of(member)],
            wording.name(member),
            member.kind,
            member.begin_line,
            member.end_line,
            member.level,
            wording.likeness(member.level, member.score),
            member.category,
            lexical_classes[member.hashes.lexical],
            snippets[_text_of(member)],
            blocks.add(_changes(member)) if member.differences else None,
        ]

    groups = [
        [
            group.id,
            group.level,
            group.score,
            wording.likeness(group.level, group.score),
            group.category,
            {"tokens": group.saved_tokens, "lines": group.saved_lines},
            " ".join(wording.score_notes(report.summary, [group])),
            ": ".join(wording.shared_parts(group)) if group.parts else "",
            list(map(member_row, group.members)),
        ]
        for group in report.groups
    ]
    index = {
        "bundles": list(map(printable, bundles)),
        "files": [
            [bundles[f.bundle], printable(f.path), f.language, f.lines] for f in report.files
        ],
        "groups": groups,
    }
    return index, blocks.finish()


def _changes(member: clonegraph.Member) -> list[Any]:
    """The number of distinct differences, and the first ones with their line on each side."""
    lines: dict[tuple[str, str, str], tuple[int, int]] = {}
    for found in member.differences:
        lines.setdefault((found.kind, *wording.sides(found)), (found.from_line, found.line))
    return [len(lines), [change + at for change, at in lines.items()][:_MOST_DIFFERENCES]]


def _add_snippets(report: clonegraph.CloneReport, blocks: _Blocks) -> dict[Any, _Key]:
    """Add each distinct text once, reading each file once."""
    distinct = {_text_of(member): member for group in report.groups for member in group.members}
    keys = {}
    for _, in_file in groupby(sorted(distinct.values(), key=_file_of), key=_file_of):
        members = list(in_file)
        source, tokens = SourceText(report.content(members[0])), report.tokens(members[0])
        for member in members:
            keys[_text_of(member)] = blocks.add(_snippet(source, tokens, member))
    return keys


def _snippet(source: SourceText, tokens: Tokens | None, chunk: clonegraph.Chunk) -> list[Any]:
    """The text, then for each token its bytes from the one before, its size and its role."""
    begin, end = source.utf8_offset(chunk.begin_byte), source.utf8_offset(chunk.end_byte)
    indent = listing.indent_at(source, begin)
    text = indent + source.utf8[begin:end].decode()
    if tokens is None:
        return [text]
    inside = slice(bisect_left(tokens.starts, begin), bisect_left(tokens.starts, end))
    starts = tokens.starts[inside]
    return [
        text,
        list(map(sub, starts, chain([begin - len(indent)], starts))),
        list(map(len, map(str.encode, tokens.texts[inside]))),
        list(tokens.roles[inside]),
    ]
