"""A cheap stand-in for Python's canonical hash: equal canonical forms always have equal keys."""

import hashlib
from collections.abc import Sequence

from clonegraph.model import Fragment, Role, Tokens

_KEYWORDS = frozenset(
    [
        "and",
        "assert",
        "break",
        "class",
        "continue",
        "def",
        "del",
        "finally",
        "for",
        "from",
        "global",
        "import",
        "lambda",
        "nonlocal",
        "or",
        "raise",
        "return",
        "try",
        "while",
        "with",
        "yield",
    ]
)


def canonical_keys(tokens: Tokens, fragments: Sequence[Fragment]) -> list[str | None]:
    """A key for each fragment, from the tokens that every spelling of its form must have."""
    pieces = [
        text if text in _KEYWORDS and role != Role.LITERAL else ""
        for text, role in zip(tokens.texts, tokens.roles, strict=True)
    ]
    return [
        hashlib.sha256("".join(pieces[f.first_token : f.end_token]).encode()).hexdigest()
        for f in fragments
    ]
