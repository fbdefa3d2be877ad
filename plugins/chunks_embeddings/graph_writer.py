"""The triples of a file version and its chunks, in codebase-mapper's terms where it has one."""

from functools import lru_cache
from importlib.resources import files

from clonegraph.model import FileVersion, Triple, iri, literal

_TYPE = iri("rdf:type")
_FILE = iri("cbm:File")
_PATH = iri("cbm:path")
_LANGUAGE = iri("cbm:language")
_FILE_SHA256 = iri("cbm:contentSha256")
_CHUNK = iri("cbml2:Chunk")
_IN_FILE = iri("cbml2:inFile")
_KIND = iri("cbml2:kind")
_SYMBOL = iri("cbml2:symbol")
_PARENT_SYMBOL = iri("cbml2:parentSymbol")
_EMBEDDED_LANGUAGE = iri("cbml2:embeddedLanguage")
_BEGIN_LINE = iri("cbml2:beginLine")
_END_LINE = iri("cbml2:endLine")
_BEGIN_INDEX = iri("nif:beginIndex")
_END_INDEX = iri("nif:endIndex")
_TOKEN_COUNT = iri("cbml2:tokenCount")
_EXACT = iri("cbml2:contentSha256")
_LEXICAL = iri("cbml2:semanticHashLexical")
_CANONICAL = iri("cbml2:semanticHashCanonical")
_INTEGER = iri("xsd:integer")
_HEX = iri("xsd:hexBinary")

_text = lru_cache(maxsize=1024)(literal)


class ChunkGraphWriter:
    """The built-in `GraphContributor`."""

    def triples(self, file: FileVersion) -> list[Triple]:
        node = iri(file.iri)
        triples = [
            (node, _TYPE, _FILE),
            (node, _PATH, literal(file.path)),
            (node, _LANGUAGE, _text(file.language)),
            (node, _FILE_SHA256, f'"{file.sha256}"^^{_HEX}'),
        ]
        # Numbers and hashes need no escaping, and formatting them here is several times quicker.
        for chunk_iri, fragment in zip(file.chunk_iris, file.fragments, strict=True):
            chunk = f"<{chunk_iri}>"
            triples += (
                (chunk, _TYPE, _CHUNK),
                (chunk, _IN_FILE, node),
                (chunk, _KIND, _text(fragment.kind)),
                (chunk, _SYMBOL, _text(fragment.symbol)),
                (chunk, _BEGIN_LINE, f'"{fragment.begin_line}"^^{_INTEGER}'),
                (chunk, _END_LINE, f'"{fragment.end_line}"^^{_INTEGER}'),
                (chunk, _BEGIN_INDEX, f'"{fragment.begin_byte}"^^{_INTEGER}'),
                (chunk, _END_INDEX, f'"{fragment.end_byte}"^^{_INTEGER}'),
                (chunk, _TOKEN_COUNT, f'"{fragment.token_count}"^^{_INTEGER}'),
                (chunk, _EXACT, f'"{fragment.exact}"^^{_HEX}'),
                (chunk, _LEXICAL, f'"{fragment.lexical}"^^{_HEX}'),
            )
            if fragment.canonical is not None:
                triples.append((chunk, _CANONICAL, f'"{fragment.canonical}"^^{_HEX}'))
            if fragment.parent_symbol is not None:
                triples.append((chunk, _PARENT_SYMBOL, _text(fragment.parent_symbol)))
            if fragment.language is not None:
                triples.append((chunk, _EMBEDDED_LANGUAGE, _text(fragment.language)))
        return triples

    def shapes(self) -> str:
        return (files("clonegraph.shapes") / "chunks.ttl").read_text(encoding="utf-8")
