"""The near-match formula, which `Criteria.compare` applies.

Two chunks differ by the tokens that must be deleted or inserted to turn one into the other, as
a share of all their tokens. With variables, literals and defined names blinded, that decides
whether they match. The reported score also charges for what was blinded.
"""

from typing import Any

from clonegraph._core.tokens import Family, TokenSpan
from clonegraph._match.noise import is_coincidence, only_declares

DEFAULT_THRESHOLD = 0.8
# Only equal hashes score 1, also once a score is rounded to two places for display.
HIGHEST_SCORE = 0.99

# Functions that use the same calls, members and types are forgiven up to this share of their edits.
# The credit starts above the first number of shared names, which chance can give, and is full at
# the second. The same holds for the share of their names that are shared, and the lesser counts.
FULL_CREDIT = 1 / 3
CREDITED_NAMES = 4, 7
CREDITED_AGREEMENT = 0.4, 0.6

# What a changed variable, literal or name costs, where any other changed token costs 1.
_BLINDED_COST = 0.25
_ROUNDING_SLACK = 1e-9
_FIRST_BOUND, _BOUND_STEP = 4096, 4


def is_match(a: TokenSpan, b: TokenSpan, threshold: float, *, noise_rules: bool = True) -> bool:
    """Whether two spans of one family are near clones."""
    if not noise_rules and not threshold:
        return True
    if noise_rules and (only_declares(a) or only_declares(b)):
        return False
    total = len(a.blinded) + len(b.blinded)
    most = most_edits(total, threshold, _credit(a, b))
    edits = edit_count(a.blinded, b.blinded, most)
    return edits <= most and not (noise_rules and is_coincidence(a, b, 1 - edits / total))


def score(a: TokenSpan, b: TokenSpan) -> float:
    """The reported score of a near match, which is below 1. It takes unformatted spans."""
    if a.verbatim == b.verbatim:
        return HIGHEST_SCORE
    edits = edit_count(a.blinded, b.blinded)
    hidden_edits = max(0, edit_count(a.verbatim, b.verbatim) - edits)
    cost = edits * (1 - _credit(a, b)) + hidden_edits * _BLINDED_COST
    return min(HIGHEST_SCORE, round(1 - cost / (len(a.blinded) + len(b.blinded)), 4))


def edit_count(a: str, b: str, most: int | None = None) -> int:
    """The tokens to insert or delete, or `most` + 1 if they are more.

    The time grows with the length times the bound, so long strings try smaller bounds first.
    """
    from rapidfuzz.distance import Indel

    most = len(a) + len(b) if most is None else most
    bound = _FIRST_BOUND
    while bound * _BOUND_STEP < most:
        if (edits := Indel.distance(a, b, score_cutoff=bound)) <= bound:
            return edits
        bound *= _BOUND_STEP
    return Indel.distance(a, b, score_cutoff=most)


def most_edits(total_length: int, threshold: float, credit: float = 0.0) -> int:
    """How many tokens may be inserted or deleted between two chunks that match."""
    return int(total_length * (1 - threshold) / (1 - credit) + _ROUNDING_SLACK)


def stretch(family: Family, threshold: float) -> float:
    """How many times as long as a chunk a match of it can be."""
    share = (1 - threshold) / (1 - FULL_CREDIT if family == "function" else 1)
    return (1 + share) / max(1 - share, _ROUNDING_SLACK) + _ROUNDING_SLACK


def _credit(a: TokenSpan, b: TokenSpan) -> float:
    if not a.family == b.family == "function":
        return 0.0
    shared = len(a.names & b.names)
    if shared <= CREDITED_NAMES[0]:
        return 0.0
    agreement = 2 * shared / (len(a.names) + len(b.names))
    evidence = min(1, ramp(shared, CREDITED_NAMES), ramp(agreement, CREDITED_AGREEMENT))
    return FULL_CREDIT * float(max(0, evidence))


def ramp(value: Any, bounds: tuple[float, float]) -> Any:
    """0 at the first bound and 1 at the second, for a number or an array."""
    return (value - bounds[0]) / (bounds[1] - bounds[0])
