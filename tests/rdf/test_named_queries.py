import re
from pathlib import Path

import pyoxigraph as ox
import pytest

import clonegraph
from clonegraph.errors import InputError
from support.cli import run
from support.rdf import TOTAL, rows
from support.trees import write_tree

QUERIES = clonegraph.named_queries()
DOCS = Path(__file__).resolve().parents[2] / "docs"


def answer(store, name, *columns, **values):
    result = clonegraph.sparql(store, QUERIES[name].bind(store, values))
    return [tuple(row[column]["value"] for column in columns) for row in result.rows]


def test_clones_within_a_bundle_follow_the_level_and_the_size(examples):
    def members(**values):
        return answer(examples, "clones-within-bundle", "bundle", "members", **values)

    pair = "billing.py:1 total | web/cart.py:1 total"
    assert members() == members(bundle="shop") == [("shop", pair)]
    assert members(level="canonical") == [("shop", f"{pair} | web/cart.py:6 amount")]
    assert members(level="exact") == members(bundle="library") == members(min_tokens=99) == []


def test_clones_across_bundles_need_two_repositories(examples):
    assert answer(examples, "clones-across-bundles", "repositories", "members", level="exact") == [
        ("2", "[library@main] money.py:4 total | [shop] billing.py:1 total")
    ]


def test_the_other_queries(examples):
    assert answer(examples, "most-copied", "name", "copies") == [("total", "2")]
    assert answer(examples, "copies-of-symbol", "path", symbol="amount", level="canonical") == [
        ("money.py",),
        ("billing.py",),
        ("web/cart.py",),
        ("web/cart.py",),
    ]
    languages = answer(examples, "bundle-languages", "language", "files", bundle="shop")
    assert languages == [("python", "3"), ("markdown", "1")]


def test_a_parameter_stays_a_value(store, tmp_path):
    name = 'a" } VALUES ?level { "x\\1 $target'
    clonegraph.index(store, write_tree(tmp_path / "r", {"a.py": TOTAL * 2}), name=name)
    assert answer(store, "clones-within-bundle", "bundle", bundle=name) == [(name,)]
    assert answer(store, "copies-of-symbol", "path", symbol='" } ?s ?p ?o { "') == []


@pytest.mark.parametrize(
    ("name", "values", "complaint"),
    [
        ("most-copied", {"bundle": "shpo"}, "no bundle 'shpo'"),
        ("most-copied", {"level": "near"}, "exact, lexical, canonical"),
        ("most-copied", {"min_tokens": "many"}, "whole number"),
        ("most-copied", {"size": "1"}, "bundle, level, min_tokens"),
        ("copies-of-symbol", {}, "needs --param symbol"),
    ],
)
def test_a_bad_parameter_is_an_error_and_not_an_empty_answer(examples, name, values, complaint):
    with pytest.raises(InputError, match=complaint):
        QUERIES[name].bind(examples, values)


@pytest.mark.parametrize("name", QUERIES)
def test_each_file_runs_as_it_is_binds_its_parameters_and_is_documented(name):
    query = QUERIES[name]
    assert list(ox.Store().query(query.text)) == []
    bound = set(re.findall(r"VALUES \?(\w+) \{ \S+ \}", query.text))
    assert bound == {parameter.name for parameter in query.parameters}
    assert f"`{name}`" in (DOCS / "graph.md").read_text(encoding="utf-8")


def test_the_command_lists_shows_and_runs_them(examples):
    listed = run("sparql", "--list", "--format", "json").json["queries"]
    assert [query["name"] for query in listed] == list(QUERIES)
    assert run("sparql", "--named", "most-copied", "--show").stdout == QUERIES["most-copied"].text
    named = ("sparql", "--named", "copies-of-symbol", "--param", "symbol=Ledger")
    assert "billing.py" in run(*named, store=examples).stdout
    assert "most-copied" in run("sparql", "--named", "nope", status=2).stderr


def test_every_recipe_in_the_docs_finds_something(examples, linked):
    recipes = re.findall(r"```sparql\n(.*?)```", (DOCS / "graph.md").read_text("utf-8"), re.DOTALL)
    assert len(recipes) >= 5
    for recipe in recipes:
        assert rows(examples, recipe) or rows(linked, recipe), recipe
