"""The whole-file lexers, against real parsers: texts with one hash must mean the same."""

import json
import random
from xml.etree import ElementTree

import pytest
import yaml

from clonegraph.model import Role, SourceText
from clonegraph.plugins.chunks_embeddings.detection import installed_languages
from clonegraph.plugins.chunks_embeddings.engine import Engine
from support.hashes import CHUNKER
from support.token_coverage import violations

FORMATS = ["xml", "json", "yaml", "css", "sql", "text"]
WORDS = ["a", "b c", "d  e", "# f", "g: h", "- i", "j\nk", "l\n\n m\n", "", "it's", "1", "[n]", "é"]


def lexical(text, language):
    return CHUNKER.analyze(text.encode(), language).fragments[0].lexical


def random_data(rng, depth=3):
    size = rng.randrange(4)
    match rng.randrange(3) if depth else 0:
        case 1:
            return [random_data(rng, depth - 1) for _ in range(size)]
        case 2:
            return {key: random_data(rng, depth - 1) for key in rng.sample(WORDS[:6], size)}
    return rng.choice(WORDS)


def yaml_meaning(text):
    events = yaml.parse(text, yaml.BaseLoader)
    return [(type(e), getattr(e, "value", None), getattr(e, "anchor", None)) for e in events]


def xml_meaning(text):
    def meaning(element):
        texts = [element.text or "", *(child.tail or "" for child in element)]
        if len(element) and not "".join(texts).strip():
            texts = ["" if "\n" in text else text for text in texts]
        elif not len(element) and not texts[0].strip() and "\n" in texts[0]:
            texts = ["\n"]
        return element.tag, element.attrib, texts, [meaning(child) for child in element]

    return meaning(ElementTree.fromstring(text))


def assert_one_meaning_for_each_hash(language, pieces, meaning, frame, count):
    rng = random.Random(language)
    seen, joined = {}, 0
    for _ in range(count):
        text = frame.format("".join(rng.choices(pieces, k=rng.randint(1, 7))))
        try:
            value = meaning(text)
        except (yaml.YAMLError, ElementTree.ParseError, ValueError):
            continue
        first, first_value = seen.setdefault(lexical(text, language), (text, value))
        assert value == first_value, (first, text)
        joined += first != text
    assert joined > 200


def test_yaml_texts_with_one_hash_parse_alike():
    pieces = [
        "a",
        "a:",
        "- ",
        "-",
        " ",
        "  ",
        "\n",
        "\n ",
        "\n  ",
        " #c",
        "|",
        "|+\n ",
        "'",
        "[",
        "]",
    ]
    assert_one_meaning_for_each_hash("yaml", [*pieces, "&x ", "? "], yaml_meaning, "{}\n", 8000)


def test_xml_texts_with_one_hash_parse_alike():
    pieces = ["<a>", "</a>", "<b/>", "<b />", " ", "\n", "x", "<!--c-->", "&lt;", "<![CDATA[ ]]>"]
    assert_one_meaning_for_each_hash("xml", pieces, xml_meaning, "<r>{}</r>", 6000)


def test_json_texts_with_one_hash_parse_alike():
    pieces = ["1", "1", ",", " ", "\n", '"', '" "', "[]", '\\"', "//"]
    assert_one_meaning_for_each_hash("json", pieces, json.loads, "[{}]", 10000)


@pytest.mark.parametrize("flow", [False, None, True])
@pytest.mark.parametrize("style", [None, '"', "|"])
def test_yaml_dumped_at_any_indentation_has_one_hash(flow, style):
    rng = random.Random(0)
    for _ in range(40):
        data = {"top": random_data(rng)}
        options = {"default_flow_style": flow, "default_style": style, "width": 10**6}
        narrow, wide = (yaml.dump(data, indent=width, **options) for width in (2, 5))
        assert lexical(narrow, "yaml") == lexical(f"# note\n{wide}", "yaml"), narrow


@pytest.mark.parametrize("language", FORMATS)
def test_a_text_of_only_white_space_has_no_tokens(language):
    for content in (b"", b" \t\r\n\n"):
        analysis = CHUNKER.analyze(content, language)
        assert [(chunk.token_count, chunk.canonical) for chunk in analysis.fragments] == [(0, None)]


@pytest.mark.parametrize("language", FORMATS)
def test_no_byte_of_a_broken_file_is_lost(language):
    rng = random.Random(language)
    pieces = [
        *"<>/*-#'\"\\[]{}():,$&!?|=é a1\n\n",
        "<!--",
        "-->",
        "<a>",
        "</a>",
        "url(",
        "$$",
        "q'",
    ]
    hasher = Engine(installed_languages()[language])
    for _ in range(1500):
        content = "".join(rng.choices(pieces, k=rng.randint(1, 12))).encode()
        tokens = hasher.analyze(SourceText(content), defer=False, snippet=False).tokens
        assert list(violations(content, language, tokens)) == [], content


@pytest.mark.parametrize(
    ("language", "opening", "closing"),
    [("yaml", "- ", ""), ("yaml", "[", "]"), ("json", "[", "]"), ("xml", "<a>", "</a>")],
)
def test_nesting_has_no_limit(language, opening, closing):
    content = f"{opening * 5000}1{closing * 5000}".encode()
    tokens = CHUNKER.analyze(content, language).tokens
    assert len(tokens.roles) - tokens.roles.count(Role.LAYOUT) > 5000
