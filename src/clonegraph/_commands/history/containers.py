"""Files and classes that changed as a whole, into which their functions' changes fold."""

from collections import Counter
from collections.abc import Iterator, Sequence

from clonegraph._commands.history.comparison import Comparison, describe
from clonegraph._commands.history.results import Change, ChangeKind, ContainerChange
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import field_values
from clonegraph._match.criteria import similarity
from clonegraph._match.pairing.candidates import Key, joined

Ends = tuple[ChunkRef | None, ChunkRef | None]
_LEAST_SCORE = 0.6  # for a container that a single function leads to
_LEAST_SCORE_WITHOUT_FUNCTIONS = 0.8
# What pairs those without functions, such as data files and records, in order of preference.
_FUNCTIONLESS_KEYS: tuple[Key, ...] = (
    lambda d: (d.fragment.kind, _name(d), d.fragment.lexical),
    lambda d: (d.fragment.kind, d.fragment.lexical),
    lambda d: (d.fragment.kind, _name(d)),
)


def container_changes(comparison: Comparison) -> list[ContainerChange]:
    """The outermost only: a class in a moved file is not listed, unless it was renamed too."""
    files = comparison.files
    gone, come = _only_in(files.before, files.after), _only_in(files.after, files.before)
    whole = _paired(comparison, gone, come)
    paired = {end for ends in whole for end in ends}
    # A container that gave or took a function is no plain removal or addition.
    for link in comparison.links:
        paired.update(_around(link.old), _around(link.new))
    whole |= {(old, None): 1.0 for old in gone if old not in paired and _may_hold_code(old)}
    whole |= {(None, new): 1.0 for new in come if new not in paired and _may_hold_code(new)}
    members: dict[Ends, list[Change]] = {ends: [] for ends in whole if not _implied(ends, whole)}
    for (old, new), change in comparison.changes.items():
        if (ends := next((e for e in _enclosing(old, new) if e in members), None)) is not None:
            members[ends].append(change)
    return [_describe(*ends, whole[ends], changes) for ends, changes in members.items()]


def _only_in(side: Sequence[File], other: Sequence[File]) -> list[ChunkRef]:
    """The files and classes of one side that the other has not at their place."""
    there = {d.member_container for file in other for d in file.chunks}
    return [
        d
        for file in side
        for d in file.chunks
        if not d.is_function and d.member_container not in there
    ]


def _may_hold_code(container: ChunkRef) -> bool:
    return container.has_span and container.size > 0


def _paired(
    comparison: Comparison, gone: list[ChunkRef], come: list[ChunkRef]
) -> dict[Ends, float]:
    """Containers of which most functions went together, or that have one hash or one name."""
    votes: Counter[tuple[ChunkRef, ChunkRef]] = Counter()
    held: Counter[ChunkRef] = Counter()
    for link in comparison.links:
        olds, news = list(_around(link.old)), list(_around(link.new))
        held.update((*olds, *news))
        votes.update((a, b) for a in olds for b in news if a.fragment.kind == b.fragment.kind)
    free = {*gone, *come}
    pairs: dict[Ends, float] = {}

    def pair(old: ChunkRef, new: ChunkRef, confidence: float) -> None:
        if old in free and new in free:
            free.difference_update((old, new))
            pairs[old, new] = 1.0 if old.hash_level(new) else round(min(confidence, 0.99), 2)

    # Among equals, a class pairs with its namesake and not with the class around that.
    for (old, new), count in sorted(votes.items(), key=lambda v: (-v[1], not _namesakes(*v[0]))):
        is_most = count * 2 > max(held[old], held[new])
        if is_most and (
            count > 1 or _namesakes(old, new) or similarity(old, new).score >= _LEAST_SCORE
        ):
            pair(old, new, 2 * count / (held[old] + held[new]))
    for key in _FUNCTIONLESS_KEYS:
        functionless = [
            [d for d in side if d in free and d.size and not held[d]] for side in (gone, come)
        ]
        for olds, news in joined(functionless[0], functionless[1], key):
            for old, new in zip(olds, news, strict=False):
                if (score := similarity(old, new).score) >= _LEAST_SCORE_WITHOUT_FUNCTIONS:
                    pair(old, new, score)
    return pairs


def _name(container: ChunkRef) -> str:
    path = container.file.path
    return container.fragment.symbol if container.parent else path.rpartition("/")[2]


def _namesakes(old: ChunkRef, new: ChunkRef) -> bool:
    return _name(old) == _name(new)


def _around(chunk: ChunkRef) -> Iterator[ChunkRef]:
    """The classes and the file around a chunk, innermost first."""
    return (around for around in chunk.ancestors() if not around.is_function)


def _enclosing(old: ChunkRef | None, new: ChunkRef | None) -> Iterator[Ends]:
    olds, news = (list(_around(d)) if d else [None] for d in (old, new))
    return ((a, b) for a in olds for b in news)


def _implied(ends: Ends, whole: dict[Ends, float]) -> bool:
    old, new = ends
    if old and new and not _namesakes(old, new):
        return False
    return any(outer in whole for outer in _enclosing(old, new))


def _describe(
    old: ChunkRef | None, new: ChunkRef | None, confidence: float, members: list[Change]
) -> ContainerChange:
    kind: ChangeKind
    if old is None or new is None:
        kind = "removed" if old else "added"
    elif old.parent is None or _namesakes(old, new):
        kind = "moved"
    else:
        kind = "renamed" if old.container == new.container else "moved-renamed"
    change = describe(kind, old, new, confidence)
    return ContainerChange(**field_values(change), functions=len(members), members=tuple(members))
