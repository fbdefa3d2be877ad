"""What the levels beyond the hashes add to a search."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clonegraph._core.results import Level
from clonegraph._corpus.corpus import Site


class Likeness(NamedTuple):
    level: Level
    score: float


# How alike two sites of different hash classes are.
Compare = Callable[[Site, Site], Likeness]
# Each site of the one list matches each of the other.
Link = tuple[Sequence[Site], Sequence[Site], Likeness]


@dataclass(frozen=True, slots=True)
class Extension:
    joined: Sequence[Sequence[int]]  # the numbers of the hash classes that make up each group
    compare: Compare
    links: Callable[[], Iterable[Link]]  # every match between functions, the stricter level first
