"""A check's report as places in an editor's documents."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

import clonegraph
from clonegraph.model import SourceText

_LINE_END = re.compile(r"\r\n|\r|\n")
_HEADER_LINES = 12  # decorators may come before a name


class Text(NamedTuple):
    uri: str
    source: str


class Copy(NamedTuple):
    chunk: clonegraph.Chunk
    location: types.Location
    level: clonegraph.Level
    score: float
    differences: tuple[clonegraph.Difference, ...]


@dataclass
class Finding:
    """One chunk of a buffer, with its copies or with the twins that lack its edit."""

    chunk: clonegraph.Chunk
    range: types.Range  # of its name, since underlining a whole function would hide the code
    line: str  # the text of its first line
    line_count: int  # of its document
    copies: list[Copy] = field(default_factory=list)
    drift: str | None = None
    blocks: bool = False
    allow_id: str | None = None

    def covers(self, line: int) -> bool:
        return self.chunk.begin_line <= line + 1 <= self.chunk.end_line


def findings_of(
    report: clonegraph.CheckReport, open_texts: Mapping[str, Text], units: Callable[[str], int]
) -> list[Finding]:
    """`open_texts` is by path. `units` measures text as the editor counts columns."""
    return list(_Placer(report, open_texts, units).findings())


class _Placer:
    def __init__(
        self,
        report: clonegraph.CheckReport,
        open_texts: Mapping[str, Text],
        units: Callable[[str], int],
    ) -> None:
        self._report, self._open, self._units = report, open_texts, units
        self._document = cache(self._read)

    def findings(self) -> Iterator[Finding]:
        found: dict[tuple[str, int, int], Finding] = {}

        def finding(chunk: clonegraph.Chunk) -> Finding:
            key = chunk.kind, chunk.begin_byte, chunk.end_byte
            return found.get(key) or found.setdefault(key, self._finding(chunk))

        for match in (match for match in self._report.matches if not match.short):
            own = finding(match.candidate)
            own.copies.append(self._copy(match))
            own.blocks, own.allow_id = own.blocks or match.blocks, own.allow_id or match.id
            if match.path == match.candidate.path:  # the gate reports such a pair at one end only
                here = self._location(match.candidate)
                finding(match).copies.append(
                    Copy(match.candidate, here, match.level, match.score, _reversed(match))
                )
        yield from found.values()
        for drift in self._report.drift:
            changed = self._finding(drift.changed)
            changed.copies, changed.drift = list(map(self._copy, drift.twins)), drift.message
            yield changed

    def _finding(self, chunk: clonegraph.Chunk) -> Finding:
        lines = self._document(self._path(chunk))[1]
        return Finding(chunk, self._location(chunk).range, lines[chunk.begin_line - 1], len(lines))

    def _copy(self, match: clonegraph.Match) -> Copy:
        return Copy(match, self._location(match), match.level, match.score, match.differences)

    def _path(self, chunk: clonegraph.Chunk) -> str:
        return os.path.abspath(self._report.local_path(chunk) or chunk.path)

    def _read(self, path: str) -> tuple[str, list[str]]:
        if (text := self._open.get(path)) is None:
            try:
                text = Text(Path(path).as_uri(), SourceText(Path(path).read_bytes()).text)
            except OSError:  # it was deleted just now, and the next check will not list it
                text = Text(Path(path).as_uri(), "")
        return text.uri, _LINE_END.split(text.source)

    def _location(self, chunk: clonegraph.Chunk) -> types.Location:
        uri, lines = self._document(self._path(chunk))
        first = chunk.begin_line - 1
        header = lines[first : min(chunk.end_line, first + _HEADER_LINES)] or [""]
        offset, start, end = _name_in(header, chunk)
        line = header[offset]
        begin, stop = (types.Position(first + offset, self._units(line[:n])) for n in (start, end))
        return types.Location(uri, types.Range(begin, stop))


def _name_in(header: list[str], chunk: clonegraph.Chunk) -> tuple[int, int, int]:
    """The line and columns of a definition's name, else of the text on the first line."""
    if chunk.kind not in ("file", "block"):
        name = re.compile(rf"(?<![\w@.]){re.escape(chunk.symbol)}(?!\w)")
        for offset, line in enumerate(header):
            if found := name.search(line):
                return offset, *found.span()
    line = header[0].rstrip()
    return 0, len(line) - len(line.lstrip()), len(line)


def _reversed(match: clonegraph.Match) -> tuple[clonegraph.Difference, ...]:
    return tuple(
        clonegraph.Difference(
            kind=d.kind, from_=d.to, to=d.from_, line=d.from_line, from_line=d.line
        )
        for d in match.differences
    )
