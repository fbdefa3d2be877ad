"""Decoding a file as people save it, and mapping offsets back to its bytes."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([-\w.]+)""")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Windows-1252 leaves five bytes undefined. Reading those as Latin-1 makes every file decodable.
_WINDOWS_1252 = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)
)
# What `surrogateescape` makes of a byte that is not UTF-8.
_STRAY = re.compile("[\udc80-\udcff]")
_ASCII_PROBE = "# coding: <?xml\\u0041+~\r\n"


class SourceText:
    """A file's text with LF line ends and no byte-order mark, whatever it was saved as.

    The encoding is that of the byte-order mark, else of a coding line or XML declaration, else
    UTF-8, else Windows-1252. In a file that is mostly UTF-8, only the stray bytes are the latter.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._mark_size, self._decoded, self._stored_size = _decode(content)
        self.text = _without_strays(self._decoded).replace("\r\n", "\n").replace("\r", "\n")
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


def _decode(content: bytes) -> tuple[int, str, Callable[[str], int]]:
    """The size of the mark, the text after it, and a function giving a text's size as stored."""
    mark, marked = next((m for m in _BYTE_ORDER_MARKS if content.startswith(m[0])), (b"", None))
    body = content[len(mark) :]
    for encoding in (marked,) if marked else (_declared_encoding(content), "utf-8"):
        if encoding is not None and (text := _round_trip(body, encoding)) is not None:
            return len(mark), text, _sizer(encoding)
    if marked not in (None, "utf-8"):
        return len(mark), _salvage(body, str(marked)), _sizer(str(marked))
    text = body.decode(errors="surrogateescape")
    strays = len(_STRAY.findall(text))
    # Windows-1252 is valid UTF-8 only by accident, so in a minority of its characters.
    if marked or len(text) - len(text.encode("ascii", "ignore")) >= 2 * strays:
        return len(mark), text, lambda part: len(part.encode(errors="surrogateescape"))
    return len(mark), codecs.charmap_decode(body, "strict", _WINDOWS_1252)[0], len


def _without_strays(text: str) -> str:
    if text.isascii():
        return text
    return _STRAY.sub(lambda stray: _WINDOWS_1252[ord(stray[0]) & 0xFF], text)


def _salvage(content: bytes, encoding: str) -> str:
    """Damaged UTF-16 or UTF-32. Lone surrogates stay distinct, as private-use characters."""
    try:
        text = content.decode(encoding, "surrogatepass")
    except UnicodeError:
        return content.decode(encoding, "replace")
    return text.translate({code: code + 0x800 for code in range(0xD800, 0xE000)})


def _sizer(encoding: str) -> Callable[[str], int]:
    return lambda text: len(text.encode(encoding))


def _declared_encoding(content: bytes) -> str | None:
    found = _CODING_LINE.match(content, 0, 1024) or _XML_DECLARATION.match(content, 0, 1024)
    if found is None:
        return None
    name = found[1].decode()
    # The declaration was just read as ASCII, so an encoding that disagrees with ASCII is a lie.
    return name if _round_trip(_ASCII_PROBE.encode(), name) == _ASCII_PROBE else None


def _round_trip(content: bytes, encoding: str) -> str | None:
    """The decoded text, if encoding it again gives as many bytes: offsets depend on that."""
    try:
        text = content.decode(encoding)
        return text if encoding == "utf-8" or len(text.encode(encoding)) == len(content) else None
    except (LookupError, UnicodeError):
        return None
