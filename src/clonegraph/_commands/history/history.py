"""`history`: one function's versions, back through moves, renames and edits."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from clonegraph._commands.history.commits import CommitReader, open_commits
from clonegraph._commands.history.comparison import describe
from clonegraph._commands.history.log_walk import LogWalk
from clonegraph._commands.history.origins import Origin, origin_among, plain_origin, unchanged_in
from clonegraph._commands.history.results import Lineage, Version
from clonegraph._commands.history.stored import stored_changes
from clonegraph._core.bundles import Commit, StoredBundle, recency, working_in
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._corpus.current import CurrentLayer, current_layer
from clonegraph._corpus.homes import place_of
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._corpus.targets import Target, in_other_forms, path_spellings, pick_in_file, resolve
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError

# A commit, the function as that commit has it, and how it came from the commit before.
Step = tuple[Commit | None, ChunkRef, Origin]
_FUNCTIONS_IN_ERROR = 4


def history(
    store: Store,
    target: str | int | Target,
    *,
    bundle: str | None = None,
    repo: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Lineage:
    """The versions of one function or method, newest first.

    They come from the stored bundles of its repository, back from `bundle`. With `repo`, a git
    repository or URL, they come from its log, back from `revision` or else `HEAD`, and the store
    is not used.
    """
    target = Target.parse(target)
    if repo is None:
        if revision is not None:
            raise InputError("--rev needs --repo: for a stored revision, pass --bundle NAME@REV")
        with snapshot(store) as view:
            return _stored_lineage(view, target, bundle)
    if bundle is not None:
        raise InputError("--bundle names a stored bundle: with --repo, pass --rev")
    with open_commits(repo, settings or Settings(), None) as reader:
        tip = reader.repository.resolve("HEAD" if revision is None else revision)
        function = _function_at(reader, tip, target, revision or "HEAD")
        return _lineage(LogWalk(reader).steps(tip.sha, function), None, progress)


def _lineage(steps: Iterable[Step], until: str | None, progress: Progress | None = None) -> Lineage:
    versions: list[Version] = []
    doubt = None
    for commit, function, origin in steps:
        if progress is not None:
            progress("Following versions", len(versions), None)
        if origin.change is None:
            continue
        change = describe(origin.change, origin.old, function, origin.confidence)
        version = Version(
            chunk=function.result(),
            commit=commit.sha if commit else None,
            change=change.change,
            level=change.level,
            score=change.score,
            valid_from=commit.date if commit else None,
            valid_until=until,
            confidence=change.confidence,
            formatting_only=change.formatting_only,
            copied_from=change.before if change.change == "copied" else None,
        )
        versions.append(version)
        until, doubt = version.valid_from, origin.doubt
    warnings = (f"the function may be older: {doubt}",) if doubt else ()
    return Lineage(versions=tuple(versions), complete=doubt is None, warnings=warnings)


def _function_at(reader: CommitReader, tip: Commit, target: Target, revision: str) -> ChunkRef:
    if target.path is None:
        raise InputError("with --repo, give the function as PATH:LINE or PATH::SYMBOL")
    listing = reader.repository.listing(tip, reader.settings)
    entries = {entry.path: entry for entry in listing.files}
    skips = {skip.path: skip for skip in listing.skipped}

    def file_at(typed: str) -> File:
        spellings = path_spellings(typed, reader.repository.origin)
        for path in (*spellings, *in_other_forms(spellings, entries)):
            found = reader.read([entries[path]])[0] if path in entries else skips.get(path)
            if isinstance(found, Skip):
                raise InputError(f"{path} is skipped at {revision}: {found.reason}")
            if found is not None:
                return found
        name = "/" + typed.rpartition("/")[2]
        alike = [path for path in entries if f"/{path}".endswith(name)][:5]
        hint = f"did you mean {' or '.join(alike)}?" if alike else "give a committed file's path"
        raise InputError(f"{reader.label} has no file {typed!r} at {revision}: {hint}")

    return _require_function(pick_in_file(target, file_at))


def _require_function(chosen: ChunkRef) -> ChunkRef:
    if chosen.is_function:
        return chosen
    inside = (chunk for chunk in chosen.descendants() if chunk.is_function)
    targets = list(dict.fromkeys(f"{chunk.file.path}::{chunk.qualified_name}" for chunk in inside))
    names = ", ".join(targets[:_FUNCTIONS_IN_ERROR])
    raise InputError(
        f"history follows one function or method, and the target is a {chosen.fragment.kind}"
        + (f": give one such as {names}" if names else " that holds none")
    )


def _stored_lineage(view: Snapshot, target: Target, bundle: str | None) -> Lineage:
    layer = CurrentLayer(view, place_of(target.path))
    function = _require_function(resolve(layer, target, bundle or _latest_of_only_repository(view)))
    repository = function.file.repository
    timeline = sorted((b for b in view.bundles.values() if b.repository == repository), key=recency)
    here = timeline.index(view.bundle(function.file.bundle))
    ended = next((b for b in timeline[here + 1 :] if not _holds(view, b, function)), None)
    until = ended.commit.date if ended and ended.commit else None
    steps = _stored_steps(view, timeline[here::-1], function)
    key = "history", function, until, layer.only(function.file.bundle).overlays
    with working_in(place_of(target.path) or ""):  # the steps must see the same worktree
        lineage = view.remember(key, lambda: _lineage(steps, until))
    return replace(lineage, warnings=lineage.warnings + layer.warnings)


def _latest_of_only_repository(view: Snapshot) -> str | None:
    return view.latest[0].name if len(view.latest) == 1 else None


def _holds(view: Snapshot, bundle: StoredBundle, function: ChunkRef) -> bool:
    file = current_layer(view, bundle).file(bundle.name, function.file.path)
    return file is not None and unchanged_in(file, function) is not None


def _stored_steps(
    view: Snapshot, newest_first: list[StoredBundle], function: ChunkRef
) -> Iterator[Step]:
    for newer, older in pairwise(newest_first):
        origin = None
        if file := stored_layer(view, [older]).file(older.name, function.file.path):
            same = unchanged_in(file, function)
            origin = Origin(None, same) if same else plain_origin([file], function)
        origin = origin or origin_among(stored_changes(view, older, newer), function)
        yield newer.commit, function, origin
        if origin.predecessor is None:
            return
        function = origin.predecessor
    oldest = newest_first[-1]
    doubt = f"no bundle before {oldest.name} is stored (index one with --rev, or pass --repo PATH)"
    yield oldest.commit, function, Origin("added", doubt=doubt)
