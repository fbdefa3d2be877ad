import pytest

from support.git import GitRepo


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "shop")
