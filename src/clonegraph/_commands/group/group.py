"""`group`: collapsing drafts that say the same thing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from clonegraph._analysis.embedding_models import model_name
from clonegraph._commands.group.drafts import Draft, checked
from clonegraph._commands.group.scores import (
    Comparison,
    Scores,
    analyzed,
    code_scores,
    prose_scores,
)
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import (
    HASH_LEVELS,
    LEVELS,
    Level,
    Progress,
    Result,
    require_choice,
    require_threshold,
)
from clonegraph._core.settings import Settings
from clonegraph._match.criteria import DEFAULT_COSINE
from clonegraph._match.scorer import DEFAULT_THRESHOLD

_PROSE_COSINE = 0.55
_LATIN_LETTER = re.compile("[A-Za-z]")
_OTHER_LETTER = re.compile(r"[^\W\d\x00-\u024f\u1e00-\u1eff]")


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftGroup(Result):
    """Drafts of which every two match. A draft that matches no other is a group of one."""

    members: tuple[str | int, ...]  # ids, in the order given
    representative: str | int  # the member most like the others
    similarity: float  # of the two least alike
    method: Level
    threshold: float


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftGroups(Result):
    """The groups, largest first. With both prose and code, the criteria here are the prose's."""

    groups: tuple[DraftGroup, ...]
    threshold: float
    method: Level
    warnings: tuple[str, ...]


def group(
    drafts: Iterable[Draft | Mapping[str, Any]],
    *,
    method: Level | None = None,
    threshold: float | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> DraftGroups:
    """Put each draft in one group. Prose never groups with code.

    `method` is the loosest level that matches: by default `embedding` for prose, which needs the
    embeddings extra, and `near` for code.
    """
    if method is not None:
        require_choice("method", method, LEVELS)
    if threshold is not None:
        require_threshold(threshold)
    given = checked((f"draft {number}", draft) for number, draft in enumerate(drafts, 1))
    prose = [draft for draft in given if draft.language is None]
    code = [draft for draft in given if draft.language is not None]

    def comparison(*, of_code: bool) -> Comparison:
        chosen = method or ("near" if of_code else "embedding")
        least = threshold
        if least is None or chosen in HASH_LEVELS:
            least = _default_threshold(chosen, of_code)
        return Comparison(chosen, least, settings or Settings(), progress)

    groups: list[DraftGroup] = []
    warnings: list[str] = []
    if threshold is not None and method in HASH_LEVELS:
        warnings.append(f"the threshold has no effect: method {method} groups only what is equal")
    if prose:
        how = comparison(of_code=False)
        groups += _groups(prose, prose_scores(prose, how), how)
        warnings += _script_warnings(prose, how)
    if code:
        how = comparison(of_code=True)
        parsed = analyzed(code, how.settings)
        groups += _groups(code, code_scores(code, parsed, how), how)
        warnings += _syntax_warnings(code, parsed)
    order = {draft.id: position for position, draft in enumerate(given)}
    groups.sort(key=lambda found: (-len(found.members), order[found.members[0]]))
    main = comparison(of_code=bool(code) and not prose)
    return DraftGroups(
        groups=tuple(groups),
        threshold=main.threshold,
        method=main.method,
        warnings=tuple(warnings),
    )


def _syntax_warnings(drafts: Sequence[Draft], parsed: Sequence[ChunkRef]) -> Iterator[str]:
    broken = [draft for draft, c in zip(drafts, parsed, strict=True) if c.fragment.has_errors]
    if broken:
        more = f" (nor do {len(broken) - 1:,} more)" * (len(broken) > 1)
        yield (
            f"draft {broken[0].id!r} does not parse as {broken[0].language}{more}, so its matches"
            " may be missed: give the code alone, in its own language"
        )


def _script_warnings(prose: Sequence[Draft], how: Comparison) -> Iterator[str]:
    if how.method == "embedding" and model_name(how.settings.model) == model_name(None):
        for draft in prose:
            if len(_OTHER_LETTER.findall(draft.text)) > len(_LATIN_LETTER.findall(draft.text)):
                yield (
                    f"draft {draft.id!r} is not in Latin script, and the default model, which reads"
                    " English, judges it badly: pass a multilingual --model, or"
                    " --method near"
                )
                return


def _default_threshold(method: Level, of_code: bool) -> float:
    if method != "embedding":
        return DEFAULT_THRESHOLD if method == "near" else 1.0
    return DEFAULT_COSINE if of_code else _PROSE_COSINE


def _groups(drafts: Sequence[Draft], scores: Scores, how: Comparison) -> Iterator[DraftGroup]:
    for members in _partition(len(drafts), scores):
        totals = dict.fromkeys(members, 0.0)
        least = 1.0
        for a, b in combinations(members, 2):
            totals[a] += scores[a, b]
            totals[b] += scores[a, b]
            least = min(least, scores[a, b])
        central, _ = max(totals.items(), key=lambda item: round(item[1], 6))
        yield DraftGroup(
            members=tuple(drafts[member].id for member in members),
            representative=drafts[central].id,
            similarity=least,
            method=how.method,
            threshold=how.threshold,
        )


def _partition(count: int, scores: Scores) -> list[list[int]]:
    """Complete linkage: two groups join when the last of the matches between them is reached.

    So no chain of small changes puts a draft with its opposite.
    """
    members = {position: [position] for position in range(count)}
    group_of = list(range(count))
    links: list[dict[int, int]] = [{} for _ in range(count)]  # matches reached, by the two groups
    for a, b in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        kept, joined = sorted((group_of[a], group_of[b]))
        reached = links[kept][joined] = links[joined][kept] = links[kept].get(joined, 0) + 1
        if reached < len(members[kept]) * len(members[joined]):
            continue
        for other, matches in links[joined].items():
            del links[other][joined]
            if other != kept:
                links[kept][other] = links[other][kept] = links[kept].get(other, 0) + matches
        for member in members[joined]:
            group_of[member] = kept
        members[kept] += members.pop(joined)
    return [sorted(found) for found in members.values()]
