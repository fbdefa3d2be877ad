"""File versions, their IRIs, and RDF terms."""

import hashlib
import re
from dataclasses import dataclass, field
from types import MappingProxyType

from clonegraph.model._analysis import Fragment
from clonegraph.model._text import label_of

PREFIXES = MappingProxyType(
    {
        "cbm": "https://codebase-mapper.example.org/cbm#",
        "cbmi": "https://codebase-mapper.example.org/cbm/instance#",
        "cbml2": "https://codebase-mapper.example.org/cbml2#",
        "nif": "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
        "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
        "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        "sh": "http://www.w3.org/ns/shacl#",
        "xsd": "http://www.w3.org/2001/XMLSchema#",
    }
)

# Subject, predicate and object in N-Triples syntax, as `iri` and `literal` write them. Strings
# cost a fraction of term objects, and a million lines of code make a million triples.
Triple = tuple[str, str, str]

_ILLEGAL_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_ESCAPED = re.compile(r'[\x00-\x1f\x7f"\\]')


def iri(name: str) -> str:
    """The term for an absolute IRI, or for a name with one of `PREFIXES`, such as `cbm:path`."""
    prefix, _, local = name.partition(":")
    if _ILLEGAL_IN_IRI.search(name):
        raise ValueError(f"{name!r} is not an IRI: percent-encode its special characters")
    return f"<{PREFIXES[prefix]}{local}>" if prefix in PREFIXES else f"<{name}>"


def literal(value: str | int, datatype: str | None = None) -> str:
    """The term for a string, an integer, a boolean, or a lexical form of `datatype`."""
    if isinstance(value, bool):
        return literal(str(value).lower(), datatype or "xsd:boolean")
    if isinstance(value, int):
        return literal(str(value), datatype or "xsd:integer")
    quoted = '"' + _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04X}", value) + '"'
    return quoted if datatype is None else f"{quoted}^^{iri(datatype)}"


def file_digest(repository: str, path: str, sha256: str, language: str, encoding: str = "") -> str:
    """What identifies a file version, in every store and on every machine."""
    parts = repository, path, sha256, language, *filter(None, [encoding])
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def file_iri(digest: str) -> str:
    return f"{PREFIXES['cbmi']}file/{digest}"


def chunk_iri(digest: str, ordinal: int) -> str:
    return f"{PREFIXES['cbmi']}file/{digest}/chunk/{ordinal}"


@dataclass(frozen=True, slots=True)
class FileVersion:
    """One content at one path of one repository. The repository's bundles share it."""

    repository: str
    path: str
    sha256: str
    language: str
    content: bytes = field(repr=False)
    fragments: tuple[Fragment, ...] = field(repr=False)

    @property
    def iri(self) -> str:
        return file_iri(self._digest())

    @property
    def chunk_iris(self) -> list[str]:
        """The IRI of each of `fragments`. Each starts with the file's own."""
        digest = self._digest()
        return [chunk_iri(digest, ordinal) for ordinal in range(len(self.fragments))]

    def _digest(self) -> str:
        return file_digest(
            self.repository, self.path, self.sha256, self.language, label_of(self.content)
        )
