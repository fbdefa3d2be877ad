"""The stored chunks that have given hashes: SPARQL finds them, and the catalog places them."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from clonegraph._core.results import Chunk, Level
from clonegraph._store.store import Snapshot
from clonegraph.model import PREFIXES

Hash = tuple[Level, str]

HASH_PREDICATES: Mapping[Level, str] = {
    "exact": PREFIXES["cbml2"] + "contentSha256",
    "lexical": PREFIXES["cbml2"] + "semanticHashLexical",
    "canonical": PREFIXES["cbml2"] + "semanticHashCanonical",
}
_CHUNK_IRI = re.compile(r"#file/([0-9a-f]+)/chunk/([0-9]+)>")
_COMMON_FROM = 100
_MOST_KEPT_CHUNKS = 100_000


class _CommonHashes:
    """The chunks of hashes that many share, such as a getter's, since each of them leads here."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._chunks: dict[object, list[Chunk]] = {}

    def get(self, key: object, find: Callable[[], list[Chunk]]) -> list[Chunk]:
        if (kept := self._chunks.get(key)) is not None:
            return kept
        chunks = find()
        if len(chunks) >= _COMMON_FROM:
            with self._lock:
                self._chunks[key] = chunks
                while sum(map(len, self._chunks.values())) > _MOST_KEPT_CHUNKS:
                    del self._chunks[next(iter(self._chunks))]
        return chunks


def chunks_with_hashes(view: Snapshot, hashes: Sequence[Hash], bundle: str | None) -> list[Chunk]:
    """The last hash is the loosest, so its chunks are most of those of the others too."""
    *stricter, loosest = hashes
    chunks = view.keep("common hashes", _CommonHashes).get(
        (loosest, bundle), lambda: _chunks(view, hash_query([loosest]), bundle)
    )
    if not stricter:
        return chunks
    query = _filled("other_chunks_with_hashes.rq", stricter)
    query = query.replace("?knownPredicate ?knownHash", _terms(loosest))
    return chunks + _chunks(view, query, bundle)


def hash_query(hashes: Sequence[Hash]) -> str:
    return _filled("chunks_with_hashes.rq", hashes)


def _chunks(view: Snapshot, query: str, bundle: str | None) -> list[Chunk]:
    within = None if bundle is None else view.bundle(bundle)
    return view.chunks_of_versions(ordinals_by_digest(view, query), within)


def ordinals_by_digest(view: Snapshot, query: str) -> dict[str, list[int]]:
    """The chunks that a query selects, by the digest of their file version."""
    from pyoxigraph import QueryResultsFormat, QuerySolutions

    with view.graph() as graph:
        solutions = graph.query(query)
        assert isinstance(solutions, QuerySolutions)
        # One text is several times cheaper than an object for each solution.
        table = solutions.serialize(format=QueryResultsFormat.TSV) or b""
    ordinals = defaultdict(list)
    for digest, ordinal in _CHUNK_IRI.findall(table.decode()):
        ordinals[digest].append(int(ordinal))
    return ordinals


def _filled(name: str, hashes: Sequence[Hash]) -> str:
    return _template(name).replace("(UNDEF UNDEF)", " ".join(f"({_terms(h)})" for h in hashes))


def _terms(level_and_value: Hash) -> str:
    from pyoxigraph import Literal, NamedNode

    level, value = level_and_value
    datatype = NamedNode(PREFIXES["xsd"] + "hexBinary")
    return f"{NamedNode(HASH_PREDICATES[level])} {Literal(value, datatype=datatype)}"


@cache
def _template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
