"""Languages with no grammar: their detection, tokens and lines."""

import random

import pytest
from pygments.lexers import get_all_lexers

from clonegraph.model import Role
from clonegraph.plugins.chunks_embeddings.lexed.table import lexed_languages
from support.hashes import CHUNKER, statement_runs

LUA = """\
local audit = require("audit")
-- Fees, in €.
local function fee(rows, limit)
  local total = 0  -- so far
  for _, row in ipairs(rows) do
    total = total + row.weight * rate(limit, "é  x")
  end
  return audit:record(total)
end
"""


@pytest.mark.parametrize(
    ("path", "content", "language"),
    [
        ("a.LUA", b"", "lua"),
        ("run", b"#!/usr/bin/env perl\n", "perl"),
        ("run.tcl", b"#!/bin/sh\n", "bash"),
        ("a/CMakeLists.txt", b"", "cmake"),
        ("Dockerfile.dev", b"", "dockerfile"),
        ("dockerfile.md", b"", "markdown"),
        ("a.m", b'#import "a.h"\n', "objectivec"),
        ("a.m", b"function y = f(x)\n", "matlab"),
        ("de.ts", b'\xef\xbb\xbf<?xml version="1.0"?>\n<TS/>', "xml"),
        ("de.ts", b"<T>(x: T) => x", "typescript"),
        ("ci.yml", b"", "yaml"),
        ("config/locales/de.yml", b"", "yamldata"),
        ("conda-lock.yml", b"", "yamldata"),
        ("i18n/de.json5", b"", "json"),
        ("app.properties", b"", "properties"),
        ("Labels_pt_BR.properties", b"", "text"),
        ("locales/load.lua", b"", "lua"),
        *((name, b"", "text") for name in ("i18n/de.toml", ".terraform.lock.hcl", "a.csv", "a.po")),
        ("clonegraph-allowed.toml", b"", "text"),
    ],
)
def test_a_language_with_no_grammar_is_told_by_its_path(path, content, language):
    assert CHUNKER.detect(path, content) == language


def test_pygments_has_every_lexer_and_no_pattern_has_two_languages():
    aliases = {alias for _, names, _, _ in get_all_lexers() for alias in names}
    assert {language.lexer for language in lexed_languages()} <= aliases
    patterns = [pattern for language in lexed_languages() for pattern in language.patterns]
    assert len(patterns) == len(set(patterns))


def test_odin_is_the_programming_language_and_not_pygments_data_notation():
    text = 'import "core:fmt"\n// Fees.\nfee :: proc(n: int) {\n    n--  /* so far */\n}\n'
    assert statement_runs(text, "odin") == [["fee :: proc ( n : int ) {", "n --", "}"]]


def test_lines_are_statements_without_comments_and_imports():
    assert statement_runs(LUA, "lua") == [
        [
            "local function fee ( rows , limit )",
            "local total = 0",
            "for _ , row in ipairs ( rows ) do",
            'total = total + row . weight * rate ( limit , "é  x" )',
            "end",
            "return audit : record ( total )",
            "end",
        ]
    ]


@pytest.mark.parametrize(
    ("language", "text", "runs"),
    [
        ("dart", "a();\nimport 'b.dart';\nc();", [["a ( ) ;"], ["c ( ) ;"]]),
        ("haskell", "import A (\n  b,\n  c)\nd = 1\n", [["d = 1"]]),
        ("perl", "use strict;\nopen(F, $a);\n", [["open ( F , $ a ) ;"]]),
        ("scss", "@use 'a';\nb { // c\n  @include d;\n}", [["b {", "@include d ;", "}"]]),
        ("lua", "a = [[x\ny]] b()\nc()\n", [["a = [[x\ny]] b ( )", "c ( )"]]),
        ("yaml", "include: a # b\nc:\n  - d\n", [["include : a", "c :", "- d"]]),
        ("yaml", "# a\n{{ if .b }}\nc: 1\n", [["{{ if . b }}", "c : 1"]]),
        ("sql", "-- a\nSELECT b\nFROM c;", [["SELECT b", "FROM c ;"]]),
        *((name, '{"a": 1,\n"b": 2}', []) for name in ("json", "text", "yamldata", "markdown")),
    ],
)
def test_the_runs_of_lines(language, text, runs):
    found = statement_runs(text, language)
    assert [[line.replace(" ", "") for line in run] for run in found] == [
        [line.replace(" ", "") for line in run] for run in runs
    ]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("lua", "v = g(o.m, 'k') + o.h(1)"),
        ("dart", "var v = g(o.m, 'k') + o.h(1);"),
        ("julia", 'v = g(o.m, "k") + o.h(1)'),
        ("elixir", 'v = g(o.m, "k") + o.h(1)'),
        ("haskell", 'v = g o 1 + h o "k"'),
        ("scheme", '(g v (h o 1 "k"))'),
    ],
)
def test_names_that_are_called_or_selected_are_not_variables(language, text):
    tokens = CHUNKER.analyze(f"\n  {text}\n".encode(), language).tokens
    roles = dict(zip((text.strip("'\"") for text in tokens.texts), tokens.roles, strict=True))
    assert [roles[word] for word in "ghok1"] == [
        *(Role.CALL, Role.CALL, Role.VARIABLE, Role.LITERAL, Role.LITERAL)
    ]
    assert (roles["v"], roles.get("m", Role.MEMBER)) == (Role.VARIABLE, Role.MEMBER)


def test_a_command_in_yaml_counts_as_its_words_and_keeps_its_spaces():
    texts = CHUNKER.analyze(b"run: make  A=1 b", "yaml").tokens.texts
    assert list(texts[1:-1]) == ["run", ":", "make  ", "A", "=", "1 ", "b"]


@pytest.mark.parametrize(
    ("language", "format"),
    [
        *((name, "text") for name in ("lua", "toml", "scss", "vue", "markdown")),
        *(("xslt", "xml"), ("json5", "json"), ("yaml", "yamldata")),
    ],
)
def test_a_file_has_the_hashes_of_its_format(language, format):
    ours, plain = (CHUNKER.analyze(LUA.encode(), name).fragments[0] for name in (language, format))
    assert (ours.exact, ours.lexical, ours.canonical) == (plain.exact, plain.lexical, None)


@pytest.mark.parametrize("language", ["lua", "perl", "fortranfixed", "erb", "robotframework"])
def test_every_token_is_the_text_at_its_offset_however_broken_the_file(language):
    rng = random.Random(1)
    for _ in range(40):
        words = [*LUA.split(" "), "'", '"', "\n", "\t", "<%", "\0"]
        source = " ".join(rng.choices(words, k=30)).encode()
        tokens = CHUNKER.analyze(source, language).tokens
        end = 0
        for start, text, role in zip(tokens.starts, tokens.texts, tokens.roles, strict=True):
            if role != Role.LAYOUT:
                assert text and start >= end and source.startswith(text.encode(), start)
                end = start + len(text.encode())
