"""Which bundle a place on disk belongs to."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._sources.checkouts import Checkout, checkout_around
from clonegraph._sources.listing import printable_path


def place_of(typed: str | None) -> Path | None:
    """Where a question is asked: at its path, unless that only makes sense within a bundle."""
    place = None if typed is None else naming.located(typed)
    if typed is not None and place is not None and (os.path.isabs(typed) or os.path.exists(place)):
        return place
    return naming.located()


def bundle_at(layer: BundleLayer, place: Path | None) -> StoredBundle | None:
    """The bundle that holds a place. In a linked worktree, its origin is moved to that worktree."""
    found = naming.holding(layer.bundles, place)
    checkout = checkout_around(place)
    if place is None or checkout is None:
        return found
    if found is not None and Path(found.origin).is_relative_to(checkout.top):
        return found
    moved = filter(None, (_moved_to(checkout, b) for b in naming.latest(layer.bundles)))
    if sibling := naming.holding(list(moved), place):
        return sibling
    if found is None:
        return None
    # A checkout inside an indexed folder is part of it, unless indexing passed it over.
    prefix = f"{printable_path(checkout.top.relative_to(found.origin).as_posix())}/"
    return found if any(path.startswith(prefix) for path in layer.paths(found.name)) else None


def _moved_to(checkout: Checkout, bundle: StoredBundle) -> StoredBundle | None:
    own = _checkout_of(bundle)
    if own is None or own.shared != checkout.shared:
        return None
    return replace(bundle, origin=str(checkout.top / Path(bundle.origin).relative_to(own.top)))


def _checkout_of(bundle: StoredBundle) -> Checkout | None:
    return checkout_around(Path(bundle.origin)) if bundle.is_working_tree else None


def other_repository(bundle: StoredBundle, place: Path | None) -> Path | None:
    """The checkout around a place, if the bundle is of another, and so cannot stand in for it."""
    checkout = checkout_around(place)
    if checkout is None or Path(bundle.origin).is_relative_to(checkout.top):
        return None
    # A URL, an import or a folder that was moved leaves only the name to go by.
    if not bundle.is_working_tree or not os.path.isdir(bundle.origin):
        names = {folder.name for folder in (checkout.top, checkout.main) if folder}
        return None if bundle.repository in names else checkout.top
    return checkout.top


def not_indexed(folder: Path) -> str:
    shown = printable_path(str(folder))
    return f"there is no index of {shown}: run `clonegraph index {shown}`"


def without_other_worktrees(
    bundles: Iterable[StoredBundle], home: StoredBundle | None
) -> list[StoredBundle]:
    """Worktrees of one repository that were indexed apart are no copies: keep one, `home` first."""
    ordered = list(bundles)
    kept: dict[object, StoredBundle] = {}
    for bundle in sorted(ordered, key=lambda b: home is None or b.name != home.name):
        own = _checkout_of(bundle)
        same_code = (own.shared, Path(bundle.origin).relative_to(own.top)) if own else bundle.name
        first = kept.setdefault(same_code, bundle)
        if first.origin == bundle.origin:  # one folder under two names was asked for
            kept[bundle.name] = bundle
    chosen = set(kept.values())
    return [bundle for bundle in ordered if bundle in chosen]
