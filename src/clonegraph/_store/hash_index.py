"""The catalog's index of hashes, which counts and orders a crowd of copies without loading them.

The graph can do neither quickly: it reads each match's IRI from disk, and has no `chunk_idx`.
"""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef, File, Hash
from clonegraph._core.results import HASH_LEVELS, Level
from clonegraph._core.tokens import FAMILIES, family
from clonegraph.model import Fragment
from clonegraph.model._graph import chunk_iri, file_digest

# A bundle's id and, in the low 32 bits, a `chunk_idx`. Numbers are quicker to read than pairs.
Place = int

_CROWD = 200  # rows. Fewer are about as quick to load as to count
_KEY_DIGITS = 15
_ROWS_OF_KEY = "SELECT file_id, ordinal FROM hash_index WHERE key = :{level} AND family = :family"
# With an order, SQLite merges the two sides of EXCEPT. Without a limit, it would drop the order.
_PLACES = """
    SELECT json_group_array((bundle_id << 32) + first_idx + ordinal)
    FROM ({rows} ORDER BY 1, 2 LIMIT -1) CROSS JOIN bundle_files USING (file_id)
"""
_FILE_RANGES = """
    SELECT (bundle_id << 32) + first_idx, chunks
    FROM json_each(?) CROSS JOIN files ON digest = value
    CROSS JOIN bundle_files ON file_id = files.id CROSS JOIN analyses ON analyses.id = analysis_id
"""
_CHUNKS_AT = """
    WITH places AS (SELECT value >> 32 AS bundle, value & 0xFFFFFFFF AS idx FROM json_each(?))
    SELECT DISTINCT digest, idx - first_idx
    FROM places CROSS JOIN bundle_files ON bundle_id = bundle AND first_idx = (
        SELECT max(first_idx) FROM bundle_files WHERE bundle_id = bundle AND first_idx <= idx
    )
    CROSS JOIN files ON files.id = file_id
"""


class Crowd(NamedTuple):
    # Each is one duplicate. The order is that of `find`: by level, own bundle first, by position.
    certain: list[Place]
    # In the chunk's own file, a hidden one, or a repository whose revisions may be folded.
    doubtful: list[Place]


def add(db: Connection, file_id: int, fragments: Sequence[Fragment]) -> None:
    db.executemany("INSERT INTO hash_index VALUES (?, ?, ?, ?)", _rows(file_id, fragments))


def remove(db: Connection, file_id: int, fragments: Sequence[Fragment]) -> None:
    statement = "DELETE FROM hash_index WHERE (key, family, file_id, ordinal) = (?, ?, ?, ?)"
    db.executemany(statement, _rows(file_id, fragments))


def is_crowded(db: Connection, hashes: Sequence[Hash]) -> bool:
    """Whether very many chunks have these hashes, in any bundles."""
    keys = json.dumps([_key(level, value) for level, value, _ in hashes])
    query = "SELECT 1 FROM json_each(?) AS k CROSS JOIN hash_index h ON h.key = value LIMIT ?, 1"
    return db.execute(query, (keys, _CROWD)).fetchone() is not None


def crowd(
    db: Connection,
    chunk: ChunkRef,
    hashes: Sequence[Hash],
    bundles: Collection[StoredBundle],
    hidden: Iterable[File],
) -> Crowd:
    """The copies of a chunk in these bundles, by its hashes, of which the strictest is first."""
    digests = [file_digest(f.repository, f.path, *f.key) for f in (chunk.file, *hidden)]
    ranges = db.execute(_FILE_RANGES, (json.dumps(digests),)).fetchall()
    arguments: dict[str, int] = {level: _key(level, value) for level, value, _ in hashes}
    arguments["family"] = FAMILIES.index(chunk.family)
    revisions = Counter(bundle.repository for bundle in bundles)
    ordered = sorted(bundles, key=lambda bundle: (bundle.name != chunk.file.bundle, bundle.name))
    found = Crowd([], [])
    for n, wanted in enumerate(hashes):
        rows = " EXCEPT ".join(_ROWS_OF_KEY.format(level=h.level) for h in (wanted, *hashes[:n]))
        places = sorted(json.loads(db.execute(_PLACES.format(rows=rows), arguments).fetchone()[0]))
        for first, count in ranges:
            found.doubtful.extend(_take(places, first, count))
        for bundle in ordered:
            into = found.certain if revisions[bundle.repository] == 1 else found.doubtful
            into.extend(_take(places, bundle.id << 32, 1 << 32))
    return found


def _take(places: list[Place], first: Place, count: int) -> list[Place]:
    """Remove a range from a sorted list, and return it."""
    part = slice(bisect_left(places, first), bisect_left(places, first + count))
    taken, places[part] = places[part], []
    return taken


def chunk_iris(db: Connection, places: Iterable[Place]) -> list[str]:
    return [chunk_iri(*row) for row in db.execute(_CHUNKS_AT, (json.dumps(list(places)),))]


def _rows(file_id: int, fragments: Sequence[Fragment]) -> Iterator[tuple[int, int, int, int]]:
    for ordinal, fragment in enumerate(fragments):
        if fragment.token_count:
            number = FAMILIES.index(family(fragment.kind))
            for level in HASH_LEVELS:
                if (value := getattr(fragment, level)) is not None:
                    yield _key(level, value), number, file_id, ordinal


def _key(level: Level, value: str) -> int:
    return int(value[:_KEY_DIGITS], 16) * len(HASH_LEVELS) + HASH_LEVELS.index(level)
