"""Choosing the chunks that can be reported, and joining those whose hashes are equal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from clonegraph._core.results import Level
from clonegraph._core.tokens import family
from clonegraph._corpus.corpus import Corpus, File, Site, Tokenized
from clonegraph._corpus.grouping.extension import Likeness
from clonegraph._sources.path_kinds import is_inline_test
from clonegraph.model import Fragment

# Sites that match each other at a hash level, in order.
Copies = list[Site]

# A file or class is only a wrapper if it has this few tokens besides its largest definition and
# that is most of it, or if the rest is this small a share of it.
_WRAPPER_TOKENS = 50
_WRAPPER_SHARE = 0.1


def select_sites(corpus: Corpus, min_tokens: int) -> tuple[list[Site], int]:
    """The sites in order, and how many more there would be if nothing were suppressed."""
    sites: list[Site] = []
    numbers = count()
    suppressed = 0
    smallest = max(1, min_tokens)
    for file in corpus.files:
        large = [(n, f) for n, f in enumerate(file.fragments) if f.token_count >= smallest]
        kept = [(n, f) for n, f in large if not (file.suppressed or f.ignored)]
        suppressed += len(large) - len(kept)
        ignored = [f for f in file.fragments if f.ignored]
        found = list(_nest(file, kept, numbers))
        for site in found:
            site.listed = not _is_wrapper(site) and not any(
                _holds(site.fragment, inner) for inner in ignored
            )
        if file.language == "rust" and file.category == "source":
            _mark_inline_tests(found, corpus.tokens)
        sites += found
    return sites, suppressed


def _nest(file: File, kept: list[tuple[int, Fragment]], numbers: Iterator[int]) -> Iterator[Site]:
    parent: Site | None = None
    for ordinal, fragment in kept:
        while parent is not None and not _holds(parent.fragment, fragment):
            parent = parent.parent
        site = Site(next(numbers), file, ordinal, fragment, file.category, parent)
        if parent is not None:
            parent.children.append(site)
        parent = site
        yield site


def _mark_inline_tests(sites: Iterable[Site], tokens: Tokenized) -> None:
    """Rust keeps its tests in the file that they test."""
    for site in sites:
        if site.fragment.kind != "file" and (
            (site.parent is not None and site.parent.category == "test")
            or site.fragment.parent_symbol in ("test", "tests")
            or is_inline_test(tokens.excerpt(site))
        ):
            site.category = "test"


def _holds(outer: Fragment, inner: Fragment) -> bool:
    return outer.kind == "file" or (
        outer.begin_byte <= inner.begin_byte and inner.end_byte <= outer.end_byte
    )


def _is_wrapper(site: Site) -> bool:
    if len(site.children) != 1 or family(site.fragment.kind) == "function":
        return False
    total, inner = site.fragment.token_count, site.children[0].fragment.token_count
    return total - inner < max(min(_WRAPPER_TOKENS, inner), total * _WRAPPER_SHARE)


def hash_classes(corpus: Corpus, sites: Sequence[Site], level: Level) -> list[Copies]:
    """Every site in one class with those that match it at a hash level up to `level`."""
    by_text: defaultdict[tuple[str, str], Copies] = defaultdict(list)
    for site in sites:
        fragment = site.fragment
        digest = fragment.exact if level == "exact" else fragment.lexical
        by_text[family(fragment.kind), digest].append(site)
    if level in ("exact", "lexical"):
        return list(by_text.values())

    corpus.complete(_colliding(by_text.values()))
    by_form: defaultdict[tuple[str, str], Copies] = defaultdict(list)
    for (kind, lexical), copies in by_text.items():
        canonical = next(filter(None, (site.fragment.canonical for site in copies)), None)
        by_form[kind, canonical or "tokens " + lexical] += copies
    return [sorted(copies, key=lambda site: site.number) for copies in by_form.values()]


def _colliding(classes: Iterable[Copies]) -> Iterator[Site]:
    """The sites whose deferred canonical hash could equal that of a site with other tokens."""
    by_key: defaultdict[tuple[str, str], list[Copies]] = defaultdict(list)
    for copies in classes:
        for key in {site.fragment.canonical_key for site in copies}:
            if key is not None:
                by_key[family(copies[0].fragment.kind), key].append(copies)
    for sharing in by_key.values():
        if len(sharing) > 1:
            for copies in sharing:
                yield from copies


def same_hash(a: Site, b: Site) -> Likeness:
    """The strictest level of two members of one hash class."""
    if a.fragment.exact == b.fragment.exact:
        return Likeness("exact", 1.0)
    return Likeness("lexical" if a.fragment.lexical == b.fragment.lexical else "canonical", 1.0)


def latest_revisions(sites: Sequence[Site]) -> list[Site]:
    """Without those whose definition is also among them in a later bundle."""
    if not any(site.file.age for site in sites):
        return list(sites)
    youngest: dict[object, int] = {}
    for site in sites:
        youngest[site.identity] = min(site.file.age, youngest.get(site.identity, site.file.age))
    return [site for site in sites if site.file.age == youngest[site.identity]]
