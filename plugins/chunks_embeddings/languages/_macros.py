"""Making the commonest uses of macros read as C, for a text that does not parse as it is."""

import re

from clonegraph.plugins.chunks_embeddings.languages._preprocessor import blank

_QUALIFIER = rb"(?:static|extern|inline|const|volatile|struct|union|enum|class|typedef|virtual)\b"
_MACRO_WORDS = (
    # A type as an argument: `container_of(a, struct b, c)`.
    (rb",\s*(struct|union)\s+\w+\s*,"),
    # Before a type: `EXPORT int f()`.
    (
        rb"\n[ \t]*(?:(?:static|extern) )?([A-Z_][A-Z0-9_]{2,}) +"
        rb"(?=(?!const\b|[A-Z_]+ +\w+ ?\()[a-zA-Z]\w*[ *]+[a-z_]\w*"
        rb"|[a-zA-Z]\w*[ *]+[A-Z]\w*[a-z]|const +\w+[ *]+\w)"
    ),
    # After one: `static DWORD WINAPI f()`.
    (
        rb"\n(?:static |extern )?(?!"
        + _QUALIFIER
        + rb")(?:[a-z]\w*|[A-Z]+)[ *]+([A-Z_]{4,}) +(?=\w+ ?\()"
    ),
    # Clang's thread-safety annotations.
    (rb" ([A-Z_]{0,20}(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION)\([\w ,*]*\))"),
)
# `list_for_each(a, b) {`, or `DECLARE(a)` on a line of its own, and the space that follows.
_MACRO_STATEMENT = (
    rb"\n[ \t]+(?i:\w{0,40}for_?each\w{0,40}) ?\((?:[^()\n]|\([^()\n]*\))*+\)[ \n](?=\s*[{\w])"
    rb"|(?<=\n)[ \t]*[A-Z_][A-Z0-9_]+ *\([^();{}]*\)\n(?=\s*[\w}]|\s*\Z)"
)


def hide_macros(source: bytes) -> bytes:
    """Make the commonest uses of macros read as C."""
    shown = bytearray(source)
    for pattern in _MACRO_WORDS:
        for found in re.finditer(pattern, source):
            blank(shown, *found.span(1))
    for found in re.finditer(_MACRO_STATEMENT, source):
        shown[found.end() - 1] = ord(";")
    return bytes(shown)
