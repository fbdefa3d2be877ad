"""What a formatter changes is no difference, and what it would never change is one."""

import pytest

from clonegraph._match.criteria import similarity
from clonegraph._match.differences import differences
from clonegraph._match.formatting import is_reformatted
from support.near import TOTAL, first

AROUND = {
    "tsx": "function f(a, b) {{\n{}\n}}",
    "python": "def f(a, b):\n    {}\n    return b",
    "ruby": "def f(a)\n{}\nend",
    "php": "<?php function f($a) {{ {} }}",
    "go": "func f() {{\n{}\n}}",
    "rust": "fn f() {{ {} }}",
    "java": "class A {{ void f() {{ {} }} }}",
}


def pair(language, old, new):
    return (first(AROUND[language].format(code), language) for code in (old, new))


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("tsx", "g('a', 'it\\'s')", """g("a", "it's")"""),
        ("tsx", "g()\nh()", "g();\nh();"),
        ("tsx", "g()\n;[a].map(h)", "g();\n[a].map(h);"),
        ("tsx", "if (a) g()\nelse h()", "if (a) g(); else h();"),
        ("tsx", "g([a, b], {a})", "g([a, b,], {a,},)"),
        ("tsx", "let c: {a: A, b?: B}", "let c: {a: A; b?: B;}"),
        ("tsx", "g({'on': () => a, 'on:b': () => b})", 'g({on: () => a, "on:b": () => b})'),
        ("tsx", "g(x => x)", "g((x) => x)"),
        ("tsx", "return a && b || c", "return (\n(a && b) || c\n)"),
        ("tsx", "g({'key': 1.50, b: 0XFF}, new Date)", "g({key: 1.5, b: 0xff}, new Date())"),
        ("tsx", "return <p>one two <b/></p>", 'return (<p>\none\ntwo{" "}\n<b/>\n</p>)'),
        ("python", "g('a', f'{a}b', [a,], b,)", 'g("a", f"{a}b", [a], b)'),
        ("ruby", "g('a'); h", 'g("a")\nh'),
        ("php", "g('a',);", 'g("a");'),
        ("go", "g(a,\nb,\n)", "g(a, b)"),
    ],
)
def test_formatting_is_no_difference(language, old, new):
    a, b = pair(language, old, new)
    assert is_reformatted(a, b) and is_reformatted(b, a)
    assert [difference.kind for difference in differences(a, b)] == ["formatting"]
    assert similarity(a, b).score == (1 if language == "python" else 0.99)


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("tsx", "return\ng()", "return g()"),
        ("tsx", "for (;a;) {}", "for (a;;) {}"),
        ("tsx", "for (a;;b) {}", "for (a;b;) {}"),
        ("tsx", "g([a,,])", "g([a,])"),
        ("tsx", "g((a + b) * c)", "g(a + b * c)"),
        ("tsx", "g(a - (b - c))", "g(a - b - c)"),
        ("tsx", "g((a, b))", "g(a, b)"),
        ("tsx", "g((a || b).c)", "g(a || b.c)"),
        ("tsx", "g((a ? b : c) ? d : e)", "g(a ? b : c ? d : e)"),
        ("tsx", "g(() => ({}))", "g(() => {})"),
        ("tsx", "g('${a}')", "g(`${a}`)"),
        ("tsx", "g(1)", "g('1')"),
        ("python", "g((a,))", "g((a))"),
        ("python", "g(a[b,])", "g(a[b])"),
        ("python", "g(r'\\n')", "g('\\n')"),
        ("ruby", "g('#{a}')", 'g("#{a}")'),
        ("php", "g('\\n');", 'g("\\n");'),
        ("rust", "g()", "g();"),
        ("java", "g('a');", 'g("a");'),
    ],
)
def test_what_changes_the_meaning_is_not_formatting(language, old, new):
    a, b = pair(language, old, new)
    assert not is_reformatted(a, b)
    assert all(
        found.kind != "formatting" and found.from_ != found.to for found in differences(a, b)
    )


def test_formatting_and_docstrings_neither_lower_a_score_nor_join_the_list():
    edited = TOTAL.replace("16", "8")
    restyled = edited.replace('"', "'").replace(", 2)", ", 2,)")
    restyled = restyled.replace(":\n", ':\n    """The sum, with tax."""\n', 1)
    original = first(TOTAL)
    assert similarity(original, first(restyled)) == similarity(original, first(edited))
    assert [(d.from_, d.to, d.line) for d in differences(original, first(restyled))] == [
        ("16", "8", 7)
    ]


def test_a_formatter_does_not_reword_a_docstring():
    assert not is_reformatted(*pair("python", '"""Add."""', '"""Subtract."""'))
    assert is_reformatted(*pair("python", "''' Add. '''", '"""Add."""'))
