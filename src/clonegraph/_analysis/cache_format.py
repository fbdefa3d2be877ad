"""Analyses as bytes: JSON, and then the long arrays that it points to.

Unlike a pickle, it can name no code to run: only the classes that the reader is given.
"""

import json
import struct
from array import array, typecodes
from codecs import utf_16_le_decode, utf_16_le_encode
from collections import UserList, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

from clonegraph.model import Fragment

_LENGTH = struct.Struct("<Q")
_LONG_TEXT = 256
_fragment_row = attrgetter(*(field.name for field in fields(Fragment)))
_FRAGMENT_SETTERS = [getattr(Fragment, field.name).__set__ for field in fields(Fragment)]


def encode(value: object) -> bytes:
    parts = bytearray()
    head = _json(_tagged(value, parts))
    return b"".join((_LENGTH.pack(len(head)), head, parts))


def decode(stored: memoryview, classes: Iterable[type] = ()) -> Any:
    """None if it is not what `encode` wrote."""
    try:
        end = _LENGTH.size + _LENGTH.unpack_from(stored)[0]
        head = json.loads(bytes(stored[_LENGTH.size : end]))
        return _untagged(head, stored[end:], {cls.__name__: cls for cls in classes})
    except (ValueError, TypeError, LookupError, RecursionError, struct.error):
        return None


# These two are no closures: one that calls itself is a cycle, which would keep `parts` in memory
# for as long as the collector is paused.
def _tagged(item: Any, parts: bytearray) -> object:
    match item:
        case bytes():
            return _part("bytes", item, parts)
        case array():
            return _part(item.typecode, item.tobytes(), parts)
        case str() if len(item) > _LONG_TEXT:  # token strings are mostly beyond Latin-1
            return _part("text", utf_16_le_encode(item, "surrogatepass")[0], parts)
        case [Fragment(), *_]:
            columns = list(zip(*map(_fragment_row, item), strict=True))
            return _part("fragments", _json(columns), parts)
        case list() | tuple():
            return [type(item).__name__, [_tagged(inner, parts) for inner in item]]
        case _ if is_dataclass(item):
            given = (getattr(item, field.name) for field in fields(item) if field.init)
            return [type(item).__name__, [_tagged(inner, parts) for inner in given]]
    return item


def _untagged(item: Any, parts: memoryview, classes: dict[str, type]) -> Any:
    if type(item) is not list:
        return item
    kind = item[0]
    if kind in _PART_READERS:
        return _PART_READERS[kind](parts[item[1] : item[2]])
    values = [_untagged(inner, parts, classes) for inner in item[1]]
    return _SEQUENCES[kind](values) if kind in _SEQUENCES else classes[kind](*values)


def _part(kind: str, content: bytes, parts: bytearray) -> list[object]:
    parts += content
    return [kind, len(parts) - len(content), len(parts)]


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), check_circular=False).encode()


class _Fragments(UserList[Fragment]):
    """A list that is decoded at its first use. A lookup reads the fragments of few files."""

    def __init__(self, columns: bytes) -> None:
        self._columns = columns

    def __getattr__(self, name: str) -> list[Fragment]:
        if name != "data":
            raise AttributeError(name)
        if not (encoded := self._columns):  # another thread has just decoded it
            return self.data
        columns = json.loads(encoded)
        # Filling one field of all at once is five times as fast as a frozen class's `__init__`.
        made = list(map(object.__new__, repeat(Fragment, len(columns[0]))))
        for setter, column in zip(_FRAGMENT_SETTERS, columns, strict=True):
            deque(map(setter, made, column), maxlen=0)
        found: list[Fragment] = vars(self).setdefault("data", made)
        self._columns = b""
        return found

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __iter__(self) -> Iterator[Fragment]:
        return iter(self.data)


def _array(typecode: str, content: memoryview) -> "array[int]":
    made = array(typecode)
    made.frombytes(content)
    return made


_SEQUENCES = {"list": list, "tuple": tuple}
_PART_READERS: dict[str, Callable[[memoryview], object]] = {
    "bytes": bytes,
    "fragments": lambda part: _Fragments(bytes(part)),
    "text": lambda part: utf_16_le_decode(part, "surrogatepass", True)[0],
    **{typecode: partial(_array, typecode) for typecode in typecodes},
}
