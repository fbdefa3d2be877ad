"""Pairs of texts that must and must not match. fixtures/hash-pairs/README.md gives their format."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker, semantic_hash
from clonegraph.plugins.chunks_embeddings.detection import installed_languages

PAIRS = Path(__file__).parents[2] / "fixtures" / "hash-pairs"
CHOICE = re.compile("«([^¦]*)¦([^»]*)»")
CHUNKER = TreeSitterChunker()

FILE_PAIRS = [
    json.loads(line)
    for path in sorted(PAIRS.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]
TRAPS = [
    pytest.param(path.stem, verdict, text, id=f"{path.stem}-{verdict}-{why}")
    for path in sorted(PAIRS.glob("*.toml"))
    for verdict, table in tomllib.loads(path.read_text(encoding="utf-8")).items()
    for why, text in table.items()
]


def named_chunk(pair, side):
    content = pair[side].encode()
    symbol = pair.get(f"symbol_{side}", pair["symbol"])
    analysis = CHUNKER.analyze(content, CHUNKER.detect(f"file{pair['ext']}", content))
    return next(it for it in analysis.fragments if (it.kind, it.symbol) == (pair["kind"], symbol))


def side_of(text, side):
    return CHOICE.sub(lambda choice: choice[side], text).encode()


def differing_chunk(text, side, language):
    """One side's file, and the index of its smallest definition that holds every difference."""
    content = side_of(text, side)
    start = len(side_of(text[: text.index("«")], side))
    end = len(side_of(text[: text.rindex("»") + 1], side))
    fragments = CHUNKER.analyze(content, language).fragments
    around = [i for i, it in enumerate(fragments) if it.begin_byte <= start and end <= it.end_byte]
    assert around[-1] > 0, "no definition holds the differences"
    return content, around[-1], fragments[around[-1]]


@pytest.mark.parametrize("pair", FILE_PAIRS, ids=lambda pair: pair["id"])
def test_file_pair_gets_its_verdicts(pair):
    a, b = named_chunk(pair, "a"), named_chunk(pair, "b")
    for level in {"lexical", "canonical"} & pair.keys():
        assert None not in (getattr(a, level), getattr(b, level))
        assert (getattr(a, level) == getattr(b, level)) == (pair[level] == "same"), pair["why"]


@pytest.mark.parametrize(("language", "verdict", "text"), TRAPS)
def test_trap_gets_its_verdict(language, verdict, text):
    sides = [differing_chunk(text, side, language) for side in (1, 2)]
    forms = [CHUNKER.normal_forms(content, language)[index] for content, index, _ in sides]
    a, b = (chunk for _, _, chunk in sides)
    assert None not in (a.canonical, b.canonical), "it does not parse"
    assert (a.lexical == b.lexical) == (verdict == "lexical"), [it.lexical for it in forms]
    assert (a.canonical == b.canonical) == (verdict != "different"), [it.canonical for it in forms]


@pytest.mark.parametrize(("language", "verdict", "text"), TRAPS)
def test_hashes_are_the_same_alone_and_on_demand(language, verdict, text):
    for side in (1, 2):
        content, index, chunk = differing_chunk(text, side, language)
        alone = content[chunk.begin_byte : chunk.end_byte].decode()
        assert semantic_hash(alone, language) == chunk.lexical
        deferred = CHUNKER.analyze(content, language, defer_canonical=True).fragments[index]
        assert deferred.canonical or deferred.canonical_key
        assert CHUNKER.canonical_hashes(content, language, [deferred]) == [chunk.canonical]


def test_every_language_with_scoping_rules_has_pairs_of_both_verdicts():
    covered = {(trap.values[0], trap.values[1]) for trap in TRAPS}
    for name, language in installed_languages().items():
        if language.scoping:
            assert {(name, "canonical"), (name, "different")} <= covered
