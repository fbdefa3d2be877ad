"""The loop of one worker process: pickled jobs in, one pickled result for each out."""

import gc
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from clonegraph._core.plugins import chunker
from clonegraph._core.skips import Failure
from clonegraph.errors import AnalysisError, ClonegraphError


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a plugin prints must not reach the pipe
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly if the parent was killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _import_ahead()
    # Parsing makes millions of objects and next to no cycles.
    gc.set_threshold(200_000, 10, 10)
    while True:
        try:
            task, jobs, cpu_seconds = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        for job in jobs:
            # SIGPROF ends the process even inside native code. It counts CPU time, so a busy
            # machine gives the same result as an idle one.
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            result = _attempt(task, job)
            signal.setitimer(signal.ITIMER_PROF, 0)
            replies.write(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
            replies.flush()


def _import_ahead() -> None:
    """What nearly every job needs. A failure is reported by the first job that meets it."""
    with suppress(ClonegraphError):
        chunker().languages()
    import_module("clonegraph._match.entries")
    gc.freeze()


def _attempt(task: Callable[[Any], Any], job: Any) -> Any:
    try:
        return task(job)
    except AnalysisError as error:
        return Failure(str(error))
    except ClonegraphError as error:
        return error  # not this text's fault, so the parent raises it
    except Exception as error:
        return Failure(f"crashed the chunker: {error!r}")
