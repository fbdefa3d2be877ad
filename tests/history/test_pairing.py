"""Which function became which. These compare files in memory, with the real parser."""

import random

import pytest

from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.containers import container_changes
from clonegraph._core.plugins import chunker
from clonegraph._match.pairing import evidence
from support.functions import HEADERS, RETRY, SLUG, TOTAL, TOTAL_EDITED, class_of, module, named
from support.near import file_of

GETTER = "def get(self):\n    return self.value\n"


def compare(before, after):
    def files(texts):
        return [file_of(texts[path], chunker().detect(path, b""), path) for path in sorted(texts)]

    return Comparison(FileChanges(files(before), files(after)))


def summary(changes):
    def name(chunk):
        return f"{chunk.path}::{chunk.qualified_name}" if chunk else "-"

    return sorted(f"{c.change} {name(c.before)} {name(c.after)} {c.level}" for c in changes)


def changes(before, after):
    return summary(compare(before, after).changes.values())


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"a.py": SLUG, "b.py": TOTAL}, "moved a.py::total b.py::total exact"),
        ({"a.py": module(SLUG, class_of("C", TOTAL))}, "moved a.py::total a.py::C.total lexical"),
        ({"a.py": SLUG, "b.py": TOTAL_EDITED}, "moved a.py::total b.py::total near"),
        ({"a.py": module(SLUG, named(TOTAL, "due"))}, "renamed a.py::total a.py::due canonical"),
        ({"a.py": module(SLUG, named(TOTAL_EDITED, "due"))}, "renamed a.py::total a.py::due near"),
        (
            {"a.py": SLUG, "b.py": named(TOTAL_EDITED, "due")},
            "moved-renamed a.py::total b.py::due near",
        ),
        ({"a.py": module(TOTAL_EDITED, SLUG)}, "modified a.py::total a.py::total near"),
        ({"a.py": module(named(RETRY, "total"), SLUG)}, "modified a.py::total a.py::total near"),
        (
            {"a.py": module(TOTAL.replace("subtotal", "net"), SLUG)},
            "modified a.py::total a.py::total canonical",
        ),
        ({"a.py": module(TOTAL, SLUG), "b.py": TOTAL}, "copied a.py::total b.py::total exact"),
        ({"a.py": module(TOTAL, SLUG, RETRY)}, "added - a.py::retry None"),
        ({"a.py": SLUG}, "removed a.py::total - None"),
    ],
)
def test_each_kind_of_change_is_named(after, expected):
    assert changes({"a.py": module(TOTAL, SLUG)}, after) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "import os\n\n" + module(SLUG, TOTAL),
        module(TOTAL.replace("= 0\n", "= 0  # cents\n\n"), SLUG),
        "\ufeff" + module(TOTAL, SLUG).replace("\n", "\r\n"),
    ],
)
def test_shifting_comments_and_line_ends_are_no_change(text):
    assert changes({"a.py": module(TOTAL, SLUG)}, {"a.py": text}) == []


def test_an_unrelated_function_in_the_same_slot_is_no_rename():
    found = changes({"a.py": module(SLUG, TOTAL, HEADERS)}, {"a.py": module(SLUG, RETRY, HEADERS)})
    assert found == ["added - a.py::retry None", "removed a.py::total - None"]


def test_a_shared_name_alone_is_no_move():
    found = changes({"a.py": named(TOTAL, "run")}, {"b.py": named(RETRY, "run")})
    assert found == ["added - b.py::run None", "removed a.py::run - None"]


def test_an_empty_function_is_renamed_only_within_its_container():
    start, begin = (f"def {name}(self):\n    pass\n" for name in ("start", "restart"))
    assert changes({"a.py": start}, {"a.py": begin})[0].startswith("renamed")
    assert len(changes({"a.py": start}, {"b.py": begin})) == 2


