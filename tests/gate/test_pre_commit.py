"""The hook, installed and run by the real pre-commit and the real git."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

import clonegraph
from support.gate import BLOCK, EDITED, GROUPS, OTHER, RETRY, TOTAL, pairs
from support.git import GitRepo

PROJECT = Path(__file__).resolve().parents[2]
PRE_COMMIT = (sys.executable, "-m", "pre_commit")


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    """A repository of this project, beside which pre-commit keeps the hook's environment."""
    hooks = GitRepo(tmp_path_factory.mktemp("pre-commit") / "hooks")
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("src", "frontend", "plugins", "shapes"):
        shutil.copytree(PROJECT / name, hooks.path / name, symlinks=True, ignore=litter)
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, hooks.path)
    hooks.commit()
    return hooks


@pytest.fixture
def here(repo, hooks):
    """Run a command in a repository that has the hook. It gives the status and all the output."""
    revision = hooks.git("rev-parse", "HEAD")
    config = f"repos: [{{repo: '{hooks}', rev: '{revision}', hooks: [{{id: clonegraph}}]}}]"
    repo.commit({".pre-commit-config.yaml": f"exclude: ^old/\n{config}", "clonegraph.toml": BLOCK})
    repo.git("config", "user.email", "dev@example.org")
    repo.git("config", "user.name", "Dev")
    environment = os.environ | {
        "PRE_COMMIT_HOME": str(hooks.path.parent / "cache"),
        # The hook's own environment gets the project, and borrows its dependencies from this one.
        "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
        **dict.fromkeys(("PIP_NO_DEPS", "PIP_NO_INDEX", "PIP_IGNORE_INSTALLED"), "1"),
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the wrong way round
    }

    def here(*command):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        return done.returncode, done.stdout + done.stderr

    return here


def test_a_commit_is_stopped_for_a_duplicate_unless_pre_commit_excludes_it(repo, here):
    assert here(*PRE_COMMIT, "install")[0] == 0
    repo.write({"cart.py": TOTAL + RETRY})
    status, said = here("git", "commit", "--all", "--message", "Copy")
    assert (status, "duplicate: retry" in said) == (1, True), said
    repo.stage({"net/retry.py": OTHER, "old/a.py": TOTAL})
    status, said = here("git", "commit", "--message", "Move")
    assert (status, "Clear" in said) == (0, True), said


def test_the_ways_in_which_ci_runs_it_see_a_committed_duplicate(repo, here):
    start = repo.git("rev-parse", "HEAD")
    end = repo.commit({"sums.py": EDITED, "old/a.py": RETRY})
    repo.commit({"later.py": OTHER})
    status, said = here(*PRE_COMMIT, "run", "--from-ref", start, "--to-ref", end)
    assert (status, "sums.py:1: duplicate" in said, "1 duplicate" in said) == (1, True, True), said
    status, said = here(*PRE_COMMIT, "run", "--all-files")
    assert (status, "sums.py:1: duplicate" in said) == (1, True), said
    assert "old/a.py:1: duplicate" not in said


def test_a_merge_is_not_stopped_for_what_the_other_branch_has(repo, here):
    repo.git("branch", "feature")
    repo.commit({"a.py": TOTAL})
    repo.git("checkout", "feature")
    repo.commit({"b.py": "x = 1\n"})
    assert here(*PRE_COMMIT, "install", "--hook-type", "pre-merge-commit")[0] == 0
    status, said = here("git", "merge", "--no-edit", "main")
    assert (status, "Clear" in said) == (0, True), said


def test_every_branch_of_an_octopus_merge_is_old(repo, store):
    for branch, code in {"one": TOTAL, "two": RETRY}.items():
        repo.git("checkout", "-b", branch, "base")
        repo.commit({f"{branch}.py": code})
    repo.git("checkout", "main")
    repo.commit({"b.py": "x = 1\n"})
    repo.git("merge", "--no-commit", "one", "two")
    repo.stage({"added.py": OTHER})
    assert pairs(clonegraph.check_change(store)) == [("added.py", "net/retry.py", "exact")]


def test_a_file_that_is_not_named_still_tells_a_move_from_a_copy(repo, store):
    repo.stage({"net/retry.py": "import os\n" + RETRY, "a.py": RETRY + OTHER, "b.lua": "x"})
    report = clonegraph.check_change(store, paths=["a.py"])
    assert (pairs(report), report.reason) == ([("a.py", "net/retry.py", "exact")], None)


def test_making_an_old_copy_executable_is_a_staged_change(repo, store):
    repo.commit({"twin.py": TOTAL})
    (repo.path / "twin.py").chmod(0o755)
    repo.stage()
    assert clonegraph.check_change(store, paths=["twin.py"]).status == "clear"


def test_all_files_are_read_as_saved_and_keep_their_marks_and_allowances(repo, store):
    repo.git("config", "user.email", "lead@example.org")
    marked = {"i.py": "# clonegraph: ignore\n" + RETRY, "g.py": "# @generated\n" + OTHER}
    repo.commit({"clonegraph.toml": BLOCK + GROUPS, **marked})
    repo.stage({"a.py": EDITED})
    clonegraph.allow(store, clonegraph.check_change(store).matches[0].id, reason="Apart")
    repo.commit()
    everything = repo.git("ls-files").split()
    report = clonegraph.check_change(store, paths=everything)
    assert (report.status, report.drift, report.warnings) == ("clear", (), ())
    repo.write({"i.py": RETRY})
    assert clonegraph.check_change(store, paths=everything).blocked
