"""What a path or URL gives to store: a working tree, an archive, or git revisions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from clonegraph._commands.index.indexing import BundleSource
from clonegraph._core.bundles import BundleIdentity
from clonegraph._core.settings import Settings
from clonegraph._sources.folder import list_path
from clonegraph._sources.git import is_url, open_repository
from clonegraph._sources.listing import archive_suffix, is_archive, printable_path
from clonegraph.errors import InputError


@contextmanager
def bundle_sources(
    place: str, name: str | None, revisions: Sequence[str], settings: Settings
) -> Iterator[Iterator[BundleSource]]:
    """What to store for a path or URL. Bad input is refused here, before the store is touched."""
    if is_archive(place):
        if revisions:
            raise InputError("an archive has no revisions: drop --rev, and pass --name to name it")
        yield iter([_archive(place, name, settings)])
        return
    if not revisions and not is_url(place) and not _is_bare(Path(place)):
        yield iter([_working_tree(place, name, settings)])
        return
    wanted: Sequence[str | None] = list(dict.fromkeys(revisions)) or [None]
    with open_repository(place) as repository:
        identities = [
            BundleIdentity(
                repository=repository.name if name is None else name,
                origin=printable_path(repository.origin),
                revision=revision,
                commit=repository.resolve("HEAD" if revision is None else revision),
            )
            for revision in wanted
        ]
        yield (
            BundleSource(identity, repository.listing(identity.commit, settings), name is None)
            for identity in identities
            if identity.commit is not None
        )


def _working_tree(place: str, name: str | None, settings: Settings) -> BundleSource:
    listing = list_path(place, settings)
    if not os.path.isdir(place):
        raise InputError(f"{printable_path(place)!r} is not a folder: index the one that holds it")
    default = printable_path(os.path.basename(os.path.abspath(place))) or "root"
    identity = BundleIdentity(
        repository=default if name is None else name,
        origin=printable_path(os.path.realpath(place)),
        is_working_tree=True,
    )
    return BundleSource(identity, listing, name_defaulted=name is None)


def _archive(place: str, name: str | None, settings: Settings) -> BundleSource:
    default = printable_path(os.path.basename(place)[: -len(archive_suffix(place))])
    identity = BundleIdentity(
        repository=default if name is None else name, origin=printable_path(os.path.realpath(place))
    )
    return BundleSource(identity, list_path(place, settings), name_defaulted=name is None)


def _is_bare(folder: Path) -> bool:
    parts = (
        os.path.isfile(folder / "HEAD"),
        *(os.path.isdir(folder / d) for d in ("objects", "refs")),
    )
    return all(parts)
