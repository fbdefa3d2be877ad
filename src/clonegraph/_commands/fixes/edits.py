"""The edits of a fix: each function, and each run of statements outside functions, that differs."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.statements import Run, changed_runs, file_pairs
from clonegraph._core.alphabet import verbatim
from clonegraph._core.blocks import block_of
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.fixes.pattern import Pattern, words_of
from clonegraph._match.fixes.plain import NOWHERE, Term, plain, plain_terms, raw_terms
from clonegraph.model import Role

_REACH = 30  # tokens on either side of an edit that identify its place
_LEAST_WORDS_ALONE = 3  # in a statement that is recognisable without what is around it
_LEAST_WRAPPER = 2000  # tokens of a function that only wraps a module, as JavaScript has them


@dataclass(frozen=True, slots=True)
class EditRef:
    before: ChunkRef
    after: ChunkRef
    whole: Pattern | None  # for a function, to compare with other functions
    stretches: Sequence[Pattern]  # to look for anywhere, the first that is found counting
    name: str = ""  # what a run of statements defines, or the function around a patch's hunk
    # Names that the edit defines. A copy's file that has them may have the edit at another place.
    defines: frozenset[str] = frozenset()

    @property
    def pattern(self) -> Pattern:
        return self.whole or self.stretches[0]


def edits_of(files: FileChanges, *, as_pair: bool = False) -> list[EditRef]:
    """With `as_pair`, each side is one file, and they belong together whatever their names."""
    comparison = Comparison(files)
    pairs = [(files.before[0], files.after[0])] if as_pair else file_pairs(comparison)
    links = [(link.old, link.new) for link in comparison.links]
    links += _namesakes(pairs, {function for link in links for function in link})
    partners = {new: old for old, new in links}
    paired = {function for link in links for function in link}
    containers = [(old.chunk(0), new.chunk(0)) for old, new in pairs]
    edits = []
    for old, new in links:
        if old.hash_level(new):
            continue
        if _is_wrapper(old):
            containers.append((old, new))
        elif edit := _function_edit(old, new, paired):
            edits.append(edit)

    def key_of(chunk: ChunkRef) -> Hashable | None:
        return partners.get(chunk, chunk) if chunk in paired else None

    for old, new in containers:
        edits += filter(None, (_run_edit(old, new, run) for run in changed_runs(old, new, key_of)))
    return without_helpers(edits)


def _namesakes(
    pairs: Iterable[tuple[File, File]], paired: set[ChunkRef]
) -> Iterator[tuple[ChunkRef, ChunkRef]]:
    """Between files of different paths, a short function that was rewritten has only its name."""
    for old, new in pairs:
        free = {f.qualified_name: f for f in new.functions if f not in paired}
        for function in old.functions:
            if function not in paired and function.qualified_name in free:
                yield function, free.pop(function.qualified_name)


def _is_wrapper(function: ChunkRef) -> bool:
    nested = sum(child.size for child in function.children())
    return function.size >= _LEAST_WRAPPER and 2 * nested > function.size


def _function_edit(old: ChunkRef, new: ChunkRef, paired: set[ChunkRef]) -> EditRef | None:
    """A change inside a nested function is that function's edit."""
    nested = [
        {
            token
            for inner in function.descendants()
            if inner in paired
            for token in range(inner.fragment.first_token, inner.fragment.end_token)
        }
        for function in (old, new)
    ]

    def is_own(*sides: Sequence[Term]) -> bool:
        pairs = zip(sides, nested, strict=True)
        return any(term.token not in inside for side, inside in pairs for term in side)

    pattern = Pattern(plain(old), plain(new), is_own)
    return EditRef(old, new, pattern, [pattern.near_hunks(_REACH)]) if pattern.hunks else None


def _run_edit(old: ChunkRef, new: ChunkRef, run: Run) -> EditRef | None:
    language, first = old.file.language, run.old[0]
    removed, added = _statements(old.file, *run.old), _statements(new.file, *run.new)
    end = first + len(removed)
    left, right = raw_terms(old.file, first - _REACH, first), raw_terms(old.file, end, end + _REACH)
    # A statement that comes or goes brings its own end.
    stop = [] if removed and added else [Term("\n", Role.LAYOUT, NOWHERE)]
    around = [[term._replace(token=NOWHERE) for term in side] for side in (left, right)]
    in_place = Pattern(
        plain_terms([*left, *stop, *removed, *stop, *right], language),
        plain_terms([*around[0], *stop, *added, *stop, *around[1]], language),
    )
    alone = Pattern(plain_terms(removed, language), plain_terms(added, language))
    if not in_place.hunks:
        return None
    new_names = () if removed else defined(alone.after)
    is_recognisable = removed and added and len(words_of(alone.before)) >= _LEAST_WORDS_ALONE
    return EditRef(
        _block(old, *run.old),
        _block(new, *run.new),
        None,
        [in_place, alone] if is_recognisable and alone.hunks else [in_place],
        name=next(defined(alone.before), ""),
        defines=frozenset(name for name in new_names if not has_names(old.file, [name])),
    )


def has_names(file: File, names: Iterable[str]) -> bool:
    return set(verbatim(*names)) <= set(file.analysis.strings[1])


def _statements(file: File, first: int, end: int) -> list[Term]:
    """With the ends of the indented blocks that they open, which a run's range leaves out."""
    words = file.analysis.tokens.texts(first, end)
    return raw_terms(file, first, end + max(0, words.count("\v") - words.count("\f")))


def _block(container: ChunkRef, first: int, end: int) -> ChunkRef:
    """For the side that has no statements, the one before their place, or else the one after."""
    file = container.file
    if first < end:
        return block_of(file, first, end)
    statements = list(zip(*file.analysis.tokens.statement_columns()[:2], strict=True))
    earlier = max((s for s in statements if s[1] <= first), key=lambda s: s[1], default=None)
    beside = earlier or next((s for s in statements if s[0] >= first), None)
    return block_of(file, *beside) if beside else container


def defined(terms: Sequence[Term]) -> Iterator[str]:
    """The names that these statements bind, outside any braces."""
    depth = 0
    for at, term in enumerate(terms):
        depth += (term.text in "({") - (term.text in ")}")
        is_assigned = at + 1 < len(terms) and terms[at + 1].text in ("=", ":")
        is_macro = at > 0 and terms[at - 1].text == "define"
        if depth <= 0 and term.is_word and (term.role == Role.NAME or is_assigned or is_macro):
            yield term.text


def without_helpers(edits: Sequence[EditRef]) -> list[EditRef]:
    """A definition that came or went with its uses in another edit is part of that edit."""

    def is_helper(edit: EditRef) -> bool:
        names = edit.defines or ({edit.name} - words_of(edit.pattern.after))
        return any(
            not names.isdisjoint(words_of(other.pattern.before) ^ words_of(other.pattern.after))
            for other in edits
            if other is not edit and not other.defines
        )

    return [edit for edit in edits if edit.whole or not is_helper(edit)]
