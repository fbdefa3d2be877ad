"""The limits on a user's SPARQL query, and its answer in the standard formats."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from clonegraph._core.results import Result, require_choice
from clonegraph.errors import InputError
from clonegraph.model import PREFIXES

# For each variable that is bound, its term as SPARQL 1.1 results JSON writes it.
Row = Mapping[str, Mapping[str, Any]]
Form = Literal["select", "ask", "graph"]

_GRAPH_TYPES = {"text/turtle": "turtle", "application/n-triples": "ntriples"}
_RESULT_TYPES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
}
_LARGEST_LIMIT = 10**8
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryLimits:
    """Passing `rows` or `result_mb` cuts the answer, which says so. The others are errors."""

    seconds: float = 30
    memory_mb: int = 1024
    query_kb: int = 256
    rows: int = 100_000
    result_mb: int = 32  # of the terms' text

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not 0 < (value := getattr(self, limit.name)) <= _LARGEST_LIMIT:
                raise InputError(
                    f"the limit on {limit.name} must be above 0 and at most {_LARGEST_LIMIT},"
                    f" not {value}"
                )


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryResult(Result):
    """The answer to a query. A graph's rows bind `subject`, `predicate` and `object`."""

    form: Form  # `graph` for CONSTRUCT and DESCRIBE
    variables: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    boolean: bool | None = None  # for ASK
    total: int | None = None  # of all rows, or None if they were too many to count in time
    truncated: bool = False  # more rows follow these
    hint: str | None = None  # why the answer may lack what was asked for

    def to_json(self) -> dict[str, Any]:
        """SPARQL 1.1 results JSON, with `total`, `truncated` and any `hint` beside its own keys."""
        hint = {} if self.hint is None else {"hint": self.hint}
        if self.form == "ask":
            return {**hint, "head": {}, "boolean": self.boolean}
        return {
            **hint,
            "total": self.total,
            "truncated": self.truncated,
            # Last, since streaming readers, Oxigraph's among them, refuse keys after the results.
            "head": {"vars": list(self.variables)},
            "results": {"bindings": list(self.rows)},
        }

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        names = {"type": "array", "items": {"type": "string"}}
        term = {"type": "object", "required": ["type", "value"]}
        rows = {"type": "array", "items": {"type": "object", "additionalProperties": term}}
        properties = {
            "head": {"type": "object", "properties": {"vars": names}},
            "results": {"type": "object", "properties": {"bindings": rows}},
            "boolean": {"type": "boolean"},
            "total": {"type": ["integer", "null"]},
            "truncated": {"type": "boolean"},
            "hint": {"type": "string"},
        }
        return {"type": "object", "properties": properties, "required": ["head"]}

    @property
    def media_types(self) -> dict[str, str]:
        """The formats that `serialize` takes for this answer, by media type, best first."""
        return (_GRAPH_TYPES if self.form == "graph" else {}) | _RESULT_TYPES

    def serialize(self, format: str) -> bytes:
        """The answer as `json`, `xml`, `csv` or `tsv`, or a graph as `turtle` or `ntriples`."""
        require_choice(f"format for this {self.form} query", format, (*self.media_types.values(),))
        if format == "csv":
            return self._csv().encode()
        document = json.dumps(self.to_json(), ensure_ascii=False).encode()
        if format == "json":
            return document + b"\n"
        import pyoxigraph as ox

        results: Any = ox.parse_query_results(document, ox.QueryResultsFormat.JSON)
        if format in _GRAPH_TYPES.values():
            syntax = ox.RdfFormat.TURTLE if format == "turtle" else ox.RdfFormat.N_TRIPLES
            triples = (ox.Triple(*row) for row in results)
            return ox.serialize(triples, format=syntax, prefixes=vocabulary_prefixes()) or b""
        written: bytes = results.serialize(format=ox.QueryResultsFormat.from_extension(format))
        if format == "xml" and _NOT_IN_XML.search(written.decode()):
            raise InputError("XML cannot hold the control characters in this answer: ask for JSON")
        return written if written.endswith(b"\n") else written + b"\n"

    def cells(self) -> Iterator[list[str]]:
        """Each row as plain text, in the order of `variables`. An unbound variable is empty."""
        for row in self.rows:
            yield [_text(row[name]) if name in row else "" for name in self.variables]

    def _csv(self) -> str:
        if self.form == "ask":
            return f"{str(self.boolean).lower()}\r\n"
        buffer = io.StringIO()
        writer = csv.writer(buffer)
        writer.writerow(self.variables)
        writer.writerows([_inert(cell) for cell in row] for row in self.cells())
        return buffer.getvalue()


def vocabulary_prefixes() -> dict[str, str]:
    """The prefixes for written RDF. Instances stay whole: their slashes would need escapes."""
    return {prefix: PREFIXES[prefix] for prefix in ("cbm", "cbml2", "nif", "xsd")}


def _text(term: Mapping[str, Any]) -> str:
    if term["type"] == "triple":
        return " ".join(map(_text, term["value"].values()))
    return f"_:{term['value']}" if term["type"] == "bnode" else str(term["value"])


def _inert(cell: str) -> str:
    """A cell that a spreadsheet shows as text, where it would have run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
