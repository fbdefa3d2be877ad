"""`moves`: what became of each function between two revisions."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from clonegraph._commands.history.commits import open_commits
from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.containers import container_changes
from clonegraph._commands.history.results import (
    CHANGE_KINDS,
    Change,
    ChangeKind,
    MoveReport,
    Revision,
)
from clonegraph._commands.history.statements import statement_changes
from clonegraph._commands.history.stored import stored_changes
from clonegraph._core.bundles import Commit, StoredBundle
from clonegraph._core.results import Progress, require_choice
from clonegraph._core.settings import Settings
from clonegraph._corpus.current import current_layer
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError

_PATHS_IN_WARNING = 5


def moves(
    store: Store,
    old: str,
    new: str,
    *,
    repo: str | os.PathLike[str] | None = None,
    changes: Collection[ChangeKind] = (),
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> MoveReport:
    """The functions that were moved, renamed, modified, copied, added or removed.

    `old` and `new` name two stored bundles or, with `repo`, two revisions of that git repository
    or URL, in which case the store is not used. `changes` keeps only those kinds.
    The statements outside functions that changed are in `statements`.
    """
    changes = (changes,) if isinstance(changes, str) else changes  # type: ignore[assignment]
    for kind in changes:
        require_choice("change", kind, CHANGE_KINDS)
    if repo is None:
        with snapshot(store) as view:
            report = _between_bundles(view, old, new)
    else:
        with open_commits(repo, settings or Settings(), progress) as reader:
            commits = reader.repository.resolve(old), reader.repository.resolve(new)
            files = reader.file_changes(*commits)
            report = _report(files, _revision(old, commits[0]), _revision(new, commits[1]))
    return _only(report, changes or CHANGE_KINDS)


def _between_bundles(view: Snapshot, old_name: str, new_name: str) -> MoveReport:
    try:
        old, new = view.bundle(old_name), view.bundle(new_name)
    except InputError as error:
        raise InputError(
            f"{error}. To compare git revisions, store them with `clonegraph index --rev`, or run"
            " `clonegraph moves` with --repo PATH"
        ) from error
    revisions = _revision(old.name, old.commit), _revision(new.name, new.commit)
    layer = current_layer(view, old, new)
    report = layer.remember(
        ("moves", old.id, new.id), lambda: _report(stored_changes(view, old, new), *revisions)
    )
    warnings = (*selection_warnings(old, new), *report.warnings, *layer.warnings)
    return replace(report, warnings=warnings)


def selection_warnings(old: StoredBundle, new: StoredBundle) -> Iterator[str]:
    if old.selection != new.selection:
        yield (
            "the bundles were indexed with different settings, so a file that only one of them"
            " leaves out shows as added or removed"
        )


def _revision(name: str, commit: Commit | None) -> Revision:
    sha, date = (commit.sha, commit.date) if commit else (None, None)
    return Revision(name=name, commit=sha, date=date)


def _report(files: FileChanges, old: Revision, new: Revision) -> MoveReport:
    comparison = Comparison(files)
    changes = sorted(comparison.changes.values(), key=_order)
    counts = Counter(change.change for change in changes)
    containers = (
        replace(container, members=tuple(sorted(container.members, key=_order)))
        for container in container_changes(comparison)
    )
    return MoveReport(
        old=old,
        new=new,
        changes=tuple(changes),
        containers=tuple(sorted(containers, key=_order)),
        counts={kind: counts[kind] for kind in CHANGE_KINDS},
        skipped=files.skipped,
        warnings=tuple(syntax_warnings(files, changes)),
        statements=tuple(sorted(statement_changes(comparison), key=_order)),
    )


def _order(change: Change) -> list[tuple[str, int]]:
    return [(c.path, c.begin_byte) for c in (change.after, change.before) if c is not None]


def syntax_warnings(files: FileChanges, changes: list[Change]) -> Iterator[str]:
    """A syntax error can hide a function, which then seems to come or go."""
    broken_before, broken_after = (
        {d.path for d in side if d.analysis.is_code and d.has_errors}
        for side in (files.before, files.after)
    )
    paths = {c.before.path for c in changes if c.before and not c.after} & broken_after
    paths |= {c.after.path for c in changes if c.after and not c.before} & broken_before
    if paths:
        more = len(paths) - _PATHS_IN_WARNING
        listed = ", ".join(sorted(paths)[:_PATHS_IN_WARNING])
        yield (
            f"functions may only seem added or removed because of syntax errors in {listed}"
            + (f" and {more} more" if more > 0 else "")
        )


def _only(report: MoveReport, kinds: Collection[ChangeKind]) -> MoveReport:
    """A container stays if a function in it does, or if it has none and is of a kind asked for."""
    containers = []
    for container in report.containers:
        members = tuple(change for change in container.members if change.change in kinds)
        if members or container.change in kinds:
            containers.append(replace(container, members=members))
    return replace(
        report,
        changes=tuple(change for change in report.changes if change.change in kinds),
        containers=tuple(containers),
        counts=dict(report.counts),
        statements=tuple(change for change in report.statements if change.change in kinds),
    )
