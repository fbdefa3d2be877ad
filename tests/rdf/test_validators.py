"""The fast check against pySHACL, on graphs that are broken on purpose."""

import random
from importlib.resources import files

import pyoxigraph as ox
import pytest

from clonegraph._core.plugins import graph_contributors
from clonegraph._rdf.fast_check import FastValidator
from clonegraph._rdf.reference_check import ReferenceValidator
from clonegraph._rdf.shapes import all_shapes
from clonegraph.errors import PluginError
from clonegraph.model import PREFIXES, iri, literal
from support.links import LINKED_BUNDLES
from support.rdf import exported, triples_in

SHAPES = all_shapes(graph_contributors())
HASHES = [
    "cbm:contentSha256",
    "cbml2:contentSha256",
    "cbml2:semanticHashLexical",
    "cbml2:semanticHashCanonical",
]
HEADER = "".join(f"@prefix {p}: <{n}> .\n" for p, n in {**PREFIXES, "ex": "urn:ex:"}.items())


def hexadecimal(text):
    return literal(text, "xsd:hexBinary")


ODD_VALUES = [
    *map(hexadecimal, ["ab" * 32, "AB" * 32, "ab" * 31, "ab" * 33, "zz" * 32, "a" * 63, ""]),
    *map(literal, ["ab" * 32, "", "file", "Method", "5", 'a"\\\n', 0, -1, 1, 10**6, True]),
    literal("five", "xsd:integer"),
    literal("2024-01-31T12:00:00Z", "xsd:dateTime"),
    literal("2024-02-31T12:00:00Z", "xsd:dateTime"),
    literal("function", "xsd:string"),
    '"class"@en',
    iri("cbmi:file/missing"),
    iri("cbm:File"),
    iri("cbml2:Chunk"),
]


@pytest.fixture(scope="module")
def graph(examples):
    return sorted(tuple(map(str, t)) for t in triples_in(exported(examples, "library@main")))


def both(triples, shapes=SHAPES):
    """The places that each validator refuses. pySHACL lets a predicate with no shape pass."""
    fast = FastValidator(shapes).violations(triples)
    text = "".join(f"{s} {p} {o} .\n" for s, p, o in triples)
    reference = ReferenceValidator(shapes).violations(triples_in(text, ox.RdfFormat.N_TRIPLES))
    return [
        {(v.node, v.path, v.constraint) for v in found if v.constraint != "sh:path"}
        for found in (fast, reference)
    ]


def replaced(graph, name, *objects):
    victim = next(triple for triple in graph if triple[1] == iri(name))
    return [t for t in graph if t != victim] + [(*victim[:2], o or victim[2]) for o in objects]


def test_both_accept_what_is_indexed(graph):
    assert FastValidator(SHAPES).violations(graph) == []
    assert both(graph) == [set(), set()]


@pytest.mark.parametrize("name", HASHES)
@pytest.mark.parametrize(
    ("objects", "constraint"),
    [
        pytest.param([None, hexadecimal("ab" * 32)], "sh:maxCount", id="doubled"),
        pytest.param([hexadecimal("ab" * 31)], "sh:pattern", id="short"),
        pytest.param([hexadecimal("zz" * 32)], "sh:pattern", id="not hexadecimal"),
        pytest.param([hexadecimal("AB" * 32)], "sh:pattern", id="upper case"),
        pytest.param([hexadecimal("ab" * 32 + "\n")], "sh:datatype", id="line end"),
        pytest.param([literal("ab" * 32)], "sh:datatype", id="wrongly typed"),
    ],
)
def test_both_refuse_a_bad_hash(graph, name, objects, constraint):
    fast, reference = both(replaced(graph, name, *objects))
    assert fast == reference
    assert (name, constraint) in {place[1:] for place in fast}


@pytest.mark.parametrize("name", HASHES[:3])
def test_both_refuse_a_missing_hash(graph, name):
    fast, reference = both(replaced(graph, name))
    assert fast == reference
    assert [place[1:] for place in fast] == [(name, "sh:minCount")]


@pytest.mark.parametrize("name", ["cbml2:inFile", "cbm:hasFile"])
def test_both_refuse_a_dangling_file(graph, name):
    fast, reference = both(replaced(graph, name, iri("cbmi:file/missing")))
    assert fast == reference
    assert [place[1:] for place in fast] == [(name, "sh:class")]


