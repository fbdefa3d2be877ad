"""The entries of a git tree or index, as a listing."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._sources.listing import Listing, SourceFile, printable_path
from clonegraph._sources.patterns import Selection

_UNMERGED = "unmerged"
_SKIPPED_MODES = {
    "120000": Failure.of(SkipKind.LINK, ": not followed"),
    "160000": Failure.of(SkipKind.SUBMODULE, ": index it as a repository of its own"),
    _UNMERGED: Failure.of(SkipKind.UNMERGED, ": resolve the conflict"),
}


class TreeEntry(NamedTuple):
    path: bytes  # from the repository's top
    mode: str
    object_id: str


def tree_entries(printed: bytes) -> Iterator[TreeEntry]:
    """From `ls-tree -z`."""
    for row in printed.split(b"\0")[:-1]:
        facts, _, path = row.partition(b"\t")
        mode, _, object_id = facts.decode().split()
        yield TreeEntry(path, mode, object_id)


def index_entries(printed: bytes) -> Iterable[TreeEntry]:
    """From `ls-files --stage -z`, which lists an unmerged path several times."""
    entries = {}
    for row in printed.split(b"\0")[:-1]:
        facts, _, path = row.partition(b"\t")
        mode, object_id, stage = facts.decode().split()
        entries[path] = TreeEntry(path, mode if stage == "0" else _UNMERGED, object_id)
    return entries.values()


def differing_entries(printed: bytes) -> tuple[list[TreeEntry], list[TreeEntry]]:
    """The old and the new side of `diff-tree -z`."""
    fields = printed.split(b"\0")
    sides: tuple[list[TreeEntry], list[TreeEntry]] = [], []
    for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
        *modes, old_id, new_id, status = facts.decode().removeprefix(":").split()
        if old_id != new_id or status == "T":  # and not only made executable
            for side, mode, object_id in zip(sides, modes, (old_id, new_id), strict=True):
                if int(mode):
                    side.append(TreeEntry(path, mode, object_id))
    return sides


def listing_of(
    entries: Iterable[TreeEntry], subfolder: str, settings: Settings, read: Callable[[str], bytes]
) -> Listing:
    """Those of these entries that are in the subfolder and that the settings select, unsized."""
    selection = Selection(settings)

    @cache
    def enters(folder: str) -> bool:
        return not folder or (enters(folder.rpartition("/")[0]) and selection.enters(folder))

    prefix = os.fsencode(subfolder)
    blobs, skipped, ignored = [], [], set()
    for entry in (entry for entry in entries if entry.path.startswith(prefix)):
        path = printable_path(entry.path[len(prefix) :])
        if not enters(path.rpartition("/")[0]):
            while not enters(path.rpartition("/")[0]):
                path = path.rpartition("/")[0]
            ignored.add(path)  # once for the whole folder, as a walk counts it
        elif not selection.takes(path):
            ignored.add(path)
        elif refused := _SKIPPED_MODES.get(entry.mode):
            skipped.append(refused.at(path))
        else:
            blobs.append((path, entry.object_id))
    files = (SourceFile(path, 0, blob, partial(read, blob)) for path, blob in blobs)
    return Listing.of(files, skipped, len(ignored))
