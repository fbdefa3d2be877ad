"""Reading a git repository's objects. Its working tree is never touched, and nothing in it runs."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from clonegraph._core.bundles import Commit
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._sources.git_process import GitError, ObjectReader, output
from clonegraph._sources.git_remote import Remote, is_url
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.patterns import Selection
from clonegraph.errors import InputError, UnavailableError

__all__ = ["GitError", "Repository", "commit_date", "is_url", "open_repository"]

_NO_DRIVERS = ("--no-ext-diff", "--no-textconv")
# Commands that read only objects, refs and the index, with the options that keep them so. Any that
# looks at the working tree, as `diff` and `status` do, would run the repository's clean filters.
_COMMANDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("cat-file", "config", "for-each-ref", "ls-files", "ls-tree"), ()),
    **dict.fromkeys(("merge-base", "rev-list", "rev-parse", "var"), ()),
    "blame": ("--no-textconv",),  # give it a commit
    "diff-index": ("--cached", *_NO_DRIVERS),
    "diff-tree": _NO_DRIVERS,
    "log": _NO_DRIVERS,
}
_UNMERGED = "unmerged"
_SKIPPED_MODES = {
    "120000": Failure.of(SkipKind.LINK, ": not followed"),
    "160000": Failure.of(SkipKind.SUBMODULE, ": index it as a repository of its own"),
    _UNMERGED: Failure.of(SkipKind.UNMERGED, ": resolve the conflict"),
}
_OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_COMMITTER_TIME = re.compile(rb"^committer .*> +(\d+)", re.MULTILINE)
_MAX_TIMESTAMP = 253_402_300_799  # of the year 9999


class TreeEntry(NamedTuple):
    path: bytes  # from the repository's top
    mode: str
    object_id: str


@contextmanager
def open_repository(path_or_url: str | os.PathLike[str]) -> Iterator["Repository"]:
    """A repository, one of its subfolders, or a temporary bare clone of a URL."""
    typed = os.fspath(path_or_url)
    remote = Remote.parse(typed) if is_url(typed) else None
    with ExitStack() as stack:
        if remote is None:
            folder = typed
        elif remote.local_path is not None:
            folder = remote.local_path
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="clonegraph-"))
            remote.clone(folder)
        yield stack.enter_context(closing(Repository(folder, remote)))


def commit_date(seconds: int) -> str:
    return datetime.fromtimestamp(min(seconds, _MAX_TIMESTAMP), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Repository:
    """Listings' files can be read until it is closed."""

    def __init__(self, path: str, remote: Remote | None) -> None:
        if not os.path.isdir(path):
            cause = "is not a folder" if os.path.lexists(path) else "does not exist"
            raise InputError(f"{printable_path(path)!r} {cause}: give a git repository or its URL")
        folder = Path(path).resolve()
        self._remote = remote
        self.is_shallow, self._git_dir, top = _discover(folder)
        self.top = top  # the working tree's, if there is one
        subfolder = folder.relative_to(top).parts if top else ()
        self.prefix = "".join(f"{part}/" for part in subfolder)  # from the top, as in `web/cart/`
        named = folder.parent if folder.name == ".git" else folder
        self.name = remote.name if remote else printable_path(named.name).removesuffix(".git")
        self.origin = remote.url if remote else printable_path(str(named))
        self._location = ("-C", str(top or self._git_dir), f"--git-dir={self._git_dir}")
        self._objects = ObjectReader(self._location)

    def close(self) -> None:
        self._objects.close()

    def run(self, command: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """The output of a reading command, run at the top. Raises `GitError` if it fails.

        Pass commits by their `sha`, and paths, with `prefix`, after `--`.
        """
        index = _inherited_index(self._git_dir)
        return output(
            self._location,
            (command, *_COMMANDS[command], *arguments),
            stdin=stdin,
            environment={"GIT_INDEX_FILE": str(index)} if index else None,
        )

    def resolve(self, revision: str) -> Commit:
        object_id = self._object_id(revision) or self._fetch_revision(revision)
        try:
            sha, text = self._objects.read(f"{object_id}^{{commit}}") if object_id else ("", b"")
        except OSError:
            sha = ""
        if not sha:
            raise self._unknown_revision(revision)
        found = _COMMITTER_TIME.search(text)
        seconds = min(int(found[1]), _MAX_TIMESTAMP) if found else 0
        # The depth orders commits of the same second, so older ancestors need not be counted.
        depth = int(self.run("rev-list", "--count", f"--max-age={seconds}", sha, "--"))
        return Commit(sha, commit_date(seconds), depth)

    def _object_id(self, revision: str) -> str | None:
        if revision.isprintable() and not revision.startswith("-"):
            with suppress(GitError):
                found = self.run("rev-parse", "--verify", "--quiet", revision).decode().strip()
                return found if _OBJECT_ID.fullmatch(found) else None
        return None

    def _fetch_revision(self, revision: str) -> str | None:
        """Fetch a commit that cloning does not bring, such as `refs/pull/1/head`."""
        found = re.fullmatch(r"(\w[\w./-]*)([~^][~^\d]*)?", revision)
        if self._remote is None or self._remote.local_path is not None or found is None:
            return None
        try:
            self._remote.fetch(str(self._git_dir), found[1])
        except UnavailableError:
            return None
        self._objects.close()
        return self._object_id(f"FETCH_HEAD{found[2] or ''}")

    def _unknown_revision(self, revision: str) -> InputError:
        if self.is_shallow:
            remedy = "it is a shallow clone, so `git fetch --unshallow` may bring the commit"
        elif not self.run("rev-list", "--max-count=1", "--all"):
            remedy = "it has no commits yet"
        else:
            remedy = "give a branch, a tag or a commit's id"
        return InputError(f"unknown revision {revision!r} in {self.origin}: {remedy}")

    def listing(self, commit: Commit, settings: Settings) -> Listing:
        """A commit's files. A subfolder that it does not have gives none."""
        with self._reporting_missing_objects():
            rows = self.run("ls-tree", "-rz", commit.sha, *self._pathspec()).split(b"\0")[:-1]
        entries = []
        for row in rows:
            facts, _, path = row.partition(b"\t")
            mode, _, object_id = facts.decode().split()
            entries.append(TreeEntry(path, mode, object_id))
        return self._listing_of(entries, settings)

    def differences(self, old: Commit, new: Commit, settings: Settings) -> tuple[Listing, Listing]:
        """For each commit, its files that are missing or different in the other."""
        with self._reporting_missing_objects():
            printed = self.run(
                "diff-tree", "-r", "-z", "--no-renames", old.sha, new.sha, *self._pathspec()
            )
        fields = printed.split(b"\0")
        sides: tuple[list[TreeEntry], list[TreeEntry]] = [], []
        for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
            *modes, old_id, new_id, status = facts.decode().removeprefix(":").split()
            if old_id != new_id or status == "T":  # and not only made executable
                for side, mode, object_id in zip(sides, modes, (old_id, new_id), strict=True):
                    if int(mode):
                        side.append(TreeEntry(path, mode, object_id))
        return self._listing_of(sides[0], settings), self._listing_of(sides[1], settings)

    def file_at(self, sha: str, path: str) -> SourceFile | None:
        """The file that a commit has at a listing's path, if any. It is read at once."""
        name = f"{sha}:{self.path_in_git(path)}"
        try:
            if "\n" in name or "\r" in name:  # the reader takes one name a line
                name = self.run("rev-parse", "--verify", name).decode().strip()
            object_id, content = self._objects.read(name)
        except (OSError, GitError):
            return None
        return SourceFile(path, len(content), object_id, lambda: content)

    def path_in_git(self, path: str) -> str:
        """A listing's path from the top, with the bytes that `printable_path` escaped."""
        return self.prefix + _ESCAPED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), path)

    def staged_listing(self, settings: Settings) -> Listing:
        """The files that `git commit` would record."""
        if self.top is None:
            raise InputError(f"{self.origin} has no working tree, so nothing can be staged in it")
        entries = {}
        for row in self.run("ls-files", "--stage", "-z", *self._pathspec()).split(b"\0")[:-1]:
            facts, _, path = row.partition(b"\t")
            mode, object_id, stage = facts.decode().split()
            entries[path] = TreeEntry(path, mode if stage == "0" else _UNMERGED, object_id)
        return self._listing_of(entries.values(), settings)

    def _listing_of(self, entries: Iterable[TreeEntry], settings: Settings) -> Listing:
        """Those of these entries that are in the subfolder and that the settings select."""
        selection = Selection(settings)

        @cache
        def enters(folder: str) -> bool:
            return not folder or (enters(folder.rpartition("/")[0]) and selection.enters(folder))

        prefix = os.fsencode(self.prefix)
        blobs, skipped, ignored = [], [], set()
        for entry in (entry for entry in entries if entry.path.startswith(prefix)):
            path = printable_path(entry.path[len(prefix) :])
            if not enters(path.rpartition("/")[0]):
                while not enters(path.rpartition("/")[0]):
                    path = path.rpartition("/")[0]
                ignored.add(path)  # once for the whole folder, as a walk counts it
            elif not selection.takes(path):
                ignored.add(path)
            elif refused := _SKIPPED_MODES.get(entry.mode):
                skipped.append(refused.at(path))
            else:
                blobs.append((path, entry.object_id))
        sizes = self._sizes([object_id for _, object_id in blobs])
        files = (
            SourceFile(path, size, object_id, partial(self.read, object_id))
            for (path, object_id), size in zip(blobs, sizes, strict=True)
        )
        return Listing.of(files, skipped, len(ignored))

    def read(self, object_id: str) -> bytes:
        """A blob's content. Raises OSError if it is missing or damaged."""
        return self._objects.read(object_id)[1]

    def _sizes(self, object_ids: list[str]) -> list[int]:
        if not object_ids:
            return []
        asked = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        with self._reporting_missing_objects():
            rows = self.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=asked)
            if missing := [row for row in rows.splitlines() if not row.isdigit()]:
                raise GitError("cat-file", 0, missing[0])
        return [int(row) for row in rows.splitlines()]

    def _pathspec(self) -> tuple[str, ...]:
        return ("--", self.prefix) if self.prefix else ()

    @contextmanager
    def _reporting_missing_objects(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            raise InputError(
                f"{self.origin} lacks some files of that revision ({error.detail}): a partial clone"
                " is never fetched from, so use a full clone or the URL; else run `git fsck`"
            ) from error


def _discover(folder: Path) -> tuple[bool, Path, Path | None]:
    """Whether a folder's repository is shallow, its git directory, and its working tree's top."""
    asked = ("--is-shallow-repository", "--is-inside-work-tree", "--show-cdup")
    try:
        answer = output(("-C", str(folder)), ("rev-parse", *asked, "--absolute-git-dir"))
    except GitError as error:
        shown = printable_path(str(folder))
        if "not a git repository" in error.detail:
            raise InputError(
                f"{shown} is not in a git repository: revisions need one, or its URL"
            ) from error
        raise InputError(f"git cannot open {shown}: {error.detail}") from error
    shallow, inside, rest = os.fsdecode(answer).removesuffix("\n").split("\n", 2)
    if inside != "true":
        return shallow == "true", Path(rest.rpartition("\n")[2]), None
    up, git_dir = rest.split("\n", 1)
    return shallow == "true", Path(git_dir), (folder / up).resolve()


def _inherited_index(git_dir: Path) -> Path | None:
    """The index that `git commit -a` names to its hooks, unless it is another repository's."""
    if not (named := os.environ.get("GIT_INDEX_FILE")):
        return None
    index = Path(named).resolve()
    is_foreign = index.parent != git_dir.resolve() and (index.parent / "HEAD").is_file()
    return index if index.is_file() and not is_foreign else None
