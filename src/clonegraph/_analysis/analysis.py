"""The analysis of one text, which a local worker and a cluster's worker run alike."""

from dataclasses import dataclass, field

from clonegraph._core.plugins import chunker
from clonegraph._core.tokens import FileTokens, sketch
from clonegraph.model import Fragment


@dataclass(frozen=True, slots=True)
class AnalysisJob:
    content: bytes = field(repr=False)
    language: str
    snippet: bool = False  # it may be a bare or indented method
    defer_canonical: bool = False


@dataclass(frozen=True, slots=True)
class Analysis:
    """A `FileAnalysis` with its tokens in the near scorer's compact form."""

    language: str
    is_code: bool
    fragments: tuple[Fragment, ...]
    missing_canonical: int
    sketch: FileTokens | None  # for code only


def analyze(job: AnalysisJob) -> Analysis:
    if job.snippet:
        found = chunker().analyze_snippet(job.content, job.language)
    else:
        found = chunker().analyze(job.content, job.language, defer_canonical=job.defer_canonical)
    return Analysis(
        found.language,
        found.is_code,
        found.fragments,
        found.missing_canonical,
        sketch(found) if found.is_code else None,
    )


def missing_canonical_warning(count: int) -> str:
    return f"definitions with no canonical hash, for a syntax error or newer syntax: {count}"


@dataclass(frozen=True, slots=True)
class CanonicalJob:
    """Some fragments of a text, whose canonical hashes were deferred."""

    content: bytes = field(repr=False)
    language: str
    fragments: list[Fragment]


def canonical_hashes(job: CanonicalJob) -> list[str | None]:
    return chunker().canonical_hashes(job.content, job.language, job.fragments)
