"""`allow` with a group's id, and reports that honour the entries."""

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.gate import BLOCK, EDITED, OTHER, RENAMED, RETRY, TOTAL, in_class
from support.routine import stretch

ONE_JOB = clonegraph.Settings(jobs=1)


def reasons(path="."):
    return [group.routine for group in clonegraph.scan(path, settings=ONE_JOB).groups]


def test_an_allowed_group_is_routine_and_passes_the_gate_until_it_gets_a_further_copy(repo, store):
    repo.commit({"clonegraph.toml": BLOCK + "jobs = 1\n"})
    repo.stage({"src/a.py": RENAMED, "src/b.py": EDITED})
    (group,) = clonegraph.scan(".", settings=ONE_JOB).groups
    assert clonegraph.check_change(store).blocked

    entries = clonegraph.allow(store, group.id, reason="Released apart").allowed
    assert [(entry.clone, entry.over) for entry in entries] == [
        ("src/a.py::amount_due", ("cart.py::total",)),
        ("src/b.py::invoice_sum", ("cart.py::total",)),
    ]
    summary = clonegraph.scan(".", settings=ONE_JOB).summary
    assert (summary.routine_groups, summary.actionable_lines) == (1, 0)
    assert reasons() == reasons("src") == ["allowed"]
    assert not clonegraph.check_change(store).blocked

    for further in (TOTAL, TOTAL.replace("10", "12")):
        repo.stage({"c.py": further})
        assert reasons() == [None]


def test_a_stored_report_honours_an_entry_of_the_gate_until_it_expires(repo, store):
    repo.stage({"a.py": EDITED})
    clonegraph.index(store, ".", settings=ONE_JOB)
    assert clonegraph.duplicates(store).groups[0].routine is None
    match = clonegraph.check_change(store).matches[0]
    written = clonegraph.allow(store, match.id, reason="Released apart").file
    assert clonegraph.duplicates(store).groups[0].routine == "allowed"
    with open(written, "a") as entries:
        entries.write("until = 2001-01-01\n")
    assert clonegraph.duplicates(store).groups[0].routine is None


def test_an_id_that_no_group_has_is_refused(repo, store):
    with pytest.raises(InputError, match="has the id 0123456789abcdef"):
        clonegraph.allow(store, "0123456789abcdef", reason="Why not")


@pytest.mark.parametrize("retry", [RETRY, RETRY.replace("60", "90")], ids=["equal", "near"])
@pytest.mark.parametrize("kind", ["file", "class"])
def test_an_allowed_file_or_class_covers_its_functions_and_no_further_copy(
    repo, store, kind, retry
):
    def whole(*functions):
        return in_class("Client", *functions) if kind == "class" else "\n".join(functions)

    repo.commit({"clonegraph.toml": BLOCK + "jobs = 1\n", "net/retry.py": whole(RETRY, OTHER)})
    repo.stage({"b.py": whole(retry, OTHER) + ("\n" + stretch(0, 20) if kind == "class" else "")})
    (group,) = clonegraph.scan(".", settings=ONE_JOB).groups
    assert group.members[0].kind == kind and clonegraph.check_change(store).blocked

    entries = clonegraph.allow(store, group.id, reason="Released apart").allowed
    clonegraph.index(store, ".")
    assert clonegraph.check_change(store).allowed == entries
    for report in (clonegraph.check_change(store), clonegraph.check_files(store, ["net/retry.py"])):
        assert report.status == "clear"

    repo.stage({"c.py": OTHER})
    assert {match.candidate.path for match in clonegraph.check_change(store).matches} == {"c.py"}
