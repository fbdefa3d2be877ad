"""Python's canonical form, against `ast.unparse` and the compiler's own symbol tables."""

import ast
import gc
import random
import re
import symtable
import sys
import warnings

import pytest

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.canonical.python import canonical_forms
from support.hashes import CHUNKER, FIXTURES, STANDARD_MODULES, chunks, python_forms

SYNTAX = FIXTURES / "python" / "syntax.py"
SOURCES = pytest.mark.parametrize("path", [SYNTAX, *STANDARD_MODULES[2:]], ids=lambda p: p.name)
WORD = re.compile(r"\$?\w+")
_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class Plain(ast.NodeTransformer):
    """Takes out what the form drops or spells in its own way."""

    def generic_visit(self, node):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
        return super().generic_visit(node)

    def visit_JoinedStr(self, node):
        return ast.Name("formatted")

    def visit_Constant(self, node):
        is_rare = isinstance(node.value, str) and not node.value.isascii()
        return ast.Name("rare") if is_rare else ast.Constant(node.value)

    def visit_alias(self, node):
        return ast.alias(node.name, node.asname or (None if node.name == "*" else "alias"))


@SOURCES
def test_the_form_is_what_ast_unparse_writes_but_for_the_names_of_locals(path):
    expected = ast.unparse(Plain().visit(ast.parse(path.read_bytes())))
    form = python_forms(expected)[0]
    assert WORD.sub("x", form) == WORD.sub("x", expected)
    meanings = {}
    for word, original in zip(WORD.findall(form), WORD.findall(expected), strict=True):
        assert original == (meanings.setdefault(word, original) if word[0] == "$" else word)
    assert meanings


def test_f_strings_and_rare_characters_keep_their_values():
    for literal in [
        r"""f'{a!r:>{b}.{b}} {{c}} \' " \\ \n é 🙂'""",
        r"""f'{ {1: 2}[1] }{(lambda: 1)()}{a:}{b=}' "\ud800 \x00 {}" """,
        r"""'\u1e9e \U0001fae8 \x7f \xad', b'\xff', 1e999, -1e999j, 0x10""",
    ]:
        form = python_forms(f"value = {literal}\n")[0]
        assert form.isascii()
        values = [{"a": "x", "b": 3}, {"a": "x", "b": 3}]
        exec(f"value = {literal}", values[0])
        exec(form, values[1])
        assert values[0]["value"] == values[1]["value"]


def random_expression(rng, depth):
    a, b = rng.choices("abcf", k=2)
    if not depth or rng.random() < 0.4:
        return a
    x, y = (random_expression(rng, depth - 1) for _ in range(2))
    return rng.choice(
        [f"(lambda {a}={x}: {y})", f"({x} for {a} in {y} if {b})", f"({a} := {x})", f"{x}({y}).{a}"]
    )


