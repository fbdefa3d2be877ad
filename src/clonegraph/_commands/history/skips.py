"""Files that one side or both could not read. Their functions are neither added nor removed."""

from collections.abc import Iterable
from dataclasses import replace

from clonegraph._core.skips import Skip, SkipKind

_HOLD_NO_CODE = (SkipKind.BINARY, SkipKind.LINK)


def merge_skips(
    old: Iterable[Skip], new: Iterable[Skip], read_paths: Iterable[str]
) -> tuple[Skip, ...]:
    """One skip for each path, but none for a picture or a link that was never anything else."""
    before, after = ({skip.path: skip for skip in side} for side in (old, new))
    read = set(read_paths)
    skips = []
    for path in sorted(before.keys() | after.keys()):
        found = [side[path] for side in (after, before) if path in side]
        if path in read or not all(skip.kind in _HOLD_NO_CODE for skip in found):
            side = "both revisions" if len(found) == 2 else None
            side = side or ("the new revision" if path in after else "the old revision")
            skips.append(replace(found[0], reason=f"in {side}: {found[0].reason}"))
    return tuple(skips)
