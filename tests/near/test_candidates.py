"""The indexes, against all pairs."""

import hashlib
import itertools
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import clonegraph
from clonegraph._core.memo import Memo
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._core.tokens import compact
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.matcher import Matcher
from clonegraph._corpus.stored_layer import open_bundles
from clonegraph._match import sweep
from clonegraph._match.criteria import Criteria
from clonegraph._match.scorer import is_match
from clonegraph._match.signature_rows import signature_row
from clonegraph.errors import InputError, StoreError
from clonegraph.model import Fragment, Tokens
from support.near import FETCH, TOTAL, analysed, families, first, in_class, near_score
from support.trees import write_tree


@pytest.fixture(scope="module")
def corpus():
    whole, *functions = analysed("\n".join(families(3, [250, 40, *[4] * 60, *[1] * 100])))
    return whole.file, functions, [function.span for function in functions]


@pytest.fixture(scope="module", params=[0.9, 0.8, 0.7])
def truth(request, corpus):
    spans = corpus[2]
    pairs = itertools.combinations(range(len(spans)), 2)
    matches = {(a, b) for a, b in pairs if is_match(spans[a], spans[b], request.param)}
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


def test_a_sweep_after_edits_compares_less_and_finds_what_a_first_one_does(corpus, monkeypatch):
    monkeypatch.setattr(sweep, "_MANY", 0)
    compared, cpdist = [], sweep.cpdist
    monkeypatch.setattr(
        sweep, "cpdist", lambda a, b, **k: compared.append(len(a)) or cpdist(a, b, **k)
    )

    def swept(memo):
        compared.clear()
        return list(sweep.closest_pairs(spans, 0.8, 1, memo=memo)), sum(compared)

    rng, spans, memo = random.Random(1), list(corpus[2]), Memo()
    swept(memo)
    for _ in range(12):
        span = spans.pop(rng.randrange(len(spans)))
        longer = replace(span, blinded=span.blinded + span.blinded[:5])
        spans += rng.choice([[], [longer], [span, span], [span, longer]])
        (again, fewer), (afresh, everything) = swept(memo), swept(Memo())
        assert again == afresh and fewer < everything


def test_more_pairs_than_the_limit_are_refused(corpus, monkeypatch):
    monkeypatch.setattr(sweep, "_MOST_PAIRS", 100)
    with pytest.raises(InputError, match="too many to list"):
        next(sweep.close_pairs(corpus[2], 0.8, 1))


def lookup(layer, chunk, threshold=0.8):
    hits = Matcher(Corpus([layer]), Criteria(threshold=threshold)).matches(chunk).hits
    return {hit.chunk: hit.score for hit in hits}


def test_a_lookup_finds_what_all_pairs_do(corpus, truth):
    (file, functions, _), (threshold, matches) = corpus, truth
    layer = Layer([file])
    for own in range(0, len(functions), 9):
        expected = {functions[a + b - own] for a, b in matches if own in (a, b)}
        assert lookup(layer, functions[own], threshold).keys() == expected


@pytest.mark.parametrize("threshold", [0, 0.3, 1])
def test_extreme_thresholds_agree_with_the_scorer(threshold):
    whole, own, *others = analysed("\n".join((TOTAL, TOTAL.replace("16", "8"), FETCH)))
    scores = {other: near_score(own, other, threshold) for other in others}
    assert lookup(Layer([whole.file]), own, threshold) == {c: s for c, s in scores.items() if s}


def test_a_lookup_keeps_to_like_kinds():
    texts = [in_class("A", TOTAL, FETCH), in_class("B", TOTAL.replace("16", "8"), FETCH)]
    a, b = (first(text, kinds=("class",)) for text in texts)
    assert list(lookup(Layer([a.file, b.file]), a)) == [b]
    assert lookup(Layer(), a) == {}


def test_a_budget_cuts_the_weakest_matches_and_says_so():
    edits = [TOTAL.replace("16", f"f{n}(16)") for n in range(30)]
    whole, own, *_, closest, copy = analysed(
        "\n".join((TOTAL, *edits, TOTAL.replace("16", "8"), TOTAL))
    )
    corpus = Corpus([Layer([whole.file])])
    hits, is_complete = Matcher(corpus, Criteria(), budget=5).matches(own)
    assert ([hit.chunk for hit in hits[:2]], len(hits), is_complete) == ([copy, closest], 6, False)
    assert Matcher(corpus, Criteria(), budget=31).matches(own).is_complete


def test_the_stored_index_follows_edits_and_removals(store, tmp_path):
    def hits():
        with open_bundles(store) as layer:
            return {chunk.file.path: n for chunk, n in lookup(layer, first(TOTAL)).items()}

    edited = TOTAL.replace("16", "8")
    clonegraph.index(store, write_tree(tmp_path, {"a.py": edited, "b.py": FETCH, "c.py": ""}))
    assert hits() == {"a.py": near_score(first(TOTAL), first(edited), 0.8)}
    with open_bundles(store) as layer:
        assert layer.files[0].analysis.tokens == first(edited).file.analysis.tokens
    clonegraph.index(store, write_tree(tmp_path, {"a.py": FETCH, "b.py": "\n" + edited}))
    assert list(hits()) == ["b.py"]
    clonegraph.remove(store, tmp_path.name)
    assert hits() == {}


@pytest.mark.parametrize("column", ["near_sketches SET blinded", "near_signatures SET entries"])
def test_a_damaged_index_names_its_remedy(store, tmp_path, column):
    clonegraph.index(store, write_tree(tmp_path, {"a.py": TOTAL}))
    with closing(sqlite3.connect(store.directory / CATALOG_NAME)) as db, db:
        db.execute(f"UPDATE {column} = x'00'")
    with pytest.raises(StoreError, match="rebuild"), open_bundles(store) as layer:
        lookup(layer, first(TOTAL.replace("16", "8")))


def test_the_stored_format_is_the_same_on_every_machine():
    texts = ["def", "f", "(", "x", ":", "Größe", ")", "\v", "g", "(", "x", ".", "y", "+", "1", ")"]
    roles = bytes([0, 8, 0, 2, 0, 5, 0, 7, 3, 0, 2, 0, 4, 1, 6, 0])
    whole = Fragment("file", "<file>", None, 1, 1, 0, 0, 0, 16, 15, "", "", None)
    found = compact(Tokens(texts, roles, range(16), [0]))
    stored = (*signature_row(found, [whole]), (found.blinded + found.verbatim).encode("utf-16-le"))
    # If this changes, stores written before need a new format version.
    assert hashlib.sha256(b"".join(stored)).hexdigest()[:16] == "a3140a6c2141ede0"
