"""Clones that lack part of their repository: fetching objects, and advice for missing commits."""

import re
import shlex
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property

from clonegraph._sources.git_process import Setting, configuration, output
from clonegraph._sources.git_remote import TRANSPORTS, transfer
from clonegraph.errors import UnavailableError

_PROMISOR = re.compile(r"remote\.(.+)\.(?:promisor|partialclonefilter)")
_HELPER = re.compile(r"credential\.(?:.+\.)?helper")
_OWN_SCOPES = ("local", "worktree")
# As git fetches for itself: only these objects, with no change to any ref.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--progress", "--no-tags"),
    *("--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"),
    "--upload-pack=git-upload-pack",
)
# With `--missing`, rev-list asks no remote. `tree:0` keeps it from entering the trees it is given.
_LIST_PRESENT = (
    *("rev-list", "--objects", "--no-object-names", "--filter=tree:0"),
    *("--missing=allow-any", "--ignore-missing", "--stdin"),
)


class Remotes:
    """The remotes of a clone. Those that promise objects make it a partial clone."""

    def __init__(self, location: Sequence[str], origin: str) -> None:
        self._location, self._origin = location, origin

    @cached_property
    def _settings(self) -> list[Setting]:
        return configuration(self._location)

    @cached_property
    def promisors(self) -> list[str]:
        names = [s.value for s in self._settings if s.key == "extensions.partialclone"]
        for setting in self._settings:
            if (found := _PROMISOR.fullmatch(setting.key)) and setting.value != "false":
                names.append(found[1])
        return list(dict.fromkeys(names))

    def absent(self, object_ids: Iterable[str]) -> set[str]:
        """Those of these blobs or trees that a partial clone has not fetched."""
        if not self.promisors or not (asked := set(object_ids)):
            return set()
        present = output(self._location, _LIST_PRESENT, stdin=_lines(asked))
        return asked.difference(present.decode().split())

    def fetch(self, object_ids: Iterable[str]) -> bool:
        """Bring the absent ones in one batch, and say if there were any. A tree has no blobs."""
        absent, failure = self.absent(object_ids), None
        for remote in self.promisors if absent else ():
            with tempfile.TemporaryFile() as wanted:
                wanted.write(_lines(absent))
                wanted.seek(0)
                try:
                    transfer(
                        [*self._location, *self._users_programs(), *_FETCH, "--", remote],
                        self._environment(),
                        f"the files that the partial clone {self._origin} lacks from {remote}",
                        stdin=wanted,
                    )
                except UnavailableError as error:
                    failure = error
                else:
                    return True
        if failure is not None:
            raise failure
        return False

    def _users_programs(self) -> list[str]:
        """The user's own programs for connecting apply, and those that the clone names do not."""
        users = [s for s in self._settings if s.scope not in _OWN_SCOPES]
        own = {s.key for s in self._settings if s.scope in _OWN_SCOPES}
        entries = [("credential.helper", "")]  # which empties the list
        entries += ((s.key, s.value) for s in users if _HELPER.fullmatch(s.key))
        for key, default in (("core.sshcommand", "ssh"), ("core.alternaterefscommand", "true")):
            if key in own:
                entries.append((key, {s.key: s.value for s in users}.get(key, default)))
        return [word for key, value in entries for word in ("-c", f"{key}={value}")]

    def _environment(self) -> dict[str, str]:
        environment = {"GIT_ALLOW_PROTOCOL": f"{TRANSPORTS}:file"}
        if any(s.key == "core.gitproxy" and s.scope in _OWN_SCOPES for s in self._settings):
            environment["GIT_PROXY_COMMAND"] = ""  # `-c` cannot undo it: its first value wins
        return environment

    def fetch_advice(self, *, is_shallow: bool) -> str | None:
        """The command that brings every branch's commits, if the clone may lack some."""
        refspecs = [
            (found[1], setting.value)
            for setting in self._settings
            if (found := re.fullmatch(r"remote\.(.+)\.fetch", setting.key))
        ]
        deepen = " --unshallow" if is_shallow else ""
        if not refspecs or any("refs/heads/*:" in refspec for _, refspec in refspecs):
            return f"it is a shallow clone, so run `git fetch{deepen}`" if is_shallow else None
        remote = refspecs[0][0]
        arguments = shlex.join((remote, f"+refs/heads/*:refs/remotes/{remote}/*"))
        return f"it is a clone of one branch, so run `git fetch{deepen} {arguments}`"


def _lines(object_ids: Iterable[str]) -> bytes:
    return "".join(f"{object_id}\n" for object_id in sorted(object_ids)).encode()
