"""Running `ast.parse` and the writer so that the result depends on nothing but the text."""

import ast
import gc
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from clonegraph.plugins.chunks_embeddings.canonical.python_syntax import UnknownSyntaxError

_Result = TypeVar("_Result")

# A sum or a chain of calls is as deep a tree as it is long. This allows some 5,000 terms.
_DEEP_RECURSION_LIMIT = 10_100
# The warning filters, the collector and the recursion limit belong to the whole process.
_INTERPRETER_SETTINGS = threading.Lock()


def with_tree(source: str, use: Callable[[ast.Module], _Result]) -> _Result | None:
    """What `use` makes of the source's tree, or None if this Python cannot parse it."""

    def attempt() -> _Result | None:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError, MemoryError):
            return None
        try:
            return use(tree)
        except UnknownSyntaxError:
            return None

    try:
        return attempt()
    except RecursionError:
        return _on_a_deep_stack(attempt)


@contextmanager
def undisturbed() -> Iterator[None]:
    """No warning is shown or raised, and no time goes to collecting trees, which have no cycles."""
    with _INTERPRETER_SETTINGS, warnings.catch_warnings(action="ignore"):
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()


def _on_a_deep_stack(attempt: Callable[[], _Result | None]) -> _Result | None:
    """A new thread starts with an empty stack, however deep the caller's is."""
    from concurrent.futures import ThreadPoolExecutor

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit + 100, _DEEP_RECURSION_LIMIT))
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(attempt).result()
    except RecursionError:
        return None
    finally:
        sys.setrecursionlimit(limit)
