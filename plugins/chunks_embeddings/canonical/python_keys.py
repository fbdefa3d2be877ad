"""A cheap stand-in for Python's canonical hash: equal canonical forms always have equal keys.

The key is a chunk's skeleton: its keywords, operators and numbers, and a mark for each name. It
leaves out whatever two spellings of one form may differ in.
"""

import hashlib
import keyword
from collections.abc import Sequence
from contextlib import suppress

from clonegraph.model import Fragment, Tokens

_NAME = "$"
_INTERPOLATED = "f'"
_ALIAS = f"as{_NAME}"  # `import a` is `import a as a`
# Square brackets go since the patterns `[a]` and `(a,)` are one, and `pass` since it may stand in
# for a docstring.
_OPTIONAL = ("(", ")", "[", "]", ",", ":", ";", "else", "pass")


class _Pieces(dict[str, str]):
    """What each token's text adds to the skeleton."""

    def __missing__(self, text: str) -> str:
        if text.isidentifier():
            piece = text if keyword.iskeyword(text) else _NAME
        elif "'" in text or '"' in text:
            piece = _INTERPOLATED if text.lstrip("rR")[0] in "fFtT" else ""
        elif text.lstrip(".")[:1].isdigit():
            piece = _number(text)
        else:
            piece = text.strip()
        self[text] = piece
        return piece


def canonical_keys(tokens: Tokens, fragments: Sequence[Fragment]) -> list[str | None]:
    """A key for each fragment, made without parsing anything."""
    known = _Pieces(dict.fromkeys(_OPTIONAL, "") | {"elif": "if"})
    pieces = list(map(known.__getitem__, tokens.texts))
    _drop_interpolated_strings(pieces, tokens.texts)
    skeletons = ("".join(pieces[f.first_token : f.end_token]) for f in fragments)
    return [hashlib.sha256(text.replace(_ALIAS, "").encode()).hexdigest() for text in skeletons]


def _number(text: str) -> str:
    try:
        return f"{int(text, 0):x} "
    except ValueError:
        try:
            return f"{complex(text)} "
        except ValueError:
            return text


def _drop_interpolated_strings(pieces: list[str], texts: Sequence[str]) -> None:
    """Their fields go too, since `f"{x=}"` is `f"x={x!r}"` in other tokens."""
    index = 0
    with suppress(ValueError, IndexError):  # at the end of the tokens
        while True:
            index = pieces.index(_INTERPOLATED, index)
            depth = 0
            while depth or texts[index][-1] not in "'\"" or _starts_field(texts, index + 1):
                pieces[index] = ""
                index += 1
                depth += (texts[index] == "{") - (texts[index] == "}")
            pieces[index] = ""


def _starts_field(texts: Sequence[str], index: int) -> bool:
    return index < len(texts) and texts[index][0] == "{"
