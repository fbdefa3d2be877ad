"""The triples that describe bundles. Those of file versions come from the graph contributors."""

from collections.abc import Iterable
from urllib.parse import quote

from clonegraph._core.bundles import BundleIdentity
from clonegraph.model import PREFIXES, Triple, iri, literal
from clonegraph.model._graph import file_iri

HASH_PREDICATES = {
    "exact": PREFIXES["cbml2"] + "contentSha256",
    "lexical": PREFIXES["cbml2"] + "semanticHashLexical",
    "canonical": PREFIXES["cbml2"] + "semanticHashCanonical",
}

_TYPE = iri("rdf:type")
_HAS_FILE = iri("cbm:hasFile")


def bundle_iri(name: str) -> str:
    return f"{PREFIXES['cbmi']}bundle/{_segment(name)}"


def header_triples(bundle: BundleIdentity, scheme: str) -> list[Triple]:
    """A bundle, its repository and its commit. Other bundles may share the last two."""
    node = iri(bundle_iri(bundle.name))
    repository = iri(f"cbmi:repo/{_segment(bundle.repository)}")
    triples = [
        (node, _TYPE, iri("cbml2:Bundle")),
        (node, iri("cbml2:bundleName"), literal(bundle.name)),
        (node, iri("cbml2:hashScheme"), literal(scheme)),
        (node, iri("cbml2:ofRepository"), repository),
        (repository, _TYPE, iri("cbm:Repository")),
        (repository, iri("cbml2:repositoryName"), literal(bundle.repository)),
    ]
    if bundle.commit is not None:
        commit = iri(f"cbmi:commit/{bundle.commit.sha}")
        triples += [
            (node, iri("cbm:atCommit"), commit),
            (commit, _TYPE, iri("cbm:Commit")),
            (commit, iri("cbm:commitSha"), literal(bundle.commit.sha)),
        ]
        if (date := bundle.commit.date) is not None:
            triples.append((commit, iri("cbm:gitCommitTime"), literal(date, "xsd:dateTime")))
    return triples


def membership_triples(name: str, digests: Iterable[str]) -> list[Triple]:
    node = iri(bundle_iri(name))
    return [(node, _HAS_FILE, f"<{file_iri(digest)}>") for digest in digests]


def _segment(name: str) -> str:
    # Dots are escaped where they would be a relative step in an IRI.
    return quote(name, safe="@") if name.strip(".") else "%2E" * len(name)
