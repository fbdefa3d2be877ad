"""Collecting the SHACL shapes that a graph must conform to."""

from collections.abc import Mapping
from importlib.resources import files

from clonegraph._rdf.shape_reader import read_shapes
from clonegraph.errors import PluginError
from clonegraph.protocols import GraphContributor


def all_shapes(contributors: Mapping[str, GraphContributor]) -> list[str]:
    """The Turtle of the core's shapes and of each contributor's. A bad one is refused by name."""
    folder = files("clonegraph.shapes")
    found = [(folder / name).read_text(encoding="utf-8") for name in ("bundles.ttl", "links.ttl")]
    for name, contributor in contributors.items():
        try:
            turtle = contributor.shapes()
            read_shapes(turtle)
        except Exception as error:
            cause = str(error) if isinstance(error, PluginError) else repr(error)
            raise PluginError(f"the shapes of plugin {name!r} cannot be used: {cause}") from error
        found.append(turtle)
    return found
