"""The statements that blocks are made of."""

from dataclasses import replace

import pytest

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.engine import Engine
from clonegraph.plugins.chunks_embeddings.languages import java
from support.hashes import CHUNKER, SAMPLES

CODE = [name for name, text in SAMPLES.items() if CHUNKER.analyze(b"", name).is_code]


def triples(tokens):
    numbers = tokens.statements
    return list(zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True))


def runs(tokens):
    """Each run as its statements between bars, with no layout."""
    found = {}
    for first, stop, run in triples(tokens):
        found.setdefault(run, []).append("".join("".join(tokens.texts[first:stop]).split()))
    return [" | ".join(statements) for statements in found.values()]


# fmt: off
RUNS = [
    ("python", '"doc"\na()\nimport b\n@c\ndef d():\n  "doc"\n  e; f\nif g: h\nelse: i',
     ["a()", '@cdefd():"doc"e;f | ifg:helse:i', "e; | f", "h", "i"]),
    ("javascript", 'import a from "a"; const b = require("b"); export let c; class D { e = 1; }',
     ["exportletc; | classD{e=1;}", "e=1;"]),
    ("javascript", "switch (a) { case 1: b; c; default: d }",
     ["switch(a){case1:b;c;default:d}", "case1:b;c; | default:d", "b; | c;", "d"]),
    ("typescript", "class A { @b c() {} d = 1 }", ["classA{@bc(){}d=1}", "@bc(){} | d=1"]),
    ("c", "int a;\n#include <b>\n#define C 1\nstruct d { int e; };",
     ["inta;", "#defineC1 | structd{inte;};", "inte;"]),
    ("cpp", "using namespace a; class B { int c; public: int d; };",
     ["classB{intc;public:intd;};", "intc; | intd;"]),
    ("csharp", "using A; switch (b) { case 1: c(); break; }",
     ["switch(b){case1:c();break;}", "case1:c();break;", "c(); | break;"]),
    ("csharp", "#if A\nusing B;\n#endif\nusing C;\n#if D\n#endif\n",
     ["#ifA", "#endif", "#ifD | #endif"]),
    ("java", "package a; import b; class C { { try { d(); } finally {} } }",
     ["classC{{try{d();}finally{}}}", "{try{d();}finally{}}", "try{d();}finally{}", "d();"]),
    ("go", 'package a\nimport "b"\nfunc c() { switch d {\ncase 1: e(); f() } }',
     ["funcc(){switchd{case1:e();f()}}", "switchd{case1:e();f()}", "case1:e();f()", "e(); | f()"]),
    ("rust", "use a; mod b; #[c] fn d() { e! {\nf;\ng;\n} }",
     ["#[c]fnd(){e!{f;g;}}", "e!{f;g;}", "f; | g;"]),
    ("ruby", 'require "a"\nb <<C\nd\nC\ne do |f| g end', ["b<<CdC | edo|f|gend", "g"]),
    ("php", '<?php namespace A; use B; require "c"; d(); e();', ["d(); | e();"]),
    ("bash", ". a\nb &\nif c; then d; else e; fi", ["b& | ifc;thend;elsee;fi", "d;", "e;"]),
    ("kotlin", "package a\nimport b\nval c = d { e -> f\ng }", ["valc=d{e->fg}", "f | g"]),
    ("swift", "import A\nb { c in d\ne }", ["b{cinde}", "d | e"]),
    ("scala", "package a\nimport b.c\ndef d =\n  e\n  f", ["defd=ef", "e | f"]),
]
# fmt: on


@pytest.mark.parametrize(("language", "text", "expected"), RUNS)
def test_runs_hold_whole_statements_and_no_imports(language, text, expected):
    assert runs(CHUNKER.analyze(text.encode(), language).tokens) == expected


@pytest.mark.parametrize("language", CODE)
def test_statements_nest_and_come_in_order_however_a_file_is_cut_short(language):
    text = SAMPLES[language]
    for part in (text, text[: len(text) * 2 // 3], text[len(text) // 3 :]):
        tokens = CHUNKER.analyze_snippet(part.encode(), language).tokens
        around, ends = [(0, len(tokens.texts))], {}
        assert tokens.statements
        for first, stop, run in triples(tokens):
            while around[-1][1] <= first:
                around.pop()
            assert around[-1][0] <= first < stop <= around[-1][1]
            assert ends.get(run, 0) <= first
            around.append((first, stop))
            ends[run] = stop


def test_a_snippet_has_no_statement_of_what_was_put_around_it():
    assert runs(CHUNKER.analyze_snippet(b"a(); b();", "php").tokens) == ["a(); | b();"]


def test_each_line_that_does_not_parse_is_a_statement():
    assert runs(CHUNKER.analyze(b") ] ,\n] ) )\n", "javascript").tokens) == [")], | ]))"]


def test_a_language_that_declares_nothing_gets_the_usual_bodies_and_imports():
    engine = Engine(replace(java.LANGUAGE, bodies=None, not_statements=None))
    text = SourceText(b"import a; class B { void c() { d(); } }")
    tokens = engine.analyze(text, defer=False, snippet=False).tokens
    assert runs(tokens) == ["classB{voidc(){d();}}", "voidc(){d();}", "d();"]
