"""An analysis as the catalog's rows. Workers pack it, which leaves the one writer little to do."""

import zlib
from dataclasses import dataclass, field

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._store.near_index import packed_rows
from clonegraph.model import Fragment
from clonegraph.model._text import label_of

_COMPRESSION = 2


@dataclass(frozen=True, slots=True)
class PackedAnalysis:
    language: str
    fragments: tuple[Fragment, ...] = field(repr=False)
    missing_canonical: int
    size: int
    source: bytes = field(repr=False)
    is_code: bool
    near: tuple[bytes, ...] | None = field(repr=False)  # if it has tokens
    encoding: str
    guessed_encoding: str | None


def analyze_and_pack(job: AnalysisJob) -> PackedAnalysis:
    found = analyze(job)
    return PackedAnalysis(
        found.language,
        tuple(found.fragments),
        found.missing_canonical,
        len(job.content),
        zlib.compress(job.content, _COMPRESSION),
        found.is_code,
        packed_rows(found) if found.has_tokens else None,
        label_of(job.content),
        found.guessed_encoding,
    )
