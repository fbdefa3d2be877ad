"""The unit in which a bundle is read out of the graph and sent to a server."""

from dataclasses import dataclass

from pyoxigraph import NamedNode, Triple


@dataclass(frozen=True, slots=True)
class Subgraph:
    """Triples that come and go together: a link set's, or a file version's with its chunks'."""

    node: NamedNode
    first_idx: int | None  # a file version's
    other_subjects: list[NamedNode]  # besides `node` and its chunks
    triples: list[Triple]
