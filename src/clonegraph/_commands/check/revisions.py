"""The two sides of a change in git, and the policy that governs it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from clonegraph._commands.check.allowances import ALLOWED_FILE, parse_allowances, read_allowances
from clonegraph._commands.check.policy import Entry, objection_to, overridden
from clonegraph._commands.check.results import Allowance
from clonegraph._core.bundles import Commit
from clonegraph._core.settings import SETTINGS_FILES, Settings, parse_settings
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.folder import list_path
from clonegraph._sources.git import GitError, Repository
from clonegraph._sources.git_process import output
from clonegraph._sources.listing import Listing, archive_suffix, printable_path
from clonegraph._sources.patterns import Selection
from clonegraph.errors import InputError, UnavailableError

_EMAIL = re.compile(r"<([^<>]+)>")


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    bases: tuple[Commit, ...]  # none before the first commit, and several during a merge
    head: Commit | None  # None for what is staged
    prefix: str  # the project's folder from the top, as in `web/cart/`: where its settings are
    settings: Settings
    attributes: Attributes
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...] = ()
    uncommitted: frozenset[Allowance] = frozenset()  # entries that the commit would not hold
    paths: frozenset[str] | None = None  # from the top: the only files to check
    checks_all_code: bool = False  # of `paths`, as saved, and not only what the change adds

    def checks(self, path: str) -> bool:
        return self.paths is None or path in self.paths


def staged_change(
    top: Repository, prefix: str, settings: Settings | None, overrides: Mapping[str, Any]
) -> Change:
    """What the next commit adds. The policy is the working tree's, as for any local command."""
    if top.top is None:
        raise InputError(f"{top.origin} has no working tree, so nothing can be staged in it")
    folder = top.top
    bases = (top.resolve("HEAD"), *top.merge_heads()) if _exists(top, "HEAD") else ()
    prefix, found = _project(prefix, lambda path: _saved(folder / path), "")
    settings = overridden(settings or found, overrides)
    committed = {entry for base in bases for entry in _entries_at(top, base.sha)}
    saved = read_allowances(folder / ALLOWED_FILE)
    objection = objection_to(author_email(folder), settings) if saved else None
    return Change(
        bases=bases,
        head=None,
        prefix=prefix,
        settings=settings,
        attributes=Attributes(lambda path: _saved(folder / path), prefix),
        entries=tuple(Entry(e, None if e in committed else objection) for e in saved),
        uncommitted=frozenset(saved).difference(_entries_at(top, "")),
    )


def branch_change(
    top: Repository,
    prefix: str,
    against: str,
    tip: str,
    settings: Settings | None,
    overrides: Mapping[str, Any],
) -> Change:
    """What `tip` adds since it left a revision, under the policy that the revision has now.

    The merge base's policy could be chosen, by branching from an old commit.
    """
    target, head = top.resolve(against), top.resolve(tip)
    base = _merge_base(top, target, head, f"{tip} and {against}")
    project = _project(prefix, lambda path: _committed(top, target.sha, path), f"{against}:")
    settings = overridden(settings or project[1], overrides)
    warnings = []
    if base.sha == head.sha:
        warnings.append(f"{tip} has no commit that {against} lacks: --staged checks staged changes")
    elif _settings_at(top, base, prefix) != _settings_at(top, head, prefix):
        warnings.append(f"the change edits the settings, and was checked with those of {against}")
    return Change(
        bases=(base,),
        head=head,
        prefix=project[0],
        settings=settings,
        attributes=Attributes(partial(_committed, top, target.sha), project[0]),
        entries=tuple(_authorised(top, target, head, settings)),
        warnings=tuple(warnings),
    )


def limited_to(change: Change, top: Repository, files: Iterable[Path]) -> Change:
    """The change in these files. Pre-commit does not tell a hook that it was given `--all-files`,
    but only then does it name files that have no staged change."""
    root = top.top or Path(top.origin)
    paths = frozenset(printable_path(os.path.relpath(file, root)) for file in files)
    if change.head is not None or not change.bases:
        return replace(change, paths=paths)
    unstaged = paths.difference(*map(top.staged_paths, change.bases))
    return replace(change, paths=paths, checks_all_code=bool(unstaged))


