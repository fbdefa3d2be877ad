"""Every call that only POSIX systems have. Importing this elsewhere says that it is unsupported."""

import errno
import gc
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, NoReturn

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
    """Lock an open file or folder until it is closed."""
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


def read_at_once(path: str) -> tuple[bytes, os.stat_result]:
    """A regular file that nobody edits in place, in fewer system calls than `open` makes."""
    descriptor = regular_file_opener(path, os.O_RDONLY)
    try:
        status = os.fstat(descriptor)
        return os.read(descriptor, status.st_size), status
    finally:
        os.close(descriptor)


def open_without_waiting(path: str) -> BufferedReader:
    """Open any file to read. A plain `open` waits for ever on a named pipe with no writer."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")


def can_fork() -> bool:
    """Only on Linux, and with no other thread, native or not: its locks would stay held."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


class Forked:
    """As a `Popen` with two pipes and its own process group, for a copy of this process."""

    stderr = None

    def __init__(self, main: Callable[[], NoReturn]) -> None:
        (child_input, to_child), (from_child, child_output) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self._status: int | None = None
        self._waiting = threading.Lock()
        # Until the child has dropped the parent's handlers, one would unwind the parent's stack.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._pid = os.fork()
            if not self._pid:
                try:
                    _detach(child_input, child_output)
                    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
                    main()
                except BaseException:
                    sys.excepthook(*sys.exc_info())
                finally:
                    os._exit(1)
        finally:
            os.close(child_input)
            os.close(child_output)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def poll(self) -> int | None:
        if self._waiting.acquire(blocking=False):
            try:
                self._reap(os.WNOHANG)
            finally:
                self._waiting.release()
        return self._status

    def wait(self) -> int:
        with self._waiting:
            self._reap(0)
        assert self._status is not None
        return self._status

    def kill(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def _reap(self, options: int) -> None:
        if self._status is None:
            try:
                ended, status = os.waitpid(self._pid, options)
            except ChildProcessError:  # SIGCHLD is ignored, so no status was kept
                ended, status = self._pid, 0
            self._status = os.waitstatus_to_exitcode(status) if ended else None


def _detach(stdin: int, stdout: int) -> None:
    """Give up the parent's signals and files, and with those its locks and its other pipes."""
    gc.freeze()  # no finaliser of the parent's may run here
    os.setpgid(0, 0)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    os.dup2(stdin, 0)
    os.dup2(stdout, 1)
    # They are not closed, since the parent's objects would then write to whatever got the numbers.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > 2:
            os.dup2(nowhere, descriptor)
