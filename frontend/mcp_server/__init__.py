"""The MCP server. Each tool is a thin call into the public API."""

from typing import Any

import clonegraph
from clonegraph.frontend.mcp_server import (
    clone_tools,
    fix_tools,
    gate_tools,
    grouping_tools,
    history_tools,
    lookup_tools,
    sparql_tools,
)
from clonegraph.frontend.mcp_server.toolbox import Toolbox

_TOOL_MODULES = (
    lookup_tools,
    gate_tools,
    clone_tools,
    sparql_tools,
    history_tools,
    fix_tools,
    grouping_tools,
)

INSTRUCTIONS = """\
clonegraph knows the functions, methods and classes (chunks) of indexed repositories (bundles).
Before you write a function, pass it to check_code. To learn where else an existing one is, call
semantic_duplicates with its path and line or symbol; scope="global" searches every repository.
Levels, strictest first: exact (same bytes), lexical (same but for comments and layout), canonical
(same but for local names), near (small edits, which are listed). Each includes those before it.
check_code's status is duplicate (follow each match's message), clear, or unchecked (see reason).
Answers follow the files as they are on disk, or warn that they are stale. Paths may be absolute.
"""
_INDEXING = "A git checkout is indexed on first use, so just ask: there is nothing to set up."
_READ_ONLY = "This server does not index: run `clonegraph index PATH` for a new repository."
_ENDPOINT_INSTRUCTIONS = """\
clonegraph knows the functions, methods and classes (chunks) of the repositories (bundles) published
to a SPARQL server. To learn where else one is, call semantic_duplicates with its path and line or
symbol; scope="global" searches every repository. This server answers the levels exact (same bytes),
lexical (same but for comments and layout) and canonical (same but for local names)."""


def create_server(
    store: clonegraph.Store | clonegraph.Endpoint,
    settings: clonegraph.Settings | None = None,
    *,
    indexer: clonegraph.Indexer | None = None,
    brief: bool = False,
    remote: bool = False,
    **options: Any,
) -> Toolbox:
    """The server for a store. `options` go to the SDK's `MCPServer`.

    Without an `indexer` it never writes. A `remote` one does not use its clients' folders.
    """
    tools = Toolbox(
        "clonegraph",
        version=clonegraph.__version__,
        instructions=_ENDPOINT_INSTRUCTIONS
        if isinstance(store, clonegraph.Endpoint)
        else INSTRUCTIONS + (_INDEXING if indexer else _READ_ONLY),
        log_level="WARNING",
        store=store,
        indexer=indexer,
        is_brief=brief,
        is_remote=remote,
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
