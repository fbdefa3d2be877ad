"""The statements outside functions that differ between two versions of a file."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from clonegraph._commands.history.comparison import Comparison, describe
from clonegraph._commands.history.results import Change
from clonegraph._core.blocks import block_of
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._match.fixes.plain import plain_range, raw_terms, texts
from clonegraph.model import Role

Range = tuple[int, int]
# For a function or class: a key that its other version shares, or None to compare it as statements.
KeyOf = Callable[[ChunkRef], Hashable | None]

_LONGEST_STATEMENT = 300  # tokens. A longer one, such as a table, is compared row by row.
_SAME_STATEMENT = 0.5
_LOOKAHEAD = 8  # statements, in the search for an edited one's new version


class Run(NamedTuple):
    """Token ranges. One is empty, and says where the other came or went, if it has no partner."""

    old: Range
    new: Range


class _Item(NamedTuple):
    key: Hashable
    first: int
    end: int
    words: tuple[str, ...]  # none for a definition that is compared elsewhere


def file_pairs(comparison: Comparison) -> list[tuple[File, File]]:
    """The two versions of each file: by path, by where its functions went, then by name."""
    olds, news = (
        [file for file in side if file.analysis.has_tokens]
        for side in (comparison.files.before, comparison.files.after)
    )
    by_path = {file.path: file for file in news}
    pairs = {old: by_path[old.path] for old in olds if old.path in by_path}
    free = {*olds, *news} - {*pairs, *pairs.values()}
    votes = Counter((link.old.file, link.new.file) for link in comparison.links)
    proposed = [pair for pair, n in votes.most_common() if 2 * n > len(pair[0].functions)]
    names = Counter(_name(file) for file in free)
    by_name = {_name(file): file for file in news if file in free and names[_name(file)] == 2}
    proposed += ((old, by_name[_name(old)]) for old in olds if _name(old) in by_name)
    for old, new in proposed:
        if old in free and new in free:
            free -= {old, new}
            pairs[old] = new
    return [(old, pairs[old]) for old in olds if old in pairs]


def _name(file: File) -> str:
    return file.path.rpartition("/")[2]


def statement_changes(comparison: Comparison) -> Iterator[Change]:
    """For `moves`. A class that came or went is reported as a whole, and not here."""
    partners = {link.new: link.old for link in comparison.links}
    for old, new in file_pairs(comparison):
        if not (old.analysis.is_code and new.analysis.is_code):
            continue
        classes = [
            {c.qualified_name for c in file.chunks if not c.is_function} for file in (old, new)
        ]

        def key_of(chunk: ChunkRef, kept: set[str] = classes[0] & classes[1]) -> Hashable | None:
            is_kept_class = not chunk.is_function and chunk.qualified_name in kept
            return None if is_kept_class else partners.get(chunk, chunk)

        for run in changed_runs(old.chunk(0), new.chunk(0), key_of):
            before, after = (
                block_of(file, first, end) if first < end else None
                for file, (first, end) in zip((old, new), run, strict=True)
            )
            yield describe(
                "modified" if before and after else "added" if after else "removed", before, after
            )


def changed_runs(old: ChunkRef, new: ChunkRef, key_of: KeyOf) -> list[Run]:
    """Those directly in two files or functions. Imports, order and formatting do not count."""
    if old.fragment.lexical == new.fragment.lexical:
        return []
    olds, news = _items(old, key_of), _items(new, key_of)
    matcher = SequenceMatcher(None, [i.key for i in olds], [i.key for i in news], autojunk=False)
    gaps = [opcode[1:] for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    gone = Counter(item.key for i, end, _, _ in gaps for item in olds[i:end])
    come = Counter(item.key for _, _, j, end in gaps for item in news[j:end])
    moved = {key for key, count in gone.items() if come[key] == count}
    runs = []
    for i, i_end, j, j_end in gaps:
        old_at = olds[i - 1].end if i else old.fragment.first_token
        new_at = news[j - 1].end if j else new.fragment.first_token
        for left, right in _paired(olds[i:i_end], news[j:j_end], moved):
            old_range = (left[0].first, left[-1].end) if left else (old_at, old_at)
            new_range = (right[0].first, right[-1].end) if right else (new_at, new_at)
            runs.append(Run(old_range, new_range))
            old_at, new_at = old_range[1], new_range[1]
    return runs


def outer_statements(file: File) -> list[tuple[str, ...]]:
    """The terms of each statement that is in no function."""
    items = _items(file.chunk(0), lambda chunk: chunk if chunk.is_function else None)
    return [item.words for item in items if item.words]


def _paired(
    olds: Sequence[_Item], news: Sequence[_Item], moved: set[Hashable]
) -> Iterator[tuple[list[_Item], list[_Item]]]:
    """Each edited statement with its new version, and the runs of statements between those."""
    from rapidfuzz.distance import Indel

    i = j = 0
    for x, old in enumerate(olds):
        ahead = range(j, min(len(news), j + _LOOKAHEAD)) if _is_changed(old, moved) else ()
        options = (
            (Indel.normalized_similarity(old.words, news[y].words), -y)
            for y in ahead
            if _is_changed(news[y], moved) and old.words[0] == news[y].words[0]
        )
        score, at = max(options, default=(0, 0))
        if score >= _SAME_STATEMENT:
            yield from _replaced(_runs(olds[i:x], moved), _runs(news[j:-at], moved))
            yield [old], [news[-at]]
            i, j = x + 1, 1 - at
    yield from _replaced(_runs(olds[i:], moved), _runs(news[j:], moved))


def _is_changed(item: _Item, moved: set[Hashable]) -> bool:
    return bool(item.words) and item.key not in moved


def _runs(items: Sequence[_Item], moved: set[Hashable]) -> list[list[_Item]]:
    grouped = groupby(items, lambda item: _is_changed(item, moved))
    return [list(run) for is_changed, run in grouped if is_changed]


def _replaced(
    olds: list[list[_Item]], news: list[list[_Item]]
) -> list[tuple[list[_Item], list[_Item]]]:
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])]
    return [*((old, []) for old in olds), *(([], new) for new in news)]


def _items(chunk: ChunkRef, key_of: KeyOf) -> list[_Item]:
    """A chunk's whole statements, the definitions with a key, and the headers around those."""
    file, (at, end) = chunk.file, (chunk.fragment.first_token, chunk.fragment.end_token)
    inner = list(chunk.descendants())
    keyed = {c.fragment.first_token: c for c in reversed(inner) if key_of(c) is not None}
    firsts, ends, _ = file.analysis.tokens.statement_columns(at + (chunk.ordinal > 0), end)
    longest = dict(zip(reversed(firsts), reversed(ends), strict=True))
    items: list[_Item] = []
    done = table_end = at

    def add(first: int, stop: int) -> None:
        roles = file.analysis.tokens.roles
        while first < stop and roles[first] == Role.LAYOUT:
            first += 1
        while first < stop and roles[stop - 1] == Role.LAYOUT:
            stop -= 1
        terms = plain_range(file, first, stop)
        if any(term.role not in (Role.SYNTAX, Role.LAYOUT) for term in terms):
            items.append(_Item(texts(terms), first, stop, texts(terms)))

    blinded = file.analysis.strings[0]
    while at < end:
        stop = longest.get(at, at)
        held = next((keyed[n] for n in range(at, max(stop, at + 1)) if n in keyed), None)
        if held and (held.fragment.first_token == at or _only_binds(held, at, stop)):
            add(done, at)
            done = max(held.fragment.end_token, stop if _only_binds(held, at, stop) else 0)
            items.append(_Item(key_of(held), at, done, ()))
        elif stop > at:
            add(done, at)
            done = at
            if not held and stop - at <= _LONGEST_STATEMENT:
                add(at, done := stop)
            elif not held:
                table_end = stop
        elif at < table_end and blinded[at] == ",":
            add(done, at)
            done = at + 1
        at = max(at + 1, done)
    add(done, end)
    return items


def _only_binds(definition: ChunkRef, first: int, end: int) -> bool:
    """Whether a statement is a definition with no more than `export const name =` around it."""
    file, own = definition.file, definition.fragment
    around = (*raw_terms(file, first, own.first_token), *raw_terms(file, own.end_token, end))
    return all(not term.is_word or term.text == own.symbol for term in around)
