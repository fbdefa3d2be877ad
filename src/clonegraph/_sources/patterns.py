"""Path patterns, in the syntax of `.gitignore`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from clonegraph._core.settings import Settings
from clonegraph.errors import InputError

_NOT_LITERAL = re.compile(r"\[.*|[*?/!\\\s]", re.DOTALL)

_compiled = lru_cache(maxsize=4096)(re.compile)


class _Pattern(NamedTuple):
    literal: str  # every match contains it, so most regexes are never compiled or tried
    regex: str
    negated: bool
    folders_only: bool


class Patterns:
    """An ordered list of patterns, of which the last to match decides.

    pathspec translates each pattern. Its own matching also takes in everything under a matched
    folder, which differs from git where `!*/` lets folders back in.
    """

    def __init__(self, lines: Iterable[str], *, lenient: bool = False) -> None:
        """With `lenient`, a malformed pattern matches nothing, as in git."""
        self._last_first: list[_Pattern] = []
        for line in lines:
            try:
                if (pattern := _translated(line)) is not None:
                    self._last_first.insert(0, pattern)
            except (ValueError, re.error) as error:
                if not lenient:
                    message = f"{line!r} is not a valid pattern: use the syntax of .gitignore"
                    raise InputError(message) from error

    def __bool__(self) -> bool:
        return bool(self._last_first)

    def verdict(self, path: str) -> bool | None:
        """For this entry alone: True if matched, False if by a `!`. A folder ends in `/`."""
        name = path.removesuffix("/")
        for literal, regex, negated, folders_only in self._last_first:
            if literal not in name or (folders_only and name == path):
                continue
            found = _compiled(regex).search(name)
            if found is not None and found.lastgroup is None:  # the group marks a parent's match
                return not negated
        return None

    def verdicts(self, path: str) -> Iterator[bool]:
        """The verdicts on the path and on the folders above it, innermost first."""
        while path and self._last_first:
            if (verdict := self.verdict(path)) is not None:
                yield verdict
            path = path[: path.removesuffix("/").rfind("/") + 1]

    def matches(self, path: str) -> bool:
        return next(self.verdicts(path), False)


class Selection:
    """The `exclude` and `include` settings."""

    def __init__(self, settings: Settings) -> None:
        self._exclude = Patterns(settings.exclude)
        self._include = Patterns(settings.include)

    def enters(self, folder: str) -> bool:
        return not any(self._exclude.verdicts(folder + "/"))

    def takes(self, path: str) -> bool:
        # As in git, nothing brings back a file whose folder is excluded.
        if self._exclude and any(self._exclude.verdicts(path)):
            return False
        return not self._include or self._include.matches(path)


def _translated(line: str) -> _Pattern | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    folders_only = line.rstrip(" ").endswith("/")
    glob = line.rstrip(" ")[:-1] if folders_only else line
    regex, is_positive = GitIgnoreSpecPattern.pattern_to_regex(glob)
    if regex is None:
        return None
    if "[" in glob:
        _compiled(regex)  # only a range can be malformed
    return _Pattern(max(_NOT_LITERAL.split(glob), key=len), regex, not is_positive, folders_only)
