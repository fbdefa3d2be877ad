import shlex

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph.frontend.cli import cli
from clonegraph.frontend.reports import gate, gate_findings
from support.cli import run
from support.gate import BLOCK, EDITED, OTHER, RETRY, TOTAL
from support.sarif import assert_valid_sarif


def test_a_blocked_commit_passes_after_the_command_that_its_message_gives(repo, store):
    repo.commit({"clonegraph.toml": BLOCK})
    repo.stage({"a.py": EDITED})
    report = run("check", "--staged", "--format", "json", store=store, status=1).json
    assert list(report)[:7] == [
        *("status", "blocked", "threshold", "matches", "hints", "drift", "reason")
    ]
    command = report["matches"][0]["message"].split("`")[1].replace("...", "Rounds otherwise")
    assert "Allowed a.py::invoice_sum" in run(*shlex.split(command)[1:], store=store).stdout
    repo.commit()
    said = run("check", "--against", "HEAD~", "--strict", store=store).stdout
    assert "Rounds otherwise" in said and "Clear" in said


def test_unchecked_fails_open_unless_strict(store):
    arguments = ("check", "-", "--language", "python")
    lenient = run(*arguments, input=TOTAL, store=store)
    assert "no index" in lenient.stderr and "Unchecked" in lenient.stdout
    strict = run(*arguments, "--strict", "--format", "json", input=TOTAL, store=store, status=1)
    assert strict.json["status"] == "unchecked"


def test_files_and_standard_input_are_checked_but_index_never_blocks(repo, store):
    repo.write({"clonegraph.toml": BLOCK, "a.py": EDITED})
    run("index", ".", store=store)
    said = run("check", "a.py", store=store, status=1).stdout
    assert "a.py:1: duplicate: invoice_sum" in said
    assert "cart.py:1" in said and "literal 4 -> 2" in said and "def total(items, tax_rate)" in said
    run("check", "-", "--path", "retry.py", input=OTHER, cwd=repo.path / "net", store=store)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give files"),
        ("cart.py --staged", "give files"),
        ("--staged --against main", "give files"),
        ("--staged --bundle shop", "drop --bundle"),
        ("- cart.py", "one piece of code"),
        ("- --whole-file", "needs --path"),
        ("missing.py", "no file"),
        ("net", "is a folder"),
        ("cart.py --threshold nan", "between 0 and 1"),
    ],
)
def test_bad_usage_exits_2(repo, arguments, message):
    outcome = CliRunner().invoke(cli, ["check", *arguments.split()])
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)


def test_every_format_has_each_kind_of_finding_and_keeps_text_as_text(repo, store):
    odd = "net/@all [x](y) \x1b[2J`.py"
    repo.commit({"twin.py": TOTAL, "clonegraph.toml": BLOCK, "s.py": "def one():\n    return 1\n"})
    new = RETRY + "def readRows(x):\n    return x\ndef unit():\n    return 1\n"
    repo.stage({odd: new, "twin.py": EDITED, "broken.py": "def f(:\n"})
    report = clonegraph.check_change(store)

    log = gate_findings.sarif_log(report)
    assert_valid_sarif(log)
    (sarif_run,) = log["runs"]
    assert [(result["ruleId"], result["level"]) for result in sarif_run["results"]] == [
        *(("gate/duplicate", "error"), ("gate/duplicate", "note")),
        *(("gate/drift", "warning"), ("gate/hint", "note")),
    ]
    (invocation,) = sarif_run["invocations"]
    assert invocation["executionSuccessful"]  # or GitHub would refuse the findings
    assert "Not checked" in invocation["toolExecutionNotifications"][0]["message"]["text"]

    comment, text = gate.comment(report), "\n".join(gate.text_lines(report))
    for kind in ("Duplicate", "Drift", "Short copy", "Hint"):
        assert f"### {kind}: " in comment
        assert f"{kind.lower()}:" in text
    assert "1 copy has drifted." in text
    assert "Not checked" in comment and report.matches[0].id in comment
    assert "``net/@all [x](y) \\x1b[2J`.py:1``" in comment
    assert "\x1b[2J" not in text


@pytest.mark.parametrize("threshold", [0.8, 1])
def test_a_score_under_the_threshold_is_explained(repo, store, threshold):
    repo.stage({"a.py": TOTAL.replace("0", "7", 1)})
    report = clonegraph.check_change(store, threshold=threshold)
    assert 0.8 < report.matches[0].score < 1
    for shown in ("\n".join(gate.text_lines(report)), gate.comment(report)):
        assert ("can be under the threshold" in shown) == (threshold == 1)
