"""Fixed-size summaries of fragments, from which most pairs can be ruled out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clonegraph._near.sketch import FAMILIES, Sketch, family
from clonegraph.model import Fragment

ENTRY = np.dtype([("ordinal", "<u4"), ("first", "<u4"), ("length", "<u4"), ("family", "u1")])


def entries(sketch: Sketch, fragments: Sequence[Fragment]) -> NDArray[np.void]:
    rows = [
        (n, f.first_token, f.end_token - f.first_token, FAMILIES.index(family(f.kind)))
        for n, f in enumerate(fragments)
    ]
    return np.array(rows, ENTRY)
