"""`unpatched`: the copies of some code that lack a fix to it."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._commands.fixes.evidence import described
from clonegraph._commands.fixes.fix import Fix, fix_between, fix_in_patch, fix_in_repository
from clonegraph._commands.fixes.places import read_place, widened
from clonegraph._commands.fixes.results import STATES, FixReport
from clonegraph._commands.fixes.screening import EditWords
from clonegraph._commands.fixes.search import CopySearch
from clonegraph._core.bundles import StoredBundle, path_on_disk
from clonegraph._core.collector import collector_paused
from clonegraph._core.results import Chunk, Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.current import current_layer
from clonegraph._sources.listing import archive_suffix, folder_as_typed, joined, printable_path
from clonegraph._sources.path_kinds import PathRules
from clonegraph._store.store import Snapshot, Store, require_current_scheme, snapshot
from clonegraph.errors import InputError

StrPath = str | os.PathLike[str]


def unpatched(
    store: Store,
    before: StrPath | None = None,
    after: StrPath | None = None,
    *,
    repo: StrPath | None = None,
    patch: str | bytes | None = None,
    paths: StrPath | Iterable[StrPath] = (),
    bundles: Sequence[str] = (),
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> FixReport:
    """For each edit of a fix, the copies of that code, and whether each has the edit.

    `before` and `after` are two files, folders, archives or bundles or, with `repo`, revisions.
    `patch` is the text of a unified diff, in their place. It searches `paths`, else `bundles`, else
    the latest bundle of each repository. In `paths`, ignored and generated files are read too.
    """
    settings = widened(settings)
    typed = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if typed and bundles:
        raise InputError("search either folders (--in) or bundles (--bundle), not both")
    if (patch is None) == (before is None) or (before is None) != (after is None):
        raise InputError("give the fix either as BEFORE and AFTER, or as a patch")
    if patch is not None and repo is not None:
        raise InputError("a patch needs no repository: drop --repo")
    with collector_paused(), ExitStack() as stack:
        workers = stack.enter_context(Workers(settings.jobs, settings.max_parse_seconds).started())
        scope = None
        if not typed:  # first, since the worker is still starting
            names = [bundles] if isinstance(bundles, str) else bundles
            scope = _in_bundles(stack.enter_context(snapshot(store)), names, settings)
        reader = FileReader(executor=workers, bundle="", progress=progress, cache={})
        if before is None or after is None:
            fix = fix_in_patch(patch or b"", reader, settings)
        elif repo is not None:
            fix = fix_in_repository(
                stack, repo, os.fspath(before), os.fspath(after), reader, settings
            )
        else:
            fix = fix_between(stack, store, os.fspath(before), os.fspath(after), reader, settings)
        scope = scope or _in_paths(typed, EditWords(fix.edits), reader, settings)
        return _report(fix, scope, settings, progress)


@dataclass(frozen=True)
class _Scope:
    """What is searched."""

    corpus: Corpus
    files: int
    names: Sequence[str]
    skipped: Sequence[Skip]
    local_path: Callable[[Chunk], str | None]
    warnings: Sequence[str] = ()


def _in_paths(
    paths: Sequence[str], words: EditWords, reader: FileReader, settings: Settings
) -> _Scope:
    # A path inside another is searched with that one.
    real = {os.path.realpath(path): path for path in reversed(paths)}
    outermost = [
        path
        for location, path in sorted(real.items())
        if archive_suffix(path)
        or not os.path.exists(path)
        or not any(location.startswith(os.path.join(other, "")) for other in real)
    ]
    read = (read_place(path, reader, settings, words.may_hold_copy) for path in outermost)
    layers, counts = zip(*read, strict=True)
    folders = [folder_as_typed(path) for path in outermost]
    skipped = [
        replace(skip, path=joined(folder, skip.path))
        for folder, layer in zip(folders, layers, strict=True)
        for skip in layer.skipped
    ]
    searched = list(map(printable_path, outermost))
    return _Scope(
        Corpus(layers), sum(counts), searched, skipped, lambda copy: joined(copy.bundle, copy.path)
    )


def _in_bundles(view: Snapshot, names: Sequence[str], settings: Settings) -> _Scope:
    require_current_scheme(view)
    chosen = sorted({view.bundle(name) for name in names} or view.latest, key=lambda b: b.name)
    if not chosen:
        raise InputError(
            f"there is nothing to search: {view.describe_bundles()}, or pass --in PATH"
        )
    layer = current_layer(view, *chosen).read_with(settings)
    skipped = [
        replace(skip, path=f"{bundle.name}/{skip.path}", reason=_for_index(skip.reason))
        for bundle in chosen
        for skip in layer.only(bundle.name).skipped
    ]
    folders = {bundle.name: bundle.origin for bundle in chosen if bundle.is_working_tree}
    partial_names = [bundle.name for bundle in chosen if _is_partial(bundle)]
    warning = (
        f"what .gitignore or the settings leave out was not indexed for {', '.join(partial_names)},"
        " so it was not searched: --in searches a whole folder"
    )
    return _Scope(
        layer.corpus,
        len(layer.files),
        [bundle.name for bundle in chosen],
        skipped,
        partial(path_on_disk, folders),
        [*layer.warnings, warning] if partial_names else layer.warnings,
    )


def _for_index(reason: str) -> str:
    """The flag that a stored skip advises is one of `index`."""
    return reason.replace("(--include-", "(index --include-")


def _is_partial(bundle: StoredBundle) -> bool:
    selection = json.loads(bundle.selection)
    has_rules = bundle.is_working_tree and os.path.exists(os.path.join(bundle.origin, ".gitignore"))
    is_narrowed = selection.get("exclude") or selection.get("include")
    return bool(is_narrowed or (has_rules and not selection.get("no_ignore")))


def _report(fix: Fix, scope: _Scope, settings: Settings, progress: Progress | None) -> FixReport:
    search, rules = CopySearch(scope.corpus, fix.edits), PathRules(settings)
    edits = []
    for done, edit in enumerate(fix.edits):
        if progress is not None:
            progress("Searching", done, len(fix.edits))
        in_tests = rules.category(edit.after.file) == "test"
        edits.append(described(edit, search.copies(edit), in_tests=in_tests))
    edits.sort(key=lambda edit: (edit.in_tests, edit.before.path, edit.before.begin_line))
    # Copies often leave the tests out, or behind. Those count only if the fix has nothing else.
    counted = [edit for edit in edits if not edit.in_tests] or edits
    counts = Counter(copy.state for edit in counted for copy in edit.copies)
    warnings = list(scope.warnings)
    if not edits:
        warnings.append(
            "the fix has no edits to search for: formatting, comments, imports, the names of"
            " locals, and files that were added or removed do not count"
        )
    if not scope.files:
        warnings.append("no file was read, so none was searched")
    return FixReport(
        edits=tuple(edits),
        counts={state: counts[state] for state in STATES},
        searched=tuple(scope.names),
        files=scope.files,
        skipped=(*fix.skipped, *scope.skipped),
        warnings=tuple(warnings),
        local_path=scope.local_path,
    )
