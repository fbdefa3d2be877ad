"""What a model reads of a function.

It is made from the tokens alone, so that all copies with one lexical hash have one vector.
"""

import re

from clonegraph._core.chunks import ChunkRef
from clonegraph.model import Role

# Part of a model's identity. Raise it whenever `function_text` changes.
TEXT_VERSION = 1
# Shorter functions all look alike to a model.
MIN_CHARACTERS = 200

# The parts of `parseHTTPHeader` and `parse_http_header`, numbers, and operators. A model of English
# spends much of its time on brackets and separators, and tells code apart no better for them.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[-+*/%<>!&|^]=?|==")


def function_text(chunk: ChunkRef) -> str | None:
    """The text to embed, if this is a function that is long enough."""
    spelled = _spelled(chunk) if chunk.is_function else ""
    return _words(spelled) if len(spelled) >= MIN_CHARACTERS else None


def code_text(chunk: ChunkRef) -> str:
    """The text to embed for code of any kind and length."""
    return _words(_spelled(chunk))


def _spelled(chunk: ChunkRef) -> str:
    return " ".join(text for text, role in chunk.tokens() if role != Role.LAYOUT)


def _words(code: str) -> str:
    return " ".join(_WORD.findall(code)) or code
