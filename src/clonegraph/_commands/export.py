"""Writing a bundle as standalone RDF."""

import json
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from typing import Any, BinaryIO

from pyoxigraph import Literal, RdfFormat, Triple, serialize

from clonegraph._core.results import Progress, require_choice
from clonegraph._rdf.query_result import vocabulary_prefixes
from clonegraph._rdf.terms import STRING, XSD
from clonegraph._store.bundle_reader import RDF_TYPE, BundleReader
from clonegraph._store.store import Store, snapshot

_FORMATS = ("turtle", "ntriples", "jsonld")
_MAX_EXACT_DIGITS = 15  # JSON readers may round a longer integer


def export(
    store: Store,
    bundle: str | None,
    output: BinaryIO,
    *,
    format: str = "turtle",
    progress: Progress | None = None,
) -> None:
    """Write all of a bundle's triples, its links included, as `turtle`, `ntriples` or `jsonld`.

    The same bundle always gives the same bytes. Only one file's triples are in memory at a time.
    """
    require_choice("format", format, _FORMATS)
    with closing(_triples(store, bundle, progress)) as triples:
        if format == "jsonld":
            _write_json_ld(triples, output)
        else:
            syntax = RdfFormat.TURTLE if format == "turtle" else RdfFormat.N_TRIPLES
            serialize(triples, output, syntax, prefixes=vocabulary_prefixes())


def _triples(
    store: Store, bundle: str | None, progress: Progress | None
) -> Generator[Triple, None, None]:
    """A generator, so that a failure to write is raised outside the store and not blamed on it."""
    with snapshot(store) as view, view.graph() as graph:
        reader = BundleReader(view, graph, view.current_bundle(bundle))
        yield from reader.header()
        for file in reader.files("Exporting", progress):
            yield from file.triples
        for link_set in reader.link_sets():
            yield from reader.links(link_set).triples


def _write_json_ld(triples: Iterable[Triple], output: BinaryIO) -> None:
    """Compacted JSON-LD with its context inline, one node a line."""
    prefixes = vocabulary_prefixes()
    separator = f'{{"@context": {json.dumps(prefixes)},\n"@graph": [\n'
    for subject, own in groupby(triples, attrgetter("subject")):
        values: dict[str, list[Any]] = {}
        for _, predicate, term in own:
            if predicate == RDF_TYPE:
                values.setdefault("@type", []).append(_compact(term.value, prefixes))
            else:
                key = _compact(predicate.value, prefixes)
                values.setdefault(key, []).append(_json_ld_value(term, prefixes))
        node = {"@id": subject.value} | {k: v[0] if len(v) == 1 else v for k, v in values.items()}
        output.write((separator + json.dumps(node, ensure_ascii=False)).encode())
        separator = ",\n"
    output.write(b"\n]}\n")


def _json_ld_value(term: Any, prefixes: dict[str, str]) -> Any:
    if not isinstance(term, Literal):
        return {"@id": term.value}
    text, datatype = term.value, term.datatype.value
    if datatype == STRING:
        return text
    if term.language is not None:
        return {"@value": text, "@language": term.language}
    if datatype == f"{XSD}integer" and text.isdecimal() and len(text) <= _MAX_EXACT_DIGITS:
        return int(text)
    return {"@value": text, "@type": _compact(datatype, prefixes)}


def _compact(name: str, prefixes: dict[str, str]) -> str:
    for prefix, namespace in prefixes.items():
        if name.startswith(namespace):
            return f"{prefix}:{name.removeprefix(namespace)}"
    return name
