"""The tools that browse a store and look up one chunk."""

from typing import Annotated

from pydantic import Field

import clonegraph
from clonegraph.frontend.mcp_server.toolbox import BundleName, Limit, Offset, Toolbox
from clonegraph.model import Kind

ChunkIdx = Annotated[
    int | None,
    Field(description="A number from an earlier answer. It is null for a file edited just now."),
]
FilePath = Annotated[
    str | None, Field(description="A file, absolute or in the bundle, with `line` or `symbol`.")
]
Line = Annotated[int | None, Field(description="A line inside the chunk, from 1.")]
Symbol = Annotated[str | None, Field(description="The chunk's name, or `Class.method`.")]


def register_lookups(
    tools: Toolbox, store: clonegraph.Store | clonegraph.Endpoint, settings: clonegraph.Settings
) -> None:
    """The tools that an endpoint can answer too."""

    @tools.reader()
    def semantic_duplicates(
        chunk_idx: ChunkIdx = None,
        scope: Annotated[
            clonegraph.Scope, Field(description="Search the chunk's bundle, or every bundle.")
        ] = "bundle",
        bundle: BundleName = None,
        level: Annotated[
            clonegraph.Level, Field(description="The loosest match wanted.")
        ] = "lexical",
        limit: Limit = 50,
        offset: Offset = 0,
        path: FilePath = None,
        line: Line = None,
        symbol: Symbol = None,
        threshold: Annotated[
            float | None, Field(description="Least similarity for near or embedding, 0 to 1.")
        ] = None,
        end_line: Annotated[
            int | None, Field(description="With `line`: look up the statements on these lines.")
        ] = None,
    ) -> clonegraph.Duplicates:
        """Where else is this function, method, class or file?

        Each duplicate has the strictest level that holds: exact (same bytes), lexical (same but
        for comments and layout), canonical (same but for local names) or near (with what differs).
        The same definition at other revisions is under `revisions`.
        """
        return clonegraph.find(
            store,
            clonegraph.Target(
                chunk_idx=chunk_idx, path=path, line=line, symbol=symbol, end_line=end_line
            ),
            bundle=bundle,
            scope=scope,
            level=level,
            threshold=settings.threshold if threshold is None and level == "near" else threshold,
            model=settings.model,
            limit=limit,
            offset=offset,
        )

    @tools.reader()
    def list_bundles(limit: Limit = 200, offset: Offset = 0) -> clonegraph.Bundles:
        """The indexed bundles. Each is one repository at one revision, or its working tree."""
        return clonegraph.list_bundles(store, limit=limit, offset=offset)

    @tools.reader()
    def find_by_hash(
        hash: Annotated[str, Field(description="One of a chunk's `hashes`.")],
        bundle: Annotated[str | None, Field(description="Only this bundle. Default: all.")] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> clonegraph.HashMatches:
        """The chunks that have this exact, lexical or canonical hash."""
        return clonegraph.find_by_hash(store, hash, bundle=bundle, limit=limit, offset=offset)


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    register_lookups(tools, store, settings)

    @tools.reader()
    def list_chunks(
        bundle: BundleName = None,
        path: Annotated[str | None, Field(description="Only this file or folder.")] = None,
        kind: Kind | None = None,
        symbol: Annotated[
            str | None, Field(description="Only names with this text, in any letter case.")
        ] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> clonegraph.ChunkPage:
        """A bundle's files, classes, functions and methods, in order of `chunk_idx`."""
        return clonegraph.list_chunks(
            store, bundle, path=path, kind=kind, symbol=symbol, limit=limit, offset=offset
        )

    @tools.reader()
    def chunk_detail(
        chunk_idx: ChunkIdx = None,
        bundle: BundleName = None,
        path: FilePath = None,
        line: Line = None,
        symbol: Symbol = None,
        max_characters: Annotated[
            int, Field(ge=0, description="Cut the source here; `truncated` says if it was.")
        ] = 20_000,
    ) -> clonegraph.ChunkDetail:
        """One chunk with its source code."""
        target = clonegraph.Target(chunk_idx=chunk_idx, path=path, line=line, symbol=symbol)
        return clonegraph.chunk_detail(store, target, bundle=bundle, max_characters=max_characters)
