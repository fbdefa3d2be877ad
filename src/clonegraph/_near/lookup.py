"""The near clones of one fragment, in a store or among analyses in memory."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clonegraph._near.index import load_strings
from clonegraph._near.scorer import score_excerpts
from clonegraph._near.signatures import ENTRY, entries
from clonegraph._near.sketch import FAMILIES, Excerpt, Sketch
from clonegraph._store.store import Snapshot
from clonegraph.model import Fragment


class Similar(NamedTuple):
    analysis_id: int
    ordinal: int
    score: float


def similar(
    view: Snapshot,
    sketch: Sketch,
    fragment: Fragment,
    threshold: float,
    within: Container[int] | None = None,
) -> list[Similar]:
    """The stored fragments that `score` matches with this one, best first.

    `within` names the analyses to search. The caller leaves out the fragment itself, those that
    enclose it or that it encloses, and those that match at a hash level.
    """

    def load() -> _Table:
        rows = view.db.execute("SELECT analysis_id, entries FROM near_signatures")
        return _Table((key, np.frombuffer(blob, ENTRY)) for key, blob in rows)

    table = view.keep("near signatures", load)
    return table.search(sketch.excerpt(fragment), threshold, partial(load_strings, view), within)


class MemoryIndex:
    """`similar` over analyses that are not stored. Each has a number of the caller's choosing."""

    def __init__(self, analyses: Iterable[tuple[int, Sketch, Sequence[Fragment]]]) -> None:
        listed = list(analyses)
        self._strings = {key: (sketch.blinded, sketch.verbatim) for key, sketch, _ in listed}
        self._table = _Table((key, entries(sketch, fragments)) for key, sketch, fragments in listed)

    def similar(
        self,
        sketch: Sketch,
        fragment: Fragment,
        threshold: float,
        within: Container[int] | None = None,
    ) -> list[Similar]:
        strings = self._strings.__getitem__
        return self._table.search(sketch.excerpt(fragment), threshold, strings, within)


class _Table:
    def __init__(self, analyses: Iterable[tuple[int, NDArray[np.void]]]) -> None:
        self._analyses = list(analyses)

    def search(
        self,
        query: Excerpt,
        threshold: float,
        strings: Callable[[int], tuple[str, str]],
        within: Container[int] | None,
    ) -> list[Similar]:
        strings = lru_cache(1)(strings)
        found = []
        for key, rows in self._analyses:
            if within is None or key in within:
                for ordinal, first, length, kind in rows.tolist():
                    cut = (string[first : first + length] for string in strings(key))
                    value = score_excerpts(query, Excerpt(FAMILIES[kind], *cut), threshold)
                    if value is not None:
                        found.append(Similar(key, ordinal, value))
        return sorted(found, key=lambda match: -match.score)
