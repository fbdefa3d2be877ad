"""`init`, and the recipes that it prints: each is linted, and its script is run."""

import json
import os
import re
import shlex
import subprocess
from importlib.resources import files

import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from pre_commit.clientlib import load_config

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from support.cli import COMMAND, run
from support.gate import BLOCK, RETRY, TOTAL
from support.git import GitRepo
from support.tools import tool
from support.trees import FIXTURES, write_tree

ROOT = FIXTURES.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture(scope="module")
def recipes():
    return json.loads(CliRunner().invoke(cli, "init --recipes --format json").stdout)["recipes"]


def test_the_settings_change_nothing_until_a_line_is_uncommented(tmp_path, recipes):
    said = CliRunner().invoke(cli, ["init", str(tmp_path)]).stdout
    assert all(text.split("\n")[0] in said for text in recipes.values())
    assert clonegraph.Settings.load(tmp_path) == clonegraph.Settings()
    file = tmp_path / "clonegraph.toml"
    file.write_text(re.sub(r"(?m)^# ([\w-]+ = )", r"\1", file.read_text()))
    assert clonegraph.Settings.load(tmp_path).fail_above == 5


@pytest.mark.parametrize("name", ["clonegraph.toml", "pyproject.toml"])
def test_settings_that_exist_are_replaced_only_by_force(tmp_path, name):
    write_tree(tmp_path, {name: "[tool.clonegraph]\nmin-tokens = 9\n"})
    with pytest.raises(InputError, match="--force"):
        clonegraph.init(tmp_path)
    assert clonegraph.Settings.load(tmp_path).min_tokens == 9
    clonegraph.init(tmp_path, force=True)
    assert clonegraph.Settings.load(tmp_path).min_tokens == 50


@pytest.mark.parametrize("name", [".jscpd.json", "package.json"])
def test_the_settings_of_jscpd_are_carried_over_and_the_rest_are_named(tmp_path, name):
    theirs = {"minTokens": 70, "maxSize": "1.5mb", "threshold": 2.5, "gitignore": False}
    theirs |= {"ignore": ["./gen/**", "**/*.{spec,test}.py", 'q"😀.py', "@(a|b)/**"], "minLines": 5}
    text = json.dumps(theirs if name[0] == "." else {"name": "shop", "jscpd": theirs})
    paths = ["a.py", "gen/a.py", "web/gen/a.py", "web/a.spec.py", "a.test.py", 'q"😀.py']
    report = clonegraph.init(write_tree(tmp_path, {name: text} | dict.fromkeys(paths, "")))
    ours = clonegraph.Settings.load(tmp_path)
    assert (ours.min_tokens, ours.max_file_size, ours.fail_above) == (70, 1_572_864, 2.5)
    assert ours.no_ignore
    read = {chunk.path for chunk in clonegraph.chunks([tmp_path], settings=ours).chunks}
    assert read.intersection(paths) == {"a.py"}
    assert "@(a|b)" in report.warnings[0] and report.warnings[1].endswith(": minLines")


def test_bad_settings_of_jscpd_are_named(tmp_path):
    with pytest.raises(InputError, match=r"\.jscpd\.json"):
        clonegraph.init(write_tree(tmp_path, {".jscpd.json": "{"}))
    report = clonegraph.init(write_tree(tmp_path, {".jscpd.json": '{"maxSize": "big"}'}))
    assert (report.carried, "'big' is not a size" in report.warnings[0]) == ((), True)


def test_the_recipes_pass_their_schemas_and_stand_in_the_docs(recipes, tmp_path):
    schemas = files("check_jsonschema") / "builtin_schemas/vendor"
    documents = {"github-actions": ACTION, "gitlab-ci": yaml.safe_load(recipes["gitlab"])}
    for name, document in documents.items():
        jsonschema.validate(document, json.loads((schemas / f"{name}.json").read_text()))
    assert load_config(write_tree(tmp_path, {"config": recipes["pre-commit"]}) / "config")
    page = (ROOT / "docs/ci.md").read_text()
    assert all(recipes[name] in page for name in ("pre-commit", "github", "gitlab"))
    assert all(f"| `{name}` |" in page for name in ACTION["inputs"])


