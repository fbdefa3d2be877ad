"""Which groups came, went or were edited between two reports."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from clonegraph._commands.clones.results import Group


class Turnover(NamedTuple):
    came: list[Group]
    went: list[Group]
    edited: list[tuple[Group, Group]]  # before and after


def turnover(before: Sequence[Group], after: Sequence[Group]) -> Turnover:
    """An edit to a member changes a group's id. It is the same group if two members remain."""
    same = {group.id for group in before} & {group.id for group in after}
    olds, news = ([group for group in side if group.id not in same] for side in (before, after))
    holders = defaultdict(list)
    for number, old in enumerate(olds):
        for mark in _marks(old):
            holders[mark].append(number)
    overlaps = []
    for position, new in enumerate(news):
        shared = Counter((number, mark[0]) for mark in _marks(new) for number in holders[mark])
        overlaps += [(-n, position, number) for (number, _), n in shared.items() if n > 1]
    earlier: dict[int, int] = {}
    taken: set[int] = set()
    for _, position, number in sorted(overlaps):
        if position not in earlier and number not in taken:
            earlier[position] = number
            taken.add(number)
    return Turnover(
        came=[new for position, new in enumerate(news) if position not in earlier],
        went=[old for number, old in enumerate(olds) if number not in taken],
        edited=[(olds[number], news[position]) for position, number in sorted(earlier.items())],
    )


def _marks(group: Group) -> Iterator[tuple[str, Hashable, int]]:
    """What a member is known by again: its place, or else its tokens. Repeats are numbered."""
    places = Counter((m.path, m.kind, m.parent_symbol, m.symbol) for m in group.members)
    tokens = Counter(member.hashes.lexical for member in group.members)
    yield from (("place", place, n) for place, count in places.items() for n in range(count))
    yield from (("tokens", value, n) for value, count in tokens.items() for n in range(count))
