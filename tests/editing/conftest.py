import pytest

import clonegraph
from support import blocks
from support.gate import BLOCK, OTHER, RETRY, TOTAL
from support.git import GitRepo


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """An indexed checkout whose policy blocks, and which has two copies of `total` already."""
    root = tmp_path_factory.mktemp("editing")
    repo = GitRepo(root / "shop")
    files = {
        "a.py": TOTAL + OTHER,
        "b.py": TOTAL,
        "c.py": RETRY,
        "job.py": blocks.host("job", blocks.BLOCK),
        ".gitignore": "build/\n",
    }
    repo.commit(files | {"clonegraph.toml": f"jobs = 1\n{BLOCK}"})
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, repo, settings=clonegraph.Settings(jobs=1))
        yield store, repo
