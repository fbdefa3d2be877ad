"""Knowing that files have not changed, without a look at each.

Linux queues an inotify event before the call that changed the file returns. So once the queue is
read, nothing saved earlier can be missing, which a watcher on another thread cannot promise. Each
file has its own watch, since that of its folder would miss a write through another hard link.
"""

import os
import sys
import threading
from collections.abc import Collection, Set
from contextlib import suppress
from pathlib import Path

# Every change to these passes through this kernel, unlike one to a network or shared folder.
_LOCAL_FILE_SYSTEMS = frozenset({b"ext2", b"ext3", b"ext4", b"f2fs", b"xfs", b"tmpfs", b"overlay"})
_SHARE_OF_WATCHES = 1 / 8  # of the user's limit, which editors and other servers need too


def file_watch() -> "FileWatch | None":
    """None on other systems, and if the user may have no more."""
    with suppress(OSError):
        return FileWatch() if sys.platform == "linux" else None
    return None


class FileWatch:
    """Threads may share it."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags

        limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_bytes())
        self._most = limit * _SHARE_OF_WATCHES
        self._devices = _local_devices()
        changes = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.MOVE_SELF
        # A watch ends at its first event, and a later one on that file gets a new number.
        self._mask = int(changes | flags.DELETE_SELF | flags.ONESHOT | flags.DONT_FOLLOW)
        self._overflow = flags.Q_OVERFLOW
        self._events = INotify()
        self._quiet: set[int] = set()
        self._lock = threading.Lock()

    def add(self, files: Collection[str]) -> Set[int] | None:
        """Watches on these files, or None if any of them cannot be watched."""
        with self._lock, suppress(OSError):
            if self._events.closed or len(self._quiet) + len(files) > self._most:
                return None
            if all(os.lstat(file).st_dev in self._devices for file in files):
                watches = {self._events.add_watch(file, self._mask) for file in files}
                self._quiet |= watches
                return watches
        return None

    def read_events(self) -> None:
        """After this, `are_quiet` knows of every change that was made before it."""
        with self._lock:
            for event in self._events.read(timeout=0) if self._quiet else ():
                self._quiet.discard(event.wd)
                if event.mask & self._overflow:  # events were lost
                    self._quiet.clear()

    def are_quiet(self, watches: Set[int]) -> bool:
        return watches <= self._quiet

    def close(self) -> None:
        with self._lock:
            self._quiet.clear()
            self._events.close()


def _local_devices() -> set[int]:
    mounts = (line.split() for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    return {
        os.makedev(*map(int, fields[2].split(b":")))
        for fields in mounts
        if fields[fields.index(b"-") + 1] in _LOCAL_FILE_SYSTEMS
    }
