"""An edit inside one function: parse that alone, and move the file's other findings along.

Parsing a file of 5,000 lines takes longer than a person waits for a keystroke.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from clonegraph._analysis.analysis import FreshAnalysis
from clonegraph._commands.check import drafts, earlier
from clonegraph._commands.check.drift import drift
from clonegraph._commands.check.edit_run import EditRun
from clonegraph._commands.check.results import CheckMatch, CheckReport, Drift
from clonegraph._commands.check.subject import Subject, is_broken
from clonegraph._commands.check.verdict import Gate
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import Chunk, Match
from clonegraph._core.tokens import family
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer

C = TypeVar("C", bound=Chunk)
M = TypeVar("M", bound=Match)


@dataclass(frozen=True)
class FunctionEdit:
    function: ChunkRef  # as it was
    content: bytes  # the whole file, as it is
    more_lines: int
    more_bytes: int
    alone: bytes  # the function as it is, after blanks that keep its lines and offsets

    @staticmethod
    def between(old: File, content: bytes) -> "FunctionEdit | None":
        """None unless every changed line is in one function, or added right after it."""
        before, after = old.read().splitlines(keepends=True), content.splitlines(keepends=True)
        head = _equal_lines(before, after)
        tail = _equal_lines(before[head:][::-1], after[head:][::-1])
        first, last = head + 1, len(before) - tail  # an insertion has `last` before `first`
        for function in old.functions:
            begin, end = function.fragment.begin_line, function.fragment.end_line
            if begin <= min(first, last) and last <= end and function.language == old.language:
                more_lines, start = len(after) - len(before), sum(map(len, before[: begin - 1]))
                blanks = b" " * (start - begin + 1) + b"\n" * (begin - 1)
                alone = blanks + b"".join(after[begin - 1 : end + more_lines])
                more_bytes = len(content) - len(old.read())
                return FunctionEdit(function, content, more_lines, more_bytes, alone)
        return None

    @property
    def replaced(self) -> set[ChunkRef]:
        """The chunks of the earlier file that no longer stand as they were."""
        return {self.function, *self.function.ancestors(), *self.function.descendants()}

    def merged(self, before: CheckReport, own: CheckReport) -> CheckReport:
        """The function's report, with what the whole file's earlier one says of the rest."""
        kept = (m for m in before.matches if not (self._touches(m.candidate) or self._touches(m)))
        matches = (*map(self._moved_match, kept), *map(self._own_match, own.matches))
        return replace(
            own,
            status="duplicate" if matches else own.status,
            blocked=any(match.blocks for match in matches),
            matches=matches,
            drift=(*self._other_drift(before), *map(self._own_drift, own.drift)),
        )

    def _other_drift(self, before: CheckReport) -> Iterator[Drift]:
        for found in before.drift:
            twins = tuple(self._moved_copy(t) for t in found.twins if not self._touches(t))
            if twins and not self._touches(found.changed):
                yield replace(found, changed=self._moved(found.changed), twins=twins)

    def _own_drift(self, found: Drift) -> Drift:
        return replace(found, twins=tuple(map(self._moved_copy, found.twins)))

    def _own_match(self, match: CheckMatch) -> CheckMatch:
        digest = hashlib.sha256(self.content[match.begin_byte : match.end_byte]).hexdigest()
        is_in_function = match.path == match.candidate.path and digest == match.hashes.exact
        return match if is_in_function else self._moved_copy(match)

    def _moved_match(self, match: CheckMatch) -> CheckMatch:
        differences = tuple(
            replace(d, from_line=self._line(d.from_line)) for d in match.differences
        )
        moved = replace(match, candidate=self._moved(match.candidate), differences=differences)
        return self._moved_copy(moved)

    def _moved_copy(self, copy: M) -> M:
        if not self._is_in_file(copy):
            return copy
        differences = tuple(replace(d, line=self._line(d.line)) for d in copy.differences)
        return replace(self._moved(copy), differences=differences)

    def _moved(self, chunk: C) -> C:
        if chunk.begin_line <= self.function.fragment.end_line:
            return chunk
        return replace(
            chunk,
            begin_line=chunk.begin_line + self.more_lines,
            end_line=chunk.end_line + self.more_lines,
            begin_byte=chunk.begin_byte + self.more_bytes,
            end_byte=chunk.end_byte + self.more_bytes,
        )

    def _line(self, line: int) -> int:
        return line + self.more_lines * (line > self.function.fragment.end_line)

    def _is_in_file(self, chunk: Chunk) -> bool:
        return (chunk.bundle, chunk.path) == (self.function.file.bundle, self.function.file.path)

    def _touches(self, chunk: Chunk) -> bool:
        lines = self.function.fragment
        overlaps = chunk.begin_line <= lines.end_line and lines.begin_line <= chunk.end_line
        return overlaps and self._is_in_file(chunk)


class WholeCheck(NamedTuple):
    layer: Layer
    continued: Mapping[ChunkRef, ChunkRef]
    report: CheckReport


class NoFunctionError(Exception):
    """What was a function does not read as one alone, so the whole file has to be parsed."""


@dataclass(kw_only=True)
class FunctionRun(EditRun):
    others: Callable[[Corpus], Layer]  # the unsaved buffers
    edit: FunctionEdit
    whole: WholeCheck

    def report(self) -> CheckReport:
        policy, executor, (analysis,), saved = self.open(drafts.analyses)
        old = self.edit.function
        if not isinstance(analysis, FreshAnalysis) or len(analysis.fragments) < 2:
            raise NoFunctionError
        own = analysis.fragments[1]
        if family(own.kind) != "function" or old.fragment.ignored:
            raise NoFunctionError
        # Alone, a method does not know its class.
        analysis.fragments[1] = replace(
            own, kind=old.fragment.kind, parent_symbol=old.fragment.parent_symbol
        )
        file = replace(old.file, analysis=analysis, read=partial(bytes, self.edit.alone), sha256="")
        function = file.chunks[1]
        if is_broken(function):
            self.notes.does_not_parse(function)
        opened = self.whole.continued.get(old)
        subject = Subject(
            files=[file],
            candidates=[c for c in file.chunks[1:] if policy.criteria.is_large_enough(c)],
            earlier={function: opened} if opened else {},
            earlier_files=[],
            wants_hints=False,
            in_editor=True,
        )
        layers = Layer([file], hides=self.edit.replaced), self.whole.layer
        corpus = Corpus([*layers, self.others(saved), *saved.layers], executor)
        gate = Gate(corpus, policy.criteria, subject, policy, self.notes)
        is_edited = opened is not None and earlier.is_edited(function, opened)
        return replace(self._report(gate), drift=tuple(drift(gate)) if is_edited else ())


def _equal_lines(a: list[bytes], b: list[bytes]) -> int:
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))
