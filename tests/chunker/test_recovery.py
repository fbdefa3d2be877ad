"""A syntax error costs as little as it can."""

import re
from textwrap import indent

import pytest

from support.hashes import SAMPLES, chunks

BRACES = "@ f() {\n  a(1);\n}\n\n@ broken() {\n  BAD\n}\n\n@ g() {\n  b(2);\n}\n"


def members(keyword, before="class A {\n", after="}\n"):
    return before + indent(BRACES.replace("@ ", f"{keyword} ".lstrip()), "  " * bool(after)) + after


# fmt: off
TEXTS = {
    "python": "class A:\n  def f():\n    a(1)\n  def broken():\n    BAD\n\n  def g():\n    b(2)\n",
    "ruby": "class A\n  def f\n    a(1)\n  end\n  def broken\n    BAD\n  end\n"
            "  def g\n    b(2)\n  end\nend\n",
    "javascript": members(""), "typescript": members(""), "tsx": members(""),
    "java": members("void"), "csharp": members("void"), "cpp": members("void", after="};\n"),
    "c": members("void", "", ""), "go": members("func", "package a\n", ""),
    "rust": members("fn", "impl A {\n"), "php": members("function", "<?php\nclass A {\n"),
    "kotlin": members("fun"), "swift": members("func"), "scala": members("def"),
    "bash": members("function", "", "").replace("(1)", " 1").replace("(2)", " 2"),
}
# fmt: on


def intact(text, language):
    return {
        it.symbol: (it.kind, it.parent_symbol, it.lexical, it.canonical)
        for it in chunks(text, language)
        if it.symbol in ("f", "g") and not it.has_errors
    }


@pytest.mark.parametrize("error", ["c(d, [1, 2", "if (c) {", "c = = )", 'c("d'])
@pytest.mark.parametrize("language", TEXTS)
def test_the_functions_beside_an_error_are_as_they_were(language, error):
    expected = intact(TEXTS[language].replace("BAD", "c;"), language)
    text = TEXTS[language].replace("BAD", error)
    found = intact(text, language)
    assert len(expected) == 2
    assert found == expected
    assert all(it.has_errors for it in chunks(text, language) if it.symbol in ("<file>", "broken"))


def test_a_function_whose_last_line_is_broken_still_holds_that_line():
    text = "def broken():\n    a()\n    b([1  # c\n\ndef g():\n    pass\n"
    _, broken, g = chunks(text, "python")
    assert (broken.end_line, broken.has_errors, broken.canonical) == (3, True, None)
    assert broken.lexical != chunks(text.replace("1", "2"), "python")[1].lexical
    assert broken.lexical == chunks(text.replace("# c", ""), "python")[1].lexical
    assert (g.symbol, g.has_errors) == ("g", False)


@pytest.mark.parametrize(
    ("language", "function"),
    [
        ("kotlin", 'fun f(v: A) {\n  g($$"$a ${b $$c", v)\n}'),
        ("kotlin", "fun f(v: A) = when (a) {\n  is B if v > 0 -> g()\n  else if v < 0 -> h()\n}"),
        ("kotlin", "context(a: B)\nfun f(v: A) {\n  g(v)\n}"),
        ("javascript", "function f<T: A>(v: ?T, a?: {| +b: C<> |}) {\n  if (v) { g((v: any)) }\n}"),
        ("swift", "func f(_ v: A) {\n  g(v, .success(()))\n}"),
    ],
)  # fmt: skip
def test_syntax_that_the_grammar_lacks_is_read(language, function):
    text = f"{SAMPLES[language]}\n{function}\n"
    file, *others, found = chunks(text, language)
    assert (found.symbol, file.has_errors) == ("f", False)
    assert [it.canonical for it in others] == [
        it.canonical for it in chunks(SAMPLES[language], language)[1:]
    ]
    assert found.canonical == chunks(re.sub(r"\bv\b", "w", function), language)[1].canonical


def test_a_name_in_a_multi_dollar_string_is_kept():
    a, b = (chunks(f'fun f({v}: A) = $$"$$a" + {v}\n', "kotlin")[1] for v in "ab")
    assert a.canonical != b.canonical


def test_a_statement_is_never_taken_for_a_method():
    text = "class A {\n  m(a b c) ] {\n  if (a) { b() }\n  while (a) { b() }\n}"
    assert {it.symbol for it in chunks(text, "javascript")}.isdisjoint({"if", "while"})
    assert chunks("class A { if(a) {} }", "javascript")[-1].symbol == "if"
