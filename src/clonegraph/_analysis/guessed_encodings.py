"""Telling users which files were read in an encoding that is only a guess."""

import codecs
import io
import tokenize
from collections.abc import Iterable
from contextlib import suppress

from clonegraph.model import SourceText

_NAMED = 10


def guessed_encoding(content: bytes) -> str | None:
    text = SourceText(content)
    if not text.was_detected:
        return None
    with suppress(SyntaxError):
        declared, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        if declared != "utf-8" and codecs.lookup(declared) == codecs.lookup(text.encoding):
            return None
    return text.encoding


def guess_warnings(files: Iterable[tuple[str, str | None]]) -> list[str]:
    """Given each file's path and its `guessed_encoding`."""
    guesses = sorted(f"{path} ({encoding})" for path, encoding in set(files) if encoding)
    if not guesses:
        return []
    more = f" and {len(guesses) - _NAMED:,} more" if guesses[_NAMED:] else ""
    return [
        f"the encoding of {', '.join(guesses[:_NAMED])}{more} is a guess: name the right one with"
        " the setting `encoding`"
    ]
