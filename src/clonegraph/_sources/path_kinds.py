"""Which code is test, vendored or generated, and which is left out of every finding."""

import posixpath
import re
from collections.abc import Iterable

from clonegraph._commands.clones.results import Category
from clonegraph._core.alphabet import BLINDED, verbatim
from clonegraph._core.settings import Settings
from clonegraph._core.tokens import TokenSpan
from clonegraph._sources.patterns import Patterns
from clonegraph._sources.screening import Nature
from clonegraph.model import Role

# From the most worth a reader's time to the least.
CATEGORIES: tuple[Category, ...] = ("source", "test", "vendored", "generated")

_VENDORED = re.compile(
    r"""(?x) (?:^|/)
    (?: (?i: _?vendor(?:ed|s)? | (?:third|3rd)[-_]?party | node_modules | bower_components
           | (?:site|dist)-packages | extern | \.?venv )
      | Pods | Carthage ) /
    # Every package must carry its own copy of a licence, and nobody edits one.
    | (?:^|/) (?: (?:UN)?LICEN[CS]E | COPYING | NOTICE ) (?:[-_.][A-Z0-9][-\w.]*)?
      (?:\.(?:txt|md|rst))? $"""
)
_TEST = re.compile(
    r"""(?x) (?:^|/)
    (?: (?i: (?:[^/]*[-_.])?tests? | specs? | __tests__ | __mocks__ | test[-_]?(?:data|suite|lib)
           | testFixtures | fixtures | e2e )
      | [^/]*[a-z]Tests? ) /
    | (?:^|/) (?: test[-_][^/]* | tests?\.\w+ | conftest\.py | Test[A-Z][^/]* ) $
    | (?: [-_.](?:tests?|spec|unittest) | [A-Za-z0-9](?:Tests?|TestCase) ) \.\w+ $
    | [a-z0-9] (?:Spec|Suite) \.(?:scala|kt|swift) $"""
)
_TEST_MARKS = (
    *(verbatim("test", "]"), verbatim("::", "test", "("), verbatim("bench", "]")),
    verbatim("cfg", "(", "test", ")"),
)


class Rules:
    """The usual names, and the `tests`, `vendored` and `suppress` settings, which win."""

    def __init__(self, settings: Settings) -> None:
        self._usual: tuple[tuple[Category, Patterns, re.Pattern[str]], ...] = (
            ("vendored", Patterns(settings.vendored), _VENDORED),
            ("test", Patterns(settings.tests), _TEST),
        )
        self._suppress = Patterns(settings.suppress)

    def category(self, path: str, nature: Nature = "source", folder: str = "") -> Category:
        """A `!` pattern takes a path with a usual name out of its category.

        `folder` is where the path starts. Its name counts too, but no pattern sees it.
        """
        if nature != "source":
            return "generated"
        for category, patterns, usual in self._usual:
            verdict = next(patterns.verdicts(path), None)
            if verdict or (verdict is None and usual.search(posixpath.join(folder, path))):
                return category
        return "source"

    def suppresses_path(self, path: str) -> bool:
        return self._suppress.matches(path)


def is_inline_test(excerpt: TokenSpan) -> bool:
    """Whether a Rust definition has `#[test]`, `#[tokio::test]`, `#[cfg(test)]` or `#[bench]`."""
    header = excerpt.verbatim[: max(0, excerpt.blinded.find(BLINDED[Role.NAME]))]
    return any(mark in header for mark in _TEST_MARKS)


def group_category(members: Iterable[Category]) -> Category:
    """That of the second best member, since merging takes two copies that one would edit."""
    return sorted(members, key=CATEGORIES.index)[1]
