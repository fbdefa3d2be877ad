"""The catalog's rows."""

from dataclasses import dataclass
from typing import Any

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import Chunk, Hashes, chunk_fields
from clonegraph._sources.screening import Nature
from clonegraph.model import Fragment
from clonegraph.model._graph import chunk_iri, file_iri


@dataclass(frozen=True, slots=True)
class StoredFile:
    """A file version, at its place in one bundle."""

    bundle_id: int
    first_idx: int
    signature: str | None
    id: int
    digest: str
    path: str
    nature: Nature
    analysis_id: int
    sha256: str
    language: str
    is_code: bool
    lines: int
    chunks: int

    @property
    def iri(self) -> str:
        return file_iri(self.digest)


@dataclass(frozen=True, slots=True)
class StoredChunk:
    bundle: StoredBundle
    file: StoredFile
    ordinal: int
    fragment: Fragment

    @property
    def iri(self) -> str:
        return chunk_iri(self.file.digest, self.ordinal)

    def fields(self) -> dict[str, Any]:
        """The arguments for a `Chunk` or a subclass."""
        return chunk_fields(
            self.fragment,
            bundle=self.bundle.name,
            chunk_idx=self.file.first_idx + self.ordinal,
            path=self.file.path,
            language=self.file.language,
        )

    def chunk(self) -> Chunk:
        return Chunk(**self.fields())


FRAGMENT_COLUMNS = (
    "kind, symbol, parent_symbol, begin_line, end_line, begin_byte, end_byte, first_token,"
    " end_token, token_count, exact, lexical, canonical, ignored, has_errors"
)


def fragment_row(f: Fragment) -> tuple[Any, ...]:
    canonical = None if f.canonical is None else bytes.fromhex(f.canonical)
    return (
        *(f.kind, f.symbol, f.parent_symbol, f.begin_line, f.end_line, f.begin_byte, f.end_byte),
        *(f.first_token, f.end_token, f.token_count),
        *(bytes.fromhex(f.exact), bytes.fromhex(f.lexical), canonical, f.ignored, f.has_errors),
    )


def fragment_from_row(row: Any) -> Fragment:
    exact, lexical, canonical, ignored, has_errors = row[10:]
    hashes = exact.hex(), lexical.hex(), None if canonical is None else canonical.hex()
    values: Any = (*row[:10], *hashes, bool(ignored), bool(has_errors))
    return Fragment(*values)


def chunk_from_row(bundle: str, row: Any) -> Chunk:
    """A lookup may make ten thousand, so this goes straight from the row."""
    exact, lexical, canonical = row[12:]
    return Chunk(
        bundle=bundle,
        chunk_idx=row[1],
        path=row[2],
        language=row[3],
        kind=row[4],
        symbol=row[5],
        parent_symbol=row[6],
        begin_line=row[7],
        end_line=row[8],
        begin_byte=row[9],
        end_byte=row[10],
        tokens=row[11],
        hashes=Hashes(
            exact=exact.hex(), lexical=lexical.hex(), canonical=canonical and canonical.hex()
        ),
    )
