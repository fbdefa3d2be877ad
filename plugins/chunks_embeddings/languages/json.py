"""JSON, with the comments and single quotes of JSONC and JSON5."""

from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.languages._lexing import lex

# A string or comment that is never closed is kept as it is.
_TOKEN = rb"""
    (?P<SYNTAX> [{}\[\],:] )
  | //[^\n]*+ | /\*.*?\*/
  | (?P<LITERAL>
        "(?:[^"\\]++|\\.)*+"?
      | '(?:[^'\\]++|\\.)*+'?
      | /\*.*
      | (?:[^\s{}\[\],:"'/]++|/(?![/*]))++
    )
"""

LANGUAGE = Language(
    name="json",
    is_code=False,
    extensions=".json .jsonc .jsonl .ndjson .jsonld .geojson .webmanifest .avsc",
    filenames=".babelrc .jshintrc composer.lock pipfile.lock flake.lock",
    tokenize=lambda text, _: lex(_TOKEN, text.utf8),
)
