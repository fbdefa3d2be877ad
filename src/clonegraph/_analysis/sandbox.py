"""The child process in which anything runs that can crash or stall: a parser, or a user's query.

The parent sends a generator function with its arguments, and the child sends back each value that
it yields. The function sets its own limits, with `posix.limit_cpu_time` and the like.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn

from clonegraph._core import posix
from clonegraph.errors import ClonegraphError

_PIPE_BYTES = 1 << 20
# `-P` and the parent's own path keep the current folder out of the child's imports.
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class ChildEndedError(Exception):
    def __init__(self, status: int, stderr: str) -> None:
        self.status = status  # as `Popen.returncode`
        self.stderr = stderr  # empty unless it was captured


class Sandbox:
    def __init__(self, *, capture_stderr: bool = False, forked: bool = False) -> None:
        """`forked` needs `posix.can_fork()`. Such a child has the parent's imports and memory."""
        self._child = posix.Forked(serve) if forked else _new_interpreter(capture_stderr)
        assert self._child.stdin is not None and self._child.stdout is not None
        self._requests, self._replies = self._child.stdin, self._child.stdout
        posix.enlarge_pipe(self._replies, _PIPE_BYTES)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def send(self, function: Callable[..., Iterable[object]], *arguments: object) -> None:
        """Have the child run a module-level function. `receive` reports a child that has ended."""
        with suppress(BrokenPipeError):
            pickle.dump((function, arguments), self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()

    def receive(self) -> Any:
        """The next value that the function yields. A `ClonegraphError` of its is raised here."""
        try:
            reply = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            stderr = self._child.stderr.read() if self._child.stderr else b""
            raise ChildEndedError(self._child.wait(), stderr.decode(errors="replace")) from None
        if isinstance(reply, ClonegraphError):
            raise reply
        return reply

    def kill(self) -> None:
        """Unlike `close`, this is safe while another thread waits in `receive`."""
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._child.wait()
        for pipe in filter(None, (self._requests, self._replies, self._child.stderr)):
            with suppress(OSError):
                pipe.close()


def _new_interpreter(capture_stderr: bool) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, *filter(None, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if capture_stderr else None,
        # Idle BLAS threads would spin on the other children's cores.
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        **posix.OWN_PROCESS_GROUP,
    )


def serve() -> NoReturn:
    """The child's side."""
    sys.path[:] = filter(None, sys.path)
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a plugin prints must not reach the pipe
    posix.disable_core_dumps()

    def reply(value: object) -> None:
        replies.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        replies.flush()

    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # the parent has gone
        while True:
            function, arguments = pickle.load(requests)
            try:
                for value in function(*arguments):
                    reply(value)
            except ClonegraphError as error:
                reply(error)
    os._exit(0)
