"""Path patterns, in the syntax of `.gitignore`."""

from collections.abc import Iterable
from contextlib import suppress

from clonegraph._settings import Settings
from clonegraph.errors import InputError


class Patterns:
    """An ordered list of patterns, of which the last to match decides."""

    def __init__(self, lines: Iterable[str], *, lenient: bool = False) -> None:
        """With `lenient`, a malformed pattern matches nothing, as in git."""
        self._spec = None
        if lines := list(lines):
            import re

            from pathspec import GitIgnoreSpec

            valid = []
            for line in lines:
                with suppress(ValueError, re.error):
                    valid += GitIgnoreSpec.from_lines([line], backend="simple").patterns
                    continue
                if not lenient:
                    raise InputError(f"{line!r} is not a valid pattern: use .gitignore's syntax")
            self._spec = GitIgnoreSpec(valid, backend="simple")

    def __bool__(self) -> bool:
        return self._spec is not None

    def verdict(self, path: str) -> bool | None:
        """True if matched, False if matched by a `!` pattern, else None. A folder ends in `/`."""
        return None if self._spec is None else self._spec.check_file(path).include

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))


class Selection:
    """The `exclude` and `include` settings."""

    def __init__(self, settings: Settings) -> None:
        self._exclude = Patterns(settings.exclude)
        self._include = Patterns(settings.include)

    def enters(self, folder: str) -> bool:
        return not self._exclude.matches(folder + "/")

    def takes(self, path: str) -> bool:
        if self._exclude.matches(path):
            return False
        return not self._include or self._include.matches(path)
