"""The gate's worker processes, which stay warm for as long as a store is open."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator

from clonegraph._analysis.workers import J, R, Workers
from clonegraph._core.plugins import chunker
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._store.store import Store, resource

NOT_CODE = "not code in a supported language"
_DELIBERATE = (
    *("binary", "generated", "minified", "oversized", NOT_CODE),
    *("symbolic link", "not a regular file", "vanished"),
)
# Programming languages that have no grammar here. Any other unknown file may be prose or data.
_OTHER_CODE = re.compile(
    r"""(?ix) \. (?: lua | p[lm] | dart | exs? | [eh]rl | hs | mli? | fsx? | clj[sc]? | lisp | scm
    | rkt | el | r | jl | mm? | groovy | zig | nim | cr | elm | sol | vb | pas | ad[abs]
    | f(?:9[05])? | cob | cbl | tcl | ps1 | pyx | cu | vue | svelte | coffee | gd ) $"""
)
_DATA_FORMATS = frozenset({"text", "json", "yaml", "xml", "css", "sql"})
_CALLS_AT_ONCE = 4  # each may start processes, and a server takes any number of requests


class Parsers:
    """An `Executor` for many threads."""

    def __init__(self, settings: Settings) -> None:
        self._workers = Workers(settings.jobs, settings.max_parse_seconds)
        self._turns = threading.BoundedSemaphore(_CALLS_AT_ONCE)

    def map(self, task: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R | Failure]:
        with self._turns:
            return iter(list(self._workers.map(task, jobs)))

    def close(self) -> None:
        self._workers.close()


def parsers(store: Store, settings: Settings) -> Parsers:
    key = "gate parsers", settings.jobs, settings.max_parse_seconds
    return resource(store, key, lambda: Parsers(settings))


def language_of(path: str) -> str:
    """The language that a file's name alone gives."""
    return chunker().detect(path, b"")


def is_code(language: str) -> bool:
    return language not in _DATA_FORMATS


def is_unsupported_code(path: str) -> bool:
    return language_of(path) == "text" and _OTHER_CODE.search(path) is not None


def is_failure(skip: Skip) -> bool:
    """Whether a file was meant to be analysed, and could not be."""
    return not skip.reason.startswith(_DELIBERATE)