def mutated(graph, rng, values):
    triples = list(graph)
    for _ in range(rng.randint(1, 3)):
        n = rng.randrange(len(triples))
        subject, predicate, term = triples[n]
        other = rng.choice(values) if rng.random() < 0.7 else rng.choice(graph)[2]
        triples[n : n + 1] = rng.choice(
            [
                [],
                [(subject, predicate, other)],
                [triples[n], (subject, predicate, other)],
                [triples[n], triples[n]],
                [(rng.choice(graph)[0], predicate, term)],
            ]
        )
    # RDF has no literal as a class, which only the fast check looks at.
    return [t for t in triples if t[1] != iri("rdf:type") or t[2].startswith("<")]


def test_both_agree_on_random_mutations(graph):
    rng, refused = random.Random(7), 0
    for _ in range(150):
        fast, reference = both(triples := mutated(graph, rng, ODD_VALUES))
        # They may order two values of different datatypes differently, but refuse the same nodes.
        assert {p for p in fast ^ reference if p[2] != "sh:lessThanOrEquals"} == set(), triples
        assert {place[0] for place in fast} == {place[0] for place in reference}, triples
        refused += bool(fast)
    assert 100 < refused < 150


@pytest.mark.parametrize(
    "constraint",
    [
        "sh:minCount 2",
        "sh:maxCount 0",
        "sh:datatype xsd:boolean",
        "sh:datatype xsd:decimal",
        "sh:datatype xsd:double",
        "sh:datatype xsd:date",
        "sh:datatype rdf:langString",
        "sh:nodeKind sh:Literal",
        "sh:nodeKind sh:BlankNodeOrIRI",
        "sh:class ex:Thing",
        'sh:pattern "^A" ; sh:flags "i"',
        "sh:minLength 2 ; sh:maxLength 3",
        "sh:minExclusive 1 ; sh:maxInclusive 2.5",
        "sh:minInclusive 1 ; sh:maxExclusive 3",
        'sh:in ( 1 "abc" ex:a )',
        'sh:hasValue "abc"',
        "sh:equals ex:q",
        "sh:disjoint ex:q",
        "sh:datatype xsd:integer ; sh:lessThan ex:q",
        "sh:not [ sh:datatype xsd:string ]",
        "sh:or ( [ sh:datatype xsd:integer ] [ sh:nodeKind sh:IRI ] )",
        "sh:and ( [ sh:datatype xsd:integer ] [ sh:minInclusive 2 ] )",
        "sh:xone ( [ sh:datatype xsd:string ] [ sh:minLength 3 ] )",
    ],
)
def test_both_agree_on_each_constraint_that_a_plugin_may_use(constraint):
    shapes = [
        f"""{HEADER} ex:S sh:targetClass ex:Thing ;
            sh:property [ sh:path ex:p ; {constraint} ], [ sh:path ex:q ] ."""
    ]
    values = [*map(literal, ["abc", "A", "b", 1, 2, 3, True]), '"abc"@en', "<urn:ex:a>"]
    values += [literal("2.5", "xsd:decimal"), literal("1e1", "xsd:double"), "<urn:ex:n0>"]
    values += [literal("2024-01-31", "xsd:date"), literal("2024-13-01", "xsd:date")]
    triples = []
    for n, objects in enumerate([[], values[:2], *([value] for value in values)]):
        node = f"<urn:ex:n{n}>"
        triples += [(node, iri("rdf:type"), "<urn:ex:Thing>"), (node, "<urn:ex:q>", literal(2))]
        triples += [(node, "<urn:ex:p>", term) for term in objects]
    fast, reference = ({place[0] for place in found} for found in both(triples, shapes))
    assert fast == reference
    assert 0 < len(fast) < len(values) + 2


def test_both_agree_on_closed_deactivated_and_implicit_shapes():
    shapes = [
        f"""{HEADER}
        ex:Thing a rdfs:Class, sh:NodeShape ; sh:closed true ; sh:ignoredProperties ( rdf:type ) ;
            sh:property [ sh:path ex:p ], [ sh:path ex:p ; sh:minCount 9 ; sh:deactivated true ] .
        ex:Q sh:targetSubjectsOf ex:q ; sh:path ex:q ; sh:datatype xsd:string ."""
    ]
    triples = [("<urn:ex:a>", iri("rdf:type"), "<urn:ex:Thing>")]
    triples += [("<urn:ex:a>", f"<urn:ex:{name}>", literal(1)) for name in "pq"]
    expected = {("<urn:ex:a>", "<urn:ex:q>", name) for name in ("sh:closed", "sh:datatype")}
    assert both(triples, shapes) == [expected, expected]


