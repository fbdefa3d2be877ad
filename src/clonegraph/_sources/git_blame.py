"""Which commit last changed each line of a file in a working tree."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

from clonegraph._sources.git import Repository, commit_date

_HEADER = re.compile(rb"([0-9a-f]{40,64}) \d+ \d+")


class LineOrigin(NamedTuple):
    date: str
    commit: str
    is_boundary: bool  # it has no parent here, so in a shallow clone the line may be older


def line_origins(
    repository: Repository, head: str, path: str, lines: list[bytes]
) -> list[LineOrigin | None]:
    """For each of a file's lines as they are now. None is one that `head` does not have.

    Git would run the repository's filters to read the working tree, so it blames the commit, and
    the lines are matched to that version here.
    """
    origins: list[LineOrigin | None] = [None] * len(lines)
    if repository.file_at(head, path) is None:
        return origins
    blamed = _blame(repository, head, path)
    then, now = (
        [b"".join(line.split()) for line in side] for side in ((t for t, _ in blamed), lines)
    )
    for old, new, size in Indel.editops(then, now).as_matching_blocks():
        origins[new : new + size] = [origin for _, origin in blamed[old : old + size]]
    return origins


def _blame(repository: Repository, head: str, path: str) -> list[tuple[bytes, LineOrigin]]:
    """Git describes each commit once, before its first line."""
    output = repository.run("blame", "--porcelain", "-w", head, "--", repository.path_in_git(path))
    dates: dict[str, str] = {}
    boundaries: set[str] = set()
    blamed, commit = [], ""
    for row in output.split(b"\n"):
        if row.startswith(b"\t"):
            blamed.append((row[1:], LineOrigin(dates[commit], commit, commit in boundaries)))
        elif header := _HEADER.match(row):
            commit = header[1].decode()
        elif row.startswith(b"committer-time "):
            dates[commit] = commit_date(int(row.split()[1]))
        elif row == b"boundary":
            boundaries.add(commit)
    return blamed
