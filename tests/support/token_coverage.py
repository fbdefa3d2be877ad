"""The tokens' invariant, checked with no help from the chunker's own idea of a comment.

Every byte that is neither comment nor layout lies in exactly one token: each token is the text at
its offset, none overlaps the next, and what lies between two is white space and comments.
"""

import re
from collections.abc import Iterator

from clonegraph.model import Role, SourceText, Tokens

_LINE = rb"//[^\n]*+"
_BLOCK = rb"/\*.*?\*/"
_HASH = rb"#[^\n]*+"
_SHEBANG = rb"\A#!(?!\[)[^\n]*+"
_CONTINUATION = rb"\\\n"
_PLAIN = rb"[^*/]++|\*(?!/)|/(?!\*)"
_NESTED = rb"/\*(?:%b|/\*(?:%b|%b)*+\*/)*+\*/" % (_PLAIN, _PLAIN, _BLOCK)
_C = [rb"//(?:\\\n|[^\n])*+", _BLOCK, _CONTINUATION]
_COMMENTS = {
    **dict.fromkeys(["java", "javascript", "typescript", "tsx", "csharp", "go"], (_LINE, _BLOCK)),
    **dict.fromkeys(["rust", "kotlin", "swift", "scala"], (_LINE, _NESTED)),
    "c": _C,
    "cpp": _C,
    "python": [_HASH, _CONTINUATION],
    "bash": [_HASH, _CONTINUATION],
    "ruby": [_HASH, _CONTINUATION, rb"(?<![^\n])=begin\b.*?\n=end[^\n]*+"],
    "php": [rb"(?://|#(?!\[))(?:(?!\?>)[^\n])*+", _BLOCK],
    "json": [_LINE, _BLOCK],
    "yaml": [rb"(?<!\S)" + _HASH],
    "css": [_BLOCK],
    "sql": [rb"--[^\n]*+", _NESTED, _BLOCK],
    "xml": [rb"<!--.*?-->"],
    "text": [],
}


def spans(tokens: Tokens) -> list[tuple[int, int]]:
    """The bytes of each token that has any."""
    return [
        (start, start + len(text.encode()))
        for start, text, role in zip(tokens.starts, tokens.texts, tokens.roles, strict=True)
        if role != Role.LAYOUT
    ]


def violations(content: bytes, language: str, tokens: Tokens) -> Iterator[str]:
    """A line of text for each place where the invariant fails."""
    source = SourceText(content).utf8
    comments = _COMMENTS[language]
    ignorable = [rb"\s++", *comments, *([_SHEBANG] if _LINE in comments else [])]
    gap = re.compile(b"(?:%b)*+" % b"|".join(ignorable), re.DOTALL)
    texts = [t for t, role in zip(tokens.texts, tokens.roles, strict=True) if role != Role.LAYOUT]
    position = 0
    for (start, end), text in zip(
        [*spans(tokens), (len(source), len(source))], [*texts, ""], strict=True
    ):
        fault = None
        if start < position:
            fault = f"{text!r} overlaps the token before it"
        elif position < start and not gap.fullmatch(source, position, start):
            fault = f"no token holds {source[position:start].strip()[:60]!r}"
        elif source[start:end] != text.encode():
            end = _end_around_comments(source, start, text) if language == "xml" else None
            fault = None if end else f"{text[:60]!r} is not the text at its offset"
        if fault:
            line = source.count(b"\n", 0, start) + 1
            yield f"line {line}: {fault}"
        position = max(position, end or start)


def _end_around_comments(source: bytes, start: int, text: str) -> int | None:
    """XML text is one token, even where a comment interrupts it."""
    comments = rb"(?:<!--.*?-->)*+"
    pattern = comments.join(re.escape(bytes([byte])) for byte in text.encode())
    match = re.compile(pattern, re.DOTALL).match(source, start)
    return match.end() if match else None
