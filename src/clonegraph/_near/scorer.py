"""The one scoring function of reports, lookups, moves and the gate.

Two fragments are as alike as the longest common subsequence of their tokens is long: twice its
length over the sum of theirs. Blinded tokens decide whether they match, and the reported score
also charges for the variables, literals and names that differ.
"""

import math

from clonegraph._near.noise import is_noise
from clonegraph._near.sketch import Excerpt, Sketch
from clonegraph.model import Fragment

DEFAULT_THRESHOLD = 0.8
# Only equal hashes score 1, also once a score is rounded to two places for display.
HIGHEST_SCORE = 0.99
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


def similarity_of_excerpts(a: Excerpt, b: Excerpt) -> float:
    from rapidfuzz.distance import Indel

    if not (a.blinded and b.blinded):
        return 0.0
    return _charged(a, b, Indel.distance(a.blinded, b.blinded))


def score_excerpts(a: Excerpt, b: Excerpt, threshold: float) -> float | None:
    from rapidfuzz.distance import Indel

    if a.family != b.family or not (a.blinded and b.blinded):
        return None
    most = most_edits(len(a.blinded) + len(b.blinded), threshold)
    edits = Indel.distance(a.blinded, b.blinded, score_cutoff=most)
    if edits > most or is_noise(a, b):
        return None
    return _charged(a, b, edits)


def most_edits(total_length: int, threshold: float) -> int:
    """How many tokens may be inserted or deleted between two fragments that match."""
    return math.floor(total_length * (1 - threshold) + _ROUNDING_SLACK)


def _charged(a: Excerpt, b: Excerpt, edits: int) -> float:
    from rapidfuzz.distance import Indel

    hidden_edits = max(0, Indel.distance(a.verbatim, b.verbatim) - edits)
    cost = (edits + _BLINDED_COST * hidden_edits) / (len(a.blinded) + len(b.blinded))
    return min(HIGHEST_SCORE, round(1 - cost, 4))
