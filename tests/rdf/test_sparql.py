import csv
import io
import json

import jsonschema
import pyoxigraph as ox
import pytest

import clonegraph
from clonegraph import QueryLimits
from clonegraph.errors import InputError
from support.cli import run
from support.endpoints import untouched_server
from support.mcp import call
from support.rdf import ODD_PATH, exported, rows, triples_in

PATHS = "SELECT ?path { ?file cbm:path ?path } ORDER BY ?path"
ALL_PATHS = ["README.md", "billing.py", "money.py", ODD_PATH, "web/cart.py"]
ENDLESS = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o }"


def test_select_gives_standard_json_with_the_prefixes_declared(examples):
    query = 'SELECT ?line ?none { ?c cbml2:symbol "Ledger" ; cbml2:beginLine ?line }'
    line = {"type": "literal", "value": "5", "datatype": "http://www.w3.org/2001/XMLSchema#integer"}
    assert run("sparql", query, "--format", "json", store=examples).json == {
        "head": {"vars": ["line", "none"]},
        "results": {"bindings": [{"line": line}]},
        "total": 1,
        "truncated": False,
    }


@pytest.mark.parametrize("format", ["json", "xml", "tsv"])
def test_every_kind_of_term_survives_each_format(store, format):
    query = """SELECT ?x { VALUES ?x { <urn:a> "é\\t\\"<" "a"@en 1.5 true UNDEF
        <<( <urn:a> <urn:b> "c" )>> } }"""
    written = clonegraph.sparql(store, query).serialize(format)
    read = ox.parse_query_results(written, ox.QueryResultsFormat.from_extension(format))
    assert [row["x"] for row in read] == [row["x"] for row in ox.Store().query(query)]


def test_ask_construct_and_describe(examples):
    assert clonegraph.sparql(examples, "ASK { ?s ?p ?o }").to_json() == {
        "head": {},
        "boolean": True,
    }
    assert run("sparql", 'ASK { ?s cbm:path "nope" }', store=examples).stdout == "false\n"
    graph = clonegraph.sparql(examples, "CONSTRUCT WHERE { ?s ?p ?o }")
    expected = triples_in(exported(examples, "shop") + exported(examples, "library"))
    assert triples_in(graph.serialize("turtle")) == expected
    assert clonegraph.sparql(examples, "CONSTRUCT { <a:a> <a:b> 1 } { ?s ?p ?o }").total == 1
    described = run("sparql", "DESCRIBE ?r { ?r a cbm:Repository }", store=examples).stdout
    assert len(triples_in(described)) == 4
    with pytest.raises(InputError, match="use one of json, xml, csv, tsv"):
        clonegraph.sparql(examples, PATHS).serialize("turtle")


def test_no_csv_cell_is_a_formula(store):
    query = 'SELECT ?x { VALUES ?x { "=1+1" " @a" "-a" "+1" "\\t1" -5 "a,\\"\\nb" } }'
    written = clonegraph.sparql(store, query).serialize("csv").decode()
    cells = [cell for (cell,) in csv.reader(io.StringIO(written, newline=""))]
    assert cells == ["x", "'=1+1", "' @a", "'-a", "'+1", "'\t1", "-5", 'a,"\nb']


def test_the_table_aligns_and_sends_a_terminal_no_escapes(store):
    query = 'SELECT * { VALUES (?a ?b) { ("\\u001B[2J" cbm:File) ("日本" UNDEF) } }'
    assert run("sparql", query, store=store).stdout.splitlines() == [
        "a        b",
        "-------  --------",
        "\\x1b[2J  cbm:File",
        "日本",
        "(2 rows)",
    ]


def test_a_query_file_may_be_saved_any_way_and_the_folder_is_not_imported(examples, tmp_path):
    (tmp_path / "pyoxigraph.py").write_text("raise SystemExit('imported')")
    (tmp_path / "q.rq").write_bytes(f"# paths\r\n\r\n{PATHS}".encode("utf-16"))
    printed = run("sparql", "--file", "q.rq", "--format", "tsv", store=examples, cwd=tmp_path)
    assert printed.stdout.splitlines()[:2] == ["?path", '"README.md"']


def test_a_cut_answer_says_so(examples):
    outcome = run("sparql", PATHS, "--max-rows", 2, "--format", "csv", store=examples)
    assert outcome.stdout.split() == ["path", *ALL_PATHS[:2]]
    assert "truncated to 2 rows of 5" in outcome.stderr
    exactly = clonegraph.sparql(examples, PATHS, limits=QueryLimits(rows=5))
    assert (exactly.truncated, exactly.total) == (False, 5)


def test_rows_too_many_to_count_still_give_the_first_page(examples):
    limits = QueryLimits(rows=3, seconds=1.5)
    result = clonegraph.sparql(examples, f"SELECT * {ENDLESS}", limits=limits)
    assert (len(result.rows), result.truncated, result.total) == (3, True, None)


