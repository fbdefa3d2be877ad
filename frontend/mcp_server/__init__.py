"""The MCP server. Each tool is a thin call into the public API."""

from typing import Any

import clonegraph
from clonegraph.frontend.mcp_server import (
    clone_tools,
    gate_tools,
    grouping_tools,
    history_tools,
    lookup_tools,
    sparql_tools,
)
from clonegraph.frontend.mcp_server.toolbox import Toolbox

_TOOL_MODULES = (lookup_tools, gate_tools, clone_tools, sparql_tools, history_tools, grouping_tools)

INSTRUCTIONS = """\
clonegraph knows the functions, methods and classes (chunks) of indexed repositories (bundles).
Before you write a function, pass it to check_code. To learn where else an existing one is, call
semantic_duplicates with its path and line or symbol; scope="global" searches every repository.
Levels, strictest first: exact (same bytes), lexical (same but for comments and layout), canonical
(same but for local names), near (small edits, which are listed). Each includes those before it.
Answers describe each bundle as it was last indexed by `clonegraph index`."""
_ENDPOINT_INSTRUCTIONS = """\
clonegraph knows the functions, methods and classes (chunks) of the repositories (bundles) published
to a SPARQL server. To learn where else one is, call semantic_duplicates with its path and line or
symbol; scope="global" searches every repository. This server answers the levels exact (same bytes),
lexical (same but for comments and layout) and canonical (same but for local names)."""


def create_server(
    store: clonegraph.Store | clonegraph.Endpoint,
    settings: clonegraph.Settings | None = None,
    **options: Any,
) -> Toolbox:
    """The server for a store. `options` go to the SDK's `MCPServer`."""
    tools = Toolbox(
        "clonegraph",
        version=clonegraph.__version__,
        instructions=_ENDPOINT_INSTRUCTIONS
        if isinstance(store, clonegraph.Endpoint)
        else INSTRUCTIONS,
        log_level="WARNING",
        **options,
    )
    settings = settings or clonegraph.Settings()
    if isinstance(store, clonegraph.Endpoint):
        lookup_tools.register_lookups(tools, store, settings)
        sparql_tools.register(tools, store, settings)
    else:
        for module in _TOOL_MODULES:
            module.register(tools, store, settings)
    return tools
