import pytest

import clonegraph
from support.endpoints import Oxigraph
from support.rdf import index_examples


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A store that tests only read."""
    root = tmp_path_factory.mktemp("examples")
    with clonegraph.Store(root / "store") as store:
        index_examples(store, root)
        yield store


@pytest.fixture
def server():
    with Oxigraph() as running:
        yield running


@pytest.fixture(scope="session")
def published(examples):
    """A server with the examples, which tests only read."""
    with Oxigraph() as running:
        for name in ("shop", "library@main"):
            clonegraph.publish(examples, name, clonegraph.Endpoint(running.url))
        yield running
