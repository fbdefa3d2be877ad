"""What a worker process runs."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from clonegraph._core import posix
from clonegraph._core.plugins import chunker
from clonegraph._core.skips import Failure
from clonegraph.errors import AnalysisError, ClonegraphError
from clonegraph.model import SourceText


def prepare() -> Iterable[object]:
    """Import what nearly every job needs. A failure is reported by the first job that meets it."""
    gc.disable()  # imports leave no garbage
    with suppress(ClonegraphError):
        chunker().languages()
    import_module("clonegraph._match.signature_rows")
    SourceText(b"")
    gc.freeze()
    gc.enable()
    # Parsing makes millions of objects and next to no cycles.
    gc.set_threshold(200_000, 10, 10)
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
