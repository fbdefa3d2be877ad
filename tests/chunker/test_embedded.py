"""Code in components, pages, Markdown and notebooks."""

import hashlib
import json
import textwrap

import pytest

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.stream import digest
from support.hashes import CHUNKER, statement_runs
from support.hosts import notebook

SCRIPT = 'function fee(rows) {\n  const sum = total(rows, "é \\"");\n  return sum * 2;\n}\n'
PYTHON = 'def fee(rows):\n    cost = total(rows, "é🙂 \\"")\n    return cost * 2\n'
HOSTS = [
    ("vue", f"<template>\n<p>é</p>\n</template>\n<script setup>\n{SCRIPT}</script>", "javascript"),
    ("vue", f"<script lang='ts' generic=\"T extends A<B>\">\n{SCRIPT}</script>", "typescript"),
    ("svelte", f"<b on:click={{() => a > b}}/>\n<script>{SCRIPT}</script>", "javascript"),
    ("astro", f"---\n{SCRIPT}---\n<p/>", "typescript"),
    ("astro", f'<script src="a.js" />\n<script>\n{SCRIPT}</script>', "typescript"),
    ("html", f'<!-- <script> -->\n<SCRIPT type="module">\n{SCRIPT}</SCRIPT>', "javascript"),
    ("html", f'<a title="<script>">\n<script type=text/javascript>\n{SCRIPT}', "javascript"),
    ("markdown", f'# É\n\n```js title="a"\n{SCRIPT}```\n', "javascript"),
    ("markdown", "1. a\n\n" + textwrap.indent(f"~~~{{python}}\n{PYTHON}~~~", "   "), "python"),
    ("markdown", textwrap.indent(f"```py\n{PYTHON}```\n", "> "), "python"),
    ("markdown", f"````vue\n<script>\n{SCRIPT}</script>\n````\n", "javascript"),
    ("jupyter", notebook("%matplotlib inline\n!ls\n" + PYTHON), "python"),
    ("jupyter", notebook("a = 1", "%%time\n" + PYTHON, ensure_ascii=False), "python"),
    ("jupyter", notebook("%%javascript\n" + SCRIPT), "javascript"),
]


@pytest.mark.parametrize(("host", "text", "language"), HOSTS, ids=[case[0] for case in HOSTS])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_function_has_its_plain_hashes_at_the_hosts_lines(
    host, text, language, encoding, line_end
):
    content = text.replace("\n", line_end).encode(encoding)
    whole, function = CHUNKER.analyze(content, host).fragments
    code = PYTHON if language == "python" else SCRIPT
    plain = CHUNKER.analyze(code.encode(), language).fragments[1]
    assert (function.symbol, function.language, whole.has_errors) == ("fee", language, False)
    assert (function.lexical, function.canonical) == (plain.lexical, plain.canonical)
    lines = text.split("\n")
    assert "fee(rows)" in lines[function.begin_line - 1]
    assert function.end_line - function.begin_line == plain.end_line - 1
    shown = SourceText(content).between(function.begin_byte, function.end_byte)
    assert (shown[:3], shown[-1]) == (code[:3], code.strip()[-1])
    stored = content[function.begin_byte : function.end_byte]
    assert function.exact == hashlib.sha256(stored).hexdigest()
    forms = CHUNKER.normal_forms(content, host)
    assert [digest(form.lexical) for form in forms] == [whole.lexical, function.lexical]


def test_a_deferred_canonical_hash_is_completed():
    content = notebook(PYTHON).encode()
    _, deferred = CHUNKER.analyze(content, "jupyter", defer_canonical=True).fragments
    _, plain = CHUNKER.analyze(PYTHON.encode(), "python", defer_canonical=True).fragments
    assert deferred.canonical_key == plain.canonical_key is not None
    assert CHUNKER.canonical_hashes(content, "jupyter", [deferred]) == CHUNKER.canonical_hashes(
        PYTHON.encode(), "python", [plain]
    )


def test_templates_and_styles_are_lines_and_data_is_nothing():
    page = """\
<p>a <!-- b --></p>
<script type="application/ld+json">{"c": 1}</script>
<style lang="scss">
d { // e
}
</style>"""
    assert [[line.replace(" ", "") for line in run] for run in statement_runs(page, "html")] == [
        ["<p>a</p>", '<scripttype="application/ld+json">'],
        ["</script>", '<stylelang="scss">'],
        ["d{", "}"],
        ["</style>"],
    ]


def test_only_the_code_cells_of_a_notebook_count():
    cells = json.loads(notebook("a = 1"))
    cells["cells"][0]["outputs"] = [{"text": PYTHON.splitlines(True), "source": PYTHON}]
    cells["cells"].append({"cell_type": "markdown", "source": PYTHON})
    content = json.dumps(cells).encode()
    analysis = CHUNKER.analyze(content, "jupyter")
    (whole,) = analysis.fragments
    assert (list(analysis.tokens.texts), whole.token_count) == (["a", "=", "1"], 3)
    assert whole.lexical == CHUNKER.analyze(content, "json").fragments[0].lexical


@pytest.mark.parametrize(
    ("host", "text", "has_errors"),
    [
        ("vue", "<script>function f() { g(; }</script>", True),
        ("html", "<script>function f() { {% g %} }</script>", False),
        ("markdown", "```js\nfunction f() { g(...) }\n```", False),
        ("jupyter", '{"cells": [\n<<<<<<< HEAD\n', True),
        ("jupyter", "[1]", True),
    ],
)
def test_an_error_counts_only_where_code_must_parse(host, text, has_errors):
    fragments = CHUNKER.analyze(text.encode(), host).fragments
    assert any(fragment.has_errors for fragment in fragments) == has_errors
