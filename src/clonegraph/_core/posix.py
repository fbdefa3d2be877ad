"""Every call that only POSIX systems have. Importing this elsewhere says that it is unsupported."""

import errno
import os
import signal
import stat
import sys
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from clonegraph.errors import UnavailableError

try:
    import fcntl
    import resource
except ImportError:
    raise UnavailableError(
        "Windows is not supported: clonegraph needs Linux or another POSIX system, such as WSL"
    ) from None

# Options for `Popen`. A child in its own process group leaves Ctrl-C to the parent. One in its own
# session also has no terminal to prompt on.
OWN_PROCESS_GROUP: dict[str, Any] = {"process_group": 0}
OWN_SESSION: dict[str, Any] = {"start_new_session": True}

# The `returncode` of a child that was ended by a limit below, or killed.
CPU_TIME_EXCEEDED = -signal.SIGPROF
WALL_TIME_EXCEEDED = -signal.SIGALRM
KILLED = -signal.SIGKILL


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def disable_core_dumps() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def limit_memory(megabytes: int) -> None:
    with suppress(ValueError):  # the system's own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
    if sys.platform != "linux":  # macOS does not count mapped memory, which is nearly all of it
        watch_memory(megabytes)


def watch_memory(megabytes: int) -> None:
    """Kill this process soon after its resident memory passes a limit."""
    import threading
    import time

    def peak() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    def watch(limit: int) -> None:
        while peak() <= limit:
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)

    # Some systems start a child at its parent's peak.
    threading.Thread(target=watch, args=(max(megabytes << 20, peak()),), daemon=True).start()


def limit_cpu_time(seconds: float) -> None:
    """End this process after that much CPU time, even inside native code. 0 lifts the limit."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def limit_wall_time(seconds: float) -> float:
    """As `limit_cpu_time`, by the clock. It returns what was left of the previous limit."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return signal.setitimer(signal.ITIMER_REAL, seconds)[0]


def kill_process_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def enlarge_pipe(pipe: IO[bytes], size: int) -> None:
    if hasattr(fcntl, "F_SETPIPE_SZ"):
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)


def lock(descriptor: int, *, shared: bool = False, wait: bool = True) -> None:
    """Lock an open file or folder until it is closed, which `filelock` does only for lock files."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)


def regular_file_opener(path: str | Path, flags: int) -> int:
    """An `opener` for `open` that neither follows a link nor waits on a named pipe."""
    descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file")
    return descriptor


def open_regular_file(path: str | Path) -> BufferedReader:
    return open(path, "rb", opener=regular_file_opener)


def open_without_waiting(path: str) -> BufferedReader:
    """Open any file to read. A plain `open` waits for ever on a named pipe with no writer."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")
