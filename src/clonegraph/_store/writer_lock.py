"""The lock that admits one writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clonegraph._core import posix
from clonegraph._core.results import Progress
from clonegraph._core.store_layout import WRITER_LOCK_NAME
from clonegraph.errors import StoreError


@contextmanager
def writer_lock(directory: Path, progress: Progress | None) -> Iterator[None]:
    """Wait for the writer's lock, which the system frees however its holder ends."""
    if directory.exists() and not directory.is_dir():
        raise StoreError(f"the store {directory} is not a folder: pass another with --store")
    directory.mkdir(parents=True, exist_ok=True)
    # It must stay an `flock` on this file, which is what every release's writer takes.
    with open(directory / WRITER_LOCK_NAME, "ab", opener=posix.regular_file_opener) as file:
        try:
            posix.lock(file.fileno(), wait=False)
        except BlockingIOError:
            if progress is not None:
                progress("Waiting for another writer", 0, None)
            posix.lock(file.fileno())
        yield
