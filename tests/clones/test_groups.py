"""What is grouped, and what is told once."""

import itertools
import random

import pytest

import clonegraph
from clonegraph._match.criteria import Criteria
from support.near import FETCH, RENDER, TOTAL, WALK, families, function, in_class, statement
from support.trees import write_tree

EDITED = TOTAL.replace("16", "8")
ALL = TOTAL, FETCH, WALK, RENDER


@pytest.fixture
def scan(tmp_path):
    def run(files, **settings):
        settings = clonegraph.Settings(**{"jobs": 1, **settings})
        return clonegraph.scan([write_tree(tmp_path, files)], settings=settings)

    return run


def listed(report):
    return [[f"{m.path}:{m.symbol}" for m in group.members] for group in report.groups]


def test_each_level_includes_the_stricter_and_a_group_takes_its_weakest(scan):
    copies = TOTAL, TOTAL, TOTAL.replace(" = ", "="), TOTAL.replace("amount", "due"), EDITED
    files = {f"{n}.py": copy for n, copy in enumerate(copies)}
    levels = "exact", "lexical", "canonical", "near"
    for size, level in enumerate(levels, 2):
        (group,) = scan(files, level=level).groups
        assert [member.level for member in group.members] == ["exact", *levels][:size]
        assert (group.level, group.score < 1) == (level, level == "near")
    assert [(d.from_, d.to) for m in group.members for d in m.differences] == [("16", "8")]


def test_a_copied_file_or_class_does_not_list_its_methods(scan):
    files = {"a.py": "\n".join(ALL[:2]), "b.py": "\n".join(ALL[:2])}
    files |= {f"{name}.py": "import os\n" + in_class("K", *ALL[2:]) for name in "cd"}
    report = scan(files)
    assert sorted(listed(report)) == [["a.py:<file>", "b.py:<file>"], ["c.py:K", "d.py:K"]]
    assert [pair.a.symbol for pair in report.pairs()] == ["total", "fetch", "walk", "render"]


def test_a_lightly_edited_class_is_one_group_that_tells_how_its_methods_match(scan):
    report = scan({"a.py": in_class("A", *ALL), "b.py": in_class("B", EDITED, *ALL[1:])})
    assert listed(report) == [["a.py:A", "b.py:B"]]
    parts = [(part.symbol, part.level) for part in report.groups[0].parts]
    assert parts == [("total", "near"), ("fetch", "exact"), ("walk", "exact"), ("render", "exact")]


def test_similar_files_give_way_to_the_one_copy_that_makes_them_similar(scan):
    report = scan({"a.py": TOTAL + "print(total(*ARGS))\n" * 7, "b.py": TOTAL + "print(1)\n" * 12})
    assert listed(report) == [["a.py:total", "b.py:total"]]
    assert report.groups[0].level == "exact"


def test_a_copy_outside_a_copied_file_is_reported_and_saves_only_itself(scan):
    whole = "\n".join(ALL)
    report = scan({"a.py": whole, "b.py": whole, "c.py": TOTAL})
    assert listed(report) == [
        ["a.py:<file>", "b.py:<file>"],
        ["a.py:total", "b.py:total", "c.py:total"],
    ]
    assert report.groups[1].saved_tokens == report.groups[1].members[0].tokens
    assert report.summary.duplicated_lines == report.summary.lines


def test_twins_inside_a_copied_file_are_reported(scan):
    whole = "\n".join((TOTAL, EDITED.replace("def total", "def gross"), FETCH))
    assert [len(group) for group in listed(scan({"a.py": whole, "b.py": whole}))] == [2, 4]


def test_a_function_never_matches_the_one_that_encloses_it(scan):
    outer = in_class("X", TOTAL).replace("class X", "def outer()") + "    return total\n"
    report = scan({"a.py": outer})
    assert not report.groups and not list(report.pairs())


def test_unlike_functions_are_not_chained_and_none_is_lost(scan):
    rng = random.Random(5)
    steps = [statement(rng, names=10**6) for _ in range(34)]
    report = scan(
        {f"{n}.py": function("f", steps[3 * n : 3 * n + 16]) for n in range(7)}, blocks=False
    )
    matching = {(pair.a.path, pair.b.path) for pair in report.pairs()}
    assert ("0.py", "1.py") in matching and ("0.py", "6.py") not in matching
    for group in report.groups:
        assert set(itertools.combinations(sorted(m.path for m in group.members), 2)) <= matching
    assert len({member.path for group in report.groups for member in group.members}) == 7


