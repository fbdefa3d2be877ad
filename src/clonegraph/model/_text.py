"""Decoding a file as people save it, and mapping offsets back to its bytes."""

import logging
import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# A few accented letters are often mistaken for one of these, and Windows-1252 is far likelier.
_UNLIKELY = """
    cp273 cp424 cp500 cp875 cp1026 cp1140 cp720 cp737 cp775 cp856 cp857 cp858 cp860 cp861 cp862
    cp863 cp864 cp865 cp869 cp1006 cp1125 ibm855 hp-roman8 koi8-t kz1048 ptcp154 johab maccyrillic
    macgreek maciceland maclatin2 macroman macturkish iso8859-3 iso8859-4 iso8859-10 iso8859-14
    iso8859-16
""".split()  # noqa: SIM905

# It would log a warning for every empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


class _Labelled(bytes):
    """Content with the name of its encoding, which so reaches whatever decodes it."""

    encoding: str


def labelled(content: bytes, encoding: str | None) -> bytes:
    """Content that is read in this encoding, unless it has a byte-order mark or is UTF-8."""
    if not encoding or encoding == "utf-8":
        return content
    named = _Labelled(content)
    named.encoding = encoding
    return named if SourceText(named).encoding == encoding else content


def label_of(content: bytes) -> str:
    """The encoding that `labelled` gave a content, else the empty string."""
    return content.encoding if isinstance(content, _Labelled) else ""


class SourceText:
    """A file's text with LF line ends and no byte-order mark, whatever it was saved as.

    The encoding is that of the byte-order mark, else UTF-8, else that of the `encoding` setting,
    else that of a coding line or XML declaration, else a guess.
    """

    def __init__(self, content: bytes) -> None:
        from bs4 import UnicodeDammit

        given = ["utf-8", label_of(content) or "utf-8"]
        read = UnicodeDammit(content, user_encodings=given, exclude_encodings=_UNLIKELY)
        self.content = content
        self.encoding = str(read.original_encoding)
        # Whether the statistical detector was asked. It obeys a coding line, if there is one.
        self.was_detected = read.detector.chardet_encoding is not None
        self._mark_size, self._decoded = len(content) - len(read.markup), str(read.unicode_markup)
        self.text = self._decoded.replace("\r\n", "\n").replace("\r", "\n")
        self.utf8 = self.text.encode()

    def stored_offset(self, offset: int) -> int:
        """The offset in `content` of an offset in `utf8`."""
        if self._unchanged:
            return offset
        lines, starts, stored_starts = self._lines
        line = bisect_right(starts, offset) - 1
        before = lines[line][: len(self.utf8[starts[line] : offset].decode(errors="ignore"))]
        # The last character of a file that was cut short is smaller than it should be.
        return min(stored_starts[line] + self._stored_size(before), len(self.content))

    def between(self, begin_byte: int, end_byte: int) -> str:
        """The text between two offsets in `content`."""
        return self.utf8[self.utf8_offset(begin_byte) : self.utf8_offset(end_byte)].decode(
            errors="ignore"
        )

    def utf8_offset(self, stored_offset: int) -> int:
        """The offset in `utf8` of an offset in `content`."""
        if self._unchanged:
            return stored_offset
        candidates = range(len(self.utf8) + 1)
        offset = max(0, bisect_right(candidates, stored_offset, key=self.stored_offset) - 1)
        while 0 < offset < len(self.utf8) and self.utf8[offset] & 0xC0 == 0x80:
            offset -= 1  # back to the first byte of the character
        return offset

    @cached_property
    def _unchanged(self) -> bool:
        return self.utf8 == self.content

    @cached_property
    def _lines(self) -> tuple[list[str], list[int], list[int]]:
        """The lines as decoded, with where each starts in `utf8` and in `content`."""
        lines = _LINE.findall(self._decoded)
        sizes = map(len, self.utf8.splitlines(keepends=True))
        return (
            [*lines, ""],
            list(accumulate(sizes, initial=0)),
            list(accumulate(map(self._stored_size, lines), initial=self._mark_size)),
        )

    def _stored_size(self, text: str) -> int:
        return len(text.encode(self.encoding, "replace"))
