"""Telling test cases, which repeat each other on purpose, from the helpers that they call."""

import re

from clonegraph._core.alphabet import verbatim
from clonegraph._core.chunks import ChunkRef
from clonegraph._match.names import words
from clonegraph._match.routine_body import name_position

_TEST_WORDS = frozenset(("test", "tests", "should", "benchmark", "bench", "fuzz", "example"))
# What the name of a helper such as `doTest` or `beforeTest` starts with.
_HELPER_WORDS = frozenset(("do", "run", "before", "after", "setup", "set", "teardown", "init"))
_FRAMEWORK_CALL = re.compile(
    r"(?i)(?:\w+\.)?(?:describe|context|suite|it|its|test|should|specify|scenario|Run)\b"
)
_SUITE = re.compile(r"(?i)(?:\w+\.)?(?:describe|context|suite)\b[.\w]*\(")
_HOOK = re.compile(r"(?i)(?:\w+\.)?(?:before|after)(?:Each|All)?\(")
_TEST_MARK = re.compile(
    "[{}]".format(
        verbatim(
            *("Test", "test", "ParameterizedTest", "RepeatedTest", "Fact", "Theory", "TestCase"),
            *("TestMethod", "DataTestMethod", "Benchmark", "bench", "rstest", "test_case"),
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
    if _is_callback(chunk):
        is_in_named = any(o.is_function and not _is_callback(o) for o in chunk.ancestors())
        return not is_in_named or _FRAMEWORK_CALL.match(chunk.fragment.symbol) is not None
    if _is_named_as_test(chunk.fragment.symbol, chunk.language):
        return True
    return _TEST_MARK.search(chunk.span.verbatim, 0, name_position(chunk)) is not None


def _is_callback(function: ChunkRef) -> bool:
    """Such as `it("adds")`."""
    return "(" in function.fragment.symbol or " " in function.fragment.symbol


def _is_named_as_test(name: str, language: str) -> bool:
    # Rust runs only what has an attribute, and Go only what is exported.
    if name.startswith("_") or language == "rust" or (language == "go" and name[:1].islower()):
        return False
    first, *others = words(name) or [""]
    if first in _TEST_WORDS or (first == "it" and others):
        return True
    return first not in _HELPER_WORDS and not _TEST_WORDS.isdisjoint(others[-1:])


def _is_helper_in_suite(function: ChunkRef) -> bool:
    """A named function or a hook such as `beforeEach`, directly in a suite such as `describe`."""
    around = function.parent
    if not (around and _SUITE.match(around.fragment.symbol)):
        return False
    return not _is_test_case(function) or _HOOK.match(function.fragment.symbol) is not None
