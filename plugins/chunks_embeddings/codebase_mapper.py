"""This project as a plugin of codebase-mapper, which is imported only by `register`."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import entry_points
from itertools import tee
from typing import Any

from rdflib import RDF, SH, XSD, Graph, Literal, Namespace
from rdflib.term import Node

from clonegraph.errors import UnavailableError
from clonegraph.model import PREFIXES
from clonegraph.plugins.chunks_embeddings.host_chunks import (
    Hashes,
    HostChunk,
    HostFile,
    hash_chunks,
)

_CBM, _CBML2, _NIF = (Namespace(PREFIXES[prefix]) for prefix in ("cbm", "cbml2", "nif"))
_HASHES = (_CBML2.semanticHashLexical, _CBML2.semanticHashCanonical)
# The host runs contributors in order of name, and `l2_30_graph` writes its chunks.
_NAME = "l2_35_semantic_hashes"
_PATHS_SAMPLED = 10
_CPU_SECONDS = 30

_log = logging.getLogger("clonegraph")


def register() -> None:
    try:
        host = import_module("codebase_mapper.shared_kernel.extensions")
    except ImportError as error:
        raise UnavailableError(
            f"codebase-mapper cannot be imported ({error}): install it beside clonegraph, from"
            " github.com/pedroanisio/sourcepath"
        ) from error
    host.register_graph_contributor(SemanticHashes())
    host.register_shape_contributor(SemanticHashShapes())


class SemanticHashes:
    """Adds the hashes to the host's chunks. A file that cannot be hashed costs that file only."""

    name = _NAME

    def contribute(self, graph: Graph, ctx: Any) -> None:
        nodes = _chunk_nodes(graph)
        if not nodes:
            _log.warning("clonegraph found no chunks to hash: register the host's chunk plugin too")
        failures: dict[str, str] = {}
        for file, outcome in _hash_files(_files(graph, ctx, nodes, failures)):
            if isinstance(outcome, str):
                failures[file.path] = outcome
                continue
            for node, hashes in zip(nodes[file.path], outcome, strict=True):
                for predicate, value in zip(_HASHES, hashes, strict=True):
                    if value is not None:
                        graph.set((node, predicate, Literal(value, datatype=XSD.hexBinary)))
        _disclose(failures, ctx)


class SemanticHashShapes:
    """Shapes for the two hashes only: the host's nodes lack this project's other properties."""

    name = _NAME

    def contribute(self, shapes: Graph) -> None:
        node = _CBML2.SemanticHashShape
        shapes.add((node, RDF.type, SH.NodeShape))
        shapes.add((node, SH.targetClass, _CBML2.Chunk))
        for predicate in _HASHES:
            shape = _CBML2[f"{predicate.fragment}Shape"]
            shapes.add((node, SH.property, shape))
            shapes.add((shape, SH.path, predicate))
            shapes.add((shape, SH.maxCount, Literal(1)))
            shapes.add((shape, SH.datatype, XSD.hexBinary))
            shapes.add((shape, SH.pattern, Literal("^[0-9a-f]{64}$")))


def _hash_files(files: Iterator[HostFile]) -> Iterator[tuple[HostFile, list[Hashes] | str]]:
    """Each file with its hashes, or why it has none.

    A parser can crash or stall, so this runs in the core's worker processes. A plugin may not
    import the core, which offers them through an entry point.
    """
    try:
        pool = entry_points(group="clonegraph.sandbox")["workers"].load()
    except KeyError:
        raise UnavailableError("clonegraph's entry points are missing: reinstall it") from None
    files, jobs = tee(files)
    with pool(1, _CPU_SECONDS, stall_remedy="") as workers:
        for file, result in zip(files, workers.map(hash_chunks, jobs), strict=True):
            yield file, result if isinstance(result, list) else result.reason


def _chunk_nodes(graph: Graph) -> dict[str, list[Node]]:
    nodes = defaultdict(list)
    for node in graph.subjects(RDF.type, _CBML2.Chunk):
        nodes[str(graph.value(graph.value(node, _CBML2.inFile), _CBM.path))].append(node)
    return dict(sorted(nodes.items()))


def _files(
    graph: Graph, ctx: Any, nodes: dict[str, list[Node]], failures: dict[str, str]
) -> Iterator[HostFile]:
    for path, chunks in nodes.items():
        try:
            file = HostFile(path, ctx.read_path(path), [_chunk(graph, node) for node in chunks])
        except Exception as error:  # the contract does not say what the host's reader raises
            failures[path] = f"unreadable: {error!r}"
        else:
            yield file


def _chunk(graph: Graph, node: Node) -> HostChunk:
    kind, symbol, begin, end = (
        str(graph.value(node, predicate))
        for predicate in (_CBML2.kind, _CBML2.symbol, _NIF.beginIndex, _NIF.endIndex)
    )
    return HostChunk(kind, symbol, int(begin), int(end))


def _disclose(failures: dict[str, str], ctx: Any) -> None:
    for path, reason in sorted(failures.items()):
        _log.warning("clonegraph gave the chunks of %r no semantic hashes: %s", path, reason)
    if failures and isinstance(scratch := getattr(ctx, "scratch", None), dict):
        # The host copies these into its run manifest.
        scratch.setdefault("degradations", []).append(
            {
                "component": _NAME,
                "reason": "files_not_hashed",
                "affected_files": len(failures),
                "paths_sample": sorted(failures)[:_PATHS_SAMPLED],
            }
        )
