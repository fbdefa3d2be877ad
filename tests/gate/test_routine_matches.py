"""The gate judges as reports do."""

import click
import pytest

import clonegraph
from clonegraph.frontend.reports import gate
from support.gate import BLOCK, TOTAL, in_class
from support.routine import (
    CONSTRUCTOR,
    QUERY,
    REVENUE,
    TEST_CASE,
    VISITS,
    handlers,
    sibling_tests,
    stretch,
)


def test_a_routine_match_is_a_hint_unless_the_settings_ask_for_more(repo, store):
    repo.commit({"clonegraph.toml": BLOCK, **handlers("user")})
    repo.stage(handlers("team"))
    report = clonegraph.check_change(store)
    assert (report.status, report.blocked) == ("clear", False)
    assert [(hint.symbol, hint.routine) for hint in report.hints] == [("get_user", "skeleton")]
    strict = clonegraph.Settings(on_duplicate="block", block_routine=True)
    assert clonegraph.check_change(store, settings=strict).blocked


def test_a_small_edit_that_makes_an_old_function_resemble_another_is_no_paste(repo, store):
    first, second, closer = stretch(0, 20), stretch(9, 20), stretch(7, 20)
    repo.commit({"clonegraph.toml": BLOCK + "blocks = false\n", "a.py": first, "b.py": second})
    repo.stage({"b.py": closer})
    report = clonegraph.check_change(store)
    assert not report.blocked and [hint.routine for hint in report.hints] == ["small-edit"]
    repo.stage({"b.py": second, "c.py": closer})
    assert clonegraph.check_change(store).blocked


def test_copies_of_one_original_are_one_finding_with_one_command(repo, store):
    repo.stage({f"copy{n}.py": TOTAL.replace("10", str(n % 2)) for n in range(6)})
    report = clonegraph.check_change(store)
    assert len({match.family for match in report.matches}) == 1
    assert len({match.candidate.path for match in report.matches}) == len(report.matches) == 6
    shown = click.unstyle("\n".join(gate.text_lines(report)))
    assert shown.count("duplicate:") == 1 and shown.count("Also copied to") == 5
    ids = shown.partition("them all with `clonegraph allow ")[2].partition(" --reason")[0].split()
    clonegraph.allow(store, ids, reason="Released apart")
    assert clonegraph.check_change(store).status == "clear"


def test_routine_twins_do_not_drift(repo, store):
    repo.commit(sibling_tests("paid", "refunded"))
    repo.stage({"test_paid.py": TEST_CASE.format(name="paid", number="fee(order)")})
    assert not clonegraph.check_change(store).drift


OPEN = CONSTRUCTOR.format(number=80)
LOGGED = OPEN.replace("    self.name", '    log("opened")\n    self.name')


@pytest.mark.parametrize(
    ("old", "new", "blocks"),
    [
        (OPEN, OPEN, True),
        ("@traced\n" + OPEN, LOGGED.replace("80", "81").replace("host", "server"), True),
        (OPEN, OPEN.replace("str(host)", "repr(host)"), False),
        (OPEN, OPEN.replace("= 3)", "= 3, label=None)"), False),
        (QUERY.format(name="a", sql=VISITS), QUERY.format(name="b", sql=REVENUE), False),
    ],
    ids=["verbatim", "edited", "other call", "other signature", "other text"],
)
def test_a_paste_blocks_however_little_a_merge_would_gain(repo, store, old, new, blocks):
    other = "\n\ndef other(): ...\n" if old == new else ""  # equal files are never routine
    repo.commit({"clonegraph.toml": BLOCK, "a.py": old})
    repo.stage({"b.py": new + other})
    assert [group.routine is None for group in clonegraph.scan(".").groups] == [False]
    assert clonegraph.check_change(store).blocked == blocks


