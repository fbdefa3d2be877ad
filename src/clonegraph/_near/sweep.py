"""The close pairs among many fragments."""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonegraph._near.sketch import Excerpt


def close_pairs(
    excerpts: Sequence[Excerpt], threshold: float, jobs: int, *, every: bool = False
) -> Iterator[tuple[int, int]]:
    found = []
    strings = [excerpt.blinded for excerpt in excerpts]
    for start in range(0, len(strings), 256):
        scores = cdist(
            strings[start : start + 256],
            strings[start:],
            scorer=Indel.normalized_similarity,
            score_cutoff=max(0, threshold - 1e-4),
            workers=jobs,
        )
        rows, columns = np.nonzero(np.triu(scores, 1))
        found += zip(-scores[rows, columns], (rows + start).tolist(), (columns + start).tolist())
    return ((a, b) for _, a, b in sorted(found))
