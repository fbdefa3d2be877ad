"""Findings that are copies of each other, which are told as one."""

from collections.abc import Iterable

from clonegraph._commands.check.verdict import Finding
from clonegraph._core.chunks import ChunkRef


def families(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Those that their best matches link. The one that matches older code comes first."""
    listed = list(findings)
    original_of = {found.candidate: found.hits[0][0].chunk for found in listed}
    by_original: dict[ChunkRef, list[Finding]] = {}
    for found in sorted(listed, key=lambda found: original_of[found.candidate] in original_of):
        original = found.candidate
        while original in original_of:  # it ends, since a chunk only duplicates an older one
            original = original_of[original]
        original_of[found.candidate] = original
        by_original.setdefault(original, []).append(found)
    return list(by_original.values())
