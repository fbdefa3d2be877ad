"""Remembering results from one search to the next, where the code is mostly the same."""

from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")
_MISSING = object()


class Memo:
    """For pure functions of hashable arguments. It keeps what the last two rounds used."""

    def __init__(self) -> None:
        self._current: dict[Hashable, Any] = {}
        self._previous: dict[Hashable, Any] = {}

    def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = function, args, *kwargs.items()
        if (result := self._current.get(key, _MISSING)) is _MISSING:
            if (result := self._previous.get(key, _MISSING)) is _MISSING:
                result = function(*args, **kwargs)
            self._current[key] = result
        return cast(T, result)

    def next_round(self) -> None:
        self._previous, self._current = self._current, {}


class NoMemo(Memo):
    """For a search that is made once."""

    def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)


NO_MEMO = NoMemo()
