"""Reading one bundle's triples out of the graph, a file version at a time and in a fixed order."""

from collections.abc import Iterable, Iterator

from pyoxigraph import DefaultGraph, NamedNode, Store, Triple

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.results import Progress
from clonegraph._rdf.bundle_graph import bundle_iri, header_triples
from clonegraph._rdf.subgraph import Subgraph
from clonegraph._store import link_tables
from clonegraph._store.generations import damaged
from clonegraph._store.link_tables import LinkSet
from clonegraph._store.store import Snapshot
from clonegraph.model import PREFIXES
from clonegraph.model._graph import chunk_iri, file_iri

RDF_TYPE = NamedNode(f"{PREFIXES['rdf']}type")
HAS_FILE = NamedNode(f"{PREFIXES['cbm']}hasFile")

_FILES = """
    SELECT digest, first_idx, chunks, other_subjects
    FROM bundle_files JOIN files ON files.id = file_id JOIN analyses ON analyses.id = analysis_id
    WHERE bundle_id = ? ORDER BY first_idx
"""


class BundleReader:
    def __init__(self, view: Snapshot, graph: Store, bundle: StoredBundle) -> None:
        self._view, self._graph, self._bundle = view, graph, bundle
        self.node = NamedNode(bundle_iri(bundle.name))

    def header(self) -> list[Triple]:
        """The bundle with the list of its files, its repository and its commit."""
        subjects = dict.fromkeys(subject for subject, _, _ in header_triples(self._bundle, ""))
        return self._required_triples(NamedNode(subject[1:-1]) for subject in subjects)

    def files(self, stage: str, progress: Progress | None) -> Iterator[Subgraph]:
        rows = self._view.db.execute(_FILES, (self._bundle.id,)).fetchall()
        for done, (digest, first_idx, chunk_count, others) in enumerate(rows, 1):
            node = NamedNode(file_iri(digest))
            chunks = (NamedNode(chunk_iri(digest, ordinal)) for ordinal in range(chunk_count))
            other_subjects = [NamedNode(term[1:-1]) for term in sorted(others.split())]
            triples = self._required_triples((node, *chunks, *other_subjects))
            yield Subgraph(node, first_idx, other_subjects, triples)
            if progress is not None:
                progress(stage, done, len(rows))

    def link_sets(self) -> list[LinkSet]:
        """Those that describe the bundle, alone or with others, and have triples."""
        return [
            link_set
            for scope, link_set in link_tables.link_sets(self._view).items()
            if self._bundle.name in scope.bundles and scope.kind != "across"
        ]

    def links(self, link_set: LinkSet) -> Subgraph:
        subjects = dict.fromkeys(s for s, _, _ in link_tables.triples_of(self._view, link_set))
        nodes = [NamedNode(subject[1:-1]) for subject in subjects]
        return Subgraph(nodes[0], None, nodes[1:], self._required_triples(nodes))

    def triples_of(self, subject: NamedNode) -> list[Triple]:
        quads = self._graph.quads_for_pattern(subject, None, None, DefaultGraph())
        return sorted((quad.triple for quad in quads), key=str)

    def _required_triples(self, subjects: Iterable[NamedNode]) -> list[Triple]:
        triples: list[Triple] = []
        for subject in subjects:
            if not (own := self.triples_of(subject)):
                raise damaged(self._view.store.directory, f"it says nothing about {subject}")
            triples += own
        return triples
