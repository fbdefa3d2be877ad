"""SQL of any dialect. Text is a comment or layout only where no dialect takes it for more.

Dialects disagree on where a string ends: `'a\\' -- b'` is a string and a comment in PostgreSQL, and
one string in MySQL. So the text is read both ways, and tokens that overlap are joined.
"""

from collections.abc import Iterator
from heapq import merge

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.languages._lexing import ROLES, compiled
from clonegraph.plugins.chunks_embeddings.stream import LITERAL, Token

_TOKEN = rb"""
    (?!(?<=[\w)])--[\d(]) --(?!\+)[^\n]*+      # MySQL subtracts in `a--1`; `--+` is a hint
  | /\*(?![+!]|M!) (?: (?:PLAIN|/\*PLAIN*+\*/)*+\*/ | .*?\*/ )   # nested, if that balances
  | (?P<LITERAL>
        /\*(?:.*?\*/|.*) | --\+[^\n]*+         # hints and conditional comments are code
      | QUOTED
      | `(?:[^`]++|``)*+`?
      | (?i:stdin)[^;\n]{0,256}+;[ \t]*+\n .*? (?:\n\\\.|\Z)   # the rows of PostgreSQL's COPY
      | \\[^\n]*+                              # a psql command ends with its line
      | (?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?[\w\x80-\xff]*+
    )
  | (?P<VARIABLE> (?:(?<!:):|[@\#]{0,2}+)[\w$\x80-\xff][\w$\#@\x80-\xff]*+ )
  | (?P<SYNTAX> :: | := | (?:(?!--|/\*)[-+*/<>=!~^&|%?\#]){0,8}(?!/\*)[*/<>=!~^&|%?\#] | \S )
""".replace(b"PLAIN", rb"(?:[^*/]++|\*(?!/)|/(?!\*))")

# The standard's quotes, with those of PostgreSQL, Oracle and SQL Server.
_STANDARD = rb"""
    [eE]'(?:[^'\\]++|\\.|'')*+'?
  | [nN]?[qQ]'(?:\[.*?(?:\]'|\Z)|\(.*?(?:\)'|\Z)|\{.*?(?:\}'|\Z)|<.*?(?:>'|\Z)
        |(?P<mark>[!\#$%|~^/]).*?(?:(?P=mark)'|\Z))
  | PREFIX(?:'(?:[^']++|'')*+'?|"(?:[^"]++|"")*+"?)
  | (?P<tag>\$(?:[a-zA-Z_]\w*+)?\$).*?(?:(?P=tag)|\Z)
  | (?<!(?i:array))\[(?:[^\]\n]|\]\]){1,256}+\]
"""
# Those of MySQL and BigQuery, which also have `#` comments. Such a line is kept as it is, unless
# the `#` reads as a temporary table or a JSON operator.
_BACKSLASHED = rb"""
    PREFIX(?:'{3}(?!')(?:[^\\]|\\.)*?(?:'{3}|\\?\Z)|"{3}(?!")(?:[^\\]|\\.)*?(?:"{3}|\\?\Z)
        |'(?:[^'\\]++|\\.|'')*+'?|"(?:[^"\\]++|\\.|"")*+"?)
  | (?:(?<![^\n])\#|\#(?!\#?[\w>])|\#(?=[^\n']{0,256}+'[^\n']{0,256}+(?:\n|\Z)))[^\n]*+
"""
_PREFIX = rb"(?:[nNxXbBeErR]|[uU]&|_[a-z0-9]++)?"
_DISPUTED = rb"""[\\\#$\[] | [qQ]' | '{3} | "{3}"""


def _tokenize(text: SourceText, _: object) -> Iterator[Token]:
    source = text.utf8
    readings = [_read(source, _STANDARD)]
    if compiled(_DISPUTED).search(source):
        readings.append(_read(source, _BACKSLASHED))
    start, end, role = 0, 0, LITERAL
    for next_start, next_end, next_role in merge(*readings):
        if next_start >= end:
            if end:
                yield start, source[start:end].decode(), role
            start, role = next_start, next_role
        end = max(end, next_end)
    if end:  # an unclosed literal takes the rest of the text, but for its last line ends
        yield start, source[start:end].decode().rstrip("\n"), role


def _read(source: bytes, quoted: bytes) -> Iterator[tuple[int, int, int]]:
    pattern = compiled(_TOKEN.replace(b"QUOTED", quoted.replace(b"PREFIX", _PREFIX)))
    for match in pattern.finditer(source):
        if match.lastgroup:
            yield match.start(), match.end(), ROLES[match.lastgroup]


LANGUAGE = Language(
    name="sql",
    is_code=False,
    extensions=".sql .ddl .dml .psql .pgsql .mysql .plsql .pks .pkb .tsql",
    tokenize=_tokenize,
)