def test_an_edited_paste_of_a_function_with_no_logic_blocks(repo, store):
    def setter(*fields):
        body = "".join(f"    self.{field} = source.{field}\n" for field in fields)
        return f"def fill(self, source):\n{body}    self.version = 1\n"

    fields = setter("host", "port", "user", "password", "scheme", "path")
    repo.commit({"clonegraph.toml": BLOCK, "a.py": fields})
    repo.stage({"b.py": fields.replace("= 1", "= 2").replace("source", "other")})
    assert clonegraph.check_change(store).blocked
    repo.stage({"b.py": setter("host", "port", "width", "height", "colour", "font")})
    assert not clonegraph.check_change(store).matches


def test_an_edited_paste_of_repetitive_code_blocks_with_all_its_variables_renamed(repo, store):
    def corners(*names):
        rows = "".join(f"    out.append(point({x} + {x}_gap, {x} - {x}_pad))\n" for x in names)
        return f"def corners(out):\n{rows}    return rotated(out, 90)\n"

    repo.commit({"clonegraph.toml": BLOCK, "a.py": corners(*"abcdefgh")})
    repo.stage({"b.py": corners(*"stuvwxyz").replace("    return", "    log(out)\n    return")})
    assert clonegraph.check_change(store).blocked


def test_a_paste_blocks_though_its_strings_are_indented_anew(repo, store):
    code = QUERY.format(name="a", sql=VISITS).replace("dict(row)", "dict(row, s='''a\n b''')")
    repo.commit({"clonegraph.toml": BLOCK, "a.py": code})
    repo.stage({"b.py": in_class("Report", code)})
    assert clonegraph.check_change(store).blocked


def test_a_paste_blocks_though_its_edit_makes_a_chunk_of_its_callback(repo, store):
    code = """function Saved(): Decorator {
      return function (object: Object, name: string) {
        storage().listeners.push({
          target: object.constructor, name: name, type: Types.SAVED,
        } as Args)
      }
    }"""
    repo.commit({"clonegraph.toml": BLOCK, "a.ts": code})
    repo.stage({"b.ts": code.replace("return", 'count("saved", 1); return')})
    assert clonegraph.check_change(store).blocked


@pytest.mark.parametrize("kind", ["generated", "vendored"])
def test_what_the_attributes_mark_is_a_hint_once_they_are_in_the_base(repo, store, kind):
    repo.commit({"clonegraph.toml": BLOCK})
    clonegraph.index(store, ".")
    repo.stage({"made/.gitattributes": f"*.py linguist-{kind}\n", "made/a.py": TOTAL})
    for report in (clonegraph.check_change(store), clonegraph.check_files(store, ["made/a.py"])):
        assert not report.blocked and {hint.routine for hint in report.hints} == {kind}
    repo.commit({})
    assert clonegraph.check_change(store, against="HEAD^").blocked
    repo.commit({"made/b.py": TOTAL})
    assert not clonegraph.check_change(store, against="HEAD^").blocked
    repo.commit({"own.py": TOTAL})
    assert clonegraph.check_change(store, against="HEAD^").matches[0].path == "cart.py"


def test_a_migration_may_repeat_code_and_be_repeated(repo, store):
    repo.commit({"clonegraph.toml": BLOCK, "migrations/01_fill.py": stretch(0, 20)})
    repo.stage({"migrations/02_total.py": TOTAL, "fill.py": stretch(0, 20)})
    report = clonegraph.check_change(store)
    assert not report.blocked and [hint.routine for hint in report.hints] == ["migration"] * 2


def test_a_slight_gain_is_listed_but_does_not_block(repo, store):
    other = TOTAL
    for word in ("total(", "round_money", "lookup_discount", "price", "removed"):
        other = other.replace(word, f"net_{word}")
    repo.commit({"clonegraph.toml": BLOCK})
    repo.stage({"a.py": other})
    assert [group.routine for group in clonegraph.scan(".").groups] == [None]
    report = clonegraph.check_change(store)
    assert not report.blocked and [hint.routine for hint in report.hints] == ["skeleton"]
