"""The catalog's tables, as the .sql files of this release declare them."""

import sqlite3
from contextlib import closing
from pathlib import Path

# Every other table derives from these, and is dropped when the sources are hashed again.
_KEPT_TABLES = frozenset(
    {"meta", "sources", "bundles", "bundle_files", "bundle_skips"}
    | {"embedding_models", "vectors", "link_sets"}
)
_OBJECTS = """SELECT type, name, sql FROM sqlite_master
              WHERE name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY type != 'table', rowid"""


def schema_script() -> str:
    files = sorted(Path(__file__).parent.glob("*.sql"))
    return "\n".join(file.read_text("utf-8") for file in files)


def renew_tables(db: sqlite3.Connection) -> None:
    """Within a transaction, give a catalog of any format today's tables, the derived ones empty.

    A kept table may only gain columns, each nullable or with a default.
    """
    last_ids = db.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
    for kind, name, _ in db.execute(_OBJECTS).fetchall():
        if name not in _KEPT_TABLES:
            db.execute(f"DROP {kind} IF EXISTS {_quoted(name)}")
    with closing(sqlite3.connect(":memory:")) as wanted:
        wanted.executescript(schema_script())
        for _, name, statement in wanted.execute(_OBJECTS).fetchall():
            if present := _columns(db, name):
                for column, declaration in _columns(wanted, name).items():
                    if column not in present:
                        db.execute(f"ALTER TABLE {name} ADD COLUMN {column} {declaration}")
            else:
                db.execute(statement)
    # An id never comes to mean something else, so a running reader's caches stay true.
    db.execute("DELETE FROM sqlite_sequence")
    db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", last_ids)


def _columns(db: sqlite3.Connection, table: str) -> dict[str, str]:
    query = 'SELECT name, type, "notnull", dflt_value FROM pragma_table_info(?)'
    return {
        name: type_ + " NOT NULL" * required + ("" if default is None else f" DEFAULT {default}")
        for name, type_, required, default in db.execute(query, (table,))
    }


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
