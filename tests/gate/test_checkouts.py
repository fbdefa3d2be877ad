"""Partial, sparse, shallow and single-branch clones, and the other states of a real checkout."""

import os
import shlex
import shutil

import pytest

import clonegraph
from clonegraph._sources.folder import list_path
from clonegraph.errors import InputError, UnavailableError
from support.gate import BLOCK, EDITED, OTHER, RETRY, TOTAL, pairs
from support.git import GitRepo

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"


def cloned(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", *options, f"file://{repo}", repo.path.parent / "clone")
    return GitRepo(repo.path.parent / "clone")


def fetches(clone):
    return len(list(clone.path.glob(".git/objects/pack/*.promisor")))


def missing(clone):
    listed = clone.git("rev-list", "--objects", "--missing=print", "--all").split()
    return {word[1:] for word in listed if word.startswith("?")}


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_answers_as_a_full_one(repo, store, kind):
    repo.commit({"clonegraph.toml": BLOCK}, tag="target")
    repo.commit({"clonegraph.toml": "", "cart.py": None, "a.py": TOTAL, "net/retry.py": RETRY})
    repo.commit({"a.py": EDITED, "b.py": RETRY})
    clone = cloned(repo, f"--filter={kind}")
    refs = clone.git("show-ref")
    report = clonegraph.check_change(store, clone, against="target")
    assert (pairs(report), report.blocked) == ([("b.py", "net/retry.py", "exact")], True)

    def changes(place):
        moved = clonegraph.moves(store, "base", "HEAD~", repo=place).changes
        versions = clonegraph.history(store, "a.py:1", repo=place).versions
        return [each.change for each in (*moved, *versions)]

    assert changes(clone) == changes(repo) != []
    assert clone.git("show-ref") == refs


def test_a_sparse_checkout_fetches_what_it_needs_in_one_batch(repo, store):
    repo.commit({"lib/x.py": "x = 1\n", "lib/y.go": "package y\n", "lib/logo.png": b"\0"})
    clone = cloned(repo, "--filter=blob:none", "--sparse")
    clone.stage({"a.py": OTHER})
    before = fetches(clone)
    for _ in range(2):
        assert pairs(clonegraph.check_change(store, clone)) == [("a.py", "net/retry.py", "exact")]
        assert fetches(clone) == before + 1
    assert missing(clone) == {*repo.git("rev-parse", "HEAD:lib/y.go", "HEAD:lib/logo.png").split()}


def test_a_policy_that_cannot_be_fetched_is_an_error_and_not_the_default(repo, store):
    repo.commit({"clonegraph.toml": BLOCK}, tag="target")
    repo.commit({"clonegraph.toml": "", "a.py": TOTAL})
    clone = cloned(repo, "--filter=blob:none")
    shutil.rmtree(repo.path / ".git")
    with pytest.raises(UnavailableError, match="partial clone"):
        clonegraph.check_change(store, clone, against="target")


def test_fetching_runs_the_users_ssh_and_not_the_clones_own_command(
    repo, store, tmp_path, monkeypatch
):
    repo.commit({"cart.py": EDITED})
    clone = cloned(repo, "--filter=blob:none")
    # This `ssh` runs the server's side here, and hides the real one, so nothing connects.
    for name, script in {"ssh": 'shift\nexec sh -c "$1"', "clones": "exit 1"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")  # for git's first protocol
    clone.git("remote", "set-url", "origin", f"ssh://127.0.0.1{repo}")
    for key in ("core.sshCommand", "remote.origin.uploadpack"):
        clone.git("config", key, tmp_path / "clones")
    assert clonegraph.moves(store, "base", "HEAD", repo=clone).changes


@pytest.mark.parametrize(
    "options", ["--depth=1", "--single-branch", "--depth=1 --no-single-branch"]
)
def test_the_advice_for_a_missing_commit_brings_it(repo, store, options):
    repo.git("checkout", "-b", "feature")
    repo.commit({"a.py": TOTAL})
    clone = cloned(repo, *options.split())
    with pytest.raises(InputError) as error:
        clonegraph.check_change(store, clone, against="origin/main")
    clone.git(*shlex.split(str(error.value).split("`")[1])[1:])
    assert clonegraph.check_change(store, clone, against="origin/main").status == "duplicate"
    with pytest.raises(InputError, match="did you mean origin/main"):
        clonegraph.check_change(store, clone, against="main")


def test_a_git_that_is_too_old_is_named(repo, store, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.25.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(UnavailableError, match=r"needs git 2\.30 or later.* is 2\.25"):
        clonegraph.check_change(store)


def test_an_lfs_pointer_is_skipped_and_leaves_nothing_unchecked(repo, store):
    repo.stage({"big.py": POINTER})
    report = clonegraph.check_change(store)
    assert (report.status, report.reason) == ("clear", None)
    assert report.skipped == clonegraph.scan([repo]).skipped
    assert report.skipped[0].reason.startswith("Git LFS pointer")


@pytest.mark.parametrize("ignores_case", ["true", "false"])
@pytest.mark.parametrize("subfolder", ["", "net"])
def test_a_linked_worktree_is_listed_as_git_lists_it(repo, tmp_path, ignores_case, subfolder):
    repo.commit({".gitignore": "Build/\n*.TMP\n!KEEP.tmp\n"})
    repo.git("config", "core.ignorecase", ignores_case)
    repo.write({".git/info/exclude": "secret.py\n"})
    repo.git("worktree", "add", "../linked")
    names = ("secret.py", "Secret.py", "build/a.py", "a.tmp", "keep.TMP")
    repo.write({f"../linked/net/{name}": "" for name in names})
    folder = tmp_path / "linked" / subfolder
    listed = repo.git("-C", folder, "ls-files", "--cached", "--others", "--exclude-standard")
    assert {f.path for f in list_path(folder, clonegraph.Settings()).files} == set(listed.split())
