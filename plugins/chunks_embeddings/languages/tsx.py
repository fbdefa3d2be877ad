"""TypeScript with JSX."""

from dataclasses import replace

from clonegraph.plugins.chunks_embeddings.languages import javascript, typescript

LANGUAGE = replace(
    typescript.LANGUAGE,
    name="tsx",
    grammar="tree_sitter_typescript:language_tsx",
    extensions=".tsx",
    interpreters="",
    scoping=replace(typescript.SCOPING, special=javascript.SCOPING.special),
    splitters=javascript.LANGUAGE.splitters,
)
