"""What the bodies of two matching chunks share, and how they differ."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from clonegraph._match.noise import condition_count, logic_weight
from clonegraph._match.routine_body import Body

_RUN = 4  # a shorter run of equal tokens is chance, and a run this long that recurs is repetition
_OPPOSITES_TEXT = """
    read/write reader/writer get/set load/save load/store import/export send/receive send/recv
    add/remove add/del add/delete insert/remove insert/delete push/pop append/prepend
    encode/decode encrypt/decrypt increment/decrement inc/dec incr/decr and/or min/max lower/upper
    left/right up/down upward/downward forward/backward top/bottom head/tail first/last next/prev
    next/previous before/after horizontal/vertical width/height row/column x/y
    start/end start/stop begin/end open/close enter/leave enter/exit enable/disable on/off
    show/hide expand/collapse in/out input/output from/to source/target src/dst
    request/response req/resp client/server sync/async
"""
_OPPOSITES = [frozenset(pair.split("/")) for pair in _OPPOSITES_TEXT.split()]


class Overlap(NamedTuple):
    pieces: list[str]  # the runs of tokens that both have, blinded
    equal: int  # how many tokens those hold
    distinct: int  # those of them that do not repeat an earlier run
    logic: int  # see `logic_weight`
    conditions: int
    smaller: int  # the sizes of the bodies
    larger: int
    verbatim: int  # the longest run in which the variables are the same too
    edits: int = 0  # one that is made in several places counts once
    replaced: int = 0  # the calls, members, types, constants and literals that each has alone
    kept: int = 0  # those that both have
    added: int = 0  # those that one has beyond both
    renamed_share: float = 0  # of the words that names are made of
    same_phrases: int = 0  # see `Body`
    other_phrases: int = 0
    are_opposites: bool = False
    one_awaits: bool = False


def full_overlap(blinded: str) -> Overlap:
    """That of a body with its own copy, which needs no token's text."""
    size = len(blinded)
    return Overlap(
        [blinded], size, size, logic_weight(blinded), condition_count(blinded), size, size, size
    )


def overlap(a: Body, b: Body) -> Overlap:
    from rapidfuzz.distance import Indel

    a, b = sorted((a, b), key=lambda body: (len(body.tokens), body.tokens, body.verbatim))
    blocks = [x for x in Indel.editops(a.tokens, b.tokens).as_matching_blocks() if x.size > 1]
    edits = {
        (tuple(a.tokens[x.a + x.size : y.a]), tuple(b.tokens[x.b + x.size : y.b]))
        for x, y in pairwise(blocks)
    }
    runs = [slice(block.a, block.a + block.size) for block in blocks if block.size >= _RUN]
    pieces = [a.blinded[run] for run in runs]
    together = "".join(pieces)
    verbatim = Indel.editops(a.verbatim, b.verbatim).as_matching_blocks()
    replaced, unshared = sorted((len(a.words - b.words), len(b.words - a.words)))
    own_a, own_b = a.name_parts - b.name_parts, b.name_parts - a.name_parts
    renamed = min(len(own_a), len(own_b))
    return Overlap(
        pieces=pieces,
        equal=len(together),
        distinct=_distinct([a.tokens[run] for run in runs]),
        logic=logic_weight(together),
        conditions=min(condition_count(a.blinded), condition_count(b.blinded)),
        smaller=len(a.tokens),
        larger=len(b.tokens),
        verbatim=max(block.size for block in verbatim),
        edits=len(edits),
        replaced=replaced,
        kept=len(a.words & b.words),
        added=unshared - replaced,
        renamed_share=renamed / (1 + renamed + len(a.name_parts & b.name_parts)),
        same_phrases=len(a.phrases & b.phrases),
        other_phrases=len(a.phrases ^ b.phrases),
        are_opposites=any(pair & own_a and pair & own_b for pair in _OPPOSITES),
        one_awaits="await" in own_a | own_b,
    )


def _distinct(runs: Sequence[Sequence[str]]) -> int:
    """So a table, or a `switch` of like arms, counts little more than one of its rows."""
    seen: set[tuple[str, ...]] = set()
    total = 0
    for run in runs:
        known = len(seen)
        seen.update(zip(*(run[n:] for n in range(_RUN)), strict=False))
        total += (len(seen) - known) * len(run) // (len(run) - _RUN + 1)
    return total
