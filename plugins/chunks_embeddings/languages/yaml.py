"""YAML. Its block structure counts, and the width of its indentation does not."""

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.stream import Token


def _tokenize(text: SourceText, _: object) -> list[Token]:
    from clonegraph.plugins.chunks_embeddings.languages._yaml_scanner import scan

    return scan(text.utf8)


LANGUAGE = Language(
    name="yaml",
    is_code=False,
    extensions=".yaml .yml .cff",
    filenames=".clang-format .clang-tidy",
    tokenize=_tokenize,
)