def listings(change: Change, project: Repository) -> tuple[list[Listing], Listing]:
    """The files before the change and after it, which have yet to be `fetched`."""
    listing = partial(project.listing, settings=change.settings, fetch=False)
    if change.head is not None:
        return list(map(listing, change.bases)), listing(change.head)
    staged = project.staged_listing(change.settings, fetch=False)
    if not change.checks_all_code:
        return list(map(listing, change.bases)), staged
    assert project.top is not None and change.paths is not None
    prefix, selection = printable_path(change.prefix), Selection(change.settings)
    named = (path.removeprefix(prefix) for path in change.paths if path.startswith(prefix))
    files = {file.path: file for file in staged.files}
    for path in filter(selection.takes, named):
        location = project.top / project.path_in_git(path)
        if location.is_file() and not (location.is_symlink() or archive_suffix(path)):
            for file in list_path(location, change.settings).files:
                files[path] = replace(file, path=path)
    saved = Listing.of(files.values(), staged.skipped)
    return [saved], saved


def author_email(folder: Path) -> str | None:
    """The address that git would record for a commit made here, unless it had to guess it."""
    # A name is supplied, since git gives no address without one.
    options = ("-C", str(folder), "-c", "user.useConfigOnly=true", "-c", "author.name=unused")
    try:
        identity = output(options, ("var", "GIT_AUTHOR_IDENT"))
    except (GitError, UnavailableError):
        return os.environ.get("GIT_AUTHOR_EMAIL") or None
    found = _EMAIL.search(identity.decode(errors="replace"))
    return found[1] if found else None


def _exists(top: Repository, name: str) -> bool:
    with suppress(GitError):
        return bool(top.run("rev-parse", "--verify", "--quiet", name))
    return False


def _merge_base(top: Repository, target: Commit, head: Commit, typed: str) -> Commit:
    try:
        return top.resolve(top.run("merge-base", target.sha, head.sha).decode().strip())
    except GitError as error:
        advice = top.fetch_advice() if top.is_shallow else None
        remedy = advice or "give the branch that this one will be merged into"
        raise InputError(f"{typed} have no commit in common: {remedy}") from error


def _project(prefix: str, read: Callable[[str], bytes | None], label: str) -> tuple[str, Settings]:
    """The nearest folder at or above `prefix` that has settings, else the top, and its settings."""
    parts = prefix.split("/")[:-1]
    for depth in range(len(parts), -1, -1):
        folder = "".join(f"{part}/" for part in parts[:depth])
        for path in (folder + name for name in SETTINGS_FILES):
            content = read(path)
            if (
                content is not None
                and (values := parse_settings(content, label + path)) is not None
            ):
                return folder, Settings(**values)
    return "", Settings()


def _settings_at(top: Repository, commit: Commit, prefix: str) -> object:
    try:
        folder, settings = _project(prefix, lambda path: _committed(top, commit.sha, path), "")
    except InputError as error:
        return str(error)
    return folder, settings


def _saved(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


def _committed(top: Repository, sha: str, path: str) -> bytes | None:
    """A file of a commit, or with no `sha` of the index."""
    file = top.file_at(sha, path)
    return None if file is None else file.read()


def _entries_at(top: Repository, sha: str) -> list[Allowance]:
    """A version of the file that is malformed holds none, so that a later one can mend it."""
    try:
        return parse_allowances(_committed(top, sha, ALLOWED_FILE) or b"", ALLOWED_FILE)
    except InputError:
        return []


def _authorised(
    top: Repository, target: Commit, head: Commit, settings: Settings
) -> Iterator[Entry]:
    entries = parse_allowances(
        _committed(top, head.sha, ALLOWED_FILE) or b"", f"HEAD:{ALLOWED_FILE}"
    )
    established = set(_entries_at(top, target.sha))
    is_restricted = settings.override_groups is not None and not established.issuperset(entries)
    authors = _authors(top, target, head) if is_restricted else {}
    for entry in entries:
        if entry in established:
            yield Entry(entry, None)
        elif entry in authors:
            sha, email = authors[entry]
            objection = objection_to(email, settings)
            yield Entry(entry, objection and f"commit {sha[:10]} added it, and {objection}")
        elif not is_restricted:
            yield Entry(entry, None)
        else:
            yield Entry(entry, "the base revision has removed it")


def _authors(top: Repository, target: Commit, head: Commit) -> dict[Allowance, tuple[str, str]]:
    """For each entry that the change added or edited, the last commit to do so and its author."""
    entries_at = cache(lambda sha: frozenset(_entries_at(top, sha)))
    # `%ae` is the address as it was recorded: a `.mailmap` in the change has no say.
    options = ("--topo-order", "--reverse", "--format=%H %P%x00%ae")
    authors = {}
    printed = top.run("rev-list", *options, head.sha, f"^{target.sha}", "--")
    for line in printed.split(b"\n")[1::2]:  # each follows a line that names its commit
        ids, _, email = line.decode(errors="replace").partition("\0")
        sha, *parents = ids.split()
        for entry in entries_at(sha).difference(*map(entries_at, parents)):
            authors[entry] = sha, email
    return authors
