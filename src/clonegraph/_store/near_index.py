"""Writing and reading the stored tokens, and the indexes of near clones and blocks."""

import sqlite3
import zlib
from array import array
from collections.abc import Iterator, Sequence

from clonegraph._core.chunks import Analysis
from clonegraph._core.tokens import FileTokens
from clonegraph._store.catalog import Catalog
from clonegraph.errors import StoreError

_TABLES = ("near_signatures", "block_seeds", "near_sketches")
_ENCODING = "utf-16-le"
_COMPRESSION = 1


def packed_rows(analysis: Analysis) -> tuple[bytes, ...]:
    """The columns of an analysis in `near_signatures`, `block_seeds` and `near_sketches`."""
    tokens = analysis.tokens
    parts = (
        tokens.blinded.encode(_ENCODING),
        tokens.verbatim.encode(_ENCODING),
        tokens.vocabulary,
        tokens.roles,
        _pack(tokens.word_ids),
        _pack(tokens.starts, ascending=True),
        _pack(tokens.line_starts, ascending=True),
        _pack(tokens.statements),
    )
    signatures = analysis.signature_row() if analysis.is_code else (b"", b"")
    return *signatures, analysis.seed_row(), *(zlib.compress(part, _COMPRESSION) for part in parts)


def add(db: sqlite3.Connection, analysis_id: int, packed: Sequence[bytes]) -> None:
    db.execute("INSERT INTO near_signatures VALUES (?, ?, ?)", (analysis_id, *packed[:2]))
    db.execute("INSERT INTO block_seeds VALUES (?, ?)", (analysis_id, packed[2]))
    db.execute(f"INSERT INTO near_sketches VALUES (?{', ?' * 8})", (analysis_id, *packed[3:]))


def remove(db: sqlite3.Connection, analysis_id: int) -> None:
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE analysis_id = ?", (analysis_id,))


def load_tokens(catalog: Catalog, analysis_id: int) -> FileTokens:
    columns = "blinded, verbatim, vocabulary, roles, word_ids, starts, line_starts, statements"
    blinded, verbatim, vocabulary, roles, word_ids, starts, line_starts, statements = _read(
        catalog, analysis_id, columns
    )
    return FileTokens(
        blinded.decode(_ENCODING),
        verbatim.decode(_ENCODING),
        vocabulary,
        _unpack(word_ids),
        roles,
        _unpack(starts, ascending=True),
        _unpack(line_starts, ascending=True),
        _unpack(statements),
    )


def load_strings(catalog: Catalog, analysis_id: int) -> tuple[str, str]:
    """A stored analysis's `blinded` and `verbatim`, which are all that scoring needs."""
    blinded, verbatim = _read(catalog, analysis_id, "blinded, verbatim")
    return blinded.decode(_ENCODING), verbatim.decode(_ENCODING)


def load_verbatim(catalog: Catalog, analysis_id: int) -> str:
    return _read(catalog, analysis_id, "verbatim")[0].decode(_ENCODING)


def load_signature_row(catalog: Catalog, analysis_id: int) -> tuple[bytes, bytes]:
    for _, entries, folded in signature_rows(catalog, f"WHERE analysis_id = {analysis_id:d}"):
        return entries, folded
    raise _damaged()


def signature_rows(catalog: Catalog, condition: str = "") -> Iterator[tuple[int, bytes, bytes]]:
    from clonegraph._match.signature_rows import ENTRY

    query = f"SELECT analysis_id, entries, folded FROM near_signatures {condition}"
    for row in catalog.db.execute(query):
        if len(row[1]) % ENTRY.itemsize:
            raise _damaged()
        yield row


def load_seed_row(catalog: Catalog, analysis_id: int) -> bytes | None:
    """None for an analysis that has no tokens."""
    rows = seed_rows(catalog, f"WHERE analysis_id = {analysis_id:d}")
    return next((seeds for _, seeds in rows), None)


def seed_rows(catalog: Catalog, condition: str = "") -> Iterator[tuple[int, bytes]]:
    from clonegraph._match.winnowing import SEED

    for row in catalog.db.execute(f"SELECT analysis_id, seeds FROM block_seeds {condition}"):
        if len(row[1]) % SEED.itemsize:
            raise _damaged()
        yield row


def _read(catalog: Catalog, analysis_id: int, columns: str) -> list[bytes]:
    query = f"SELECT {columns} FROM near_sketches WHERE analysis_id = ?"
    row = catalog.db.execute(query, (analysis_id,)).fetchone()
    try:
        return [zlib.decompress(blob) for blob in row or [b""]]
    except zlib.error as error:
        raise _damaged() from error


def _damaged() -> StoreError:
    return StoreError("the store's near-match index is damaged: run `clonegraph rebuild`")


def _pack(values: "array[int]", *, ascending: bool = False) -> bytes:
    """Small numbers leave their upper byte planes empty, which compresses quickly and well."""
    import numpy as np

    numbers = np.array(values, "<u4")
    if ascending:
        numbers[1:] -= numbers[:-1].copy()
    return numbers.view(np.uint8).reshape(-1, 4).T.tobytes()


def _unpack(packed: bytes, *, ascending: bool = False) -> "array[int]":
    import numpy as np

    numbers = np.frombuffer(np.frombuffer(packed, np.uint8).reshape(4, -1).T.tobytes(), "<u4")
    return array("I", (numbers.cumsum(dtype="I") if ascending else numbers.astype("I")).tobytes())
