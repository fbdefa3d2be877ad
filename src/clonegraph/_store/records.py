"""The catalog's rows."""

from typing import Any, NamedTuple

from clonegraph._core.chunks import ContentKey, Nature
from clonegraph.model import Fragment


class FileRow(NamedTuple):
    """A file version, at its place in one bundle."""

    bundle_id: int
    first_idx: int
    signature: str | None
    id: int
    path: str
    nature: Nature
    analysis_id: int
    sha256: str
    language: str
    encoding: str
    is_code: bool

    @property
    def key(self) -> ContentKey:
        return self.sha256, self.language, self.encoding


class ChunkRow(NamedTuple):
    file: FileRow
    ordinal: int
    fragment: Fragment


FRAGMENT_COLUMNS = (
    "kind, symbol, parent_symbol, begin_line, end_line, begin_byte, end_byte, first_token,"
    " end_token, token_count, exact, lexical, canonical, ignored, fragments.has_errors,"
    " embedded_language"
)


def fragment_row(f: Fragment) -> tuple[Any, ...]:
    canonical = None if f.canonical is None else bytes.fromhex(f.canonical)
    return (
        *(f.kind, f.symbol, f.parent_symbol, f.begin_line, f.end_line, f.begin_byte, f.end_byte),
        *(f.first_token, f.end_token, f.token_count),
        *(bytes.fromhex(f.exact), bytes.fromhex(f.lexical), canonical, f.ignored, f.has_errors),
        f.language,
    )


def fragment_from_row(row: Any) -> Fragment:
    exact, lexical, canonical, ignored, has_errors, language = row[10:]
    hashes = exact.hex(), lexical.hex(), None if canonical is None else canonical.hex()
    values: Any = (*row[:10], *hashes, bool(ignored), bool(has_errors), None, language)
    return Fragment(*values)
