"""Reading and writing the catalog's vectors."""

import json
from collections.abc import Iterable, Iterator, Mapping
from sqlite3 import Connection
from typing import NamedTuple

_FUNCTIONS = """
    SELECT analysis_id, ordinal, lower(hex(fragments.lexical)), vector
    FROM fragments LEFT JOIN vectors ON vectors.lexical = fragments.lexical AND model = ?
    WHERE kind IN ('function', 'method') AND {condition} AND analysis_id IN (
        SELECT analysis_id FROM bundle_files JOIN files ON files.id = file_id
        JOIN analyses ON analyses.id = analysis_id
        WHERE is_code AND bundle_id IN (SELECT value FROM json_each(?)))
    ORDER BY analysis_id, ordinal
"""


class Function(NamedTuple):
    analysis_id: int
    ordinal: int
    lexical: str
    vector: bytes | None


def functions(
    db: Connection, bundle_ids: Iterable[int], model: str | None, *, embedded: bool
) -> Iterator[Function]:
    """Some bundles' functions: those with a vector of a model, or those that it has yet to see."""
    rows = db.execute(
        _FUNCTIONS.format(condition="vector IS NOT NULL" if embedded else "model IS NULL"),
        (model, json.dumps(list(bundle_ids))),
    )
    return map(Function._make, rows)


def models(db: Connection) -> dict[str, str]:
    """The identity of each model, by name."""
    return dict(db.execute("SELECT name, model FROM embedding_models ORDER BY name"))


def save(db: Connection, name: str, model: str, vectors: Mapping[str, bytes | None]) -> None:
    earlier = models(db).get(name, model)
    db.execute("INSERT OR REPLACE INTO embedding_models VALUES (?, ?)", (name, model))
    if earlier not in models(db).values():  # its files were replaced
        db.execute("DELETE FROM vectors WHERE model = ?", (earlier,))
    db.executemany(
        "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)",
        [(bytes.fromhex(lexical), model, vector) for lexical, vector in vectors.items()],
    )


def delete_unused(db: Connection) -> None:
    """Delete the vectors of functions that are no longer stored."""
    if models(db):
        db.execute("DELETE FROM vectors WHERE lexical NOT IN (SELECT lexical FROM fragments)")
        db.execute("DELETE FROM embedding_models WHERE model NOT IN (SELECT model FROM vectors)")
