"""The rules by which git leaves files out: `.gitignore` files and `info/exclude`."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from clonegraph._core.posix import open_regular_file
from clonegraph._sources.checkouts import checkout_at, git_top
from clonegraph._sources.git_process import output
from clonegraph._sources.listing import printable_path
from clonegraph._sources.patterns import Patterns
from clonegraph.errors import ClonegraphError
from clonegraph.model import SourceText


class _IgnoreFile(NamedTuple):
    before: str  # what to put before a listed path
    cut: int  # how much of the listed path to drop first
    patterns: Patterns


class IgnoreRules(NamedTuple):
    """The rules in force in one folder. They compare equal for as long as none changes."""

    files: tuple[_IgnoreFile, ...] = ()  # outermost first
    ignores_case: bool = False

    @staticmethod
    def of_repository(top: Path, before: str, cut: int) -> "IgnoreRules":
        common = checkout.shared if (checkout := checkout_at(top)) else top / ".git"
        rules = IgnoreRules((), _ignores_case(_read(common / "config")))
        return rules.with_file(common / "info/exclude", before, cut)

    @staticmethod
    def above(root: Path) -> "IgnoreRules":
        """The enclosing repository's rules, unless they ignore `root`, which was named."""
        top = git_top(root.parent) if root.parents else None
        if top is None:
            return IgnoreRules()

        def way_from(folder: Path) -> str:
            return printable_path(root.relative_to(folder).as_posix()) + "/"

        rules = IgnoreRules.of_repository(top, way_from(top), 0)
        for folder in (f for f in reversed(root.parents) if f.is_relative_to(top)):
            rules = rules.with_file(folder / ".gitignore", way_from(folder), 0)
        is_ignored = any(file.patterns.matches(rules._folded(file.before)) for file in rules.files)
        return rules._replace(files=()) if is_ignored else rules

    def with_file(self, file: Path, before: str, cut: int) -> "IgnoreRules":
        if not (content := _read(file)):
            return self
        patterns = _patterns(self._folded(SourceText(content).text))
        return self._replace(files=(*self.files, _IgnoreFile(before, cut, patterns)))

    def ignores(self, path: str) -> bool:
        for before, cut, patterns in reversed(self.files):
            if (verdict := patterns.verdict(self._folded(before + path[cut:]))) is not None:
                return verdict
        return False

    def _folded(self, text: str) -> str:
        """As in git, only ASCII letters have a case."""
        return text.encode().lower().decode() if self.ignores_case else text


@lru_cache(maxsize=64)
def _ignores_case(config: bytes) -> bool:
    """`core.ignorecase`, which git sets in a repository that is made on such a file system."""
    if b"ignorecase" in config.lower():
        with suppress(ClonegraphError):
            asked = ("config", "--file", "-", "--type=bool", "core.ignorecase")
            return output((f"--git-dir={os.devnull}",), asked, stdin=config).strip() == b"true"
    return False


def _read(file: Path) -> bytes:
    try:
        with open_regular_file(str(file)) as opened:
            return opened.read()
    except (OSError, ValueError):
        return b""  # as in git; an unreadable `.gitignore` is reported when it is read as a file


@lru_cache(maxsize=1024)
def _patterns(text: str) -> Patterns:
    """One object for one text, so that rules which did not change compare equal."""
    return Patterns(text.split("\n"), lenient=True)