def random_block(rng, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        (a, b), x = rng.choices("abcf", k=2), random_expression(rng, 2)
        simple = [x, f"{a} = {x}", f"{a} += {b}", f"del {a}", f"{a}: {b}", f"({a}): {b}"]
        simple += [f"global {a}", f"nonlocal {a}", f"import m as {a}"]
        headers = [f"def {a}({b}={x}):", f"@{x}\ndef {a}(*{b}: {a}):", f"class {a}({b}):"] * 2
        headers += [f"for {a} in {x}:", f"with {x} as {a}:", f"try: pass\nexcept {b} as {a}:"]
        if depth and rng.random() < 0.5:
            lines += rng.choice(headers).split("\n")
            lines += [f"    {line}" for line in random_block(rng, depth - 1)]
        else:
            lines.append(rng.choice(simple))
    return lines


def symbols(table):
    """Each scope's names, without any number, with all that the compiler knows of them."""
    facts = [
        (s.get_name()[0], s.is_local(), s.is_global(), s.is_free(), s.is_referenced())
        for s in table.get_symbols()
        # Less those that a class only hands on, which share an entry with its own of that name.
        if not s.is_free() or s.is_referenced() or s.is_nonlocal()
    ]
    return sorted(facts), [symbols(child) for child in table.get_children()]


def function_locals(table):
    if isinstance(table, symtable.Function):
        yield from (s.get_name() for s in table.get_symbols() if s.is_local())
    for child in table.get_children():
        yield from function_locals(child)


def test_renaming_agrees_with_the_compilers_scopes_on_random_programs():
    rng = random.Random(0)
    checked = 0
    while checked < 500:
        text = "def f(a):\n" + "".join(f"    {line}\n" for line in random_block(rng, 3))
        try:
            original = symtable.symtable(text, "", "exec")
        except SyntaxError:
            continue
        checked += 1
        names = iter(WORD.findall(ast.unparse(ast.parse(text))))

        def numbered(word, names=names):
            name = next(names)
            return name + word[0][1:] if word[0][0] == "$" and word[0] != "$0" else name

        form = WORD.sub(numbered, python_forms(text)[1])
        renamed = symtable.symtable(form, "", "exec")
        assert symbols(renamed) == symbols(original), f"{text}\n{form}"
        assert not {*function_locals(renamed)} & {*"abcf"}, f"{text}\n{form}"


def test_a_function_has_one_form_wherever_it_stands():
    lines = ["@wraps(a)", "def f(self, b=a):", "    return [a + c for c in b], '''x"]
    forms = set()
    for before, margin in [
        ("", ""),
        ("a = 1\n", ""),
        ("def outer(a):\n", "  "),
        ("class K:\n", "\t"),
        ("class K:\n def m(self, a):\n  if a:\n", "   "),
        ("print 'not Python 3'\nclass K:\n", "    "),
    ]:
        text = before + "".join(f"{margin}{line}\n" for line in lines) + " y'''\n"
        forms.add(python_forms(text)[-1])
    assert forms == {"@wraps(a)\ndef $0($1, $2=a):\n    return ([a + $3 for $3 in $2], 'x\\n y')"}


def test_a_method_cut_out_of_its_class_keeps_its_hash():
    method = "@cache\n    def open(self, n):\n        return open(n) or self.open(n - 1)"
    in_class = chunks(f"class K:\n    {method}\n", "python")[-1].canonical
    for snippet in (method, f"    {method}\n", method.replace("\n    ", "\n")):
        assert (
            CHUNKER.analyze_snippet(snippet.encode(), "python").fragments[-1].canonical == in_class
        )


@SOURCES
def test_a_definition_parsed_by_itself_has_the_form_that_its_file_gives_it(path):
    text = SourceText(path.read_bytes())
    fragments = CHUNKER.analyze(text.content, "python", defer_canonical=True).fragments
    forms = canonical_forms(text, fragments)
    assert None not in forms
    assert [canonical_forms(text, [fragment])[0] for fragment in fragments[1:]] == forms[1:]
    assert canonical_forms(text, fragments, {2}) == [None, None, forms[2], *[None] * len(forms[3:])]


@SOURCES
def test_equal_forms_have_equal_keys(path):
    texts = path.read_text("utf-8"), ast.unparse(ast.parse(path.read_bytes()))
    one, other = (
        CHUNKER.analyze(text.encode(), "python", defer_canonical=True).fragments for text in texts
    )
    assert python_forms(texts[0]) == python_forms(texts[1])
    assert [chunk.canonical_key for chunk in one] == [chunk.canonical_key for chunk in other]
    assert len({chunk.canonical_key for chunk in one}) > 0.7 * len(one)


@pytest.mark.parametrize(
    "spellings",
    [
        ('f"{a}+{b}"', 'f"{a}" f"+{b}"'),
        ('f"{a}if{b:{c}}"', 'f"{a}" "if" f"{b:{c}}"'),
        ('f"{a=}.{b}"', 'f"a={a!r}.{b}"'),
        ("0x10 + 1.0", "16 + 1."),
    ],
)
def test_two_spellings_of_a_literal_have_one_key(spellings):
    texts = [f"def f(a, b, c):\n    return {spelling}\n" for spelling in spellings]
    one, other = (
        CHUNKER.analyze(text.encode(), "python", defer_canonical=True).fragments for text in texts
    )
    assert python_forms(texts[0]) == python_forms(texts[1])
    assert one[1].canonical_key == other[1].canonical_key


def test_syntax_that_this_python_lacks_costs_only_the_definitions_that_hold_it():
    text = "class K:\n    def old(self):\n        print 'x'\n    def new(self):\n        pass\n"
    analysis = CHUNKER.analyze(text.encode(), "python")
    assert [chunk.symbol for chunk in analysis.fragments if chunk.canonical] == ["new"]
    assert analysis.missing_canonical == 2


LONG = {
    "sum": "def f(a):\n    return " + " + ".join(["a"] * 1200),
    "calls": "def f(a):\n    return a" + ".b()" * 600,
    "elif": "def f(a):\n    if a: pass\n" + "    elif a: pass\n" * 1200,
    "digits": "def f(a):\n    return 0x" + "f" * 5000,
}


@pytest.mark.parametrize("name", LONG)
def test_long_code_gets_one_hash_however_deep_the_callers_stack_is(name):
    def from_depth(depth):
        return from_depth(depth - 1) if depth else chunks(LONG[name], "python")[1].canonical

    limit = sys.getrecursionlimit()
    assert from_depth(0) is not None
    assert from_depth(limit - 150) == from_depth(0)
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    "value",
    ["+".join("a" * 20000), "-" * 20000 + "a", "(" * 500 + "a" + ")" * 500],
    ids=["sum", "signs", "parentheses"],
)
def test_code_past_the_parsers_limits_has_no_hash_and_harms_no_other(value):
    text = f"def f(a):\n    return {value}\ndef g(a):\n    return a\n"
    assert python_forms(text)[1:] == [None, "def $0($1):\n    return $1"]


def test_parsing_neither_warns_nor_changes_the_interpreter():
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        assert python_forms("def f(a): return '\\d'")[1] == "def $0($1):\n    return '\\\\d'"
        assert warnings.filters == filters
    assert gc.isenabled()
