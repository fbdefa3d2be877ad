"""Text with no grammar: its words, however they are spaced."""

from array import array

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.stream import IS_WRITTEN, LITERAL, Stream


def _words(text: SourceText, _: object) -> Stream:
    """Only ASCII white space divides words: a no-break space is put there on purpose."""
    import numpy as np

    source = text.utf8
    is_written = np.frombuffer(b"\0" + source.translate(IS_WRITTEN), bool)
    (starts,) = (is_written[1:] > is_written[:-1]).nonzero()
    words = list(map(bytes.decode, source.split()))
    sorts = bytearray([LITERAL]) * len(words)
    return Stream(source, array("I", starts.astype(np.uint32).tobytes()), words, sorts)


LANGUAGE = Language(name="text", is_code=False, tokenize=_words)