def test_the_commands_in_the_recipes_for_agents_exist(recipes):
    (server,) = json.loads(recipes["mcp"])["mcpServers"].values()
    (hook,) = json.loads(recipes["agent-hook"])["hooks"]["PreToolUse"][0]["hooks"]
    for arguments in (server["args"], hook["command"].split()[1:]):
        assert CliRunner().invoke(cli, [*arguments, "--help"]).exit_code == 0


def test_the_action_and_its_workflow_pass_actionlint(recipes, tmp_path):
    # actionlint reads no step of a composite action, so they are linted as a workflow's too.
    inputs = {name: {**facts, "type": "string"} for name, facts in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    workflows = {
        ".github/workflows/steps.yml": yaml.safe_dump(steps),
        ".github/workflows/recipe.yml": recipes["github"].replace("OWNER/clonegraph@COMMIT", "./"),
    }
    GitRepo(tmp_path).write({"action.yml": (ROOT / "action.yml").read_text(), **workflows})
    linted = subprocess.run([tool("actionlint/bin/actionlint")], cwd=tmp_path, capture_output=True)
    assert (linted.returncode, linted.stdout) == (0, b"")


@pytest.fixture
def job(tmp_path):
    """Run a script as a CI job would, in a clone of a branch that adds a blocked copy."""
    origin = GitRepo(tmp_path / "origin")
    origin.commit({"clonegraph.toml": BLOCK + "jobs = 1", "cart.py": TOTAL + RETRY})
    origin.git("checkout", "-b", "feature")
    origin.commit({"new.py": TOTAL})
    origin.git("clone", ".", tmp_path / "job")
    write_tree(tmp_path, {"clonegraph/bin/clonegraph": f'#!/bin/sh\n{shlex.join(COMMAND)} "$@"'})
    (tmp_path / "clonegraph/bin/clonegraph").chmod(0o755)
    path = f"{tmp_path}/clonegraph/bin{os.pathsep}{os.environ['PATH']}"

    def job(script, **variables):
        environment = os.environ | {"PATH": path, "RUNNER_TEMP": str(tmp_path)} | variables
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(
            command, cwd=tmp_path / "job", env=environment, capture_output=True, text=True
        )

    return job


def test_the_action_annotates_a_pull_request_and_fails_it(job, tmp_path):
    step = ACTION["runs"]["steps"][-1]
    variables = dict.fromkeys(step["env"], "") | {"FOLDER": "."}
    done = job(step["run"], **variables | {"AGAINST": "origin/main", "SARIF_FILE": "a b.sarif"})
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error title=clonegraph gate/duplicate,file=new.py,line=1::")
    assert json.loads((tmp_path / "job/a b.sarif").read_text())["runs"][0]["results"]
    done = job(step["run"], **variables | {"FAIL_ABOVE": "99"})
    assert (done.returncode, done.stdout.count("::warning")) == (0, 2), done.stderr


def test_the_gitlab_job_writes_its_report_and_fails_a_merge_request(job, recipes, tmp_path):
    recipe = yaml.safe_load(recipes["gitlab"])["clonegraph"]
    done = job("\n".join(recipe["script"]), CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main")
    assert (done.returncode, "Blocked" in done.stdout) == (1, True), done.stderr
    report = tmp_path / "job" / recipe["artifacts"]["reports"]["codequality"]
    assert len(json.loads(report.read_text())) == 2


def test_the_shell_completes_options():
    asked = {"COMP_WORDS": "clonegraph scan --fail", "COMP_CWORD": "2"}
    assert "--fail-above" in run(env={"_CLONEGRAPH_COMPLETE": "bash_complete", **asked}).stdout
