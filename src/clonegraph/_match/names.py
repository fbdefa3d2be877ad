"""Comparing the names of definitions, whatever their case, accents and word separators."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Literal

from clonegraph._match.words import split_words

NameSignal = Literal["name", "name_words"]

LEAST_OVERLAP = 0.6  # shared words over all the words of two names
_MARKS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[^\w\n]")
# Names that a language or a framework dictates, or that say nothing of what the code does.
_GENERIC_TEXT = """
    main init new constructor initialize finalize destroy dispose drop deinit default run call
    apply invoke execute exec start stop open close setup teardown setupclass teardownclass
    setupmethod teardownmethod beforeeach aftereach test get set put post delete handle handler
    wrapper wrapped wrap inner decorator helper callback func function fn foo bar baz render
    build create update tostring string str repr equals eq hash hashcode gethashcode compareto
    cmp clone copy fmt from into next iter len error meta config forward reset clear index app
"""
_GENERIC = frozenset(_GENERIC_TEXT.split())


def unaccented(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKD", text))


def words(name: str) -> tuple[str, ...]:
    return tuple(map(str.casefold, split_words(unaccented(name))))


def is_distinctive(name: str) -> bool:
    """Whether another definition of this name is worth a look."""
    joined = "".join(words(name))
    is_special = name.startswith(("__", "operator ")) and not name[-1].isalnum()
    if len(joined) < 3 or joined in _GENERIC or is_special:
        return False
    return name[0] not in "<~" and not is_test_case(name)


def is_test_case(name: str) -> bool:
    """No code calls a test, or a callback such as `it("a")`, so none can be reused."""
    return name.endswith(")") or (words(name)[:1] == ("test",) and not name.startswith("_"))


def name_signal(a: str, b: str) -> tuple[NameSignal, float] | None:
    """How two distinctive names agree, and the share of their words that they have in common."""
    if not (is_distinctive(a) and is_distinctive(b)):
        return None
    first, second = words(a), words(b)
    if "".join(first) == "".join(second):
        return "name", 1.0
    overlap = len({*first} & {*second}) / len({*first, *second})
    return ("name_words", overlap) if overlap >= LEAST_OVERLAP else None


class NameIndex:
    """Names in one string, so that finding those with a word needs none of them split."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        lines = "\n".join(name.replace("\n", " ") for name in self._names)
        self._text = _SEPARATORS.sub("", unaccented(lines).replace("_", "")).casefold()
        self._starts = list(accumulate((len(n) + 1 for n in self._text.split("\n")), initial=0))

    def like(self, name: str) -> Iterator[tuple[str, NameSignal, float]]:
        """The names that give a signal with this one."""
        own = {word: self._text.count(word) for word in words(name)}
        # A name that overlaps enough lacks only so many of the words, so it has one of the rarest.
        needed = math.ceil(LEAST_OVERLAP * len(own) - 1e-9)
        lines = {
            bisect_right(self._starts, found.start()) - 1
            for word in sorted(own, key=own.__getitem__)[: len(own) - needed + 1]
            for found in re.finditer(re.escape(word), self._text)
        }
        for line in sorted(lines):
            folded = self._text[self._starts[line] : self._starts[line + 1]]
            may_overlap = sum(word in folded for word in own) >= needed
            if may_overlap and (signal := name_signal(name, self._names[line])):
                yield self._names[line], *signal
