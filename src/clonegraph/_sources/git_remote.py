"""Fetching a git URL without prompting, hanging or showing its credentials."""

import os
import re
import selectors
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO
from urllib.parse import unquote

from clonegraph._core import posix
from clonegraph._sources.git_process import GitError, output, require_version, start, summary
from clonegraph.errors import InputError, UnavailableError

SILENCE_SECONDS = 60.0  # git reports progress every second, so this long a silence is a stall
TRANSPORTS = "https:http:ssh:git:git+ssh:ssh+git"
_SCHEMES = ("https", "http", "ssh", "git", "file", "git+ssh", "ssh+git")
_URL = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)(?:://|::)(?P<rest>.*)", re.DOTALL)
# Without a user, `host:path` needs a dotted host or `.git`, or `cart.py:12` would be a URL.
_SCP_LIKE = re.compile(
    r"[^/@\s]+@[^/:\s]+:.+|[\w-]+(?:\.[\w-]+)+:[^:\d].*|[\w-]{2,}:.+\.git/?", re.DOTALL
)
_HOST = re.compile(r"(?:\[[^\]]*\]|[^:]*)(?::\d*)?")


def is_url(text: str) -> bool:
    """Whether git would take this for a URL. An existing path never is one."""
    return bool(_URL.match(text) or _SCP_LIKE.fullmatch(text)) and not os.path.lexists(text)


@dataclass(frozen=True, slots=True)
class Remote:
    url: str  # without credentials
    _typed: str = field(repr=False)
    _secrets: tuple[str, ...] = field(repr=False)

    @staticmethod
    def parse(typed: str) -> "Remote":
        if typed.startswith("-") or not typed.isprintable():
            raise InputError("a git URL cannot start with '-' or hold control characters")
        found = _URL.match(typed)
        if found is None:
            if ":" in typed.partition("@")[0] and "@" in typed:
                raise InputError("an ssh address cannot hold a password: use a key, or https")
            return Remote(typed, typed, ())
        scheme = found["scheme"].lower()
        if scheme not in _SCHEMES or not typed.startswith("://", len(scheme)):
            raise InputError(f"{scheme!r} URLs are not supported: use https, ssh, git or file")
        authority, slash, path = found["rest"].partition("/")
        login, _, host = authority.rpartition("@")
        if not _HOST.fullmatch(host):
            raise InputError(
                "the URL's host or port is not valid: if it holds a password, percent-encode the"
                " '/' in that, and write the port in digits"
            )
        user, _, password = login.partition(":")
        query = ""
        if scheme.startswith("http"):  # a token may stand in the user's place, or in the query
            path, _, query = path.partition("?")
            shown, secrets = "", [password or user, query]
        else:
            shown, secrets = f"{user}@" if user else "", [password]
        return Remote(
            f"{scheme}://{shown}{host}{slash}{path}",
            f"{scheme}://{found['rest']}",
            tuple(form for secret in secrets if secret for form in (secret, unquote(secret))),
        )

    @property
    def local_path(self) -> str | None:
        if not self.url.startswith("file://"):
            return None
        return unquote("/" + self.url.removeprefix("file://").partition("/")[2])

    @property
    def name(self) -> str:
        parts = re.split("[/:]", self.url.rstrip("/").removesuffix(".git").rstrip("/"))
        return unquote(parts[-1])

    def clone(self, folder: str) -> None:
        self._transfer(["clone", "--bare", "--template=", "--progress", "--", self.url, folder])

    def fetch(self, folder: str, name: str) -> None:
        """Bring a ref or commit that no branch or tag leads to, as FETCH_HEAD."""
        self._transfer([f"--git-dir={folder}", "fetch", "--progress", "--", self.url, name])

    def head(self) -> str | None:
        """The id of the commit that the URL's `HEAD` is at, or None if it has no commits."""
        if self.local_path is not None:  # read in place: git's file transport starts a server there
            try:
                return (
                    output(("-C", self.local_path), ("rev-parse", "--verify", "HEAD"))
                    .decode()
                    .strip()
                )
            except GitError:
                return None
        with tempfile.TemporaryFile() as answer:
            # Outside any repository, since the current folder's configuration could name a program.
            self._transfer([f"--git-dir={os.devnull}", "ls-remote", "--", self.url, "HEAD"], answer)
            answer.seek(0)
            refs = (line.decode(errors="replace").split() for line in answer)
            return next((ref[0] for ref in refs if ref[1:] == ["HEAD"]), None)

    def _transfer(self, arguments: Sequence[str], answer: IO[bytes] | None = None) -> None:
        environment = {"GIT_ALLOW_PROTOCOL": TRANSPORTS, **self._credentials()}
        transfer(arguments, environment, self.url, stdout=answer, secrets=self._secrets)

    def _credentials(self) -> dict[str, str]:
        """Git rewrites the clean URL as it connects, so the clone's own files never hold them."""
        if self._typed == self.url:
            return {}
        require_version((2, 31), "a URL that holds credentials")
        # No helper, since one that stores would be handed the password.
        entries = ((f"url.{self._typed}.insteadOf", self.url), ("credential.helper", ""))
        count = os.environ.get("GIT_CONFIG_COUNT", "")
        first = int(count) if count.isdecimal() else 0
        environment = {"GIT_CONFIG_COUNT": str(first + len(entries))}
        for number, (key, value) in enumerate(entries, first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment


def transfer(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    what: str,
    *,
    stdin: IO[bytes] | None = None,
    stdout: IO[bytes] | None = None,
    secrets: Sequence[str] = (),
) -> None:
    """Run a git command that talks to a server. Raises `UnavailableError` if it fails or stalls."""
    require_version()
    # In a session of its own ssh has no terminal to prompt on, and can be stopped with git.
    with start(
        arguments,
        environment,
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        **posix.OWN_SESSION,
    ) as process:
        try:
            stderr = _read_stderr(process, what)
        except BaseException:
            posix.kill_process_group(process.pid)
            raise
    if process.returncode:
        message = re.sub(r"(?<=://)[^/\s]*@", "", summary(stderr))
        for secret in secrets:
            message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", message)
        raise UnavailableError(
            f"cannot fetch {what}: {message} (check the URL, the network and your access)"
        )


def _read_stderr(process: "subprocess.Popen[bytes]", what: str) -> bytes:
    """The end of what git writes to standard error until it ends."""
    assert process.stderr is not None
    tail, silence = b"", 0.0
    with selectors.DefaultSelector() as selector:
        selector.register(process.stderr, selectors.EVENT_READ)
        while silence < SILENCE_SECONDS:
            if selector.select(0.25):
                if not (more := os.read(process.stderr.fileno(), 65536)):
                    return tail
                tail, silence = (tail + more)[-65536:], 0.0
            elif process.poll() is not None:
                return tail  # an ssh control master may hold the pipe open
            else:
                silence += 0.25
    raise UnavailableError(
        f"cannot fetch {what}: no answer for {SILENCE_SECONDS:g} seconds (check the URL"
        " and the network)"
    )
