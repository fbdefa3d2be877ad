import os
import shutil
import uuid

import pytest

import clonegraph
from support.links import index_and_link
from support.workers import reused_workers


@pytest.fixture(scope="session", autouse=True)
def _isolated_user(tmp_path_factory):
    """Keep the user's own store, cache, git configuration and checkout out of every test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLONEGRAPH_STORE", str(tmp_path_factory.mktemp("user") / "store"))
        patch.setenv("CLONEGRAPH_CACHE", str(tmp_path_factory.mktemp("user") / "cache"))
        patch.delenv("CLONEGRAPH_NO_CACHE", raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for name in ("CLONEGRAPH_TOKEN", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NO_COLOR"):
            patch.delenv(name, raising=False)
        patch.chdir(tmp_path_factory.mktemp("nowhere"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _warm_workers(tmp_path_factory):
    with reused_workers(tmp_path_factory.getbasetemp()):
        yield


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch):
    """No test's outcome depends on what an earlier one analysed."""
    monkeypatch.setenv("CLONEGRAPH_CACHE", f"{os.environ['CLONEGRAPH_CACHE']}/{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def linked(tmp_path_factory):
    """A linked store of three revisions and two more repositories, which tests only read."""
    root = tmp_path_factory.mktemp("linked")
    with clonegraph.Store(root / "store") as opened:
        index_and_link(opened, root)
        yield opened


@pytest.fixture
def linked_copy(linked, tmp_path):
    with clonegraph.Store(shutil.copytree(linked.directory, tmp_path / "linked")) as opened:
        yield opened


@pytest.fixture
def store(tmp_path_factory):
    with clonegraph.Store(tmp_path_factory.mktemp("store") / "store") as opened:
        yield opened
