"""The `sparql` tool."""

from typing import Annotated

from pydantic import Field

import clonegraph
from clonegraph.frontend.mcp_server.toolbox import Limit, Offset, Toolbox

_QUERY = """A SELECT, ASK, CONSTRUCT or DESCRIBE query.
Copies of a function: SELECT DISTINCT ?path ?line ?level { ?f cbml2:symbol "total" . \
?g cbml2:hasMember ?f, ?copy ; cbml2:level ?level . \
?copy cbml2:inFile/cbm:path ?path ; cbml2:beginLine ?line FILTER(?copy != ?f) }
Its earlier selves: SELECT DISTINCT ?path ?name { ?f cbml2:symbol "total" . \
?f (^cbml2:after/cbml2:continues)* ?old . ?old cbml2:symbol ?name ; cbml2:inFile/cbm:path ?path }
Changes in a revision: SELECT ?kind ?name { ?c cbml2:toBundle/cbml2:bundleName "shop@v2" ; \
cbml2:changeKind ?kind ; cbml2:after/cbml2:symbol ?name }"""


def register(
    tools: Toolbox, store: clonegraph.Store | clonegraph.Endpoint, settings: clonegraph.Settings
) -> None:
    @tools.reader()
    def sparql(
        query: Annotated[str, Field(description=_QUERY)],
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> clonegraph.QueryResult:
        """Query the graph of all bundles with read-only SPARQL, for what no other tool answers.

        The prefixes cbm, cbmi, cbml2, nif, rdf, rdfs and xsd are declared. A term with no prefix
        here is in cbml2. The description of `query` has examples.
        - Bundle (a revision or working tree): bundleName ("shop@v1"), ofRepository/repositoryName,
          cbm:hasFile, cbm:atCommit/cbm:gitCommitTime. Revisions share unchanged files and chunks.
        - cbm:File: cbm:path, cbm:language.
        - Chunk: inFile, kind ("file", "class", "function", "method"), symbol, parentSymbol,
          beginLine, endLine, tokenCount, and the hashes contentSha256, semanticHashLexical and
          semanticHashCanonical, written "..."^^xsd:hexBinary in lower case.

        The rest needs `clonegraph link`, and the answer has a `hint` if that is missing.
        - CloneGroup: hasMember (the outermost copied Chunk, or a Block), level ("exact", "lexical",
          "canonical", "near"), score, groupId, savedTokens, routine (only if not worth acting on),
          and withinBundle or, between repositories, spansBundle.
        - Block: inFile, inChunk, beginLine, endLine, tokenCount. It has no symbol.
        - Change (of a function, between successive revisions): changeKind ("moved", "renamed",
          "moved-renamed", "modified", "copied", "added", "removed"), fromBundle, toBundle, before
          and after (Chunks; one may be absent), level, score.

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
