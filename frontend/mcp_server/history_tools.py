"""The tools that compare revisions and follow one function through them."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import Field

import clonegraph
from clonegraph.frontend.mcp_server.lookup_tools import ChunkIdx, FilePath, Line, Symbol
from clonegraph.frontend.mcp_server.toolbox import BundleName, Limit, Offset, Toolbox


@dataclass(frozen=True, slots=True, kw_only=True)
class MovesPage(clonegraph.MoveReport):
    total: int
    total_skipped: int
    total_statements: int


@dataclass(frozen=True, slots=True, kw_only=True)
class LineagePage(clonegraph.Lineage):
    total: int


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    @tools.reader()
    def moved_chunks(
        old: Annotated[str, Field(description="The earlier bundle, such as `shop@v1`.")],
        new: Annotated[str, Field(description="The later bundle.")],
        change: Annotated[
            clonegraph.ChangeKind | None, Field(description="Only this kind of change.")
        ] = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> MovesPage:
        """Which functions were moved, renamed, modified, copied, added or removed between bundles?

        "Moved unchanged" is `moved` at level exact or lexical. A function that only shifted within
        its file is not listed. `counts` covers every change. `containers` has the files and
        classes that moved, came or went as a whole with this page's functions. `statements` has
        the changes outside functions, such as a constant's.
        """
        report = clonegraph.moves(store, old, new, changes=[change] if change else [])
        page = report.changes[offset : offset + limit]
        shown = set(page)
        holders = [c for c in report.containers if not shown.isdisjoint(c.members)]
        empty = [] if offset else [c for c in report.containers if not c.members][:limit]
        paged: dict[str, Any] = {
            "changes": page,
            "containers": (*holders, *empty),
            "skipped": report.skipped[:limit],
            "statements": report.statements[offset : offset + limit],
        }
        totals: dict[str, Any] = {
            "total": len(report.changes),
            "total_skipped": len(report.skipped),
            "total_statements": len(report.statements),
        }
        return MovesPage(**(_values(report) | paged | totals))

    @tools.reader()
    def chunk_history(
        chunk_idx: ChunkIdx = None,
        bundle: BundleName = None,
        path: FilePath = None,
        line: Line = None,
        symbol: Symbol = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> LineagePage:
        """Where did this function come from? Its versions in the stored bundles, newest first.

        Each version has its commit, the change that made it, and the time for which it held.
        `complete` is false if the function may be older than the oldest stored bundle.
        """
        target = clonegraph.Target(chunk_idx=chunk_idx, path=path, line=line, symbol=symbol)
        lineage = clonegraph.history(store, target, bundle=bundle)
        page: dict[str, Any] = {"versions": lineage.versions[offset : offset + limit]}
        return LineagePage(**(_values(lineage) | page), total=len(lineage.versions))


def _values(result: clonegraph.Result) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in fields(result)}
