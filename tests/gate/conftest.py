import shutil

import pytest

import clonegraph
from support.gate import OTHER, RETRY, TOTAL
from support.git import GitRepo


@pytest.fixture(scope="package")
def _warm_store(tmp_path_factory):
    with clonegraph.Store(tmp_path_factory.mktemp("gate") / "store") as opened:
        yield opened


@pytest.fixture
def store(_warm_store):
    """An empty store whose parser processes are running already, which saves most of the time."""
    shutil.rmtree(_warm_store.directory, ignore_errors=True)
    return _warm_store


@pytest.fixture(autouse=True)
def _outside_any_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GIT_AUTHOR_EMAIL", "EMAIL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The current folder: a repository with one commit, tagged `base`."""
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"cart.py": TOTAL, "net/retry.py": RETRY + "\n\n" + OTHER}, tag="base")
    monkeypatch.chdir(repo)
    return repo
