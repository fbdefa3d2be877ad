"""The entries that accept a whole group of a clone report."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clonegraph._commands.check.allowances import CloneId, fingerprint
from clonegraph._commands.clones.duplicates import duplicates
from clonegraph._commands.clones.results import CloneReport, Group, Member
from clonegraph._commands.clones.scan import scan
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Store
from clonegraph.errors import InputError, StoreError

GROUP_ID = re.compile(r"[0-9a-f]{16}(?:-[0-9]{1,9})?")


class Accepted(NamedTuple):
    id: CloneId
    clone: str
    over: tuple[str, ...]


def accepted_in_groups(
    store: Store, ids: Sequence[str], start: Path, root: Path, progress: Progress | None
) -> Iterator[Accepted]:
    """An id does not say where its group is, so the reports that could have given it are made."""
    missing = set(ids)
    reports = _reports(store, start, root, progress)
    while missing:
        if (found := next(reports, None)) is None:
            raise InputError(
                f"no group in {printable_path(str(root))} or the store has the id {min(missing)}:"
                " run `allow` in the folder that was scanned, with the report's level, threshold"
                " and min-tokens in the settings"
            )
        folder, report = found
        for group in (group for group in report.groups if group.id in missing):
            missing.remove(group.id)
            yield from _entries(group, folder and folder.relative_to(root))


def _reports(
    store: Store, start: Path, root: Path, progress: Progress | None
) -> Iterator[tuple[Path | None, CloneReport]]:
    for folder in dict.fromkeys((start, root)):
        if folder.is_relative_to(root):
            yield folder, scan(folder, settings=Settings.load(folder), progress=progress)
    with suppress(StoreError, InputError):  # there is no store, or it is empty
        settings = Settings.load(start, root)
        yield (
            None,
            duplicates(store, settings=settings, path_settings=Settings.load, progress=progress),
        )


def _entries(group: Group, folder: Path | None) -> Iterator[Accepted]:
    """`folder` is where the members' paths start, or None if they are stored."""

    def label(member: Member) -> str:
        path = f"[{member.bundle}] {member.path}" if folder is None else str(folder / member.path)
        return path if member.kind == "file" else f"{path}::{member.qualified_name}"

    first = group.members[0]
    variants = defaultdict(list)
    for member in group.members:
        variants[fingerprint(member.hashes)].append(member)
    for own, copies in variants.items():
        if copies != [first]:
            named = CloneId(own, fingerprint(first.hashes), len(copies))
            yield Accepted(named, label(copies[-1]), (label(first),))
