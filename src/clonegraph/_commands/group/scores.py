"""Which drafts match, and how closely."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

from clonegraph._analysis.analysis import Analysis, AnalysisJob, analyze
from clonegraph._analysis.embedding_models import Model, load_model
from clonegraph._analysis.embedding_text import code_text
from clonegraph._analysis.workers import Workers
from clonegraph._commands.group.drafts import Draft
from clonegraph._core.results import HASH_LEVELS, LEVELS, Level, Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure
from clonegraph._core.tokens import FileTokens
from clonegraph._match.scorer import DEFAULT_THRESHOLD, HIGHEST_SCORE, score
from clonegraph.errors import InputError
from clonegraph.model import Fragment

# For two positions, the lower first, the score of their match.
Scores = dict[tuple[int, int], float]
Code = tuple[FileTokens | None, Fragment]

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
        scores = _cosines(texts, how)
    elif how.method == "near":
        scores = dict(_shared_words(texts, how.threshold))
    return scores | _equal(texts)


def code_scores(drafts: Sequence[Draft], code: Sequence[Code], how: Comparison) -> Scores:
    scores: Scores = {}
    if how.method == "embedding":
        scores = _cosines([code_text(s, f) if s else "" for s, f in code], how)
    if how.method not in HASH_LEVELS:
        scores |= _near(code, how.threshold if how.method == "near" else DEFAULT_THRESHOLD)
    for level in HASH_LEVELS[1 : LEVELS.index(how.method) + 1]:
        scores |= _equal([getattr(f, level) if f.token_count else None for _, f in code])
    return scores | _equal([draft.text for draft in drafts])


def _equal(keys: Sequence[str | None]) -> Scores:
    positions: dict[str | None, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    positions.pop(None, None)
    return {pair: 1.0 for same in positions.values() for pair in combinations(same, 2)}


@lru_cache(maxsize=1)
def _model(typed: str | None) -> Model:
    return load_model(typed)


def _cosines(texts: Sequence[str], how: Comparison) -> Scores:
    from clonegraph._analysis.embedding import embed_each
    from clonegraph._match.vectors import Vectors

    distinct = {text: text for text in texts if text}
    embedded = embed_each(_model(how.settings.model), distinct, how.progress, how.settings.jobs)
    pairs = Vectors(dict(embedded)).close_pairs(texts, how.threshold)
    return {(a, b): cosine for a, b, cosine in pairs}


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


def _near(code: Sequence[Code], threshold: float) -> Scores:
    # Drafts answer one task, so a function may match a script.
    alike = [(n, s, replace(f, kind="function")) for n, (s, f) in enumerate(code) if s is not None]
    return {
        (a, b): value
        for (a, a_sketch, a_fragment), (b, b_sketch, b_fragment) in combinations(alike, 2)
        if (value := score(a_sketch, a_fragment, b_sketch, b_fragment, threshold)) is not None
    }


def analyzed(drafts: Sequence[Draft], settings: Settings) -> list[Code]:
    # The text is decoded already. The mark keeps a coding line in it from being obeyed.
    contents = (
        codecs.BOM_UTF8 + _unfenced(draft.text.removeprefix("\ufeff")).encode(errors="replace")
        for draft in drafts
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
            code.append((analysis.sketch, _whole(analysis)))
    return code


def _unfenced(text: str) -> str:
    """The code in a text that is one Markdown code block, as models answer."""
    lines = text.strip().split("\n")
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith("```")]
    return "\n".join(lines[1:-1]) + "\n" if fences == [0, len(lines) - 1] else text


def _whole(analysis: Analysis) -> Fragment:
    """The one definition that a draft is, whose own name then does not count, else all of it."""
    file, *definitions = analysis.fragments
    if definitions and analysis.sketch is not None:
        first = definitions[0]
        around = (
            *analysis.sketch.texts(file.first_token, first.first_token),
            *analysis.sketch.texts(first.end_token, file.end_token),
        )
        if all(text in _WRAPPING or text.isspace() for text in around):
            return first
    return file
