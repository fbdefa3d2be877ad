"""The signatures of one analysis, packed as the store keeps them."""

from collections.abc import Sequence

import numpy as np

from clonegraph._core.tokens import FAMILIES, FileTokens, family
from clonegraph._match.signatures import BUCKETS, SLOTS, fold, signatures
from clonegraph.model import Fragment

# One for each fragment, in order.
ENTRY = np.dtype(
    [
        ("family", "u1"),
        ("first", "<i4"),
        ("length", "<i4"),
        ("names", "<u2"),
        ("histogram", "u1", BUCKETS),
        ("slots", "u1", SLOTS),
    ]
)


def signature_row(tokens: FileTokens, fragments: Sequence[Fragment]) -> tuple[bytes, bytes]:
    """An analysis's entries and its folded tokens."""
    entries = np.empty(len(fragments), ENTRY)
    entries["family"] = [FAMILIES.index(family(fragment.kind)) for fragment in fragments]
    entries["first"] = [fragment.first_token for fragment in fragments]
    found = signatures([tokens.blinded[f.first_token : f.end_token] for f in fragments])
    for name, column in found._asdict().items():
        entries[name] = column
    return entries.tobytes(), fold(tokens.blinded)
