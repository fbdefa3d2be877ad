"""Dating each copy in a report by git, so that the original is known."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

from clonegraph._commands.clones.results import Blame, CloneReport, Group, Member
from clonegraph._core.posix import available_cores
from clonegraph._core.results import Progress
from clonegraph._sources.checkouts import checkout_around
from clonegraph._sources.git import GitError, Repository, open_repository
from clonegraph._sources.git_blame import LineOrigin, line_origins
from clonegraph._sources.listing import printable_path
from clonegraph.errors import InputError

# A copy dates from the commit by which this share of its present text was there. The oldest line
# may be a stub's header, and the newest a later fix.
_ARRIVED_SHARE = 1 / 4


def require_checkouts(paths: Iterable[str]) -> None:
    for path in paths:
        if checkout_around(Path(os.path.realpath(path))) is None:
            raise InputError(f"--blame needs git, and {printable_path(path)} is in no repository")


def with_blame(report: CloneReport, jobs: int | None, progress: Progress | None) -> CloneReport:
    by_file = defaultdict(list)
    for member in (member for group in report.groups for member in group.members):
        by_file[os.path.realpath(report.local_path(member) or member.path)].append(member)
    origins: dict[Member, LineOrigin | None] = {}
    homes: dict[str, Repository] = {}  # of each commit
    warnings = []
    with ExitStack() as stack, ThreadPoolExecutor(jobs or available_cores()) as threads:
        checkouts: dict[Path, tuple[Repository, str | None]] = {}
        running = []
        for path, members in by_file.items():
            if not os.path.isfile(path) or (checkout := checkout_around(Path(path))) is None:
                warnings.append(f"{members[0].path} has no blame: it is not a file in a checkout")
                continue
            if checkout.top not in checkouts:
                repository = stack.enter_context(open_repository(checkout.top))
                checkouts[checkout.top] = repository, _head(repository)
            repository, head = checkouts[checkout.top]
            inside = printable_path(Path(path).relative_to(checkout.top).as_posix())
            content = report.content(members[0])
            dating = threads.submit(_origins, repository, head, inside, content, members)
            running.append((repository, members, dating))
        for done, (repository, members, dating) in enumerate(running):
            if progress is not None:
                progress("Reading git's blame", done, len(running))
            try:
                found = dating.result()
            except GitError as error:
                warnings.append(f"{members[0].path} has no blame: {error.detail}")
                continue
            origins.update(zip(members, found, strict=True))
            homes |= {origin.commit: repository for origin in found if origin}
            if repository.is_shallow and any(origin and origin.is_boundary for origin in found):
                warnings.append(
                    f"{repository.origin} is a shallow clone, so copies may be older than they"
                    " seem: run `git fetch --unshallow`"
                )
        depth = cache(lambda commit: homes[commit].resolve(commit).depth)
        groups = tuple(_blamed(group, origins, depth) for group in report.groups)
    return replace(report, groups=groups, warnings=(*report.warnings, *dict.fromkeys(warnings)))


def _head(repository: Repository) -> str | None:
    try:
        return repository.resolve("HEAD").sha
    except InputError:  # nothing is committed yet
        return None


def _origins(
    repository: Repository, head: str | None, path: str, content: bytes, members: Sequence[Member]
) -> list[LineOrigin | None]:
    if head is None:
        return [None] * len(members)
    lines = content.split(b"\n")
    origins = line_origins(repository, head, path, lines)
    found = []
    for member in members:
        # Git ends lines at LF alone, so the member is placed by its bytes.
        first = content.count(b"\n", 0, member.begin_byte)
        own = content[member.begin_byte : member.end_byte].split(b"\n")
        weights: Counter[LineOrigin | None] = Counter()
        for line, origin in zip(own, origins[first:], strict=False):
            weights[origin] += len(line.strip())
        found.append(_arrival(weights))
    return found


def _arrival(weights: Counter[LineOrigin | None]) -> LineOrigin | None:
    reached = 0
    for origin in sorted(filter(None, weights)):
        if (reached := reached + weights[origin]) >= weights.total() * _ARRIVED_SHARE:
            return origin
    return None


def _blamed(
    group: Group, origins: dict[Member, LineOrigin | None], depth: Callable[[str], int]
) -> Group:
    dated = {member: origin for member in group.members if (origin := origins.get(member))}
    first = min((origin.date for origin in dated.values()), default=None)
    oldest = [member for member, origin in dated.items() if origin.date == first]
    if len({dated[member].commit for member in oldest}) > 1:  # a rebase gives many one date
        least = min(depth(dated[member].commit) for member in oldest)
        oldest = [member for member in oldest if depth(dated[member].commit) == least]
    is_known = all(member in origins for member in group.members)

    def blamed(member: Member) -> Member:
        if member not in origins:
            return member
        date, commit, _ = origins[member] or (None, None, False)
        is_original = is_known and oldest == [member]
        return replace(member, blame=Blame(commit=commit, date=date, original=is_original))

    return replace(group, members=tuple(map(blamed, group.members)))
