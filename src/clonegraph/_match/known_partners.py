"""What an earlier sweep found, so that the next compares only the chunks that an edit bears on.

A string's partners follow from the entries that it reads in the index. So its key is a digest of
itself and of those entries, and what was found under a key holds wherever that key comes again.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clonegraph._core.memo import digest
from clonegraph._match.signatures import Numbers

_ROW = np.dtype([("key", "<i8"), ("partner", "<i8"), ("distance", "<i8")])
_NO_PARTNER = -1  # the distance in the row that every key has


class Partners(NamedTuple):
    """Each string's close partners, as three columns."""

    own: Numbers
    other: Numbers
    distance: Numbers


def identities(strings: Sequence[str]) -> Numbers:
    """A digest for each string, which tells equal ones apart by their order."""
    seen: Counter[str] = Counter()
    digests = []
    for string in strings:
        seen[string] += 1
        digests.append(digest(f"{seen[string]} {string}".encode("utf-16-le")))
    return np.array(digests, np.uint64).view(np.int64)


def recorded(found: Partners, keys: Numbers, ids: Numbers) -> bytes:
    """`keys` and `ids` have a number for each string."""
    rows = np.zeros(len(keys) + len(found.own), _ROW)
    rows["key"] = np.concatenate((keys, keys[found.own]))
    rows["distance"][: len(keys)] = _NO_PARTNER
    rows["partner"][len(keys) :], rows["distance"][len(keys) :] = ids[found.other], found.distance
    return rows.tobytes()


def recalled(record: bytes, keys: Numbers, ids: Numbers) -> tuple[Numbers, Partners]:
    """The strings whose keys are in a record, and their partners."""
    rows = np.frombuffer(record, _ROW)
    rows = rows[np.isin(rows["key"], keys)]
    own, is_pair = _places(rows["key"], keys), rows["distance"] != _NO_PARTNER
    pairs = rows[is_pair]
    return own[~is_pair], Partners(own[is_pair], _places(pairs["partner"], ids), pairs["distance"])


def _places(wanted: Numbers, values: Numbers) -> Numbers:
    order = values.argsort()
    return order[values.searchsorted(wanted, sorter=order)]
