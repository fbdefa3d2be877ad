"""Validation by pySHACL, the reference for the fast check."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyoxigraph as ox
import pyshacl
import rdflib
from rdflib.namespace import SH

from clonegraph._rdf.terms import STRING, abbreviate
from clonegraph._rdf.violation import Violation
from clonegraph.errors import InputError
from clonegraph.model import PREFIXES, literal


class ReferenceValidator:
    """Shapes, given as Turtle."""

    def __init__(self, shapes: Sequence[str]) -> None:
        self._shapes = _graph(
            quad.triple
            for turtle in shapes
            for quad in ox.parse(turtle, ox.RdfFormat.TURTLE, rename_blank_nodes=True)
        )

    def violations(self, triples: Iterable[ox.Triple]) -> list[Violation]:
        with _quiet():
            _, report, _ = pyshacl.validate(_graph(triples), shacl_graph=self._shapes, inplace=True)
        assert isinstance(report, rdflib.Graph), report
        return sorted({_violation(report, r) for r in report.objects(None, SH.result)}, key=str)


@contextmanager
def _quiet() -> Iterator[None]:
    """rdflib logs a traceback for each ill-formed literal, which is reported as a violation."""
    logger = logging.getLogger("rdflib.term")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.disabled = was_disabled


def _graph(triples: Iterable[ox.Triple]) -> rdflib.Graph:
    graph = rdflib.Graph()
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    terms: dict[Any, Any] = {}
    for triple in triples:
        for term in triple:
            if term not in terms:
                terms[term] = _to_rdflib(term)
        graph.add((terms[triple.subject], terms[triple.predicate], terms[triple.object]))
    return graph


def _to_rdflib(term: Any) -> rdflib.term.Node:
    if isinstance(term, ox.NamedNode):
        return rdflib.URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return rdflib.BNode(term.value)
    if not isinstance(term, ox.Literal):
        raise InputError(f"pySHACL cannot read RDF 1.2 triple terms, such as <<( {term} )>>")
    if term.language is not None or term.datatype.value == STRING:
        return rdflib.Literal(term.value, lang=term.language)
    # Normalised, an upper-case hash would pass, though a store would never match it.
    return rdflib.Literal(term.value, datatype=term.datatype.value, normalize=False)


def _violation(report: rdflib.Graph, result: Any) -> Violation:
    component = str(report.value(result, SH.sourceConstraintComponent)).removeprefix(str(SH))
    name = component.removesuffix("ConstraintComponent")
    path = report.value(result, SH.resultPath)
    value = report.value(result, SH.value)
    return Violation(
        node=_as_turtle(report.value(result, SH.focusNode)),
        path=None if path is None else _as_turtle(path),
        constraint=f"sh:{name[0].lower()}{name[1:]}",
        value=None if value is None or path is None else _as_turtle(value),
        message=min(map(str, report.objects(result, SH.resultMessage)), default="is not valid"),
    )


def _as_turtle(term: Any) -> str:
    if isinstance(term, rdflib.Literal):
        written = literal(str(term), term.datatype and str(term.datatype))
        return f"{written}@{term.language}" if term.language else abbreviate(written)
    return abbreviate(f"<{term}>") if isinstance(term, rdflib.URIRef) else "[]"
