"""Validating stored bundles and RDF files with pySHACL."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pyoxigraph import NamedNode, Triple

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.plugins import graph_contributors
from clonegraph._core.results import Progress, Result
from clonegraph._rdf.rdf_file import FORMATS, read_triples
from clonegraph._rdf.reference_check import ReferenceValidator
from clonegraph._rdf.shape_reader import read_shapes
from clonegraph._rdf.shapes import all_shapes
from clonegraph._rdf.subgraph import Subgraph
from clonegraph._rdf.terms import abbreviate
from clonegraph._rdf.violation import Violation
from clonegraph._store.bundle_reader import HAS_FILE, RDF_TYPE, BundleReader
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph.errors import InputError

# rdflib takes over a kilobyte a triple, and a file version's shapes look at no other file version.
_TRIPLES_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Validation(Result):
    conforms: bool
    violations: tuple[Violation, ...]
    checked: tuple[str, ...]  # the bundles' names, or the file's path
    triples: int


def validate(
    store: Store, target: str | os.PathLike[str] | None = None, *, progress: Progress | None = None
) -> Validation:
    """Run pySHACL on a bundle, an RDF file or every bundle, with the shapes of all plugins.

    A string names a file if it has an RDF extension and exists, or if no bundle has that name.
    """
    shapes = all_shapes(graph_contributors())
    if isinstance(target, os.PathLike) or (target is not None and _names_rdf_file(target)):
        return _validate_file(Path(target), shapes)
    with snapshot(store) as view:
        if target is None:
            if not view.bundles:
                raise InputError(f"there is nothing to validate: {view.describe_bundles()}")
            return _validate_bundles(view, list(view.bundles.values()), shapes, progress)
        if any(target in (bundle.name, bundle.repository) for bundle in view.bundles.values()):
            return _validate_bundles(view, [view.bundle(target)], shapes, progress)
        if not os.path.exists(target):
            raise InputError(f"{target!r} is no file and no bundle: {view.describe_bundles()}")
    return _validate_file(Path(target), shapes)


def _names_rdf_file(target: str) -> bool:
    return os.path.splitext(target)[1].lower() in FORMATS and os.path.isfile(target)


def _validate_file(path: Path, shapes: list[str]) -> Validation:
    triples = set(read_triples(path))
    targeted = [shape for turtle in shapes for shape in read_shapes(turtle)]
    classes = {term for shape in targeted for term in shape.target_classes}
    predicates = {term for shape in targeted for term in shape.target_subjects_of}
    if not any(
        str(p) in predicates or (p == RDF_TYPE and str(o) in classes) for _, p, o in triples
    ):
        raise InputError(
            f"{path} holds no bundle, file or chunk, so there is nothing to validate: check its"
            " prefixes, or write one with `clonegraph export`"
        )
    found = tuple(ReferenceValidator(shapes).violations(triples))
    return Validation(
        conforms=not found, violations=found, checked=(str(path),), triples=len(triples)
    )


def _validate_bundles(
    view: Snapshot, bundles: list[StoredBundle], shapes: list[str], progress: Progress | None
) -> Validation:
    validator = ReferenceValidator(shapes)
    found: set[Violation] = set()
    seen: set[NamedNode] = set()  # revisions share most of their file versions
    count = 0
    with view.graph() as graph:
        for bundle in bundles:
            reader = BundleReader(view, graph, bundle)
            header = reader.header()
            found.update(_header_violations(validator, header, reader))
            count += len(header)
            files = reader.files(f"Validating {bundle.name}", progress)
            for batch in _batches(chain(files, map(reader.links, reader.link_sets())), seen):
                found.update(validator.violations(batch))
                count += len(batch)
    return Validation(
        conforms=not found,
        violations=tuple(sorted(found, key=str)),
        checked=tuple(bundle.name for bundle in bundles),
        triples=count,
    )


def _header_violations(
    validator: ReferenceValidator, header: list[Triple], reader: BundleReader
) -> list[Violation]:
    """A bundle's shape needs only its files' types. The files are validated separately."""
    members = [term for _, p, term in header if p == HAS_FILE and isinstance(term, NamedNode)]
    types = [t for member in members for t in reader.triples_of(member) if t.predicate == RDF_TYPE]
    own = {abbreviate(str(triple.subject)) for triple in header}
    return [found for found in validator.violations(header + types) if found.node in own]


def _batches(files: Iterator[Subgraph], seen: set[NamedNode]) -> Iterator[list[Triple]]:
    batch: list[Triple] = []
    for file in files:
        if file.node not in seen:
            seen.add(file.node)
            batch += file.triples
        if len(batch) >= _TRIPLES_AT_ONCE:
            yield batch
            batch = []
    yield batch
