"""What changed between two near clones, in words that a reader can act on."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

from clonegraph._near.sketch import Sketch
from clonegraph._results import Difference
from clonegraph.model import Fragment, Role

_KINDS: Mapping[int, Any] = {
    Role.LITERAL: "literal",
    Role.CALL: "call",
    Role.OPERATOR: "operator",
    Role.MEMBER: "member",
    Role.TYPE: "type",
    Role.VARIABLE: "variable",
    Role.NAME: "variable",
}


def differences(
    a_sketch: Sketch, a_fragment: Fragment, b_sketch: Sketch, b_fragment: Fragment
) -> tuple[Difference, ...]:
    """What `b` has in place of what `a` has, in the order of the code."""
    return tuple(_changes(a_sketch, a_fragment, b_sketch, b_fragment))


def _changes(a: Sketch, fa: Fragment, b: Sketch, fb: Fragment) -> Iterator[Difference]:
    from rapidfuzz.distance import Levenshtein

    old, new = a.texts(fa.first_token, fa.end_token), b.texts(fb.first_token, fb.end_token)
    for tag, i, i_end, j, j_end in Levenshtein.opcodes(old, new).as_list():
        if tag != "equal":
            x = min(fa.first_token + i, fa.end_token - 1)
            y = min(fb.first_token + j, fb.end_token - 1)
            single = i_end - i == j_end - j == 1
            yield Difference(
                kind=_KINDS.get(a.roles[x], "statement") if single else "statement",
                from_=" ".join(old[i:i_end]),
                to=" ".join(new[j:j_end]),
                line=bisect_right(b.line_starts, b.starts[y]),
                from_line=bisect_right(a.line_starts, a.starts[x]),
                from_span=(a.starts[x], a.starts[x] + len(old[i].encode())) if single else None,
                to_span=(b.starts[y], b.starts[y] + len(new[j].encode())) if single else None,
            )
