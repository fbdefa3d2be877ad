"""Files that one side or both could not read. Their functions are neither added nor removed."""

from collections.abc import Iterable

from clonegraph._core.skips import Skip

_HOLD_NO_CODE = ("binary", "symbolic link")


def merge_skips(
    old: Iterable[Skip], new: Iterable[Skip], read_paths: Iterable[str]
) -> tuple[Skip, ...]:
    """One skip for each path, but none for a picture or a link that was never anything else."""
    before, after = ({skip.path: skip.reason for skip in side} for side in (old, new))
    read = set(read_paths)
    skips = []
    for path in sorted(before.keys() | after.keys()):
        reasons = [side[path] for side in (after, before) if path in side]
        if path in read or not all(reason.startswith(_HOLD_NO_CODE) for reason in reasons):
            side = "both revisions" if len(reasons) == 2 else None
            side = side or ("the new revision" if path in after else "the old revision")
            skips.append(Skip(path=path, reason=f"in {side}: {reasons[0]}"))
    return tuple(skips)
