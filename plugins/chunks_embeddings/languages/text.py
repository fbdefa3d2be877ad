"""Text with no grammar: its words, however they are spaced."""

from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.languages._lexing import lex

LANGUAGE = Language(
    name="text",
    is_code=False,
    # Only ASCII white space divides words: a no-break space is put there on purpose.
    tokenize=lambda text, _: lex(rb"(?P<LITERAL>\S+)", text.utf8),
)
