"""The `sparql` tool."""

from typing import Annotated

from pydantic import Field

import clonegraph
from clonegraph.frontend.mcp_server.toolbox import Limit, Offset, Toolbox


def register(
    tools: Toolbox, store: clonegraph.Store | clonegraph.Endpoint, settings: clonegraph.Settings
) -> None:
    @tools.reader()
    def sparql(
        query: Annotated[str, Field(description="A SELECT, ASK, CONSTRUCT or DESCRIBE query.")],
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> clonegraph.QueryResult:
        """Query the graph of all bundles with read-only SPARQL, for what no other tool answers.

        The prefixes cbm, cbmi, cbml2, nif, rdf, rdfs and xsd are declared.
        - cbml2:Bundle has cbml2:bundleName, cbml2:ofRepository, cbm:atCommit and cbm:hasFile.
        - cbm:File has cbm:path, cbm:language and cbm:contentSha256.
        - cbml2:Chunk has cbml2:inFile, cbml2:kind ("file", "class", "function", "method"),
          cbml2:symbol, cbml2:parentSymbol, cbml2:beginLine, cbml2:endLine, cbml2:tokenCount and the
          hashes cbml2:contentSha256, cbml2:semanticHashLexical and cbml2:semanticHashCanonical,
          written "..."^^xsd:hexBinary in lower case.

        Bind known values with VALUES, not FILTER, and use ORDER BY when paging. A query may take
        30 s and 1 GB. The answer is SPARQL 1.1 results JSON; a graph's rows bind subject, predicate
        and object. `truncated` means that more rows follow, and `total` is null if there are too
        many to count.
        """
        if isinstance(store, clonegraph.Store):
            for warning in clonegraph.graph_warnings(store):
                tools.warn(warning)
        limits = clonegraph.QueryLimits(rows=limit, result_mb=1)
        return clonegraph.sparql(store, query, limits=limits, offset=offset)
