"""`clonegraph hook`, with the calls that agents send."""

import json
import textwrap
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph.frontend.cli import cli
from support import blocks
from support.cli import run
from support.gate import OTHER, RETRY, TOTAL
from support.git import GitRepo

AGAIN = RETRY.replace("def retry", "def again")
LAST_LINE = '    assert header, "empty"\n'


def payload(folder, tool, event="PreToolUse", **tool_input):
    call = {"hook_event_name": event, "cwd": str(folder), "tool_name": tool}
    return json.dumps(call | {"session_id": "s", "tool_input": tool_input})


@pytest.fixture
def hook(shop, monkeypatch):
    """The command in this process, on the module's store, whose worker is warm."""
    store, repo = shop
    monkeypatch.setattr(clonegraph, "Store", lambda _: nullcontext(store))

    def call(tool, *flags, folder=repo, **tool_input):
        return CliRunner().invoke(cli, ["hook", *flags], input=payload(folder, tool, **tool_input))

    return call


def told(result):
    assert result.exit_code == 0, result.stderr
    answer = json.loads(result.stdout)["hookSpecificOutput"]
    assert answer.keys() == {"hookEventName", "additionalContext"}  # it never grants permission
    return answer["additionalContext"]


def test_the_real_command_refuses_a_copy_and_writes_nothing(shop):
    store, repo = shop
    call = payload(repo, "Write", file_path=f"{repo}/new/d.py", content=AGAIN)
    refused = run("hook", input=call, store=store, status=2)
    assert "again is a copy of retry (c.py:1)" in refused.stderr and not refused.stdout
    assert "clonegraph allow" in refused.stderr and not (repo.path / "new").exists()


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Edit", {"old_string": LAST_LINE, "new_string": LAST_LINE + AGAIN}),
        ("replace", {"old_string": LAST_LINE, "new_string": LAST_LINE + AGAIN}),
        ("write_file", {"content": TOTAL + OTHER + AGAIN}),
        (
            "MultiEdit",
            {
                "edits": [
                    {"old_string": LAST_LINE, "new_string": LAST_LINE + "LATER\n"},
                    {"old_string": "header", "new_string": "names", "replace_all": True},
                    {"old_string": "LATER\n", "new_string": AGAIN},
                ]
            },
        ),
    ],
)
def test_only_the_duplication_that_a_call_adds_is_refused(hook, tool, tool_input):
    refused = hook(tool, file_path="a.py", **tool_input)
    assert refused.exit_code == 2
    assert "again is a copy of retry" in refused.stderr and "total" not in refused.stderr


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Write", {"file_path": "a.py", "content": TOTAL + OTHER + "\n"}),
        ("Write", {"file_path": "a.py", "content": OTHER + TOTAL.replace("def total", "def owed")}),
        ("Edit", {"file_path": "a.py", "old_string": '"empty"', "new_string": '"none"'}),
        ("Edit", {"file_path": "c.py", "old_string": "def retry", "new_string": "def again"}),
        ("Write", {"file_path": "notes.md", "content": RETRY}),
        ("Write", {"file_path": "build/out/c.py", "content": RETRY}),
        ("Write", {"file_path": "web/__init__.py", "content": ""}),
        ("Bash", {"command": "ls"}),
    ],
)
def test_a_call_that_adds_no_duplication_passes_in_silence(hook, tool, tool_input):
    result = hook(tool, **tool_input)
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "")


def test_pasted_statements_are_refused_too(hook):
    pasted = textwrap.indent(blocks.BLOCK, "    ")
    result = hook("Edit", file_path="a.py", old_string=LAST_LINE, new_string=LAST_LINE + pasted)
    assert result.exit_code == 2 and f"job.py:{blocks.FIRST}" in result.stderr


def test_without_a_blocking_policy_the_agent_is_told_what_exists(hook):
    said = told(hook("Write", "--on-duplicate", "warn", file_path="d.py", content=AGAIN))
    assert "retry (c.py:1)" in said and "def retry(action, attempts, delay)" in said


def test_an_edit_to_one_copy_names_its_twin(hook):
    said = told(hook("Edit", file_path="a.py", old_string="taxed, 2", new_string="taxed, 3"))
    assert "its twin total (b.py:1) was not" in said


def test_in_a_linked_worktree_a_function_is_no_copy_of_itself(hook, shop, tmp_path):
    shop[1].git("worktree", "add", "--quiet", "--detach", linked := tmp_path / "linked")
    edit = {"old_string": "60", "new_string": "90"}
    assert not hook("Edit", folder=linked, file_path=f"{linked}/c.py", **edit).output
    assert hook("Write", folder=linked, file_path="d.py", content=AGAIN).exit_code == 2


@pytest.mark.parametrize(
    ("tool", "tool_input", "why"),
    [
        ("Edit", {"file_path": "a.py", "old_string": "absent", "new_string": ""}, "0 times"),
        ("Edit", {"file_path": "a.py", "old_string": "header", "new_string": ""}, "3 times"),
        ("Write", {"file_path": "a.py", "content": None}, "no content of type str"),
        ("Write", {"file_path": "a\0.py", "content": ""}, "no NUL"),
        ("Write", {"file_path": "d.py", "content": "def f(:\n"}, "does not parse"),
        ("Write", {"file_path": "../scratch.py", "content": RETRY}, "in no indexed working tree"),
    ],
)
def test_what_cannot_be_checked_passes_with_the_reason(hook, tool, tool_input, why):
    assert why in told(hook(tool, **tool_input))


def test_a_checkout_with_no_index_passes_with_what_to_run(hook, tmp_path):
    other = GitRepo(tmp_path / "other")
    said = told(hook("Write", folder=other, file_path="a.py", content=RETRY))
    assert f"clonegraph index {other}" in said
    gemini = hook("write_file", folder=other, event="BeforeTool", file_path="a.py", content=RETRY)
    assert json.loads(gemini.stdout) == {"systemMessage": said}


def test_no_mistake_of_its_own_refuses_a_call(hook):
    assert "not checked" in told(CliRunner().invoke(cli, ["hook"], input="{"))
    assert hook("Write", "--misspelled").exit_code == 1
