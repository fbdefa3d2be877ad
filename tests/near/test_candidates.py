"""The indexes, against all pairs."""

import hashlib
import itertools
import sqlite3
from contextlib import closing

import pytest

import clonegraph
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._core.tokens import sketch
from clonegraph._match import sweep
from clonegraph._match.entries import index_row
from clonegraph._match.scorer import is_match, score
from clonegraph._match.signature_table import MemoryIndex, similar
from clonegraph._store.near_index import load_sketch
from clonegraph._store.store import snapshot
from clonegraph.errors import InputError, StoreError
from clonegraph.model import FileAnalysis, Fragment, Tokens
from support.near import FETCH, TOTAL, analysed, families, first, in_class
from support.trees import write_tree


@pytest.fixture(scope="module")
def corpus():
    found, (_, *functions) = analysed("\n".join(families(3, [250, 40, *[4] * 60, *[1] * 100])))
    return found, functions, [found.excerpt(function) for function in functions]


@pytest.fixture(scope="module", params=[0.9, 0.8, 0.7])
def truth(request, corpus):
    excerpts = corpus[2]
    pairs = itertools.combinations(range(len(excerpts)), 2)
    matches = {(a, b) for a, b in pairs if is_match(excerpts[a], excerpts[b], request.param)}
    assert len(matches) > 500
    return request.param, matches


def test_the_sweep_loses_under_two_percent_of_all_matching_pairs(corpus, truth, monkeypatch):
    monkeypatch.setattr(sweep, "_MANY", 0)  # the effort that a large corpus gets
    threshold, matches = truth
    found = {tuple(sorted(pair)) for pair in sweep.close_pairs(corpus[2], threshold, 1)}
    assert len(matches - found) < 0.02 * len(matches)
    assert len(found) < 2 * len(matches)


def test_groups_lose_under_two_percent_of_the_functions_that_match(corpus, truth, monkeypatch):
    monkeypatch.setattr(sweep, "_MANY", 0)
    threshold, matches = truth
    found = {tuple(sorted(pair)) for pair in sweep.closest_pairs(corpus[2], threshold, 1)}
    assert len(set().union(*(found & matches))) > 0.98 * len(set().union(*matches))


def test_more_pairs_than_the_limit_are_refused(corpus, monkeypatch):
    monkeypatch.setattr(sweep, "_MOST_PAIRS", 100)
    with pytest.raises(InputError, match="too many to list"):
        next(sweep.close_pairs(corpus[2], 0.8, 1))


def test_a_lookup_finds_what_all_pairs_do(corpus, truth):
    (found, functions, _), (threshold, matches) = corpus, truth
    index = MemoryIndex([(7, found, functions)])
    for own in range(0, len(functions), 9):
        hits = index.similar(found, functions[own], threshold)
        expected = {a + b - own for a, b in matches if own in (a, b)}
        assert {hit.ordinal for hit in hits} - {own} == expected
        for hit in hits:
            assert hit.score == score(
                found, functions[own], found, functions[hit.ordinal], threshold
            )


@pytest.mark.parametrize("threshold", [0, 0.3, 1])
def test_extreme_thresholds_agree_with_the_scorer(threshold):
    found, fragments = analysed("\n".join((TOTAL, TOTAL.replace("16", "8"), FETCH)))
    hits = MemoryIndex([(0, found, fragments)]).similar(found, fragments[1], threshold)
    scores = {n: score(found, fragments[1], found, f, threshold) for n, f in enumerate(fragments)}
    assert {h.ordinal: h.score for h in hits} == {n: s for n, s in scores.items() if s is not None}


def test_a_lookup_keeps_to_like_kinds_and_to_the_analyses_named():
    texts = [in_class("A", TOTAL, FETCH), in_class("B", TOTAL.replace("16", "8"), FETCH)]
    index = MemoryIndex((n, *analysed(text)) for n, text in enumerate(texts))
    query = first(texts[0], kinds=("class",))
    assert {hit[:2] for hit in index.similar(*query, 0.8)} == {(0, 1), (1, 1)}
    assert [hit[:2] for hit in index.similar(*query, 0.8, within={1})] == [(1, 1)]
    assert MemoryIndex([]).similar(*query, 0.8) == []


def test_the_stored_index_follows_edits_and_removals(store, tmp_path):
    def hits():
        with snapshot(store) as view:
            return similar(view, *first(TOTAL), 0.8)

    edited = TOTAL.replace("16", "8")
    clonegraph.index(store, write_tree(tmp_path, {"a.py": edited, "b.py": FETCH, "c.py": ""}))
    (hit,) = hits()
    assert hit.score == score(*first(TOTAL), *first(edited), 0.8)
    with snapshot(store) as view:
        assert load_sketch(view, hit.analysis_id) == analysed(edited)[0]
    clonegraph.index(store, write_tree(tmp_path, {"a.py": FETCH, "b.py": "\n" + edited}))
    assert [again.analysis_id > hit.analysis_id for again in hits()] == [True]
    clonegraph.remove(store, tmp_path.name)
    assert hits() == []


@pytest.mark.parametrize("column", ["near_sketches SET blinded", "near_signatures SET entries"])
def test_a_damaged_index_names_its_remedy(store, tmp_path, column):
    clonegraph.index(store, write_tree(tmp_path, {"a.py": TOTAL}))
    with closing(sqlite3.connect(store.directory / CATALOG_NAME)) as db, db:
        db.execute(f"UPDATE {column} = x'00'")
    with pytest.raises(StoreError, match="rebuild"), snapshot(store) as view:
        similar(view, *first(TOTAL), 0.8)


def test_the_stored_format_is_the_same_on_every_machine():
    texts = ["def", "f", "(", "x", ":", "Größe", ")", "\v", "g", "(", "x", ".", "y", "+", "1", ")"]
    roles = bytes([0, 8, 0, 2, 0, 5, 0, 7, 3, 0, 2, 0, 4, 1, 6, 0])
    whole = Fragment("file", "<file>", None, 1, 1, 0, 0, 0, 16, 15, "", "", None)
    found = sketch(FileAnalysis("python", (whole,), Tokens(texts, roles, range(16), [0]), True))
    stored = (*index_row(found, [whole]), (found.blinded + found.verbatim).encode("utf-16-le"))
    # If this changes, stores written before need a new format version.
    assert hashlib.sha256(b"".join(stored)).hexdigest()[:16] == "a3140a6c2141ede0"
