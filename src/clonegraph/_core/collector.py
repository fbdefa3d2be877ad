"""Keeping the garbage collector from work that frees nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For our own processes. Imports and parsing make very many objects and next to no cycles."""
    gc.set_threshold(200_000, 10, 10)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A search makes a million objects that all live to its end: sweeping them frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():
                # This makes them old. Else the very next collection would visit them all.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
