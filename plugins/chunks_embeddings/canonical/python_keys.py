"""A cheap stand-in for Python's canonical hash: equal canonical forms always have equal keys.

The key is a chunk's skeleton: a byte for each keyword and operator, and a mark for each name. It
leaves out whatever two spellings of one form may differ in.
"""

import hashlib
import keyword
import re
from collections.abc import Sequence

from clonegraph.model import Fragment, Role, Tokens

# A token that has no code of its own is represented by its role, which makes it one of these.
_NAME, _LITERAL, _OPTIONAL = map(int, (Role.VARIABLE, Role.LITERAL, Role.LAYOUT))
_BY_ROLE = bytes(role if role in (_LITERAL, _OPTIONAL) else _NAME for role in range(256))
_SIGNS = """{ } . ... = := -> ~ < > <= >= == != + - * / // % ** @ & | ^ << >>
    += -= *= /= //= %= **= @= &= |= ^= <<= >>="""
_CODES = {text: code for code, text in enumerate([*_SIGNS.split(), *keyword.kwlist], len(Role))}
# Square brackets go since the patterns `[a]` and `(a,)` are one, and `pass` since it may stand in
# for a docstring.
_CODES |= dict.fromkeys([*"()[],:;", "else", "pass"], _OPTIONAL) | {"elif": _CODES["if"]}
_DROPPED = bytes([_LITERAL, _OPTIONAL])
_ALIAS = bytes([_CODES["as"], _NAME])  # `import a` is `import a as a`
_OPEN, _CLOSE = _CODES["{"], _CODES["}"]
_FIELD = bytes([_LITERAL, _OPEN])  # only the text of an f-string stands before a brace
_BRACE = re.compile(b"[%s]" % re.escape(bytes([_OPEN, _CLOSE])))


def canonical_keys(tokens: Tokens, fragments: Sequence[Fragment]) -> list[str | None]:
    """A key for each fragment, made without parsing anything."""
    import numpy as np  # the forms need only the standard library

    usual = tokens.roles.translate(_BY_ROLE)
    codes = bytearray(map(_CODES.get, tokens.texts, usual))
    # The text between two fields of an f-string may look like any token.
    np.frombuffer(codes, np.uint8)[np.frombuffer(usual, np.uint8) == _LITERAL] = _LITERAL
    _drop_fields(codes)
    skeletons = (codes[f.first_token : f.end_token].translate(None, _DROPPED) for f in fragments)
    return [hashlib.sha256(it.replace(_ALIAS, b"")).hexdigest()[:16] for it in skeletons]


def _drop_fields(codes: bytearray) -> None:
    """Those of f-strings, since `f"{x=}"` is `f"x={x!r}"` in other tokens."""
    start = 0
    while start := codes.find(_FIELD, start) + 1:
        depth, end = 0, start
        while brace := _BRACE.search(codes, end):
            depth, end = depth + (1 if codes[brace.start()] == _OPEN else -1), brace.end()
            if not depth:
                break
        codes[start:end] = bytes([_LITERAL]) * (end - start)
