"""Every byte that is neither comment nor layout lies in exactly one token."""

import io
import re
import tokenize
from dataclasses import replace

import pytest

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.chunker import _compute_semantic_hash
from clonegraph.plugins.chunks_embeddings.detection import installed_languages
from support.hashes import CHUNKER, SAMPLES, STANDARD_MODULES
from support.token_coverage import spans, violations

CASES = [
    *(pytest.param(text.encode(), name, id=name) for name, text in SAMPLES.items()),
    *(pytest.param(path.read_bytes(), "python", id=path.name) for path in STANDARD_MODULES[3:]),
]


def covered(content, language):
    tokens = CHUNKER.analyze(content, language, defer_canonical=True).tokens
    return {offset for start, end in spans(tokens) for offset in range(start, end)}


def test_every_language_has_a_sample():
    assert sorted(SAMPLES) == sorted(installed_languages().keys() - {"yamldata"})


@pytest.mark.parametrize(("content", "language"), CASES)
def test_only_comments_and_layout_lie_between_tokens(content, language):
    analysis = CHUNKER.analyze(content, language, defer_canonical=True)
    assert not analysis.fragments[0].has_errors
    assert list(violations(content, language, analysis.tokens)) == []


@pytest.mark.parametrize("language", SAMPLES)
def test_the_invariant_holds_in_a_file_that_is_cut_short(language):
    lines = SAMPLES[language].encode().splitlines(keepends=True)
    for count in range(len(lines)):
        content = b"".join(lines[:count])
        tokens = CHUNKER.analyze(content, language).tokens
        assert list(violations(content, language, tokens)) == [], content.decode()


def test_the_check_notices_a_lost_a_doubled_and_an_altered_token():
    content = b"x = 1"
    tokens = CHUNKER.analyze(content, "python").tokens
    for texts, starts in [("x1", [0, 4]), ("x==1", [0, 2, 2, 4]), ("x=2", [0, 2, 4])]:
        broken = replace(tokens, texts=texts, starts=starts, roles=bytes(len(texts)))
        assert list(violations(content, "python", broken))


@pytest.mark.parametrize("language", sorted(SAMPLES.keys() - {"text"}))
def test_no_comment_is_in_a_token_and_all_of_a_literal_is(language):
    content = SAMPLES[language].encode()
    inside = covered(content, language)
    notes = [found.start() for found in re.finditer(b"NOTE", content)]
    literals = [range(*found.span()) for found in re.finditer(b"keep  this", content)]
    assert notes and literals
    assert inside.isdisjoint(notes)
    assert all(inside.issuperset(literal) for literal in literals)


@pytest.mark.parametrize("path", STANDARD_MODULES[3:], ids=lambda path: path.name)
def test_pythons_own_tokenizer_covers_the_same_bytes(path):
    # Without f-strings, whose fields only newer tokenizers look into, and in ASCII for the offsets.
    text = re.sub(r"""(?<![\w\\])[fF]([rR]?["'])""", r"\1", path.read_text("ascii", "ignore"))
    line_starts = [0, 0, *(found.end() for found in re.finditer("\n", text))]
    expected = set()
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT and token.string.strip():
            start, end = (line_starts[line] + column for line, column in (token.start, token.end))
            expected.update(range(start, end))
    assert covered(text.encode(), "python") == expected


@pytest.mark.parametrize(("content", "language"), CASES)
def test_a_chunk_hashed_alone_has_the_hash_that_it_has_in_its_file(content, language):
    text = SourceText(content)
    for chunk in CHUNKER.analyze(content, language, defer_canonical=True).fragments:
        alone = text.between(chunk.begin_byte, chunk.end_byte)
        assert _compute_semantic_hash(alone, language) == chunk.lexical, chunk.symbol
