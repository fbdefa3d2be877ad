"""What the semantic hashes promise: layout and comments never count, and tokens always do."""

import random
import re
from itertools import pairwise

import pytest

from clonegraph.plugins.chunks_embeddings.chunker import _compute_semantic_hash
from support.hashes import CHUNKER, FIXTURES, SAMPLES, chunks, comment, semantic_hashes
from support.token_coverage import spans

AREA = "def area(width, height):\n    size = width * height\n    return size\n"
# JSX children and YAML block scalars: a comment put in there would be text.
TEXT_REGIONS = re.compile(rb"<section.*</section>|recipe: \|.*?price", re.DOTALL)
COMMENT_WORDS = ["plain", "it's \"quoted", "{ [ (", "x = 1; return", "`$a` \\n é 🙂", "# // ;"]


def test_different_whitespace_gives_the_same_hash():
    spaced = "def area( width,height ):\n\n\tsize = width*height   \n\treturn   size"
    assert _compute_semantic_hash(AREA, "python") == _compute_semantic_hash(spaced, "python")
    assert chunks(AREA, "python")[1].exact != chunks(spaced, "python")[1].exact


def test_different_comments_give_the_same_hash():
    one = AREA.replace("height):", "height):  # in metres")
    other = AREA.replace("    return", "    # never negative\n    return")
    assert len({_compute_semantic_hash(text, "python") for text in (AREA, one, other)}) == 1


def test_a_renamed_identifier_gives_a_different_lexical_hash():
    renamed = AREA.replace("size", "surface")
    assert _compute_semantic_hash(AREA, "python") != _compute_semantic_hash(renamed, "python")


def test_a_renamed_python_local_gives_the_same_canonical_hash():
    texts = AREA, AREA.replace("size", "surface"), AREA.replace("*", "+")
    original, renamed, changed = (chunks(text, "python")[1].canonical for text in texts)
    assert original is not None
    assert original == renamed != changed


def test_the_four_copies_of_the_bridge_schema_all_match():
    paths = sorted((FIXTURES / "clones").rglob("ddd-python-bridge-spec.xsd"))
    assert len(paths) == 4
    assert len({path.read_bytes() for path in paths}) == 1
    found = []
    for path in paths:
        content = path.read_bytes()
        found += CHUNKER.analyze(content, CHUNKER.detect(path.name, content)).fragments
    assert len(found) == 4
    assert len({(chunk.exact, chunk.lexical) for chunk in found}) == 1
    schema = paths[0].read_text()
    assert _compute_semantic_hash(re.sub(r"\n *", "\n\t", schema), "xml") == found[0].lexical
    assert _compute_semantic_hash(schema.replace('"0"', '"1"'), "xml") != found[0].lexical


def relaid(source, language, rng):
    """The source with random spaces, blank lines and comments between its tokens."""
    tokens = spans(CHUNKER.analyze(source, language).tokens)
    regions = [found.span() for found in TEXT_REGIONS.finditer(source)]
    indent = rng.choice([1, 2, 3]) if language != "yaml" else 1
    pieces = [source[: tokens[0][1]]]
    for (last, end), (start, stop) in pairwise(tokens):
        before, gap = source[last:end], source[end:start]
        if any(first < end < final for first, final in regions) or b"\\\n" in gap:
            pass
        elif b"\n" in gap and b"TEXT" not in before:  # a heredoc's lines are fixed
            code, _, margin = gap.rpartition(b"\n")
            if rng.random() < 0.5 and b"=begin" not in gap:
                code = b""  # drops any comment that was there
            if language != "text" and (language != "xml" or before == b">") and not code:
                code = b" " + comment(language, rng.choice(COMMENT_WORDS)).encode()
            gap = code + rng.choice([b"\n", b"  \n", b"\n\n"]) + margin * indent
        elif gap.isspace() and b"\n" not in gap and (before, language) != (b"-", "yaml"):
            gap = b" " * rng.randint(1, 4)
        elif before == b"," and b"\n" not in gap:
            gap += b" "
        pieces += [gap, source[start:stop]]
    return b"".join(pieces) + source[tokens[-1][1] :]


@pytest.mark.parametrize("language", SAMPLES)
def test_layout_and_comment_edits_never_change_a_hash(language):
    source = SAMPLES[language].encode()
    expected = semantic_hashes(source, language)
    for seed in range(25):
        edited = relaid(source, language, random.Random(seed))
        assert edited != source
        assert semantic_hashes(edited, language) == expected, edited.decode()


@pytest.mark.parametrize("language", SAMPLES)
def test_any_token_edit_changes_the_lexical_hash(language):
    source = SAMPLES[language].encode()
    analysis = CHUNKER.analyze(source, language)
    rng = random.Random(language)
    for start, end in spans(analysis.tokens):
        text = source[start:end].decode()
        at = rng.randrange(len(text))
        edits = [f"{text[:at]}Z{text[at:]}", f"{text[:at]}Z{text[at + 1 :]}", f"{text} Z"]
        edit = rng.choice([*edits, ""] if text.strip() else edits)
        edited = source[:start] + edit.encode() + source[end:]
        file = CHUNKER.analyze(edited, language, defer_canonical=True).fragments[0]
        assert file.lexical != analysis.fragments[0].lexical, (text, edit)
