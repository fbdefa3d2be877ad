"""Ranges of a chunk's unformatted tokens as their source reads, on one line."""

import re
from bisect import bisect_right

from clonegraph._core.chunks import ChunkRef
from clonegraph._match.formatting import unformatted
from clonegraph.model import Role

_LONGEST_TEXT = 160
_MOST_TOKENS = 64
_CONTEXT = 20
_LINE_BREAK = re.compile(r"\s*\n\s*")
_LAYOUT = int(Role.LAYOUT)  # an enumeration's attributes are slow to read
_IMPORT = re.compile(r"import|from|#\s*(?:include|if|ifn?def|elif|else|endif)")
_PARTNERS = {"(": ")", "[": "]", "{": "}", "${": "}", "#{": "}"}


class Spelling:
    def __init__(self, chunk: ChunkRef) -> None:
        plain = unformatted(chunk)
        self.chunk, self.span = chunk, plain.span
        self._original = plain.original
        self._tokens = chunk.file.analysis.tokens
        self._first, self._last = chunk.fragment.first_token, chunk.fragment.end_token - 1
        self._spelled: dict[tuple[int, int], str] = {}

    def line(self, index: int) -> int:
        return self.original_line(self._original(index))

    def original_line(self, index: int) -> int:
        tokens = self._tokens
        return bisect_right(tokens.line_starts, tokens.starts[min(self._first + index, self._last)])

    def token(self, index: int) -> tuple[str, int]:
        """Its text and role."""
        at = self._first + self._original(index)
        return self._tokens.texts(at, at + 1)[0], self._tokens.roles[at]

    def only_declares(self, first: int, end: int) -> bool:
        """Whether a statement is an import, a directive, or a name with a type and no value."""
        blinded = self.span.blinded[first:end]
        if _IMPORT.fullmatch(self.token(first)[0]):
            return True
        if "=" in blinded or "(" in blinded or "{" in blinded[2:]:
            return False
        at = self._first + self._original(first)
        return Role.TYPE in self._tokens.roles[at : at + len(blinded)]

    def text(self, first: int, end: int) -> str:
        """With a space wherever the file has a gap or a comment. Open brackets end in `…)`."""
        if first == end:
            return ""
        if (first, end) not in self._spelled:
            self._spelled[first, end] = self._spell(
                self._first + self._original(first), self._first + self._original(end - 1) + 1
            )
        return self._spelled[first, end]

    def _spell(self, first: int, end: int) -> str:
        tokens, stop = self._tokens, min(end, first + _MOST_TOKENS)
        texts, roles = tokens.texts(first, stop), tokens.roles[first:stop]
        if end - first == 1 and roles[0] != _LAYOUT:
            return texts[0]
        spelled, gap, reached = "", "", 0
        for text, role, start in zip(texts, roles, tokens.starts[first:stop], strict=True):
            if role != _LAYOUT:
                is_tight = start <= reached or (gap == " " and text in ")].")
                spelled += text if is_tight else gap + text
                gap, reached = "" if text in "([" else " ", start + len(text.encode())
            elif text == "\n" and spelled[-1:] not in "{};:":
                gap = "; "
        if "\n" in spelled:
            spelled = _LINE_BREAK.sub(" ", spelled)
        if stop == end and spelled[-1:] != "{" and texts.count("(") == texts.count(")"):
            return spelled
        return f"{spelled}{' ' * (spelled[-1:] not in '([{')}…{_closers(texts)}"


def _closers(texts: list[str]) -> str:
    """Those of the brackets that are left open."""
    unclosed = []
    for text in texts:
        if text in _PARTNERS:
            unclosed.append(_PARTNERS[text])
        elif unclosed and text == unclosed[-1]:
            unclosed.pop()
    return "".join(reversed(unclosed))


def shortened(before: str, after: str) -> tuple[str, str]:
    """Long texts are cut around their first change."""
    if len(before) <= _LONGEST_TEXT >= len(after):
        return before, after
    from rapidfuzz.distance import Prefix

    skip = max(0, Prefix.similarity(before, after) - _CONTEXT)
    end = skip + _LONGEST_TEXT
    old, new = ("…" * (skip > 0) + t[skip:end] + "…" * (end < len(t)) for t in (before, after))
    return old, new
