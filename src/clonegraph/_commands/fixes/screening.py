"""Ruling out files by their words, which is a hundred times quicker than parsing them."""

import re
from collections.abc import Iterable

from clonegraph._commands.fixes.edits import EditRef
from clonegraph._match.fixes.pattern import Pattern
from clonegraph.model import Role, SourceText

_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_LEAST_SHARE = 0.4  # far below what a copy without the original's name needs
_LEAST_FIXED_WORDS = 3


class EditWords:
    def __init__(self, edits: Iterable[EditRef]) -> None:
        # Sets of words, each with how many of them a text must have.
        self._wanted: list[tuple[set[str], float]] = []
        for edit in edits:
            for pattern in filter(None, (edit.whole, *edit.stretches)):
                words = _words(pattern)
                self._wanted.append((words, _LEAST_SHARE * len(words)))
            for side in (edit.before, edit.after) if edit.whole else ():
                # Nearly every file has an `__init__`, so that one needs its class.
                name = side.fragment.symbol
                names = set(_WORD.findall(side.qualified_name if name.startswith("__") else name))
                self._wanted.append((names, len(names)))

    def may_hold_copy(self, content: bytes) -> bool:
        present = set(_WORD.findall(SourceText(content).text))
        return any(len(words & present) >= least for words, least in self._wanted)


def _words(pattern: Pattern) -> set[str]:
    """Those that renaming the variables leaves, if there are enough."""
    terms = [term for term in pattern.before if term.is_word]
    fixed = [term for term in terms if term.role not in (Role.VARIABLE, Role.NAME)]
    fixed_words, all_words = (
        {word for term in some for word in _WORD.findall(term.text)} for some in (fixed, terms)
    )
    return fixed_words if len(fixed_words) >= _LEAST_FIXED_WORDS else all_words
