"""Code out of its file hashes as it does inside it."""

import textwrap

import pytest

from clonegraph.plugins.chunks_embeddings.chunker import (
    TreeSitterChunker,
    _compute_semantic_hash,
    semantic_hash,
)

CHUNKER = TreeSitterChunker()

MEMBERS = [
    ("python", "class A:\n", "@d\n@e\ndef f(self, a):\n    if a:\n        g()\n    return a", ""),
    ("javascript", "class A {\n", "f(a)\n{\n  g(a)\n  return this.f(a)\n}", "\n}"),
    ("javascript", "o = {\n", "f: function (a) {\n  return a\n}", "\n}"),
    ("typescript", "class A {\n", "@d()\nprivate async f(a: T) {\n  return a\n}", "\n}"),
    ("java", "class A {\n", "A(int a) {\n  this.a = a;\n}", "\n}"),
    ("cpp", "class A {\n", "explicit A(int a) : a_(a) {\n}", "\n};"),
    ("csharp", "class A {\n", "public A(int a) : base(a) {\n}", "\n}"),
    ("go", "package p\n", "func (t *T) f(a int) {\n\tg(a)\n\tt.f(a)\n}", ""),
    ("rust", "impl A {\n", "fn f(&self, a: u8) {\n  self.f(a)\n}", "\n}"),
    ("ruby", "class A\n", "def f(a)\n  g a\n  f(a)\nend", "\nend"),
    ("php", "<?php\n", "function f($a) {\n  return f($a);\n}", ""),
    ("php", "<?php class A {\n", "public function f($a) {\n  return $a;\n}", "\n}"),
    ("kotlin", "class A {\n", "@D(E::class)\noverride fun f(a: Int) {\n  g(a)\n}", "\n}"),
    ("swift", "class A {\n", "init(_ a: Int) {\n  self.a = a\n}", "\n}"),
    ("scala", "object A:\n", "def f(a: Int) =\n  g(a)\n  a", ""),
]


@pytest.mark.parametrize("is_indented", [True, False], ids=["indented", "cut at its first byte"])
@pytest.mark.parametrize(("language", "before", "member", "after"), MEMBERS)
def test_a_member_alone_hashes_as_in_its_file(language, before, member, after, is_indented):
    indented = textwrap.indent(member, "    ")
    in_file = CHUNKER.analyze((before + indented + after).encode(), language).fragments[-1]
    snippet = indented if is_indented else indented.lstrip()

    analysis = CHUNKER.analyze_snippet(snippet.encode(), language)

    file, alone = analysis.fragments
    assert not file.has_errors
    assert (alone.symbol, alone.lexical) == (in_file.symbol, in_file.lexical)
    assert alone.canonical == in_file.canonical is not None
    assert (alone.begin_byte, alone.end_byte) == (4 * is_indented, len(snippet))
    assert (alone.begin_line, alone.end_line) == (1, member.count("\n") + 1)
    assert (alone.first_token, alone.end_token) == (0, len(analysis.tokens.texts))
    assert analysis.tokens.starts[0] == alone.begin_byte
    assert alone.parent_symbol in (None, "T")
    assert _compute_semantic_hash(snippet, language) == in_file.lexical


def test_several_methods_are_each_a_chunk():
    fragments = CHUNKER.analyze_snippet(b"a() {}\nb() {}", "javascript").fragments
    assert [(it.symbol, it.has_errors) for it in fragments[1:]] == [("a", False), ("b", False)]


def test_a_statement_is_not_taken_for_a_method():
    (file,) = CHUNKER.analyze_snippet(b"if (a) { b() }", "javascript").fragments
    assert not file.has_errors


@pytest.mark.parametrize("language", ["python", "javascript", "java", "c", "php"])
def test_a_snippet_that_parses_nowhere_has_errors(language):
    assert CHUNKER.analyze_snippet(b"f(a { ] return", language).fragments[0].has_errors


def test_a_coding_line_does_not_decode_a_str_again():
    code = "def f(): return 'é'"
    assert semantic_hash(f"# coding: latin-1\n{code}", "python") == semantic_hash(code, "python")
