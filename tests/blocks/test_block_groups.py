import random
import textwrap

import pytest

import clonegraph
from clonegraph import Settings
from clonegraph._corpus import blocks
from clonegraph._match import growth, seeds
from clonegraph._match.winnowing import RUN, seed_row
from support.blocks import BLOCK, FIRST, LAST, filler, host, places
from support.near import FETCH, TOTAL, file_of
from support.trees import write_tree


@pytest.fixture
def scan(tmp_path):
    def run(files, **settings):
        return clonegraph.scan(write_tree(tmp_path, files), settings=Settings(jobs=1, **settings))

    return run


@pytest.mark.parametrize(
    ("copy", "level", "kinds"),
    [
        (BLOCK, "exact", set()),
        (BLOCK.replace(", 12)", ",  12)  # months"), "lexical", set()),
        (BLOCK.replace("ledger.", "book.").replace("ledger =", "book ="), "near", {"variable"}),
        (BLOCK.replace("12", "6"), "near", {"literal"}),
        (BLOCK.replace("ledger =", "check(depot, 3)\nledger ="), "near", {"statement"}),
    ],
)
def test_a_block_is_found_whole_with_its_level_and_differences(scan, copy, level, kinds):
    (group,) = scan({"a.py": host("alpha", BLOCK), "b.py": host("beta", copy)}).groups
    end = FIRST + copy.count("\n") - 1
    assert places(group.members) == [("a.py", FIRST, LAST), ("b.py", FIRST, end)]
    assert [(m.kind, m.symbol) for m in group.members] == [("block", "alpha"), ("block", "beta")]
    assert (group.level, {d.kind for d in group.members[1].differences}) == (level, kinds)


@pytest.mark.parametrize("edited", ["a.py", "b.py"])
def test_a_short_first_statement_is_joined_over_a_gap_on_either_side(scan, edited):
    texts = dict.fromkeys(("a.py", "b.py"), "start(a.first, b.last, [c])\n" + BLOCK)
    texts[edited] = "start(a.first, b.last, [c])\nx = other.check(depot, 3, strict)\n" + BLOCK
    (group,) = scan({path: host(path[0], text) for path, text in texts.items()}).groups
    assert [member.begin_line for member in group.members] == [FIRST, FIRST]


def test_stored_blocks_are_those_of_a_scan_at_the_bytes_as_saved(scan, store, tmp_path):
    saved = ("# é\n" + host("beta", BLOCK)).replace("\n", "\r\n").encode("utf-16")
    scanned = scan({"a.py": host("alpha", BLOCK), "b.py": saved})
    clonegraph.index(store, tmp_path)
    stored = clonegraph.duplicates(store)
    ((_, copy),) = (group.members for group in stored.groups)
    assert [g.id for g in stored.groups] == [g.id for g in scanned.groups]
    assert clonegraph.chunk_detail(store, copy.chunk_idx).chunk.symbol == "beta"
    text = saved[copy.begin_byte : copy.end_byte].decode("utf-16-le")
    assert text.split() == BLOCK.split()
    assert list(stored.pairs()) == []


def test_copies_in_one_function_and_at_top_level_are_one_group(scan):
    files = {"a.py": host("alpha", BLOCK, BLOCK), "b.py": f"import os\n{BLOCK}del os\n{filler(1)}"}
    (group,) = scan(files).groups
    assert [(m.path, m.symbol) for m in group.members] == [
        *[("a.py", "alpha")] * 2,
        ("b.py", "<file>"),
    ]


def test_many_copies_make_one_group_from_a_linear_number_of_anchors(scan, monkeypatch):
    grown, grow = [], growth.grow
    monkeypatch.setattr(growth, "grow", lambda *a, **k: grown.append(a) or grow(*a, **k))
    copies = {f"{n}.py": host(f"f{n}", BLOCK.replace("12", str(n))) for n in range(30)}
    (group,) = scan(copies).groups
    assert (len(group.members), 29 <= len(grown) < 8 * 30) == (30, True)


def test_a_long_table_is_no_block_of_itself_but_its_copy_is_one(scan):
    table = "".join(f"register('key{n}', Option(size={n}, hidden=False))\n" for n in range(400))
    assert scan({"a.py": host("alpha", table)}).groups == ()
    rows = "".join(table.splitlines(keepends=True)[100:120])
    (group,) = scan({"b.py": host("beta", rows)}, level="lexical").groups
    assert places(group.members) == [
        ("a.py", FIRST + 100, FIRST + 119),
        ("b.py", FIRST, FIRST + 19),
    ]


