"""Lending one test's idle workers to the next, since a new one takes a third of a second.

The test process has threads, so it cannot fork them. Commands that tests run start their own.
"""

import sys
from contextlib import contextmanager, suppress

import pytest

from clonegraph._analysis.workers import Workers

_MOST_KEPT = 4


@contextmanager
def reused_workers(temporary):
    spare, start, close = [], Workers._start, Workers.close

    def borrow(workers):
        if any(folder.startswith(str(temporary)) for folder in sys.path):
            workers.has_plugin = True  # a test has installed one, which new workers must import
        elif not workers._closed:
            with suppress(IndexError):
                while not (process := spare.pop()).alive:
                    process.close()
                workers._live.add(process)
                return process
        return start(workers)

    def give_back(workers):
        with workers._lock:
            while workers._idle and len(spare) < _MOST_KEPT and not hasattr(workers, "has_plugin"):
                spare.append(process := workers._idle.pop())
                workers._live.discard(process)
        close(workers)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workers, "_start", borrow)
        patch.setattr(Workers, "close", give_back)
        yield
    for process in spare:
        process.close()
