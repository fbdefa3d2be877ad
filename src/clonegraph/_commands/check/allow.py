"""`allow`: recording that a clone is accepted."""

import getpass
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from clonegraph._commands.check import wording
from clonegraph._commands.check.allowances import (
    ALLOWED_FILE,
    CloneId,
    append_allowances,
    parse_day,
)
from clonegraph._commands.check.corpus import Corpus, Reader
from clonegraph._commands.check.parsing import NOT_CODE, parsers
from clonegraph._commands.check.policy import git_top, objection_to
from clonegraph._commands.check.results import Allowance, AllowReport
from clonegraph._commands.check.revisions import author_email
from clonegraph._commands.check.trees import Tree
from clonegraph._core import bundles as naming
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._corpus.layers import Definition, bundle_shelf, shelves_of
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Snapshot, Store, require_current_scheme, snapshot
from clonegraph.errors import InputError, StoreError

_LONGEST_REASON = 2000
_PLACES = 5
_UNSAVED = "unsaved code"


def allow(
    store: Store,
    ids: str | Iterable[str],
    *,
    reason: str,
    until: date | str | None = None,
    folder: str | os.PathLike[str] = ".",
    progress: Progress | None = None,
) -> AllowReport:
    """Accept the matches with these ids, in the `clonegraph-allowed.toml` of a folder's project.

    Who accepts them is the git author there, and must be in `override_groups` if that is set.
    """
    named = list(dict.fromkeys(map(CloneId.parse, [ids] if isinstance(ids, str) else ids)))
    now, last_day = datetime.now(UTC), None if until is None else parse_day(until)
    _require_valid(named, reason, last_day, now.date())
    start = Path(os.path.realpath(folder))
    root = git_top(start) or _indexed_root(store, start) or start
    settings = Settings.load(start, root)
    email = author_email(root)
    if objection := objection_to(email, settings):
        anyone_may = any((settings.override_groups or {}).values())
        remedy = "ask a member" if anyone_may else "add a member to the settings"
        raise InputError(f"{objection}: reuse the existing code, or {remedy}")
    entries = [
        Allowance(
            id=str(clone_id),
            clone=clone,
            over=over,
            by=email or getpass.getuser(),
            date=now.strftime("%Y-%m-%dT%H:%M:%SZ"),
            reason=printable_path(reason.strip()),
            until=last_day.isoformat() if last_day else None,
        )
        for clone_id, (clone, over) in zip(
            named, _describe(store, root, Settings.load(root, start), named, progress), strict=True
        )
    ]
    append_allowances(root / ALLOWED_FILE, entries)
    return AllowReport(file=printable_path(str(root / ALLOWED_FILE)), allowed=tuple(entries))


def _require_valid(named: Sequence[CloneId], reason: str, until: date | None, today: date) -> None:
    if not named:
        raise InputError("there is nothing to allow: give the id of a match")
    if not any(map(str.isalnum, reason)) or len(reason) > _LONGEST_REASON:
        raise InputError(f"say why the copy is needed, in at most {_LONGEST_REASON} characters")
    if until is not None and until < today:
        raise InputError(f"{until} is in the past: give the last day on which the entry counts")


def _indexed_root(store: Store, start: Path) -> Path | None:
    """The folder of the bundle that `check` would search from here."""
    with suppress(StoreError), snapshot(store) as view:
        latest = naming.latest(view.bundles.values())
        bundle = naming.holding(latest, start) or (latest[0] if len(latest) == 1 else None)
        return Path(bundle.origin) if bundle and bundle.is_working_tree else None
    return None


def _describe(
    store: Store, root: Path, settings: Settings, named: list[CloneId], progress: Progress | None
) -> list[tuple[str, tuple[str, ...]]]:
    """For each id, where its clone is and what that duplicates."""
    executor = parsers(store, settings)
    tree = Tree(
        bundle="",
        prefix="",
        executor=executor,
        progress=progress,
        defer_canonical=False,
        only_code=False,
    )

    def search(view: Snapshot | None) -> list[tuple[str, tuple[str, ...]]]:
        documents, _ = tree.documents(
            list_path(root, settings).files,
            settings,
            view=view,
            passes_over=lambda file: NOT_CODE if file.language == "text" else None,
        )
        latest = naming.latest(view.bundles.values()) if view else []
        stored = [bundle_shelf(view, bundle) for bundle in latest] if view else []
        corpus = Corpus(Reader(view, executor), [*shelves_of(view, documents), *stored])
        own = {bundle.name for bundle in latest if Path(bundle.origin).is_relative_to(root)}
        return [_places(corpus, root, own, clone_id) for clone_id in named]

    with suppress(StoreError), snapshot(store) as view:
        require_current_scheme(view)
        return search(view)
    return search(None)


def _places(
    corpus: Corpus, root: Path, own: set[str], named: CloneId
) -> tuple[str, tuple[str, ...]]:
    """`own` names the folder's bundles, which count only for what it does not hold now."""
    clones = [d for d in _innermost(corpus.with_fingerprint(named.clone)) if not d.document.bundle]
    # Of several equal copies, the one that was saved last is taken for the new one.
    clones.sort(key=lambda definition: (_saved_at(root, definition), definition.position))
    clone = clones[-1] if len(clones) >= named.copies else None
    originals = [d for d in _innermost(corpus.with_fingerprint(named.over)) if d != clone]
    originals = [d for d in originals if d.document.bundle not in own] or originals
    if not originals:
        raise InputError(
            f"nothing in {printable_path(str(root))} or the store is what {named} duplicates: run"
            " `check` again, and `allow` in the same folder with the same --store"
        )
    originals.sort(key=lambda definition: definition.position)
    return _label(clone) if clone else _UNSAVED, tuple(map(_label, originals[:_PLACES]))


def _innermost(definitions: list[Definition]) -> list[Definition]:
    """A file of one function may share that function's hash."""
    return [d for d in definitions if d.fragment.kind != "file"] or definitions


def _saved_at(root: Path, definition: Definition) -> int:
    try:
        return os.lstat(root / definition.document.path).st_mtime_ns
    except OSError:
        return 0


def _label(definition: Definition) -> str:
    bundle, place = definition.document.bundle, wording.target(definition)
    return f"[{bundle}] {place}" if bundle else place