def test_every_two_members_match_and_every_match_is_in_a_group(scan):
    report = scan({"all.py": "\n".join(families(4, [80, 20, 3, 3, 1]))}, blocks=False)
    matching = {frozenset((pair.a.symbol, pair.b.symbol)) for pair in report.pairs()}
    groups = [[member.symbol for member in group.members] for group in report.groups]
    assert max(map(len, groups)) > 4
    assert {frozenset(p) for group in groups for p in itertools.combinations(group, 2)} <= matching
    assert set().union(*groups) == set().union(*matching)


@pytest.mark.parametrize("old", ["def total", "16", "lookup_tax", "never there"])
def test_many_copies_make_one_group_in_a_linear_number_of_comparisons(scan, old, monkeypatch):
    compared, match_level = [], Criteria.match_level
    monkeypatch.setattr(Criteria, "match_level", lambda *a: compared.append(a) or match_level(*a))
    copies = (TOTAL.replace(old, f"{old}{n}") for n in range(400))
    (group,) = scan({"all.py": "\n".join(copies)}).groups
    assert len(group.members) == 400
    assert 399 <= len(compared) < 10 * 400


def test_groups_rank_by_saving_with_tests_and_vendored_code_last(scan):
    files = {f"vendor/{n}.py": WALK for n in range(5)} | {f"test_{n}.py": RENDER for n in range(4)}
    files |= {f"a{n}.py": FETCH for n in range(2)} | {f"b{n}.py": TOTAL for n in range(3)}
    ranked = [(group.members[0].symbol, group.category) for group in scan(files).groups]
    assert ranked == [
        *(("total", "source"), ("fetch", "source"), ("render", "test"), ("walk", "vendored"))
    ]


def test_the_projects_own_copy_comes_first(scan):
    report = scan({"_vendor/a.py": TOTAL, "z.py": EDITED})
    assert listed(report) == [["z.py:total", "_vendor/a.py:total"]]
    assert report.groups[0].category == "vendored"


def test_rust_tests_beside_their_code_are_tests(scan):
    body = "{ let mut sum = 0; for x in load(%d).iter() { if x.ok() { sum += x.size(); } } }"
    tests = "".join(f"#[test]\nfn t{n}() {body % n}\n" for n in range(2))
    (group,) = scan({"lib.rs": tests}, min_tokens=30).groups
    assert group.category == "test"


def test_an_ignored_function_is_in_no_group_nor_is_its_file(scan):
    whole = "# clonegraph: ignore\n" + "\n".join((TOTAL, FETCH))
    report = scan({"a.py": "import os\n" + whole, "b.py": "import os\n" + whole})
    assert listed(report) == [["a.py:fetch", "b.py:fetch"]]
    assert [pair.a.symbol for pair in report.pairs()] == ["fetch"]
    assert report.summary.suppressed == 2


def test_a_suppressed_path_is_counted_and_not_reported(scan):
    report = scan({"a.py": TOTAL, "old/b.py": TOTAL}, suppress=("old/",))
    assert (report.groups, report.summary.files, report.summary.suppressed) == ((), 2, 2)


def test_min_tokens_leaves_out_small_chunks_and_never_lets_in_empty_ones(scan):
    files = dict.fromkeys(("a.py", "b.py"), "def f(h):\n    return int(h, 16)\n")
    files |= {"c.py": "", "d.py": "", "e.py": "# note\n"}
    assert listed(scan(files)) == []
    assert listed(scan(files, min_tokens=0)) == [["a.py:f", "b.py:f"]]


def test_data_files_match_by_hash_only(scan):
    data = "[" + ", ".join(map(str, range(60)))
    report = scan({"a.json": data + "]", "b.json": data + " ]", "c.json": data + ", 60]"})
    assert listed(report) == [["a.json:<file>", "b.json:<file>"]]
    assert report.tokens(report.groups[0].members[0]) is None


def test_an_id_survives_comments_moves_and_a_further_copy(scan):
    (before,) = scan({"a.py": TOTAL, "b.py": EDITED}).groups
    (after,) = scan({"a.py": "# why\n" + EDITED, "b.py": TOTAL, "c.py": TOTAL}).groups
    assert before.id == after.id


def test_exact_groups_with_the_same_tokens_have_ids_of_their_own(scan):
    tight = TOTAL.replace(" = ", "=")
    report = scan({"a.py": TOTAL, "b.py": TOTAL, "c.py": tight, "d.py": tight}, level="exact")
    assert len({group.id for group in report.groups}) == 2
