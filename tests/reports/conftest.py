import pytest

import clonegraph
from support.report_samples import ODD, SHOP, TOOLS
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    root = tmp_path_factory.mktemp("projects")
    for name, files in {"shop": SHOP, "tools": TOOLS, "odd": ODD}.items():
        write_tree(root / name, files)
    return root


@pytest.fixture(scope="session")
def indexed(projects, tmp_path_factory):
    with clonegraph.Store(tmp_path_factory.mktemp("indexed") / "store") as store:
        for name in ("shop", "tools"):
            clonegraph.index(store, projects / name, settings=ONE_JOB)
        yield store


@pytest.fixture(scope="session")
def report(indexed):
    return clonegraph.duplicates(indexed)


@pytest.fixture(scope="session")
def odd_report(projects):
    return clonegraph.scan([projects / "odd"], settings=ONE_JOB)