def test_blocks_that_follow_each_other_do_not_overlap(scan):
    (group,) = scan({"a.py": host("alpha", BLOCK * 3)}).groups
    assert [m.begin_line for m in group.members] == [FIRST + 8 * n for n in range(3)]


def test_a_run_of_small_functions_is_a_block(scan):
    small = "".join(
        f"def {name}(x):\n    return {body}\n"
        for name, body in [
            ("clamp", "max(LOW, min(x, HIGH))"),
            ("label", "x.name.strip().title() or 'none'"),
            ("ratio", "x.hits / (x.hits + x.misses)"),
            ("newest", "sorted(x, key=by_date)[-1]"),
        ]
    )
    (group,) = scan({"a.py": small + host("alpha"), "b.py": host("beta") + small + FETCH}).groups
    assert places(group.members) == [("a.py", 1, 8), ("b.py", 16, 23)]


def test_a_block_never_starts_or_ends_inside_a_statement(scan):
    steps = "".join(f"    w = step{n}(w, limit.at({n}) {'+-*/%&'[n]} total);\n" for n in range(6))

    def java(name, keyword):
        own = "".join(f"  {name}{n}.go{name}{n}();\n" for n in range(40))
        return f"class {name} {{ void f() {{\n  {keyword} (w > top()) {{\n{steps}  }}\n{own}}} }}"

    (group,) = scan({"A.java": java("A", "if"), "B.java": java("B", "while")}).groups
    assert places(group.members) == [("A.java", 3, 8), ("B.java", 3, 8)]


def test_what_a_clone_of_whole_chunks_tells_is_no_block(scan):
    edited = host("alpha", BLOCK).replace("12", "6")
    files = {
        "a.py": host("alpha", BLOCK) + TOTAL + FETCH,
        "b.py": TOTAL + FETCH + filler(2) * 9,
        "c.py": edited + filler(3),
    }
    kinds = {m.kind for group in scan(files).groups for m in group.members if m.path != "b.py"}
    assert kinds == {"function"}


def test_imports_ignored_code_and_the_setting_make_no_block(scan):
    imports = "".join(f"from shop.{n} import {n}_id, make_{n}\n" for n in "abcdefghijklmnop")
    ignored = "# clonegraph: ignore\n" + host("beta", BLOCK)
    files = {"a.py": imports + host("alpha", BLOCK), "b.py": imports + ignored}
    assert scan(files).groups == ()
    assert len(scan({"c.py": host("gamma", BLOCK)}).groups) == 1
    assert scan({}, blocks=False).groups == scan({}, min_block_tokens=200).groups == ()


def test_winnowing_finds_every_shared_run_of_its_guaranteed_length():
    rng = random.Random(1)
    tokens = file_of(textwrap.dedent("".join(map(filler, range(6))))).analysis.tokens
    positions = seeds.seeds_in(seed_row(tokens), [(0, len(tokens.blinded))])["position"]
    for first in rng.sample(range(len(tokens.blinded) - blocks.SHORTEST_LOOKUP), 200):
        assert any(first <= at <= first + blocks.SHORTEST_LOOKUP - RUN for at in positions)
    assert len(positions) < len(tokens.blinded) / 4


def test_a_block_of_nothing_but_common_statements_is_found(scan):
    """Each run of its tokens is in many files, and only their sequence tells the copy."""
    rng = random.Random(1)
    steps = [f"{name}_step(a.{name}, b.{name}_size + 1, mode=a.{name}_mode)\n" for name in "pqrs"]
    pasted = "".join(steps[n] for n in (0, 1, 2, 3, 1, 0, 3, 2, 0, 2))
    pieces = [a + b for a in steps for b in steps if a != b]
    files = {f"m{n:02}.py": host(f"m{n}", *rng.sample(pieces, len(pieces))) for n in range(10)}
    files |= {"m03x.py": host("alpha", pasted), "m07x.py": host("beta", pasted)}
    found = [places(group.members) for group in scan(files).groups]
    assert [("m03x.py", FIRST, FIRST + 9), ("m07x.py", FIRST, FIRST + 9)] in found
