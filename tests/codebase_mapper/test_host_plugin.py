"""The host is not on a package index, so these tests stand in for it by its contract."""

import sys
from types import SimpleNamespace

import pyshacl
import pytest
from rdflib import RDF, Graph, Literal, Namespace, URIRef

import clonegraph
from clonegraph.errors import UnavailableError
from clonegraph.model import PREFIXES
from clonegraph.plugins.chunks_embeddings import register_with_codebase_mapper
from clonegraph.plugins.chunks_embeddings.chunker import semantic_hash
from support.mapped import SAMPLE, SAMPLE_FILES
from support.trees import write_tree

CBM, CBML2, NIF = (Namespace(PREFIXES[prefix]) for prefix in ("cbm", "cbml2", "nif"))
EXTENSIONS = "codebase_mapper.shared_kernel.extensions"


@pytest.fixture
def host(monkeypatch):
    registered = {}
    extensions = SimpleNamespace(
        register_graph_contributor=lambda plugin: registered.update(graph=plugin),
        register_shape_contributor=lambda plugin: registered.update(shapes=plugin),
    )
    monkeypatch.setitem(sys.modules, EXTENSIONS, extensions)
    register_with_codebase_mapper()
    return SimpleNamespace(**registered)


def hashes(graph, node):
    values = (graph.value(node, CBML2[f"semanticHash{name}"]) for name in ("Lexical", "Canonical"))
    return tuple(value and str(value) for value in values)


def indexed(folder, files):
    return {
        (chunk.path, chunk.symbol): (chunk.hashes.lexical, chunk.hashes.canonical)
        for chunk in clonegraph.chunks([write_tree(folder, files)]).chunks
    }


def host_graph(files, chunks):
    """Chunks are given as path, kind, symbol and the bytes that the host cuts out."""
    graph = Graph()
    for number, (path, kind, symbol, cut) in enumerate(chunks):
        node, file = URIRef(f"urn:chunk:{number}"), URIRef(f"urn:file:{path}")
        begin = files.get(path, cut).index(cut)
        graph.add((file, CBM.path, Literal(path)))
        graph.add((node, RDF.type, CBML2.Chunk))
        graph.add((node, CBML2.inFile, file))
        graph.add((node, CBML2.kind, Literal(kind)))
        graph.add((node, CBML2.symbol, Literal(symbol)))
        graph.add((node, NIF.beginIndex, Literal(begin)))
        graph.add((node, NIF.endIndex, Literal(begin + len(cut))))
    return graph


def test_the_samples_chunks_get_the_hashes_that_index_gives_and_conform(host, tmp_path):
    graph = Graph().parse(SAMPLE / "inventory.ttl")
    before = len(graph)
    host.graph.contribute(graph, SimpleNamespace(read_path=SAMPLE_FILES.__getitem__))
    assert host.graph.name > "l2_30_graph"
    assert len(graph) == before + 2 * 7
    expected = indexed(tmp_path, SAMPLE_FILES)
    for node in graph.subjects(RDF.type, CBML2.Chunk):
        path = graph.value(graph.value(node, CBML2.inFile), CBM.path)
        assert hashes(graph, node) == expected[str(path), str(graph.value(node, CBML2.symbol))]

    shapes = Graph()
    host.shapes.contribute(shapes)
    assert pyshacl.validate(graph, shacl_graph=shapes)[0]
    for predicate in (CBML2.semanticHashLexical, CBML2.semanticHashCanonical):
        good = graph.value(node, predicate)
        for bad in (Literal("ab", datatype=good.datatype), Literal(str(good))):
            graph.set((node, predicate, bad))
            assert not pyshacl.validate(graph, shacl_graph=shapes)[0]
        graph.set((node, predicate, good))


def test_chunks_that_the_host_cuts_or_names_differently_find_their_definition(host, tmp_path):
    view = b"export const View = (p: P) => <b>{p.name}</b>;"
    method = "def size(self):\r\n        return len('é')".encode()
    files = {
        "view.tsx": b"import x from 'x';\n" + view + b"\n",
        "lib.rs": b"#[inline]\n#[must_use]\nfn one() -> u8 { 1 }\n",
        "box.py": "\ufeff# café\r\nclass Box:\r\n    ".encode() + method + b"\r\n",
        "a.cc": b"struct A { bool operator ==(A o) { return o.x == x; } };\n",
        "notes.md": b"Some  words.\n",
    }
    chunks = [
        ("view.tsx", "function", "View", view),
        ("lib.rs", "function", "one", b"fn one() -> u8 { 1 }"),
        ("box.py", "method", "size", method),
        ("a.cc", "method", "equals", b"bool operator ==(A o) { return o.x == x; }"),
        ("notes.md", "file", "<file>", files["notes.md"]),
    ]
    graph = host_graph(files, chunks)
    host.graph.contribute(graph, SimpleNamespace(read_path=files.__getitem__))
    innermost = {path: value for (path, _), value in indexed(tmp_path, files).items()}
    for number, (path, *_) in enumerate(chunks):
        assert hashes(graph, URIRef(f"urn:chunk:{number}")) == innermost[path], path


def test_what_is_no_chunk_here_gets_the_hash_of_its_own_text(host):
    files = {
        "a.js": b"const f = wrap(function g() { return 1; });",
        "a.json": b'{"a": [1], "b": 2}',
    }
    chunks = [("a.js", "function", "f", files["a.js"]), ("a.json", "class", "a", b'"a": [1]')]
    graph = host_graph(files, chunks)
    host.graph.contribute(graph, SimpleNamespace(read_path=files.__getitem__))
    assert [hashes(graph, URIRef(f"urn:chunk:{number}")) for number in (0, 1)] == [
        (semantic_hash(files["a.js"].decode(), "javascript"), None),
        (semantic_hash('"a":[1]', "json"), None),
    ]


def test_a_file_that_ends_the_parser_or_cannot_be_read_is_named_and_costs_only_itself(host, caplog):
    deep = "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + "x = 'a'\n"
    files = {"a.py": b"a = 1\n", "deep.py": deep.encode(), "z.py": b"z = 1\n"}
    chunks = [(path, "file", "<file>", content) for path, content in files.items()]
    graph = host_graph(files, [*chunks, ("gone.py", "file", "<file>", b"x")])
    ctx = SimpleNamespace(read_path=files.__getitem__, scratch={})
    host.graph.contribute(graph, ctx)
    hashed = [hashes(graph, URIRef(f"urn:chunk:{number}"))[0] is not None for number in range(4)]
    assert hashed == [True, False, True, False]
    assert "deep.py" in caplog.text and "gone.py" in caplog.text
    assert ctx.scratch["degradations"][0]["paths_sample"] == ["deep.py", "gone.py"]


def test_without_the_host_the_call_says_where_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, EXTENSIONS, None)
    with pytest.raises(UnavailableError, match="pedroanisio/sourcepath"):
        register_with_codebase_mapper()
