"""`allow`: recording that a clone is accepted."""

import getpass
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from clonegraph._analysis.reading import FileReader
from clonegraph._commands.check import wording
from clonegraph._commands.check.allow_group import GROUP_ID, Accepted, accepted_in_groups
from clonegraph._commands.check.allowances import (
    ALLOWED_FILE,
    CloneId,
    append_allowances,
    fingerprint,
    parse_day,
)
from clonegraph._commands.check.policy import objection_to
from clonegraph._commands.check.results import Allowance, AllowReport
from clonegraph._commands.check.revisions import author_email
from clonegraph._core import bundles as naming
from clonegraph._core.chunks import ChunkRef, Hash
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._corpus.blocks import BlockFinder
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._match.criteria import Criteria
from clonegraph._sources.checkouts import git_top
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Snapshot, Store, run_with_store, snapshot
from clonegraph._store.stored_files import stored_analysis
from clonegraph.errors import InputError, StoreError

_LONGEST_REASON = 2000
_ORIGINALS_NAMED = 5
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
    """Accept the matches or groups with these ids, in a project's `clonegraph-allowed.toml`.

    Who accepts them is the git author there, and must be in `override_groups` if that is set.
    """
    typed = dict.fromkeys(text.strip().lower() for text in ([ids] if isinstance(ids, str) else ids))
    groups = list(filter(GROUP_ID.fullmatch, typed))
    named = [CloneId.parse(text) for text in typed if text not in groups]
    now, last_day = datetime.now(UTC), None if until is None else parse_day(until)
    _require_valid(list(typed), reason, last_day, now.date())
    start = Path(os.path.realpath(folder))
    root = git_top(start) or _indexed_root(store, start) or start
    settings = Settings.load(start, root)
    email = author_email(root)
    if objection := objection_to(email, settings):
        anyone_may = any((settings.override_groups or {}).values())
        remedy = "ask a member" if anyone_may else "add a member to the settings"
        raise InputError(f"{objection}: reuse the existing code, or {remedy}")
    accepted = _describe(store, root, Settings.load(root, start), named, progress) if named else []
    accepted += accepted_in_groups(store, groups, start, root, progress)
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
        for clone_id, clone, over in accepted
    ]
    append_allowances(root / ALLOWED_FILE, entries)
    return AllowReport(file=printable_path(str(root / ALLOWED_FILE)), allowed=tuple(entries))


def _require_valid(ids: Sequence[str], reason: str, until: date | None, today: date) -> None:
    if not ids:
        raise InputError("there is nothing to allow: give the id of a match or a group")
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
) -> list[Accepted]:
    """For each id, where its clone is and what that duplicates."""

    def search(view: Snapshot | StoreError) -> list[Accepted]:
        reader = FileReader(executor=shared_workers(store, settings), bundle="", progress=progress)
        stored, own = [], set()
        if isinstance(view, Snapshot):
            reader = replace(reader, lookup=partial(stored_analysis, view))
            stored = [stored_layer(view, [bundle]) for bundle in view.latest]
            own = {b.name for b in view.latest if Path(b.origin).is_relative_to(root)}
        folder = reader.read(
            list_path(root, settings).files,
            settings,
            lambda file: Failure.of(SkipKind.NOT_CODE) if file.language == "text" else None,
        )
        corpus = Corpus([Layer(folder), *stored])
        return [
            _locate(corpus, Criteria.from_settings(settings), root, own, clone_id)
            for clone_id in named
        ]

    return run_with_store(store, search)


def _locate(
    corpus: Corpus, criteria: Criteria, root: Path, own: set[str], named: CloneId
) -> Accepted:
    """`own` names the folder's bundles, which count only for what it does not hold now."""
    clones = [d for d in _with_fingerprint(corpus, named.clone) if not d.file.bundle]
    # Of several equal copies, the one that was saved last is taken for the new one.
    clones.sort(key=lambda chunk: (_saved_at(root, chunk), chunk.position))
    clone = clones[-1] if len(clones) >= named.copies else None
    originals = [d for d in _with_fingerprint(corpus, named.over) if d != clone]
    originals = [d for d in originals if d.file.bundle not in own] or originals
    if not originals:
        raise InputError(
            f"nothing in {printable_path(str(root))} or the store is what {named} duplicates: run"
            " `check` again, and `allow` in the same folder with the same --store"
        )
    originals.sort(key=lambda chunk: chunk.position)
    clone = clone or _block_copied_from(corpus, criteria, originals[0], named.clone)
    over = tuple(map(_label, originals[:_ORIGINALS_NAMED]))
    return Accepted(named, _label(clone) if clone else _UNSAVED, over)


def _block_copied_from(
    corpus: Corpus, criteria: Criteria, original: ChunkRef, value: str
) -> ChunkRef | None:
    """The saved block with a fingerprint that repeats a part of this chunk, if there is one."""
    extent = original.fragment.first_token, original.fragment.end_token
    pairs = BlockFinder(criteria).pairs_with(corpus, original.file, [extent])
    copies = (b for _, b, _ in pairs if not b.file.bundle and fingerprint(b.fragment) == value)
    return next(copies, None)


def _with_fingerprint(corpus: Corpus, value: str) -> list[ChunkRef]:
    wanted = [Hash("canonical", value)]  # the index has the lexical hash where there is no other
    chunks = list(corpus.search(lambda layer: layer.indexed(layer.index.with_hashes(wanted))))
    # A file of one function may share that function's hash.
    return [chunk for chunk in chunks if chunk.family != "file"] or chunks


def _saved_at(root: Path, chunk: ChunkRef) -> int:
    try:
        return os.lstat(root / chunk.file.path).st_mtime_ns
    except OSError:
        return 0


def _label(chunk: ChunkRef) -> str:
    bundle, place = chunk.file.bundle, wording.target(chunk)
    return f"[{bundle}] {place}" if bundle else place
