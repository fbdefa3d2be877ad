import pytest

import clonegraph
from support.rdf import index_examples


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A store that tests only read."""
    root = tmp_path_factory.mktemp("examples")
    with clonegraph.Store(root / "store") as store:
        index_examples(store, root)
        yield store
