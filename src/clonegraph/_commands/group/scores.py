"""Which drafts match, and how closely."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._analysis.embedding_models import Model, load_model
from clonegraph._analysis.embedding_text import code_text
from clonegraph._analysis.workers import Workers
from clonegraph._commands.group.drafts import Draft
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import Level, Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._match.criteria import Criteria
from clonegraph._match.scorer import HIGHEST_SCORE
from clonegraph.errors import InputError

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

# For two positions, the lower first, the score of their match.
Scores = dict[tuple[int, int], float]

_WORD = re.compile(r"\w+|[^\w\s]")
# A definition with no more than these around it is still only that definition.
_WRAPPING = frozenset({"export", "default", "const", "let", "var", ";", "<?php"})


@dataclass(frozen=True, slots=True)
class Comparison:
    method: Level
    threshold: float
    settings: Settings
    progress: Progress | None


def prose_scores(drafts: Sequence[Draft], how: Comparison) -> Scores:
    texts = [
        draft.text if how.method == "exact" else " ".join(draft.text.split()) for draft in drafts
    ]
    scores: Scores = {}
    if how.method == "embedding":
        close = _vectors({text: text for text in texts}, how).close_pairs(texts, how.threshold)
        scores = {(a, b): cosine for a, b, cosine in close}
    elif how.method == "near":
        scores = dict(_shared_words(texts, how.threshold))
    return scores | _equal(texts)


def code_scores(drafts: Sequence[Draft], code: Sequence[ChunkRef], how: Comparison) -> Scores:
    # Drafts answer one task, so a function may match a script.
    criteria = Criteria.of(how.method, how.threshold, mixed_kinds=True)
    if how.method == "embedding":
        texts = {c.fragment.lexical: code_text(c) for c in code if c.has_span}
        criteria = replace(criteria, vectors=_vectors(texts, how))
    scores = {
        (a, b): verdict.score
        for a, b in combinations(range(len(code)), 2)
        if how.method != "exact" and (verdict := criteria.compare(code[a], code[b]))
    }
    return scores | _equal([draft.text for draft in drafts])


def _equal(keys: Sequence[str]) -> Scores:
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return {pair: 1.0 for same in positions.values() for pair in combinations(same, 2)}


@lru_cache(maxsize=1)
def _model(typed: str | None) -> Model:
    return load_model(typed)


def _vectors(texts: dict[str, str], how: Comparison) -> "Vectors":
    from clonegraph._analysis.embedding import embed_each
    from clonegraph._match.vectors import Vectors

    texts = {key: text for key, text in texts.items() if text}
    model = _model(how.settings.model)
    return Vectors(dict(embed_each(model, texts, how.progress, how.settings.jobs)))


def _shared_words(
    texts: Sequence[str], threshold: float
) -> Iterator[tuple[tuple[int, int], float]]:
    """The near scorer's measure, on words."""
    from rapidfuzz.distance import Indel

    ids: dict[str, int] = {}
    words = [[ids.setdefault(w, len(ids)) for w in _WORD.findall(t.casefold())] for t in texts]
    for a, b in combinations(range(len(texts)), 2):
        if (share := round(Indel.normalized_similarity(words[a], words[b]), 4)) >= threshold:
            yield (a, b), min(share, HIGHEST_SCORE)


def analyzed(drafts: Sequence[Draft], settings: Settings) -> list[ChunkRef]:
    contents = (
        _unfenced(draft.text.removeprefix("\ufeff")).encode(errors="replace") for draft in drafts
    )
    jobs = (
        AnalysisJob(content, str(draft.language), snippet=True)
        for draft, content in zip(drafts, contents, strict=True)
    )
    code = []
    with Workers(settings.jobs, settings.max_parse_seconds) as workers:
        for draft, analysis in zip(drafts, workers.map(analyze, jobs), strict=True):
            if isinstance(analysis, Failure):
                raise InputError(
                    f"draft {draft.id!r} cannot be compared as code: {analysis.reason}"
                )
            code.append(
                _whole(File(bundle="", repository="", path="", analysis=analysis, read=bytes))
            )
    return code


def _unfenced(text: str) -> str:
    """The code in a text that is one Markdown code block, as models answer."""
    lines = text.strip().split("\n")
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith("```")]
    return "\n".join(lines[1:-1]) + "\n" if fences == [0, len(lines) - 1] else text


def _whole(file: File) -> ChunkRef:
    """The one definition that a draft is, whose own name then does not count, else all of it."""
    whole, *inner = file.chunks
    if inner and file.analysis.is_code:
        tokens, first = file.analysis.tokens, inner[0].fragment
        around = (
            *tokens.texts(whole.fragment.first_token, first.first_token),
            *tokens.texts(first.end_token, whole.fragment.end_token),
        )
        if all(text in _WRAPPING or text.isspace() for text in around):
            return inner[0]
    return whole
