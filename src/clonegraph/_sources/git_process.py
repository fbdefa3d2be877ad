"""Running `git` so that a repository's own configuration can start no program."""

import errno
import os
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from clonegraph.errors import InputError, UnavailableError

LEAST_VERSION = (2, 30)
# Variables that locate git and the user's configuration and servers. Every other GIT_*
# variable, such as the GIT_DIR that a hook inherits, would redirect a command or change its output.
_INHERITED = (
    *("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM"),
    *("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_AUTHOR_", "GIT_COMMITTER_"),
)
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git too old to know GIT_NO_LAZY_FETCH
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",  # an object's id must stand for its content
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_CONFIGURATION = (
    *("core.fsmonitor=", f"core.hooksPath={os.devnull}", "core.quotePath=false", "color.ui=false"),
    *("log.showSignature=false", "log.follow=false", "format.pretty=medium"),
    *("gc.auto=0", "maintenance.auto=false"),
)


class GitError(InputError):
    """A git command that failed. `detail` is its error message, on one line."""

    def __init__(self, command: str, status: int, stderr: bytes) -> None:
        self.status = status
        self.detail = summary(stderr) or f"exit status {status}"
        super().__init__(f"git {command} failed: {self.detail}")


def summary(stderr: bytes) -> str:
    """Git's error messages, without its progress lines and hints."""
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines()]
    noise = ("hint:", "Cloning into", "remote: Enumerating", "remote: Total")
    kept = [line for line in lines if line and not line.startswith(noise) and "% (" not in line]
    return " ".join(line.removeprefix("fatal: ").removeprefix("error: ") for line in kept[-6:])


def start(
    arguments: Sequence[str], environment: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[bytes]":
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    command = ["git", "--no-pager", *(f for c in _CONFIGURATION for f in ("-c", c)), *arguments]
    try:
        return subprocess.Popen(
            command, env={**inherited, **_ENVIRONMENT, **(environment or {})}, **options
        )
    except FileNotFoundError as error:
        raise UnavailableError(
            "reading a revision needs the git program, which is not on PATH: install git"
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run git: {error}") from error


def output(
    location: Sequence[str],
    arguments: Sequence[str],
    *,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """What a command prints. `location` is the options that say which repository."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with start([*location, *arguments], environment, **pipes) as process:
        try:
            printed, stderr = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise GitError(arguments[0], process.returncode, stderr)
    return printed


def require_version(least: tuple[int, int] = LEAST_VERSION, purpose: str = "clonegraph") -> None:
    if (found := _version(os.environ.get("PATH"))) is not None and found < least:
        raise UnavailableError(
            f"{purpose} needs git {least[0]}.{least[1]} or later, and the git on PATH is"
            f" {found[0]}.{found[1]}: install a newer one"
        )


@cache
def _version(_path: str | None) -> tuple[int, int] | None:
    found = re.search(rb"(\d+)\.(\d+)", output((), ("version",)))
    return (int(found[1]), int(found[2])) if found else None


class Setting(NamedTuple):
    scope: str  # `system`, `global`, `local`, `worktree` or `command`
    key: str  # in lower case, but for its subsection
    value: str


def configuration(location: Sequence[str]) -> list[Setting]:
    """Every setting in force in a repository, in the order in which git reads them."""
    fields = os.fsdecode(output(location, ("config", "--list", "--show-scope", "-z"))).split("\0")
    entries = zip(fields[:-1:2], fields[1::2], strict=True)
    return [Setting(scope, *entry.partition("\n")[::2]) for scope, entry in entries]


class ObjectReader:
    """Reads objects through one `git cat-file --batch`, started when it is first needed."""

    def __init__(self, location: Sequence[str]) -> None:
        self._location = location
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, name: str) -> tuple[str, bytes]:
        """An object's id and content. Raises OSError if the repository lacks it."""
        with self._lock:
            try:
                return self._exchange(name)
            except BaseException:
                self.close()  # half an answer may be left in the pipe
                raise

    def _exchange(self, name: str) -> tuple[str, bytes]:
        if self._process is None:
            self._process = start(
                [*self._location, "cat-file", "--batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        requests.write(os.fsencode(f"{name}\n"))
        requests.flush()
        header = replies.readline().split()
        if len(header) == 3 and header[2].isdigit():
            size = int(header[2])
            content = replies.read(size)
            if len(content) == size and replies.read(1):
                return header[0].decode(), content
        raise OSError(errno.EIO, f"git object {name} is missing or damaged")

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(OSError), process:
                pass  # leaving the block closes the pipes and reaps the process
