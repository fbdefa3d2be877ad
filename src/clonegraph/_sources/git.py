"""Reading a git repository's objects. Its working tree is never touched, and nothing in it runs."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from clonegraph._core.bundles import Commit
from clonegraph._core.settings import Settings
from clonegraph._sources.git_entries import (
    TreeEntry,
    differing_entries,
    index_entries,
    listing_of,
    tree_entries,
)
from clonegraph._sources.git_partial import Remotes
from clonegraph._sources.git_process import GitError, ObjectReader, output, require_version
from clonegraph._sources.git_remote import Remote, is_url
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.path_kinds import nature_by_name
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
_OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_COMMITTER_TIME = re.compile(rb"^committer .*> +(\d+)", re.MULTILINE)
_MAX_TIMESTAMP = 253_402_300_799  # of the year 9999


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
        self._remotes = Remotes(self._location, self.origin)

    @property
    def is_partial(self) -> bool:
        return bool(self._remotes.promisors)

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
        if self._object_id(f"origin/{revision}"):
            remedy = f"did you mean origin/{revision}?"
        elif advice := self.fetch_advice():
            remedy = advice
        elif not self.run("rev-list", "--max-count=1", "--all"):
            remedy = "it has no commits yet"
        else:
            remedy = "give a branch, a tag or a commit's id"
        return InputError(f"unknown revision {revision!r} in {self.origin}: {remedy}")

    def fetch_advice(self) -> str | None:
        """How to bring the commits that a shallow or single-branch clone lacks."""
        return self._remotes.fetch_advice(is_shallow=self.is_shallow)

    def listing(self, commit: Commit, settings: Settings, *, fetch: bool = True) -> Listing:
        """A commit's files. A subfolder that it does not have gives none.

        Without `fetch`, pass the files through `fetched` before their sizes or contents are used.
        """
        self._fetch_trees("--no-walk", commit.sha)
        with self._reporting_missing_objects():
            printed = self.run("ls-tree", "-rz", commit.sha, *self._pathspec())
        listing = self._listing_of(tree_entries(printed), settings)
        return self._completed(listing)[0] if fetch else listing

    def differences(self, old: Commit, new: Commit, settings: Settings) -> tuple[Listing, Listing]:
        """For each commit, its files that are missing or different in the other."""
        self._fetch_trees("--no-walk", old.sha, new.sha)
        with self._reporting_missing_objects():
            printed = self.run(
                "diff-tree", "-r", "-z", "--no-renames", old.sha, new.sha, *self._pathspec()
            )
        sides = differing_entries(printed)
        before, after = self._completed(*(self._listing_of(side, settings) for side in sides))
        return before, after

    def file_at(self, sha: str, path: str) -> SourceFile | None:
        """The file that a commit has at a listing's path, if any. It is read at once."""
        name = f"{sha}:{self.path_in_git(path)}"
        if sha:
            self._fetch_trees("--no-walk", sha)
        try:
            # The reader takes one name a line, and cannot tell no file from one not yet fetched.
            if "\n" in name or "\r" in name or self.is_partial:
                name = self.run("rev-parse", "--verify", name).decode().strip()
                self._remotes.fetch([name])
            object_id, content = self._objects.read(name)
        except (OSError, GitError):
            return None
        return SourceFile(path, len(content), object_id, lambda: content)

    def path_in_git(self, path: str) -> str:
        """A listing's path from the top, with the bytes that `printable_path` escaped."""
        return self.prefix + _ESCAPED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), path)

    def staged_paths(self, base: Commit) -> set[str]:
        """The paths, from the top, whose content or mode in the index differs from a commit's."""
        printed = self.run("diff-index", "--name-only", "--no-renames", "-z", base.sha, "--")
        return set(map(printable_path, printed.split(b"\0")[:-1]))

    def merge_heads(self) -> list[Commit]:
        """The commits that the next commit merges into HEAD."""
        # Git runs `pre-merge-commit` before it writes MERGE_HEAD, with a variable for each commit.
        names = [
            name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")
        ]
        with suppress(OSError):
            names += (self._git_dir / "MERGE_HEAD").read_text(errors="replace").split()
        ids = sorted({name for name in names if _OBJECT_ID.fullmatch(name)})
        return [self.resolve(sha) for sha in ids if self._object_id(f"{sha}^{{commit}}")]

    def staged_listing(self, settings: Settings, *, fetch: bool = True) -> Listing:
        """The files that `git commit` would record. `fetch` is as for `listing`."""
        if self.top is None:
            raise InputError(f"{self.origin} has no working tree, so nothing can be staged in it")
        printed = self.run("ls-files", "--stage", "-z", *self._pathspec())
        listing = self._listing_of(index_entries(printed), settings)
        return self._completed(listing)[0] if fetch else listing

    def _listing_of(self, entries: Iterable[TreeEntry], settings: Settings) -> Listing:
        return listing_of(entries, self.prefix, settings, self.read)

    def _completed(self, *listings: Listing) -> list[Listing]:
        files = iter(self.fetched([file for listing in listings for file in listing.files]))
        return [replace(each, files=tuple(islice(files, len(each.files)))) for each in listings]

    def fetched(self, files: Sequence[SourceFile]) -> list[SourceFile]:
        """The files with their sizes. A partial clone fetches those that it lacks, in one batch."""
        # A file with a binary suffix is never read, and may be very large.
        blobs = [f.signature for f in files if f.signature and nature_by_name(f.path) != "binary"]
        self._remotes.fetch(blobs)
        sizes = dict(zip(blobs, self._sizes(blobs), strict=True))
        return [replace(file, size=sizes.get(file.signature or "", file.size)) for file in files]

    def fetch_versions(self, sha: str, path: str) -> None:
        """Have a partial clone fetch every version of a file up to a commit, in one batch."""
        if self.is_partial:
            self._fetch_trees(sha)
            options = ("--objects", "--missing=print", "--full-history", sha)
            rows = self.run("rev-list", *options, "--", self.path_in_git(path)).splitlines()
            self._remotes.fetch(row[1:].decode() for row in rows if row.startswith(b"?"))

    def _fetch_trees(self, *commits: str) -> None:
        """For a clone made with `--filter=tree:0`. `commits` are arguments of `rev-list`."""
        if self.is_partial:
            rows = self.run("rev-list", "--format=%T", *commits, "--").decode().splitlines()
            self._remotes.fetch(rows[1::2])  # each follows a line that names its commit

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
                f"{self.origin} lacks some files of that revision ({error.detail}): run `git fsck`"
            ) from error


def _discover(folder: Path) -> tuple[bool, Path, Path | None]:
    """Whether a folder's repository is shallow, its git directory, and its working tree's top."""
    require_version()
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
