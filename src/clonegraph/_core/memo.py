"""Remembering results from one search to the next, where the code is mostly the same."""

import hashlib
from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any, TypeVar, cast

T = TypeVar("T")
_MISSING = object()


def digest(content: bytes) -> int:
    """A number that stands for some content, in every process."""
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


class Memo:
    """The results of pure functions that this round or the one before it used.

    An argument is a number, a tuple of numbers or an object with a `digest`, so a key means the
    same in a later run. A result is made of numbers, strings, bytes and lists, so the cache can
    keep it. With `add`, a function may also leave itself a record that only saves it time.
    """

    def __init__(self, earlier: dict[int, Any] | None = None) -> None:
        self.used: dict[int, Any] = {}
        self._earlier = earlier or {}

    def __call__(self, function: Callable[..., T], *arguments: Any) -> T:
        key = _key(function, arguments)
        if (result := self.used.get(key, _MISSING)) is _MISSING:
            if (result := self._earlier.get(key, _MISSING)) is _MISSING:
                result = function(*arguments)
            self.used[key] = result
        return cast(T, result)

    def known(self, function: Callable[..., object], *arguments: Any) -> Any:
        """The result if there is one, else None."""
        if (key := _key(function, arguments)) in self._earlier:
            self.used[key] = self._earlier[key]
        return self.used.get(key)

    def add(self, result: object, function: Callable[..., object], *arguments: Any) -> None:
        """Take a result that was worked out elsewhere."""
        self.used[_key(function, arguments)] = result

    @property
    def has_news(self) -> bool:
        return not self.used.keys() <= self._earlier.keys()

    def next_round(self) -> None:
        self._earlier, self.used = self.used, {}


class NoMemo(Memo):
    """For a lookup, which compares few chunks twice."""

    def __call__(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)

    def add(self, result: object, function: Callable[..., object], *arguments: Any) -> None:
        pass


NO_MEMO = NoMemo()


def _key(function: Callable[..., object], arguments: tuple[Any, ...]) -> int:
    name = _number(function.__module__, function.__qualname__)
    return hash((name, *map(getattr, arguments, repeat("digest"), arguments)))


@cache
def _number(module: str, name: str) -> int:
    return digest(f"{module} {name}".encode())