def doubling(times):
    steps = " ".join(f"BIND(CONCAT(?x{n}, ?x{n}) AS ?x{n + 1})" for n in range(times))
    return f'SELECT ?x{times} {{ VALUES ?x0 {{ "a" "b" "c" }} {steps} }}'


def test_large_rows_cut_the_answer_too(store):
    result = clonegraph.sparql(store, doubling(19), limits=QueryLimits(result_mb=1))
    assert (len(result.rows), result.truncated, result.total) == (2, True, 3)


@pytest.mark.parametrize(
    ("query", "limits", "complaint"),
    [
        (f"SELECT (COUNT(*) AS ?x) {ENDLESS}", {"seconds": 0.5}, "time limit of 0.5 s"),
        (doubling(40), {"memory_mb": 200}, "limit is 200 MB"),
        (doubling(21), {"result_mb": 1}, "one row is over"),
        (f"ASK {{ FILTER({'(' * 50_000}1{')' * 50_000}) }}", {}, "nested too deeply"),
        ("ASK {}" + " " * 2000, {"query_kb": 1}, "over the limit of 1 kB"),
        ("SELECT ?x {\n ?x ?y }", {}, "syntax error at line 2"),
        ("SELECT * { ?x foaf:name ?y }", {}, "declare the prefix"),
        ("SELECT (<urn:f>(1) AS ?x) {}", {}, "not supported"),
        ("PREFIX a: <a:> # no\n DELETE WHERE { ?s ?p ?o }", {}, "read-only"),
        ("DROP ALL", {}, "read-only"),
        (" \n", {}, "empty"),
        ('ASK { ?s ?p "\udc80" }', {}, "not valid Unicode"),
    ],
    ids=lambda value: value[:20].encode(errors="replace").decode() if type(value) is str else "",
)
def test_a_bad_query_gets_its_cause(examples, query, limits, complaint):
    with pytest.raises(InputError, match=complaint):
        clonegraph.sparql(examples, query, limits=QueryLimits(**limits))


@pytest.mark.parametrize("limits", [{"rows": 0}, {"seconds": float("nan")}, {"memory_mb": 10**20}])
def test_a_senseless_limit_is_refused(limits):
    with pytest.raises(InputError, match="must be above 0"):
        QueryLimits(**limits)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("ASK { SERVICE <URL> { ?s ?p ?o } }", "SERVICE is not allowed"),
        ("SELECT * { sErViCeSILENT<URL>{ ?s ?p ?o } }", "SERVICE is not allowed"),
        ("SELECT * { ?s ?p 1SERVICE<URL>{ ?a ?b ?c } }", "SERVICE is not allowed"),
        ("ASK { \\u0053ER\\u0056ICE <URL> { ?s ?p ?o } }", "SERVICE is not allowed"),
        ("ASK { SERVICE # a comment\n SILENT <URL> { ?s ?p ?o } }", "SERVICE|syntax error"),
        ("PREFIX : <URL> ASK { FILTER EXISTS { SERVICE: { ?s ?p ?o } } }", "SERVICE is not"),
        ("LOAD <URL>", "read-only"),
    ],
)
def test_a_query_reaches_no_network(examples, query, complaint):
    with untouched_server() as url, pytest.raises(InputError, match=complaint):
        clonegraph.sparql(examples, query.replace("URL", f"{url}/"))


def test_the_word_service_is_legal_anywhere_else(store):
    query = """PREFIX service: <urn:service:> # SERVICE <urn:a> {}
        SELECT ?service { VALUES ?service { "UserService" service:service } }"""
    assert rows(store, query) == [("UserService",), ("urn:service:service",)]


def test_the_tool_pages_with_a_total_and_reports_errors(examples):
    page = call(examples, "sparql", query=PATHS, limit=2, offset=2).structured_content
    jsonschema.validate(page, clonegraph.QueryResult.json_schema())
    assert [row["path"]["value"] for row in page["results"]["bindings"]] == ALL_PATHS[2:4]
    assert (page["total"], page["truncated"]) == (5, True)
    beyond = call(examples, "sparql", query=PATHS, offset=9).structured_content
    assert (beyond["total"], beyond["results"]["bindings"]) == (5, [])
    assert json.loads(call(examples, "sparql", query="ASK {}").content[0].text)["boolean"] is True
    refused = call(examples, "sparql", query="CLEAR ALL")
    assert refused.is_error
    assert "read-only" in refused.content[0].text


def test_no_rows_from_an_empty_store_do_not_read_as_no_clones(examples, store):
    assert "is empty" in run("sparql", "--named", "clones-within-bundle", store=store).stderr
    assert not run("sparql", "ASK { ?s cbm:path 'absent' }", store=examples).stderr
