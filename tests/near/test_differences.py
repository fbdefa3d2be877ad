import itertools

import pytest

from clonegraph._match.differences import differences
from support.near import TOTAL, analysed, families, first


def told(a, b, language="python"):
    found = differences(first(a, language), first(b, language))
    return [(d.kind, d.from_, d.to) for d in found]


LOG = '    log.info("total for %s", region)\n'


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("16", "8", [("literal", "16", "8")]),
        ("16", "RATE", [("literal", "16", "RATE")]),
        ("lookup_tax", "lookup_vat", [("call", "lookup_tax", "lookup_vat")]),
        ("> 0", ">= 0", [("operator", ">", ">=")]),
        ("if item", "if not item", [("operator", "item.quantity > 0", "not item.quantity > 0")]),
        ("quantity", "count", [("member", "quantity", "count")]),
        ("amount", "due", [("variable", "amount", "due")]),
        ("def total", "def subtotal", [("variable", "total", "subtotal")]),
        ("16)", "16, strict=True)", [("argument", "", "strict=True")]),
        ("(region, 16)", "(16)", [("argument", "region", "")]),
        ("total(cart, region", "gross(cart, region, day", [("argument", "", "day")]),
        ("def", "async def", [("keyword", "", "async")]),
        ("def", "@cache\ndef", [("statement", "", "@cache")]),
        (LOG, "", [("statement", LOG.strip(), "")]),
        (LOG, LOG + "    audit(cart)\n    flush()\n", [
            ("statement", "", "audit(cart)"), ("statement", "", "flush()"),
        ]),
        (LOG, "    if verbose:\n    " + LOG, [("statement", "", "if verbose:")]),
        (LOG, LOG + "    if late:\n        warn(cart)\n        flush()\n", [
            ("statement", "", "if late: warn(cart); flush()"),
        ]),
        ("* item.quantity", "* max(1, item.quantity)", [
            ("expression", "item.quantity", "max(1, item.quantity)"),
        ]),
        ("1 + rate", "1 + rate / 100", [("expression", "1 + rate", "1 + rate / 100")]),
        ("cart.items", "cart.lines.items", [("expression", "cart.items", "cart.lines.items")]),
        ("    rate =", "        rate =", [
            ("moved", "rate = lookup_tax(region, 16)", "into for item in cart.items"),
        ]),
        ("            amount +=", "            pass\n        amount +=", [
            ("statement", "", "pass"),
            ("moved", "amount += item.price * item.quantity", "out of if item.quantity > 0"),
        ]),
    ],
)  # fmt: skip
def test_one_edit_is_one_difference(old, new, expected):
    assert told(TOTAL, TOTAL.replace(old, new)) == expected


def test_a_reordered_statement_has_moved():
    moved = TOTAL.replace(LOG, "").replace("    for item", LOG + "    for item")
    assert told(TOTAL, moved) == [("moved", LOG.strip(), "after amount = 0")]


def test_a_new_guard_is_not_spliced_into_the_statement_under_it():
    code = "class A { void f(T t) { open(t); t.put(value); close(t); } }"
    guarded = code.replace("t.put", "if (value.length() > 0) t.put")
    assert told(code, guarded, "java") == [("statement", "", "if (value.length() > 0)")]


def test_a_new_block_among_lookalikes_is_one_statement():
    def go(*calls):
        checks = (f"err = {call}()\nif err != nil {{\nreturn err\n}}\n" for call in calls)
        return f"func f() error {{\n{''.join(checks)}return nil\n}}"

    assert sorted(told(go("open", "close"), go("open", "flush", "close"), "go")) == [
        ("statement", "", "err = flush()"),
        ("statement", "", "if err != nil { return err }"),
    ]


def test_changes_of_logic_come_before_texts_and_names():
    edited = TOTAL.replace("total for", "sum of").replace("round(", "ceil(").replace(", 2)", ", 3)")
    assert [after for _, _, after in told(TOTAL, edited)] == ["3", "ceil", '"sum of %s"']


def test_renames_come_last_and_the_own_name_is_left_out():
    edited = TOTAL.replace("amount", "due").replace("16", "8").replace("def total", "def gross")
    assert told(TOTAL, edited) == [("literal", "16", "8"), ("variable", "amount", "due")]


def test_a_new_statement_among_lookalikes_changes_no_literal():
    def calls(*values):
        return "def f():\n" + "".join(f"    add({value})\n" for value in values)

    assert told(calls(1, 2, 3), calls(1, 9, 2, 3)) == [("statement", "", "add(9)")]


def test_a_changed_type_is_told_once():
    code = "class A { List<Foo> f(Foo x) { Foo y = x.copy(); return List.of(y); } }"
    assert told(code, code.replace("Foo", "Bar"), "java") == [("type", "Foo", "Bar")]


def test_lines_point_into_each_file():
    other = "# naïve\n\n" + TOTAL.replace("16", "'é'")
    (found,) = differences(first(TOTAL), first(other))
    assert (found.from_line, found.line) == (6, 8)


def test_long_texts_are_cut_around_what_differs():
    a, b = (TOTAL.replace("16", repr("x" * 900 + word + "y" * 900)) for word in ("old", "new"))
    ((_, before, after),) = told(a, b)
    assert "xoldy" in before and "xnewy" in after and len(before) < 200


def test_code_with_other_tokens_always_has_a_visible_difference():
    _, *functions = analysed("\n".join(families(2, [30, 1, 1])))
    for a, b in itertools.permutations(functions, 2):
        listed = differences(a, b)
        assert listed
        for difference in listed:
            assert difference.from_ != difference.to
            for text in (difference.from_, difference.to):
                assert "…" in text or all(text.count(x) == text.count(y) for x, y in ("()", "[]"))
            assert b.fragment.begin_line <= difference.line <= b.fragment.end_line
            assert a.fragment.begin_line <= difference.from_line <= a.fragment.end_line
