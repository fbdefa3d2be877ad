"""A group's code as lines: its first copy, and how each of the others differs from it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import clonegraph
from clonegraph.frontend.reports.wording import clipped
from clonegraph.frontend.terminal import printable
from clonegraph.model import SourceText

_CONTEXT = 2
_LONGEST_LINE = 400


@dataclass(frozen=True, slots=True)
class Line:
    sign: Literal[" ", "-", "+"]
    number: int | None  # None stands for lines that are left out
    text: str


_GAP = Line(" ", None, "...")


def indent_at(source: SourceText, offset: int) -> str:
    """The indentation of the line that holds an offset in `source.utf8`."""
    before = source.utf8[source.utf8.rfind(b"\n", 0, offset) + 1 : offset]
    return before[: len(before) - len(before.lstrip(b" \t"))].decode()


def dedented(source: SourceText, chunk: clonegraph.Chunk) -> list[str]:
    """A chunk's lines, without the indentation that they share and without trailing space."""
    indent = indent_at(source, source.utf8_offset(chunk.begin_byte))
    text = indent + source.between(chunk.begin_byte, chunk.end_byte)
    return [line.rstrip(" \t") for line in textwrap.dedent(text).removesuffix("\n").split("\n")]


def whole(lines: list[str], first_line: int) -> list[Line]:
    return list(_numbered(" ", lines, first_line, 0, len(lines)))


def diff(old: list[str], old_line: int, new: list[str], new_line: int) -> list[Line]:
    """The changed lines with some context. Removed ones have the old text's numbers."""
    from rapidfuzz.distance import Indel

    if old == new:
        return []
    lines: list[Line] = []
    i_end = j_end = 0
    for i, j, size in Indel.editops(old, new).as_matching_blocks():  # the last one is empty
        lines += _numbered("-", old, old_line, i_end, i)
        lines += _numbered("+", new, new_line, j_end, j)
        i_end, j_end = i + size, j + size
        head = 0 if i == j == 0 else _CONTEXT
        tail = 0 if (i_end, j_end) == (len(old), len(new)) else _CONTEXT
        if j_end - j <= head + tail + 1:
            lines += _numbered(" ", new, new_line, j, j_end)
        else:
            lines += _numbered(" ", new, new_line, j, j + head)
            lines.append(_GAP)
            lines += _numbered(" ", new, new_line, j_end - tail, j_end)
    return lines


def capped(lines: list[Line], limit: int | None) -> list[Line]:
    if limit is None or len(lines) <= limit + 1:
        return lines
    return [*lines[:limit], Line(" ", None, f"... {len(lines) - limit:,} more lines")]


def listings(report: clonegraph.CloneReport, group: clonegraph.Group) -> Iterator[list[Line]]:
    """For each member in turn: the first one's code, then diffs, empty for a text already seen."""
    first = group.members[0]
    code = dedented(SourceText(report.content(first)), first)
    yield whole(code, first.begin_line)
    seen = {first.hashes.exact}
    for member in group.members[1:]:
        if member.hashes.exact in seen:
            yield []
            continue
        seen.add(member.hashes.exact)
        other = dedented(SourceText(report.content(member)), member)
        yield diff(code, first.begin_line, other, member.begin_line)


def _numbered(
    sign: Literal[" ", "-", "+"], lines: list[str], first_line: int, begin: int, end: int
) -> Iterator[Line]:
    for index in range(begin, end):
        text = printable(clipped(lines[index], _LONGEST_LINE).expandtabs(4))
        yield Line(sign, first_line + index, text)
