"""What `.gitattributes` files say of a path: `linguist-generated` and `linguist-vendored`."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from clonegraph._sources.checkouts import git_top
from clonegraph._sources.patterns import Patterns
from clonegraph.errors import InputError
from clonegraph.model import SourceText

ATTRIBUTES_FILE = ".gitattributes"
_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))\s(.*)')


class Attributes:
    def __init__(self, read: Callable[[str], bytes | None], prefix: str = "") -> None:
        """`read` gives a file by its path from the repository's top. `prefix` goes before paths."""
        self._read, self._prefix = cache(read), prefix
        self._patterns = cache(self._from_here_up)

    @staticmethod
    def on_disk(folder: str) -> "Attributes":
        """For paths from a folder, which the files above it in its repository describe too."""
        start = Path(os.path.realpath(folder))
        top = git_top(start) or start

        def read(path: str) -> bytes | None:
            try:
                return (top / path).read_bytes() if os.path.isfile(top / path) else None
            except OSError as error:
                raise InputError(f"cannot read {top / path}: {error.strerror}") from error

        return Attributes(read, "".join(f"{part}/" for part in start.relative_to(top).parts))

    def verdict(self, path: str, attribute: str) -> bool | None:
        """Whether the nearest file that mentions the attribute for this path sets it."""
        path = self._prefix + path
        for folder, patterns in self._patterns(path.rpartition("/")[0], attribute):
            verdict = next(patterns.verdicts(path[len(folder) :].lstrip("/")), None)
            if verdict is not None:
                return verdict
        return None

    def _from_here_up(self, folder: str, attribute: str) -> list[tuple[str, Patterns]]:
        above = self._patterns(folder.rpartition("/")[0], attribute) if folder else []
        own = self._parse(folder, attribute)
        return [(folder, own), *above] if own else above

    def _parse(self, folder: str, attribute: str) -> Patterns:
        if not (content := self._read(posixpath.join(folder, ATTRIBUTES_FILE))):
            return Patterns(())
        signs = {attribute: "", f"{attribute}=true": ""}
        signs |= dict.fromkeys((f"-{attribute}", f"!{attribute}", f"{attribute}=false"), "!")
        lines = filter(None, map(_LINE.match, SourceText(content).text.splitlines()))
        return Patterns(
            (
                signs[word] + (line[1] or line[2] or "")
                for line in lines
                for word in line[3].split()
                if word in signs
            ),
            lenient=True,
        )
