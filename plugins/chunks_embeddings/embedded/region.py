"""Code that is cut out of a host file, and the way back to the host's offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple


class Piece(NamedTuple):
    """Some code, and its bytes in the host. Only one escaped character may differ in length."""

    code: bytes
    start: int
    end: int


def host_piece(host: bytes, start: int, end: int) -> Piece:
    return Piece(host[start:end], start, end)


class Region:
    """One script, style, fence or cell. Offsets refer to UTF-8, in the code as in the host."""

    def __init__(self, label: str, pieces: Iterable[Piece]) -> None:
        """`label` is the language as the host names it: `ts`, `Python`, `c++`."""
        self.label = label
        self._pieces = [piece for piece in pieces if piece.code]
        codes = [piece.code for piece in self._pieces]
        self._offsets = list(accumulate(map(len, codes), initial=0))[:-1]
        self.code = b"".join(codes)

    def host_start(self, offset: int) -> int:
        index = bisect_right(self._offsets, offset) - 1
        return self._pieces[index].start + offset - self._offsets[index]

    def host_starts(self, offsets: Iterable[int]) -> Iterable[int]:
        shifts = {piece.start - at for piece, at in zip(self._pieces, self._offsets, strict=True)}
        if len(shifts) == 1:
            return map(add, offsets, repeat(shifts.pop()))
        return map(self.host_start, offsets)

    def host_end(self, offset: int) -> int:
        index = bisect_left(self._offsets, offset) - 1
        piece, within = self._pieces[index], offset - self._offsets[index]
        return piece.end if within == len(piece.code) else piece.start + within
