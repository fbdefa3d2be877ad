"""Telling test cases, which repeat each other on purpose, from the helpers that they call."""

import re

from clonegraph._core.alphabet import verbatim
from clonegraph._core.chunks import ChunkRef
from clonegraph._match.names import words
from clonegraph._match.routine_body import name_position

_TEST_WORDS = frozenset(("test", "tests", "should", "benchmark", "bench", "fuzz", "example"))
_SUITE = re.compile(r"(?i)(?:\w+\.)?(?:describe|context|suite)\b[.\w]*\(")
_HOOK = re.compile(r"(?i)(?:\w+\.)?(?:before|after)(?:Each|All)?\(")
_TEST_MARK = re.compile(
    "[{}]".format(
        verbatim(
            *("Test", "test", "ParameterizedTest", "RepeatedTest", "Fact", "Theory", "TestCase"),
            *("TestMethod", "DataTestMethod", "Benchmark", "bench", "rstest"),
        )
    )
)


def holds_test_case(chunk: ChunkRef) -> bool:
    """Whether a chunk of test code is a test case, lies in one, or is a class or file of them."""
    if chunk.language == "gherkin":  # it has nothing else
        return True
    inner = () if chunk.is_function else chunk.descendants()
    for outer in (chunk, *chunk.ancestors()):
        if outer.is_function and _is_helper_in_suite(outer):
            return False
        if _is_test_case(outer):
            return True
    return any(map(_is_test_case, inner))


def _is_test_case(chunk: ChunkRef) -> bool:
    """In test code, a function that a framework calls and no code does, unlike a helper."""
    if not chunk.is_function:
        return False
    name = chunk.fragment.symbol
    if "(" in name or " " in name:  # a callback, such as `it("adds")`
        return True
    parts = words(name)
    if not name.startswith("_") and not _TEST_WORDS.isdisjoint(parts[:1] + parts[-1:]):
        return True
    return _TEST_MARK.search(chunk.span.verbatim, 0, name_position(chunk)) is not None


def _is_helper_in_suite(function: ChunkRef) -> bool:
    """A named function or a hook such as `beforeEach`, directly in a suite such as `describe`."""
    is_helper = not _is_test_case(function) or _HOOK.match(function.fragment.symbol)
    around = function.parent
    return bool(is_helper and around and _SUITE.match(around.fragment.symbol))
