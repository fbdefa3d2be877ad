import itertools

import pytest

from clonegraph._core.alphabet import character, verbatim
from clonegraph._core.plugins import chunker
from clonegraph._core.tokens import compact
from clonegraph._match.criteria import Criteria, similarity
from clonegraph._match.scorer import DEFAULT_THRESHOLD, edit_count
from clonegraph.model import Role
from support.near import FETCH, TOTAL, analysed, families, first, in_class, near_score


def near(a, b, threshold=DEFAULT_THRESHOLD, **where):
    return near_score(first(a, **where), first(b, **where), threshold)


def test_compact_tokens_give_back_their_texts_and_follow_the_alphabet():
    analysis = chunker().analyze((FETCH + "naïve = '\0 ☃'\n").encode(), "python")
    tokens, found = analysis.tokens, compact(analysis.tokens)
    again = found.expanded()
    assert (again.texts, again.roles) == (list(tokens.texts), tokens.roles)
    assert list(again.starts) == list(tokens.starts)
    assert found.blinded == "".join(map(character, tokens.texts, map(Role, tokens.roles)))
    assert found.verbatim == verbatim(*tokens.texts)


def test_a_changed_literal_matches_at_any_threshold_but_scores_below_one():
    hexadecimal = "def parse(h):\n    return int(h, 16)\n"
    assert 0.9 < near(hexadecimal, hexadecimal.replace("16", "8"), threshold=1) < 1


def test_one_change_in_a_long_function_does_not_round_up_to_one():
    long = TOTAL + "".join(f"    step{n}(cart)\n" for n in range(300))
    assert f"{near(long, long.replace('16', '8')):.2f}" == "0.99"


def test_a_changed_call_costs_more_than_a_changed_variable():
    code = "def f(path):\n    return load(path, cache) or default(path)\n"
    assert near(code, code.replace("load", "save")) < near(code, code.replace("cache", "store"))
    assert near(code, code.replace("load", "save"), threshold=1) is None


def test_unrelated_functions_have_a_similarity_but_no_score():
    assert near(TOTAL, FETCH) is None
    assert 0 < similarity(first(TOTAL), first(FETCH)).score < 0.6


def test_a_function_matches_a_method_and_no_class():
    method = in_class("Cart", TOTAL.replace("16", "8"))
    assert near(TOTAL, method) is not None
    assert Criteria(threshold=0).compare(first(TOTAL), first(method, kinds=("class",))) is None


def test_a_file_with_no_tokens_matches_nothing():
    a, b = (first("# nothing\n", kinds=("file",)) for _ in range(2))
    assert Criteria(threshold=0).compare(a, b) is None
    assert similarity(a, b).score == 0


def test_scores_are_symmetric_and_a_lower_threshold_only_adds_matches():
    _, *functions = analysed("\n".join(families(1, [25, 15])))
    counts = dict.fromkeys((0.9, 0.8, 0.7), 0)
    for a, b in itertools.combinations(functions, 2):
        scores = [near_score(a, b, threshold) for threshold in counts]
        assert scores == [near_score(b, a, threshold) for threshold in counts]
        for threshold, value in zip(counts, scores, strict=True):
            if value is not None:
                counts[threshold] += 1
                assert value == scores[-1]
    assert 0 < counts[0.9] < counts[0.8] < counts[0.7]


def test_shared_calls_make_up_for_heavier_edits():
    def pair(calls):
        body = "".join(f"    if a > {n}:\n        b = {call}(a)\n" for n, call in enumerate(calls))
        more = "    while a[0] != b[1]:\n        a, b = b[2:], -a\n" * 3
        return f"def f(a, b):\n{body}", f"def g(a, b):\n{body}{more}"

    assert near(*pair(f"step{n}" for n in range(8))) is not None
    assert near(*pair(["step"] * 8)) is None


def lines(template, values):
    return "".join(template.format(value, value.title()) for value in values.split())


def bean(name, fields):
    members = lines(
        "private String {0}; public String get{1}() {{ return {0}; }}"
        " public void set{1}(String {0}) {{ this.{0} = {0}; }}\n",
        fields,
    )
    return f"public class {name} {{\n{members}}}\n"


OURS, THEIRS = "id name email phone street city zip", "id sku price stock weight colour size"
FILE, CLASS, FUNCTION = ("file",), ("class",), ("function", "method")
LOOKALIKES = {
    "imports": ("python", FILE, lambda v: lines("from app.models import {1}\n", v)),
    "requires": ("javascript", FILE, lambda v: lines("const {0} = require('{0}');\n", v)),
    "constants": ("python", FILE, lambda v: lines("{1} = ('{0}', 1 << 3, -1)\n", v)),
    "table": ("python", FUNCTION, lambda v: f"def f():\n return {{{lines('{0!r}: -1,', v)}}}"),
    "table of calls": (
        "python",
        FUNCTION,
        lambda v: "def f(r):\n" + lines(" r.add({0!r}, {1})\n", v),
    ),
    "constructor": ("python", FUNCTION, lambda v: "def f(s, o):\n" + lines(" s.{0} = o\n", v)),
    "dataclass": (
        "python",
        CLASS,
        lambda v: "@dataclass\nclass A:\n" + lines(" {0}: int = 0\n", v),
    ),
    "model": ("python", CLASS, lambda v: "class A(B):\n" + lines(" {0} = db.Text(size=9)\n", v)),
    "bean": ("java", CLASS, lambda v: bean("A", v)),
    "entity": (
        "java",
        CLASS,
        lambda v: f"class A {{{lines('@Column(length=9) List<T> {0};', v)}}}",
    ),
    "getter": ("java", FUNCTION, lambda v: f"class A {{ T get() {{ return {v[-2:]}; }} }}"),
    "short call": ("python", FUNCTION, lambda v: f"def f(self):\n return self.{v[-2:]}()\n"),
}


@pytest.mark.parametrize("case", LOOKALIKES)
def test_declarations_that_only_share_a_shape_do_not_match(case):
    language, kinds, write = LOOKALIKES[case]
    a, b = (first(write(values), language, kinds) for values in (OURS, THEIRS))
    assert similarity(a, b).score > 0.8
    assert near_score(a, b, DEFAULT_THRESHOLD) is None


def test_a_data_class_with_one_other_field_does_not_match():
    a, b = bean("A", OURS), bean("B", OURS.replace("zip", "postcode"))
    assert near(a, b, language="java", kinds=CLASS) is None


def test_repetitive_code_matches_where_its_contents_do():
    write = LOOKALIKES["table of calls"][2]
    assert near(write(OURS), write(OURS.replace("zip", "postcode"))) is not None


def test_arithmetic_with_every_name_changed_still_matches():
    code = "def f(a, b):\n    while b:\n        a, b = b, a - b * 2\n    return a\n"
    renamed = "def g(x, y):\n    while y:\n        x, y = y, x - y * 3\n    return -x\n"
    assert near(code, renamed) is not None


@pytest.mark.parametrize("changed", [0, 10, 3000, 12_000])
def test_long_strings_get_their_true_edit_count_through_growing_bounds(changed):
    a = "ab" * 20_000
    b = a[changed:] + "c" * changed
    assert edit_count(a, b) == 2 * changed
    assert edit_count(a, b, 20_000) == min(2 * changed, 20_001)
