"""Finding plugins through entry points."""

from functools import cache
from typing import Any

from clonegraph.errors import PluginError
from clonegraph.protocols import Chunker, GraphContributor


@cache
def chunker() -> Chunker:
    """The installed chunker. There is one, since hashes of two would not be comparable."""
    found = load_plugins("clonegraph.chunkers", Chunker)
    if len(found) != 1:
        names = ", ".join(found) or "none; reinstall clonegraph"
        raise PluginError(f"exactly one chunker must be installed, and there is: {names}")
    (only,) = found.values()
    assert isinstance(only, Chunker)
    return only


def graph_contributors() -> dict[str, GraphContributor]:
    return load_plugins("clonegraph.graph_contributors", GraphContributor)


def load_plugins(group: str, protocol: type) -> dict[str, Any]:
    """An instance of each plugin in a group, in order of name."""
    from importlib.metadata import entry_points

    plugins = {}
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        label = f"plugin {entry.name!r} ({entry.value})"
        if entry.name in plugins:
            raise PluginError(f"{label} has the name of another in {group}: uninstall one")
        try:
            plugin = entry.load()()
        except Exception as error:
            raise PluginError(f"{label} cannot be loaded: {error!r}") from error
        if not isinstance(plugin, protocol):
            raise PluginError(f"{label} does not implement {protocol.__name__}")
        plugins[entry.name] = plugin
    return plugins
