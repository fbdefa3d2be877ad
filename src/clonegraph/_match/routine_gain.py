"""What a maintainer gains from knowing of two copies, in points from about 0 to 100.

Long, unbroken, unusual code that decides something is worth merging. Scraps of a convention are
not. Each sign of one or the other has its points, which benchmarks/worth_fit.py fits to labels.
"""

import math
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from clonegraph._core.chunks import ChunkRef
from clonegraph._match.routine_overlap import Overlap
from clonegraph._match.words import split_words

if TYPE_CHECKING:
    from clonegraph._match.routine_idioms import Idioms

# More than these says no more of whether a maintainer would act.
_MOST_LINES, _MOST_STRETCH, _MOST_VERBATIM, _MOST_CONDITIONS, _MOST_RARITY = 40, 90, 120, 4, 0.7
_USUAL_RARITY = 0.7
_MOST_TOKENS_PER_LINE = 20  # so that a copy cannot hide on one long line
_PLATFORMS_TEXT = "win windows unix posix linux darwin solaris aix bsd freebsd netbsd openbsd"
_PLATFORMS = frozenset(_PLATFORMS_TEXT.split())
_TEMPLATES_TEXT = """
    aspx astro eex ejs erb freemarker gherkin gotemplate haml handlebars html jinja jsp liquid mako
    pug razor slim smarty soy svelte twig velocity vue
"""
_TEMPLATES = frozenset(_TEMPLATES_TEXT.split())


class Signs(NamedTuple):
    """Sizes are logarithms to base 2, so their points are for each doubling."""

    lines: float  # of the shorter copy
    stretch: float  # the tokens that they share, for each different edit
    verbatim: float  # the longest run of the very same tokens
    conditions: float
    rarity: float  # from 0 for idioms to 1 for code that only the copies have
    renamed: float  # the share of the words in names that differ
    commas: float  # their share of the tokens, which is high in lists and forwarded arguments
    namesakes: float  # many functions of one name are a convention or an interface
    opposites: float  # such as `read` and `write`, or `await` in one alone
    twins: float  # their names differ in one word
    same_file: float  # these are read and edited together
    platforms: float  # ports are kept apart on purpose
    declarations: float  # classes, files and what lies between functions are partly boilerplate
    markup: float
    tests: float  # these repeat themselves in order to be read alone
    base: float = 1


POINTS = Signs(
    lines=6.1,
    stretch=8.5,
    verbatim=5.0,
    conditions=4.0,
    rarity=17.0,
    renamed=-32.0,
    commas=-41.7,
    namesakes=-1.8,
    opposites=-9.7,
    twins=-3.4,
    same_file=-7.2,
    platforms=-13.2,
    declarations=-21.6,
    markup=-12.4,
    tests=-6.9,
    base=-41.9,
)


def gain(signs: Signs) -> float:
    return float(sum(map(mul, signs, POINTS)))


def signs_of(
    a: ChunkRef,
    b: ChunkRef,
    shared: Overlap,
    idioms: "Idioms | None",
    *,
    is_markup: bool,
    is_test: bool,
) -> Signs:
    """Without `idioms`, the code is taken to be as rare as most."""
    lines = min(chunk.fragment.end_line - chunk.fragment.begin_line + 1 for chunk in (a, b))
    lines = max(lines, shared.smaller // _MOST_TOKENS_PER_LINE)
    name = a.fragment.symbol
    first, second = set(split_words(name)), set(split_words(b.fragment.symbol))
    is_one_name = name == b.fragment.symbol
    own_paths = set(split_words(a.file.path)) ^ set(split_words(b.file.path))
    return Signs(
        lines=_doublings(lines, _MOST_LINES),
        stretch=_doublings(shared.distinct / (1 + shared.edits), _MOST_STRETCH),
        verbatim=_doublings(shared.verbatim, _MOST_VERBATIM),
        conditions=min(shared.conditions, _MOST_CONDITIONS),
        rarity=min(1, idioms.rarity(shared.pieces) / _MOST_RARITY) if idioms else _USUAL_RARITY,
        renamed=shared.renamed_share,
        commas=sum(piece.count(",") for piece in shared.pieces) / (1 + shared.equal),
        namesakes=_doublings(idioms.definitions(name)) if idioms and is_one_name else 0,
        opposites=shared.are_opposites or shared.one_awaits,
        twins=len(first - second) == len(second - first) == 1,
        same_file=a.file is b.file,
        platforms=not own_paths.isdisjoint(_PLATFORMS),
        declarations=not _is_procedure(a, shared),
        markup=is_markup,
        tests=is_test,
    )


def _is_procedure(chunk: ChunkRef, shared: Overlap) -> bool:
    """A function or part of one. A script, and a language with no grammar, has no known ones."""
    holder = chunk.parent if chunk.family == "block" else chunk
    if holder and holder.is_function:
        return True
    is_script = len(chunk.file.chunks) == 1 and chunk.language not in _TEMPLATES
    return is_script and shared.conditions > 0


def _doublings(size: float, most: float = math.inf) -> float:
    return math.log2(max(1, min(size, most)))
