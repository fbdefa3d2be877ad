"""The gate judges as reports do."""

import click

import clonegraph
from clonegraph.frontend.reports import gate
from support.gate import BLOCK, TOTAL
from support.routine import TEST_CASE, handlers, sibling_tests, stretch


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
