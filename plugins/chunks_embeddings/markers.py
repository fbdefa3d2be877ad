"""Comments that leave a range of a file, or all of it, out of reports, in any language."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clonegraph.model import FileAnalysis, Role, Tokens

_HINTS = (b":ignore-", b" ignore-", b"CPD-OFF")  # quicker to look for than the pattern
# In quotes a marker is only being talked about.
_MARKER = re.compile(
    rb"""(?x) (?<![`'"\w])
    (?: (?P<start> (?:jscpd|clonegraph):[ \t]*ignore-start | CPD-OFF )
      | (?P<end> (?:jscpd|clonegraph):[ \t]*ignore-end | CPD-ON )
      | (?P<file> clonegraph:[ \t]*ignore-file )
    ) (?!\w|-\w)"""
)


def without_ignored(analysis: FileAnalysis, source: bytes) -> FileAnalysis:
    """Flag the chunks inside a range, and leave out the statements that touch one."""
    if not any(hint in source for hint in _HINTS):
        return analysis
    tokens = analysis.tokens
    markers = [it for it in _MARKER.finditer(source) if not _is_in_token(it.start(), tokens)]
    ignored = bytearray(len(tokens.roles))  # 1 for each token in a range
    for start, end in _ranges(markers, len(source) + 1):
        first, stop = bisect_left(tokens.starts, start), bisect_left(tokens.starts, end)
        ignored[first:stop] = b"\1" * (stop - first)

    def covers(first: int, stop: int) -> bool:
        counted = (n for n in range(first, stop) if tokens.roles[n] != Role.LAYOUT)
        return first < stop and all(ignored[n] for n in counted)

    is_all = any(marker.lastgroup == "file" for marker in markers)
    fragments = tuple(
        replace(it, ignored=True) if is_all or covers(it.first_token, it.end_token) else it
        for it in analysis.fragments
    )
    statements = _outside(tokens.statements, ignored)
    return replace(analysis, fragments=fragments, tokens=replace(tokens, statements=statements))


def _ranges(markers: Sequence[re.Match[bytes]], end: int) -> Iterator[tuple[int, int]]:
    """As in jscpd and PMD, ranges do not nest, and one with no end runs to the end of the file."""
    start = None
    for marker in markers:
        if marker.lastgroup == "start" and start is None:
            start = marker.start()
        elif marker.lastgroup == "end" and start is not None:
            yield start, marker.start()
            start = None
    if start is not None:
        yield start, end


def _is_in_token(offset: int, tokens: Tokens) -> bool:
    """What is in no token is in a comment."""
    index = bisect_right(tokens.starts, offset) - 1
    return index >= 0 and offset < tokens.starts[index] + len(tokens.texts[index].encode())


def _outside(statements: Sequence[int], ignored: bytearray) -> Sequence[int]:
    """Those with no ignored token. One that is left out ends its run."""
    kept = array("I")
    runs: dict[int, int] = {}
    numbers = iter(statements)
    for first, stop, run in zip(numbers, numbers, numbers, strict=True):
        if ignored.find(1, first, stop) >= 0:
            runs.pop(run, None)
        else:
            kept.extend((first, stop, runs.setdefault(run, len(kept))))
    return kept
