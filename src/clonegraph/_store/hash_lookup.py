"""The stored chunks that have given hashes, by SPARQL."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from clonegraph._core.chunks import Hash
from clonegraph._rdf.bundle_graph import HASH_PREDICATES
from clonegraph._store import hash_index
from clonegraph._store.store import Snapshot
from clonegraph.model import PREFIXES

_CHUNK_IRI = re.compile(r"#file/([0-9a-f]+)/chunk/([0-9]+)>")


def ordinals_by_digest(
    view: Snapshot, hashes: Sequence[Hash], unless: Hash | None = None
) -> dict[str, list[int]]:
    """The chunks that have any of these hashes, and not `unless`, by their file's digest."""
    query = _template("other_chunks_with_hashes.rq" if unless else "chunks_with_hashes.rq")
    if unless:
        query = query.replace("?knownPredicate ?knownHash", _terms(unless))
    return _select(view, query, hashes)


def ordinals_at(
    view: Snapshot, hashes: Sequence[Hash], places: Sequence[hash_index.Place]
) -> dict[str, list[int]]:
    """As `ordinals_by_digest`, among the chunks at these places."""
    listed = " ".join(f"<{iri}>" for iri in hash_index.chunk_iris(view.db, places))
    query = _template("listed_chunks_with_hashes.rq").replace("{ UNDEF }", f"{{ {listed} }}")
    return _select(view, query, hashes)


def _select(view: Snapshot, query: str, hashes: Sequence[Hash]) -> dict[str, list[int]]:
    from pyoxigraph import QueryResultsFormat, QuerySolutions

    query = query.replace("(UNDEF UNDEF)", " ".join(f"({_terms(wanted)})" for wanted in hashes))
    with view.graph() as graph:
        solutions = graph.query(query)
        assert isinstance(solutions, QuerySolutions)
        # One text is several times cheaper than an object for each solution.
        table = solutions.serialize(format=QueryResultsFormat.TSV) or b""
    ordinals = defaultdict(list)
    for digest, ordinal in _CHUNK_IRI.findall(table.decode()):
        ordinals[digest].append(int(ordinal))
    return ordinals


def _terms(wanted: Hash) -> str:
    from pyoxigraph import Literal, NamedNode

    level, value, _ = wanted
    datatype = NamedNode(PREFIXES["xsd"] + "hexBinary")
    return f"{NamedNode(HASH_PREDICATES[level])} {Literal(value, datatype=datatype)}"


@cache
def _template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
