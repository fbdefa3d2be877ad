"""What a worker process runs."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from clonegraph._core import posix
from clonegraph._core.collector import collect_rarely
from clonegraph._core.plugins import chunker
from clonegraph._core.skips import Failure
from clonegraph.errors import AnalysisError, ClonegraphError
from clonegraph.model import SourceText


def import_shared() -> None:
    """What nearly every job needs, and so does whoever gives it. That job reports any failure."""
    with suppress(ClonegraphError):
        chunker().languages()
    import_module("clonegraph._match.seeds")
    SourceText(b"")


def prepare() -> Iterable[object]:
    collect_rarely()
    import_shared()
    gc.freeze()
    gc.enable()
    with suppress(ClonegraphError):
        chunker().analyze(b"", "text")  # it imports what all languages share
    return ()


def run_jobs(task: Callable[[Any], Any], jobs: list[Any], cpu_seconds: float) -> Iterator[Any]:
    for job in jobs:
        # The limit is on CPU time, so that a busy machine gives the same result as an idle one.
        posix.limit_cpu_time(cpu_seconds)
        result = _attempt(task, job)
        posix.limit_cpu_time(0)
        yield result


def _attempt(task: Callable[[Any], Any], job: Any) -> Any:
    try:
        return task(job)
    except AnalysisError as error:
        return Failure(str(error))
    except ClonegraphError as error:
        return error  # not this text's fault, so the parent raises it
    except Exception as error:
        return Failure(f"crashed the chunker: {error!r}")
