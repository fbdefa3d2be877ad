"""What a merge would share of a chunk: no signatures, decorators, imports or docstrings."""

import re
from collections.abc import Iterator
from itertools import chain, compress, count, starmap
from operator import mul
from typing import NamedTuple

from clonegraph._core.alphabet import BLINDED, NAMING_ROLES, pattern, verbatim
from clonegraph._core.chunks import ChunkRef
from clonegraph._match.words import split_words
from clonegraph.model import Role

_LAYOUT = pattern(Role.LAYOUT)
_BREAK = re.compile(f"[{_LAYOUT}]")
_DOCSTRING = re.compile(f"(?:^|(?<=[{_LAYOUT}]))[{pattern(Role.LITERAL)}]+(?=[{_LAYOUT}])")
_IMPORT = re.compile(
    f"[{verbatim('import', 'use', 'using', 'require', '#include', 'package', 'namespace')}]"
)
_ARROW = verbatim("=>")
_LONGEST_HEADER = 600
_WORD = re.compile(r"\w+")
_PHRASE = 3  # words
# Tables for `bytes.translate`, which tell each role whether it is one of some.
_IS_NAMING, _IS_LITERAL, _IS_NOT_LITERAL, _IS_VARIABLE, _IS_SPELLED = (
    bytes(role in chosen for role in range(256))
    for chosen in (
        NAMING_ROLES,
        {Role.LITERAL},
        {*Role} - {Role.LITERAL},
        {Role.VARIABLE},
        {*Role} - {Role.VARIABLE, Role.NAME},
    )
)


class Body(NamedTuple):
    tokens: list[str]  # a variable is the empty string, since a merge renames those for free
    blinded: str  # the same tokens, as the scorer reads them
    verbatim: str  # the same tokens, with their variables
    words: frozenset[str]  # the distinct calls, members, types, constants and literals
    name_parts: frozenset[str]  # the words that its keywords and names are made of, its own too
    phrases: frozenset[tuple[str, ...]]  # the runs of words in its strings


def body_of(chunk: ChunkRef) -> Body:
    file, first = chunk.file.analysis.tokens, chunk.fragment.first_token
    parts = list(_kept_parts(chunk))
    extents = [(first + part.start, first + part.stop) for part in parts]
    texts = list(chain.from_iterable(starmap(file.texts, extents)))
    roles = b"".join([file.roles[begin:end] for begin, end in extents])

    tokens = list(map(mul, texts, roles.translate(_IS_SPELLED)))
    words = set(compress(texts, roles.translate(_IS_NAMING)))
    names = {chunk.fragment.symbol, *compress(texts, roles.translate(_IS_NOT_LITERAL))}
    phrases: set[tuple[str, ...]] = set()
    for n in compress(count(), roles.translate(_IS_LITERAL)):
        # A paste indents its strings anew.
        tokens[n] = text = " ".join(texts[n].strip("'\"`").split()) or texts[n]
        words.add(text)
        if " " in text:
            found = _WORD.findall(text)
            phrases.update(zip(*(found[n:] for n in range(_PHRASE)), strict=False))
    for n in compress(count(), roles.translate(_IS_VARIABLE)):
        if texts[n][:1].isupper():  # by convention, a constant or a class
            tokens[n] = texts[n]
            words.add(texts[n])
    return Body(
        tokens,
        blinded="".join([chunk.span.blinded[part] for part in parts]),
        verbatim="".join([chunk.span.verbatim[part] for part in parts]),
        words=frozenset(words),
        name_parts=frozenset(chain.from_iterable(map(split_words, names))),
        phrases=frozenset(phrases),
    )


def header_size(chunk: ChunkRef) -> int:
    """The tokens before a function's body, or those of a file's imports."""
    blinded, texts = chunk.span.blinded, chunk.span.verbatim
    if chunk.family == "file":
        first = next(chunk.descendants(), None)
        prelude = texts[
            : first.fragment.first_token - chunk.fragment.first_token if first else None
        ]
        return max((found.end() for found in _IMPORT.finditer(prelude)), default=0)
    if not chunk.is_function:
        return 0
    depth = 0
    for n in range(name_position(chunk), min(len(blinded), _LONGEST_HEADER)):
        token = blinded[n]
        depth += (token in "([") - (token in ")]")
        if depth <= 0 and (token == "{" or texts[n] == _ARROW or _BREAK.match(token)):
            return n + 1
    return 0


def name_position(chunk: ChunkRef) -> int:
    """Where a function's name is, after its decorators. A callback's first name is another's."""
    name = chunk.span.blinded.find(BLINDED[Role.NAME])
    is_own = name >= 0 and chunk.span.verbatim[name] == verbatim(chunk.fragment.symbol)
    return name if is_own else 0


def _kept_parts(chunk: ChunkRef) -> Iterator[slice]:
    blinded = chunk.span.blinded
    dropped = [(0, header_size(chunk)), *(found.span() for found in _DOCSTRING.finditer(blinded))]
    for inner in (inner for inner in chunk.descendants() if inner.is_function):
        begin = inner.fragment.first_token - chunk.fragment.first_token
        dropped.append((begin, begin + header_size(inner)))
    reached = 0
    for begin, end in (*sorted(dropped), (len(blinded), len(blinded))):
        if begin > reached:
            yield slice(reached, begin)
        reached = max(reached, end)