def test_swapped_names_follow_the_code():
    after = module(named(TOTAL, "slug"), named(SLUG, "total"))
    assert changes({"a.py": module(TOTAL, SLUG)}, {"a.py": after}) == [
        "renamed a.py::slug a.py::total canonical",
        "renamed a.py::total a.py::slug canonical",
    ]


def test_a_copy_whose_original_is_then_edited_is_no_move():
    assert changes({"a.py": TOTAL}, {"a.py": TOTAL_EDITED, "b.py": TOTAL}) == [
        "copied a.py::total b.py::total exact",
        "modified a.py::total a.py::total near",
    ]


def test_a_function_that_leaves_a_delegate_behind_has_moved():
    delegate = "def total(items, tax_rate):\n    return billing.total(items, tax_rate)\n"
    assert changes({"a.py": TOTAL}, {"a.py": delegate, "billing.py": TOTAL_EDITED}) == [
        "added - a.py::total None",
        "moved a.py::total billing.py::total near",
    ]


def test_extracting_a_part_modifies_the_function():
    whole = TOTAL.replace(
        "    return", SLUG.partition("\n")[2].replace("return", "label =") + "    return"
    )
    extracted = TOTAL.replace("    return", "    label = slug(title)\n    return")
    assert changes({"a.py": whole}, {"a.py": module(extracted, SLUG)}) == [
        "added - a.py::slug None",
        "modified a.py::total a.py::total near",
    ]


def test_callers_tell_that_a_short_function_was_renamed():
    def files(name, body, caller):
        use = TOTAL.replace("tax_rate), 2", f"{caller}(tax_rate)), 2")
        return {"a.py": module(use, SLUG), "b.py": f"def {name}(rate):\n    return {body}\n"}

    before = files("clamp", "max(rate, 0)", "clamp")
    renamed = "renamed b.py::clamp b.py::positive near"
    assert renamed in changes(before, files("positive", "abs(rate or 0.0)", "positive"))
    assert renamed not in changes(before, files("positive", "abs(rate or 0.0)", "clamp"))


@pytest.mark.parametrize("count", [3, 50, 400])
def test_identical_getters_each_follow_their_own_class(count, monkeypatch):
    weighed = set()
    context = evidence.Evidence.context
    monkeypatch.setattr(
        evidence.Evidence, "context", lambda s, *pair: weighed.add(pair) or context(s, *pair)
    )
    classes = [class_of(f"C{n}", GETTER) for n in range(count)]
    shuffled = random.Random(1).sample(classes, count)
    found = changes({"a.py": module(*classes)}, {"b.py": module(*shuffled)})
    assert found == sorted(f"moved a.py::C{n}.get b.py::C{n}.get exact" for n in range(count))
    assert count <= len(weighed) <= 10 * count


def test_a_getter_that_went_with_its_class_is_removed_and_not_pulled_up():
    classes = [class_of(name, GETTER) for name in "ABC"]
    assert changes({"a.py": module(*classes)}, {"b.py": module(*classes[1:])}) == [
        "moved a.py::B.get b.py::B.get exact",
        "moved a.py::C.get b.py::C.get exact",
        "removed a.py::A.get - None",
    ]


def test_a_pull_up_is_many_to_one():
    before = module(class_of("Cart", TOTAL, SLUG), class_of("Quote", TOTAL_EDITED, RETRY))
    after = module(
        class_of("Base", TOTAL), class_of("Cart(Base)", SLUG), class_of("Quote(Base)", RETRY)
    )
    assert changes({"a.py": before}, {"a.py": after}) == [
        "moved a.py::Cart.total a.py::Base.total exact",
        "moved a.py::Quote.total a.py::Base.total near",
    ]


def test_a_push_down_is_one_move_and_copies():
    before = module(class_of("Base", TOTAL), class_of("Cart(Base)"), class_of("Quote(Base)"))
    after = module(class_of("Base"), class_of("Cart(Base)", TOTAL), class_of("Quote(Base)", TOTAL))
    assert changes({"a.py": before}, {"a.py": after}) == [
        "copied a.py::Base.total a.py::Quote.total exact",
        "moved a.py::Base.total a.py::Cart.total exact",
    ]


