"""What the lexers of the whole-file formats share.

These formats have lexers in place of grammars: a lexer reads every dialect and broken file, is
several times quicker on large data, and cannot crash. Their patterns are compiled on first use,
since every language is imported to detect one.
"""

import re
from collections.abc import Iterator

from clonegraph.model import Role
from clonegraph.plugins.chunks_embeddings.stream import Token

ROLES = {role.name: int(role) for role in Role}


def compiled(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.VERBOSE | re.DOTALL)


def lex(pattern: bytes, source: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """The matches of a pattern whose groups are named for roles. One in no group is a comment."""
    for match in compiled(pattern).finditer(source, start, len(source) if end is None else end):
        if role := match.lastgroup:
            yield match.start(), match[0].decode(), ROLES[role]
