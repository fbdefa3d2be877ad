"""The one scoring function of reports, lookups, moves and the gate.

Two fragments differ by the tokens that must be deleted or inserted to turn one into the other, as
a share of all their tokens. With variables, literals and defined names blinded, that decides
whether they match. The reported score also charges for what was blinded.
"""

from clonegraph._near.noise import is_coincidence, only_declares
from clonegraph._near.sketch import Excerpt, Family, Sketch
from clonegraph.model import Fragment

DEFAULT_THRESHOLD = 0.8
# Only equal hashes score 1, also once a score is rounded to two places for display.
HIGHEST_SCORE = 0.99

# Functions that use the same calls, members and types are forgiven up to this share of their edits.
# Any two may share a few names by chance. Full credit takes so many more, and this share of all.
FULL_CREDIT = 1 / 3
FREE_NAMES = 2
NAMES_FOR_CREDIT = 5
SHARE_FOR_CREDIT = 0.25

# What a changed variable, literal or name costs, where any other changed token costs 1.
_BLINDED_COST = 0.25
_ROUNDING_SLACK = 1e-9


def score(
    a_sketch: Sketch, a_fragment: Fragment, b_sketch: Sketch, b_fragment: Fragment, threshold: float
) -> float | None:
    """The score of a near match, which is symmetric and below 1, or None if there is no match."""
    return score_excerpts(a_sketch.excerpt(a_fragment), b_sketch.excerpt(b_fragment), threshold)


def similarity(
    a_sketch: Sketch, a_fragment: Fragment, b_sketch: Sketch, b_fragment: Fragment
) -> float:
    """What `score` gives for a match, with no threshold, no noise rules and any two kinds."""
    return similarity_of_excerpts(a_sketch.excerpt(a_fragment), b_sketch.excerpt(b_fragment))


def score_excerpts(a: Excerpt, b: Excerpt, threshold: float) -> float | None:
    return similarity_of_excerpts(a, b) if is_match(a, b, threshold) else None


def is_match(a: Excerpt, b: Excerpt, threshold: float) -> bool:
    from rapidfuzz.distance import Indel

    if a.family != b.family or not (a.blinded and b.blinded):
        return False
    total = len(a.blinded) + len(b.blinded)
    most = most_edits(total, threshold, _credit(a, b))
    edits = Indel.distance(a.blinded, b.blinded, score_cutoff=most)
    if edits > most or only_declares(a) or only_declares(b):
        return False
    return not is_coincidence(a, b, 1 - edits / total)


def similarity_of_excerpts(a: Excerpt, b: Excerpt) -> float:
    from rapidfuzz.distance import Indel

    if not (a.blinded and b.blinded):
        return 0.0
    edits = Indel.distance(a.blinded, b.blinded)
    hidden_edits = max(0, Indel.distance(a.verbatim, b.verbatim) - edits)
    cost = edits * (1 - _credit(a, b)) + hidden_edits * _BLINDED_COST
    return min(HIGHEST_SCORE, round(1 - cost / (len(a.blinded) + len(b.blinded)), 4))


def most_edits(total_length: int, threshold: float, credit: float = 0.0) -> int:
    """How many tokens may be inserted or deleted between two fragments that match."""
    return int(total_length * (1 - threshold) / (1 - credit) + _ROUNDING_SLACK)


def stretch(family: Family, threshold: float) -> float:
    """How many times as long as a fragment a match of it can be."""
    share = (1 - threshold) / (1 - FULL_CREDIT if family == "function" else 1)
    return (1 + share) / max(1 - share, _ROUNDING_SLACK) + _ROUNDING_SLACK


def _credit(a: Excerpt, b: Excerpt) -> float:
    if not a.family == b.family == "function":
        return 0.0
    ours, theirs = a.names, b.names
    needed = max(NAMES_FOR_CREDIT, (len(ours) + len(theirs)) * SHARE_FOR_CREDIT)
    return FULL_CREDIT * min(1, max(0, len(ours & theirs) - FREE_NAMES) / needed)