def test_overloads_keep_their_own_successors():
    def writer(call, *types):
        methods = (f"  void write({t} value) {{ out.{call}(value); }}\n" for t in types)
        return "class W {\n" + "".join(methods) + "}\n"

    types = ["int", "String", "byte[]", "long"]
    found = compare({"W.java": writer("put", *types)}, {"W.java": writer("add", *types[:0:-1])})
    lines = {c.before.begin_line: c.after and c.after.begin_line for c in found.changes.values()}
    assert lines == {2: None, 3: 4, 4: 3, 5: 2}


def test_a_signature_that_remains_is_the_same_function_though_a_new_overload_has_its_body():
    body = "{ if (text.isEmpty()) return; out.write(text.getBytes(), 0, text.length()); }"
    before = f"class W {{\n void put(String text) {body}\n}}"
    delegate = "void put(String text) { put(text, 0); }"
    after = f"class W {{\n void put(String text, int n) {body}\n {delegate}\n}}"
    found = compare({"W.java": before}, {"W.java": after}).changes.values()
    assert {c.after.begin_line: c.change for c in found} == {2: "added", 3: "modified"}


def test_a_constructor_follows_its_renamed_class():
    def java(name, body):
        return f"class {name} {{ {name}() {{ {body} }} int size() {{ return items.size() + 1; }} }}"

    found = compare({"A.java": java("A", "open();")}, {"B.java": java("B", "open(); reset();")})
    assert summary(found.changes.values()) == [
        "moved A.java::A.size B.java::B.size exact",
        "moved-renamed A.java::A.A B.java::B.B near",
    ]
    assert "moved-renamed A.java::A B.java::B near" in summary(container_changes(found))


def test_a_nested_function_stays_when_its_outer_one_is_renamed_and_moves_with_it():
    outer = class_of("X", TOTAL, "return total\n").replace("class X", "def pricing()")
    assert changes({"a.py": outer}, {"a.py": named(outer, "tariff")}) == [
        "renamed a.py::pricing a.py::tariff canonical"
    ]
    assert changes({"a.py": outer}, {"b.py": outer}) == [
        "moved a.py::pricing b.py::pricing exact",
        "moved a.py::pricing.total b.py::pricing.total exact",
    ]


def test_a_method_defined_outside_its_type_moves_between_types():
    go = "package p\nfunc (c *{}) Total() int {{ return c.price*c.count + c.fee }}\n"
    assert changes({"a.go": go.format("Cart")}, {"a.go": go.format("Order")}) == [
        "moved a.go::Cart.Total a.go::Order.Total near"
    ]


def test_whole_files_and_classes_hold_their_functions_changes():
    before = {"a.py": module(class_of("Cart", TOTAL, SLUG), RETRY), "k.json": "[1, 2]"}
    before["c.py"] = module(class_of("Wire", HEADERS), class_of("Kept", GETTER))
    after = {"x/a.py": before["a.py"], "x/k.json": "[1, 2]", "c.py": class_of("Kept", GETTER)}
    containers = container_changes(compare(before, after))
    assert sorted((summary([c])[0], c.functions) for c in containers) == [
        ("moved a.py::<file> x/a.py::<file> exact", 3),
        ("moved k.json::<file> x/k.json::<file> exact", 0),
        ("removed c.py::Wire - None", 1),
    ]


def test_a_split_file_has_not_moved_as_a_whole():
    found = compare({"a.py": module(TOTAL, SLUG)}, {"b.py": TOTAL, "c.py": SLUG})
    assert container_changes(found) == []


def test_only_equal_hashes_give_full_confidence():
    found = compare({"a.py": module(TOTAL, SLUG)}, {"b.py": module(TOTAL_EDITED, SLUG)})
    confidence = {c.after.symbol: c.confidence for c in found.changes.values()}
    assert 0.5 <= confidence["total"] < confidence["slug"] == 1
