"""Deep and damaged input is analysed or refused, and never crashes the process."""

import gc
import random
import tomllib
from pathlib import Path

import pytest

from clonegraph._core.collector import collector_paused
from clonegraph.errors import AnalysisError
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker

CHUNKER = TreeSitterChunker()
PAIRS = sorted((Path(__file__).parents[2] / "fixtures" / "hash-pairs").glob("*.toml"))
SAMPLES = sorted((Path(__file__).parents[2] / "fixtures" / "samples").iterdir())


def nested_ifs(depth):
    return "".join(f"{' ' * level}if a:\n" for level in range(depth)) + " " * depth + "b\n"


@pytest.mark.parametrize(
    ("language", "text", "cause"),
    [
        ("python", nested_ifs(600), "indented more than 200"),
        ("python", nested_ifs(600).replace("\n ", "\n\t"), "indented more than 200"),
        ("javascript", "function f() {" * 101 + "}" * 101, "nested more than 100"),
        ("c", "void f() " + "{" * 1001 + "}" * 1001, "nested more than 1000"),
    ],
    ids=["spaces", "tabs", "definitions", "scopes"],
)
def test_nesting_past_a_limit_is_refused(language, text, cause):
    with pytest.raises(AnalysisError, match=cause):
        CHUNKER.analyze(text.encode(), language)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", nested_ifs(150)),
        ("javascript", "function f(a) { return " + "[" * 20_000 + "a" + "]" * 20_000 + " }"),
        ("java", "class A { int f(int a) { return " + "a + " * 20_000 + "a; } }"),
    ],
    ids=["indentation", "brackets", "sum"],
)
def test_depth_that_no_limit_names_is_analysed(language, text):
    file = CHUNKER.analyze(text.encode(), language).fragments[0]
    assert not file.has_errors
    assert file.token_count > 400


@pytest.mark.parametrize("pairs", PAIRS, ids=lambda path: path.stem)
def test_damaged_code_gives_ordered_tokens_and_nested_chunks(pairs):
    tables = tomllib.loads(pairs.read_text(encoding="utf-8")).values()
    texts = [text.replace("«", "").replace("»", "") for table in tables for text in table.values()]
    choose = random.Random(1)
    for _ in range(150):
        text = choose.choice(texts).replace("¦", choose.choice(["", " ", "é", "\n"]))
        cut = choose.randrange(len(text))
        content = (text[:cut] + text[cut + choose.randrange(6) :]).encode()
        analysis = CHUNKER.analyze_snippet(content, pairs.stem)
        tokens = analysis.tokens
        assert list(tokens.starts) == sorted(tokens.starts)
        assert all(tokens.texts)
        assert len(tokens.texts) == len(tokens.roles) == len(tokens.starts)
        for it in analysis.fragments:
            assert 0 <= it.begin_byte <= it.end_byte <= len(content)
            assert 0 <= it.first_token <= it.end_token <= len(tokens.texts)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_an_analysis_leaves_no_cycle_that_would_keep_its_tree_in_memory(sample):
    content = sample.read_bytes()
    language = CHUNKER.detect(sample.name, content)
    CHUNKER.analyze(content, language)  # its imports and tables may leave some
    gc.collect()
    with collector_paused():
        CHUNKER.analyze(content, language)
        assert gc.collect() == 0
