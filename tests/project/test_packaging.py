import tomllib

import clonegraph
from support.trees import FIXTURES

ROOT = FIXTURES.parent


def test_the_wheel_lists_every_package():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((package, *file.parent.relative_to(ROOT / folder).parts))
        for package, folder in setup["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert found == set(setup["packages"])


def test_every_public_name_loads():
    assert len([getattr(clonegraph, name) for name in clonegraph.__all__]) > 40
