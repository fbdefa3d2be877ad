"""Reading a user's RDF file with Oxigraph, which fetches nothing and changes no literal."""

import re
from pathlib import Path

from pyoxigraph import RdfFormat, Triple, parse

from clonegraph.errors import InputError
from clonegraph.model import SourceText

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
    ".rdf": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
}
_LARGEST_MB = 256
_XML_DECLARATION = re.compile(rb"\A<\?xml[^>]*>")
# An entity made of other entities can grow without bound.
_NESTED_ENTITY = re.compile(rb"<!ENTITY[^<]*?&")


def read_triples(path: Path) -> list[Triple]:
    """The triples of all the file's graphs. Its extension gives the syntax, by default Turtle."""
    try:
        with path.open("rb") as stream:
            too_large = path.stat().st_size > _LARGEST_MB << 20
            content = b"" if too_large else stream.read((_LARGEST_MB << 20) + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if too_large or len(content) > _LARGEST_MB << 20:
        raise InputError(
            f"{path} is over the limit of {_LARGEST_MB} MB: validate the stored bundle, which has"
            " no limit"
        )
    text = SourceText(content).utf8
    default = RdfFormat.JSON_LD if text.lstrip().startswith(b"{") else RdfFormat.TURTLE
    syntax = FORMATS.get(path.suffix.lower(), default)
    if syntax == RdfFormat.RDF_XML:
        text = _XML_DECLARATION.sub(b"", text.lstrip())  # the text is now UTF-8
        if _NESTED_ENTITY.search(text):
            raise InputError(f"{path} defines XML entities by other entities: expand them first")
    try:
        return [quad.triple for quad in parse(text, syntax, base_iri=path.absolute().as_uri())]
    except SyntaxError as error:
        remedy = ". Contexts are never fetched: put it inline" if "context" in error.msg else ""
        raise InputError(f"{path} is not valid {syntax.name}: {error.msg[:400]}{remedy}") from error
