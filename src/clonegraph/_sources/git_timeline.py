"""Choosing the commits at which a repository's history is sampled."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from clonegraph._core.bundles import Commit
from clonegraph._sources.git import Repository, commit_date
from clonegraph._sources.listing import printable_path
from clonegraph.errors import InputError

Interval = Literal["month", "week", "tag"]

_PERIOD_NAMES = {"month": "%Y-%m", "week": "%G-W%V"}


class Sample(NamedTuple):
    name: str  # a revision as typed, a tag, or a period such as `2024-03`
    commit: Commit


def timeline(
    repository: Repository, revisions: Sequence[str], every: Interval | None
) -> list[Sample]:
    """Oldest first, and each commit once. With an interval, `revisions` is where history ends."""
    if every is None:
        return _in_order([Sample(name, repository.resolve(name)) for name in revisions])
    if len(revisions) > 1:
        raise InputError(f"--every {every} follows one line of history: give one --rev, or none")
    tip = repository.resolve(revisions[0] if revisions else "HEAD")
    if every == "tag":
        return _in_order(_tags(repository, tip))
    return _last_of_each_period(repository, tip, _PERIOD_NAMES[every])


def _in_order(samples: Sequence[Sample]) -> list[Sample]:
    distinct = {sample.commit.sha: sample for sample in reversed(samples)}.values()
    return sorted(distinct, key=lambda s: (s.commit.date or "", s.commit.depth, s.name))


def _tags(repository: Repository, tip: Commit) -> list[Sample]:
    fields = "--format=%(objectname) %(refname:strip=2)"
    rows = repository.run("for-each-ref", f"--merged={tip.sha}", fields, "refs/tags").splitlines()
    if not rows:
        raise InputError(f"that history of {repository.origin} has no tags: use --every month")
    tags = (printable_path(row).split(" ", 1) for row in rows)
    return [Sample(name, repository.resolve(object_id)) for object_id, name in tags]


def _last_of_each_period(repository: Repository, tip: Commit, pattern: str) -> list[Sample]:
    """Along first parents, so that each is a state that the branch really had."""
    samples: list[Sample] = []
    rows = repository.run("rev-list", "--first-parent", "--timestamp", tip.sha, "--").decode()
    for seconds, sha in map(str.split, rows.splitlines()):
        date = commit_date(int(seconds))
        period = datetime.fromisoformat(date).strftime(pattern)
        # A commit that is dated after its child has a wrong date, and is passed over.
        if not samples or period < samples[-1].name:
            samples.append(Sample(period, Commit(sha, date)))
    return samples[::-1]
