import codecs
import errno
import io

import pyoxigraph as ox
import pytest
import rdflib

import clonegraph
from clonegraph._store.store import snapshot
from clonegraph.errors import InputError
from support.cli import run
from support.endpoints import untouched_server
from support.rdf import ODD_PATH, exported, index_examples, triples_in

SYNTAXES = {
    "turtle": ox.RdfFormat.TURTLE,
    "ntriples": ox.RdfFormat.N_TRIPLES,
    "jsonld": ox.RdfFormat.JSON_LD,
}


@pytest.mark.parametrize("format", SYNTAXES)
def test_the_exports_of_all_bundles_are_the_graph(examples, format):
    shop, library = (
        triples_in(exported(examples, name, format), SYNTAXES[format])
        for name in ("shop", "library@main")
    )
    with snapshot(examples) as view, view.graph() as graph:
        assert shop | library == {quad.triple for quad in graph}
    assert not shop & library


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("format", "name"), [("turtle", "turtle"), ("jsonld", "json-ld")])
def test_another_library_reads_an_export_as_it_is(examples, format, name):
    graph = rdflib.Graph().parse(data=exported(examples, "shop", format), format=name)
    assert len(graph) == exported(examples, "shop").count(b"\n")
    assert rdflib.Literal(ODD_PATH) in set(graph.objects())


def test_the_same_code_gives_the_same_bytes_in_another_store(examples, store, tmp_path):
    index_examples(store, tmp_path)
    for format in SYNTAXES:
        assert exported(store, "shop", format) == exported(examples, "shop", format)


def test_the_command_writes_turtle_unless_the_extension_says_otherwise(examples, tmp_path):
    turtle = run("export", "shop", store=examples).stdout
    assert turtle.encode() == exported(examples, "shop", "turtle")
    assert turtle.count("@prefix cbm:") == 1
    run("export", "shop", "-o", tmp_path / "shop.nt", store=examples)
    assert (tmp_path / "shop.nt").read_bytes() == exported(examples, "shop")


def test_a_failed_export_leaves_the_old_file(examples, tmp_path):
    (file := tmp_path / "kept.ttl").write_text("precious")
    assert "no bundle 'nope'" in run("export", "nope", "-o", file, store=examples, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_full_disk_is_not_blamed_on_the_store(examples):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    for format in SYNTAXES:
        with pytest.raises(OSError, match="No space"):
            clonegraph.export(examples, "shop", Full(), format=format)


def test_stored_bundles_conform(examples):
    everything = clonegraph.validate(examples)
    assert (everything.conforms, everything.checked) == (True, ("library@main", "shop"))
    one = run("validate", "library", "--format", "json", store=examples).json
    count = exported(examples, "library@main").count(b"\n")
    assert one == {
        "conforms": True,
        "violations": [],
        "checked": ["library@main"],
        "triples": count,
    }


def test_a_stored_bundle_is_held_to_the_shapes_installed_now(examples, monkeypatch):
    from clonegraph.plugins.chunks_embeddings.graph_writer import ChunkGraphWriter

    stricter = ChunkGraphWriter().shapes().replace(' "method" )', " )")
    monkeypatch.setattr(ChunkGraphWriter, "shapes", lambda _: stricter)
    (found,) = clonegraph.validate(examples, "shop").violations
    assert (found.path, found.value, found.constraint) == ("cbml2:kind", '"method"', "sh:in")


@pytest.mark.parametrize("extension", ["ttl", "NT", "nq", "jsonld", "rdf", "txt"])
def test_an_rdf_file_conforms_in_any_syntax(examples, store, tmp_path, extension):
    syntax = ox.RdfFormat.from_extension(extension.lower())
    file = tmp_path / f"library.{extension}"
    ox.serialize(triples_in(exported(examples, "library")), file, syntax)
    assert clonegraph.validate(store, str(file)).conforms


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(examples, store, tmp_path, save):
    (file := tmp_path / "shop.ttl").write_bytes(save(exported(examples, "shop", "turtle").decode()))
    result = clonegraph.validate(store, file)
    assert (result.conforms, result.triples) == (True, exported(examples, "shop").count(b"\n"))


@pytest.mark.parametrize("spoil", [str.upper, lambda digits: "zz" + digits[2:]])
def test_a_bad_hash_in_a_file_exits_1_and_is_named(examples, tmp_path, spoil):
    digits = clonegraph.find(examples, "money.py::total", bundle="library").chunk.hashes.lexical
    text = exported(examples, "library", "turtle").decode().replace(digits, spoil(digits))
    (file := tmp_path / "bad.ttl").write_text(text)
    outcome = run("validate", file, status=1)
    assert f'cbml2:semanticHashLexical "{spoil(digits)}"^^xsd:hexBinary' in outcome.stdout
    assert "Does not conform" in outcome.stdout
    assert outcome.stderr == ""


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("empty.ttl", "", "nothing to validate"),
        ("other.ttl", "<urn:a> a <urn:Thing> .", "nothing to validate"),
        ("cut.ttl", "<urn:a> <urn:b> ", "not valid Turtle"),
        ("plain.json", '{"a": 1}', "nothing to validate"),
        ("e.rdf", '<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r/>', "entities"),
    ],
)
def test_a_file_that_cannot_be_checked_does_not_pass(store, tmp_path, name, content, complaint):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=complaint):
        clonegraph.validate(store, str(tmp_path / name))


def test_a_missing_target_and_an_empty_store_do_not_pass(examples, store):
    with pytest.raises(InputError, match=r"no file and no bundle.*shop"):
        clonegraph.validate(examples, "shpo.ttl")
    with pytest.raises(InputError, match="nothing to validate"):
        clonegraph.validate(store)


def test_a_file_never_causes_a_request(examples, store, tmp_path):
    with untouched_server() as url:
        (tmp_path / "a.jsonld").write_text(f'{{"@context": "{url}/context", "@id": "urn:a"}}')
        with pytest.raises(InputError, match="never fetched"):
            clonegraph.validate(store, tmp_path / "a.jsonld")
        imports = f"<urn:a> <http://www.w3.org/2002/07/owl#imports> <{url}/more> .\n"
        (tmp_path / "b.ttl").write_bytes(exported(examples, "library") + imports.encode())
        assert clonegraph.validate(store, tmp_path / "b.ttl").conforms