@pytest.mark.parametrize(
    ("shape", "named"),
    [
        ('sh:sparql [ sh:select "SELECT $this {}" ]', "sh:sparql"),
        ("sh:property [ sh:path ex:p ; sh:uniqueLang true ]", "sh:uniqueLang"),
        ("sh:property [ sh:path ex:p ; sh:node ex:S ]", "sh:node"),
        ("sh:property [ sh:path ex:p ; sh:minCont 1 ]", "sh:minCont"),
        ("sh:property [ sh:path [ sh:inversePath ex:p ] ]", "sh:path|sh:inversePath"),
        ("sh:property [ sh:path ( ex:p ex:q ) ]", "sh:path"),
        ("sh:property [ sh:path ex:p ; sh:datatype xsd:int ]", "xsd:int "),
        ("sh:property [ sh:path ex:p ; sh:or ( [ sh:class ex:A ] ) ]", "sh:class inside sh:or"),
        ('sh:property [ sh:path ex:p ; sh:pattern "(" ]', "sh:pattern"),
        ('sh:property [ sh:path ex:p ; sh:minCount "one" ]', "sh:minCount"),
        ('sh:property [ sh:path ex:p ; sh:minInclusive "a" ]', "sh:minInclusive"),
        ("sh:targetNode ex:a", "sh:targetNode"),
        ("sh:not _:loop . _:loop sh:not _:loop", "refers to itself"),
        ("oops", "not Turtle"),
    ],
)
def test_the_fast_check_refuses_by_name_what_it_does_not_implement(shape, named):
    with pytest.raises(PluginError, match=named):
        FastValidator([f"{HEADER} ex:S sh:targetClass ex:Thing ; {shape} ."])


@pytest.mark.parametrize("predicate", ["<urn:ex:new>", iri("cbml2:symbol")])
def test_the_fast_check_refuses_a_predicate_that_no_shape_covers_on_that_node(graph, predicate):
    file = next(s for s, p, _ in graph if p == iri("cbm:path"))
    (found,) = FastValidator(SHAPES).violations([*graph, (file, predicate, literal("x"))])
    assert "no shape covers" in found.message


@pytest.mark.parametrize(
    "term", ["bare", '"a" . <a:b> <a:c> "d"', '"a\nb"', "_:b", "<no scheme>", '"\ud800"', '"\\q"']
)
def test_the_fast_check_refuses_what_is_not_one_term(graph, term):
    (found,) = FastValidator(SHAPES).violations(replaced(graph, "cbml2:symbol", term))
    assert "must be an IRI or a literal" in found.message


def test_a_file_version_stored_earlier_is_asked_for(graph):
    header = [triple for triple in graph if "#file/" not in triple[0]]
    (member,) = (o for _, p, o in header if p == iri("cbm:hasFile"))
    validator = FastValidator(SHAPES)
    assert validator.violations(header, lambda *asked: asked == (member, iri("cbm:File"))) == []
    assert [found.constraint for found in validator.violations(header)] == ["sh:class"]


def test_every_term_written_has_a_shape_and_an_ontology_entry(linked):
    written = triples_in(b"".join(exported(linked, name) for name in LINKED_BUNDLES))
    classes = {t.object for t in written if str(t.predicate) == iri("rdf:type")}
    predicates = {t.predicate for t in written if str(t.predicate) != iri("rdf:type")}
    shapes = triples_in("\n".join(SHAPES))
    ontology = triples_in((files("clonegraph.shapes") / "ontology.ttl").read_bytes())

    assert {t.object for t in shapes if str(t.predicate) == iri("sh:path")} == predicates
    assert {t.object for t in shapes if str(t.predicate) == iri("sh:targetClass")} == classes
    for annotation in ("rdfs:label", "rdfs:comment"):
        described = {t.subject for t in ontology if str(t.predicate) == iri(annotation)}
        assert {term for term in described if "#" in term.value} == classes | predicates
