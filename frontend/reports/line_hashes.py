"""GitHub's fingerprint of a line, by which code scanning follows an alert between commits.

It must be the value that the `upload-sarif` action computes, which warns of each that differs. That
is a polynomial hash of the 100 characters from the line's start, less spaces and tabs, and then a
count of the lines so far that have the same ones.
"""

import re
import struct
from collections import Counter

_WINDOW = 100
_BASE = 37
_PADDING = "\uffff" + "\0" * _WINDOW  # stands after the end of the file


class LineHashes:
    def __init__(self, content: bytes) -> None:
        text = re.sub(r"\r\n?", "\n", content.decode(errors="replace"))
        text = re.sub(r"[ \t]+", "", text)
        starts = [0, *(found.end() for found in re.finditer("\n", text))]
        text += _PADDING
        seen: Counter[bytes] = Counter()
        self._lines = []
        for start in starts:
            window = text[start : start + _WINDOW].encode("utf-16-le")[: 2 * _WINDOW]
            seen[window] += 1
            self._lines.append((window, seen[window]))

    def at(self, line: int) -> str:
        window, count = self._lines[min(line, len(self._lines)) - 1]
        value = 0
        for unit in struct.unpack(f"<{_WINDOW}H", window):
            value = (value * _BASE + unit) % 2**64
        return f"{value:x}:{count}"
