"""What changed between near clones, in words that a reader can act on."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Difference, Missing
from clonegraph._match.formatting import unformatted
from clonegraph._match.spelling import Spelling, shortened


class Described(NamedTuple):
    differences: tuple[Difference, ...] = ()
    missing: tuple[Missing, ...] = ()


def differences(old: ChunkRef, new: ChunkRef) -> tuple[Difference, ...]:
    """What `new` has in place of what `old` has, with changes of behaviour first.

    A token that is replaced again and again is listed once. The chunks' own names, and formatting,
    are listed only if nothing else differs.
    """
    from clonegraph._match.comparison import Comparison

    return Comparison(Spelling(old), Spelling(new)).differences()


def group_differences(
    first: ChunkRef, edited: Sequence[ChunkRef], unedited: int | None
) -> dict[ChunkRef, Described]:
    """`unedited` counts the further copies with the first's hash. None omits `missing`."""
    if not edited:
        return {}
    from clonegraph._match.comparison import Comparison

    spelling = Spelling(first)
    comparisons = [Comparison(spelling, Spelling(chunk)) for chunk in edited]
    found = {c.new: Described(c.differences()) for c in comparisons}
    if unedited is None or len(edited) + unedited < 2:
        return found
    for c in comparisons:
        removed = [
            (hunk.old, hunk.new[0]) for hunk in c.edits.unmatched if hunk.old[0] < hunk.old[1]
        ]
        missing = _missing(c.a, removed, c.b, edited)
        found[c.new] = found[c.new]._replace(missing=tuple(missing))
    if not unedited:
        c = comparisons[0]
        added = [(hunk.new, hunk.old[0]) for hunk in c.edits.unmatched if hunk.new[0] < hunk.new[1]]
        found[first] = Described(missing=tuple(_missing(c.b, added, c.a, edited)))
    return found


def _missing(
    holder: Spelling,
    statements: Iterable[tuple[tuple[int, int], int]],
    copy: Spelling,
    members: Sequence[ChunkRef],
) -> Iterator[Missing]:
    """Of the holder's statements, each with its place in the copy, those that only it lacks.

    The others may have other variables and literals in theirs.
    """
    for (first, end), place in statements:
        if holder.only_declares(first, end):
            continue
        for form in (attrgetter("verbatim"), attrgetter("blinded")):
            statement = form(holder.span)[first:end]
            usual = form(holder.span).count(statement)
            others = (unformatted(chunk).span for chunk in members if chunk is not copy.chunk)
            if form(copy.span).count(statement) < usual and all(
                form(other).count(statement) == usual for other in others
            ):
                text, _ = shortened(holder.text(first, end), "")
                yield Missing(statement=text, line=copy.line(place))
                break
