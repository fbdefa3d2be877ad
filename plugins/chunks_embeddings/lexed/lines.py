"""Tokens whose statements are whole lines. See `Tokens.statements`."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from clonegraph.model import Tokens
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, Token

# The start of a line that imports, in any language. `open(f)`, `include: x` and Sass's
# `@include mixin` do not.
_IMPORT = re.compile(
    rb"""(?x) (?!@include) [(:@\#%]{0,2} [ ]?
      (?: import | include | require(?:_relative|_once)? | use[s]? | using | forward | package
        | alias | open ) (?: [ \t]+ [^\s=:(] | [ \t]*["'<] | [ \t]*$ )
    | (?: import | include | require | library | load ) [ ]? \(
    | from [ ] \S+ [ ] c?import \b
    | with [ ] [\w., ]+ ;
    | [\w ,{}]++ = [ ]? (?: require | @import ) \b""",
    re.MULTILINE,
)
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_LONGEST_IMPORT = 30  # lines: an unclosed bracket must not hide the rest of the file


def tokens_of(found: Sequence[Token], line_starts: Sequence[int]) -> Tokens:
    starts, texts, roles = zip(*found, strict=True) if found else ((), (), ())
    return Tokens(texts, bytes(roles), starts, line_starts)


def line_statements(source: bytes, tokens: Tokens) -> Sequence[int]:
    """Each line is one, with the further lines of a literal on it. An import ends a run."""
    statements: list[int] = []
    run = depth = import_lines = 0
    for first, stop in _lines(source, tokens):
        is_continued = depth > 0 and import_lines < _LONGEST_IMPORT
        if is_continued or _IMPORT.match(source, tokens.starts[first]):
            if not is_continued:
                depth = import_lines = 0
            depth += sum(_DEPTHS.get(text, 0) for text in tokens.texts[first:stop])
            import_lines += 1
            run += 1
        else:
            statements += first, stop, run
    return array("I", statements)


def _lines(source: bytes, tokens: Tokens) -> Iterator[tuple[int, int]]:
    """The first and end token of each line, less layout at either end."""
    starts, texts, roles = tokens.starts, tokens.texts, tokens.roles
    first, count, size = 0, len(starts), len(source)
    while first < count:
        if roles[first] == LAYOUT:
            first += 1
            continue
        end, line_end = starts[first], -1
        while end > line_end and line_end < size:
            line_end = source.find(b"\n", end) % (size + 1)
            stop = bisect_right(starts, line_end, first)
            while roles[stop - 1] == LAYOUT:
                stop -= 1
            end = starts[stop - 1] + len(texts[stop - 1].encode())
        yield first, stop
        first = stop
