"""The graph gives the groups of `duplicates` and the changes of `moves`, and never a stale one."""

import dataclasses
import json
import re
import signal
import subprocess
from collections import Counter, defaultdict
from importlib.resources import files
from itertools import combinations, pairwise

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph._commands.links.hint import LINK_TERM
from clonegraph._store.store import snapshot
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from clonegraph.frontend.mcp_server.sparql_tools import _QUERY
from clonegraph.model import PREFIXES
from support.cli import DOOMED
from support.functions import RETRY, SLUG, TOTAL, TOTAL_EDITED, module
from support.git import GitRepo
from support.links import LINKED_BUNDLES, SETTINGS
from support.rdf import exported
from support.samples import triples
from support.trees import write_tree

QUERIES = clonegraph.named_queries()
DANGLING = """SELECT ?o { ?s ?p ?o FILTER(isIRI(?o) && STRSTARTS(STR(?o), STR(cbmi:)))
                          FILTER NOT EXISTS { ?o a ?class } }"""


def select(store, query, *columns):
    """In this process, which is far quicker than the sandbox."""
    with snapshot(store) as view, view.graph() as graph:
        answer = graph.query(query, prefixes=dict(PREFIXES))
        names = columns or answer.variables
        return [tuple(row[name] and row[name].value for name in names) for row in answer]


def named(store, name, *columns, **values):
    return select(store, QUERIES[name].bind(store, values), *columns)


def graph_groups(store, pattern):
    groups = defaultdict(set)
    query = f"""SELECT ?id ?level ?score ?routine ?path ?begin ?end {{
        {pattern} ?g a cbml2:CloneGroup ; cbml2:groupId ?id ; cbml2:level ?level ;
          cbml2:score ?score ; cbml2:hasMember [ cbml2:inFile/cbm:path ?path ;
                                                 cbml2:beginLine ?begin ; cbml2:endLine ?end ]
        OPTIONAL {{ ?g cbml2:routine ?routine }} }}"""
    for group_id, level, score, routine, path, begin, end in select(store, query):
        groups[group_id, level, float(score), routine].add((path, int(begin), int(end)))
    return groups


def report_groups(report):
    return {
        (g.id, g.level, g.score, g.routine): {(m.path, m.begin_line, m.end_line) for m in g.members}
        for g in report.groups
    }


def link_sets(store):
    query = """SELECT ?set ?kind ?name
               { ?set cbml2:linkKind ?kind ; cbml2:covers/cbml2:bundleName ?name } ORDER BY ?name"""
    names = defaultdict(list)
    for node, kind, name in select(store, query):
        names[node, kind].append(name)
    return {" ".join([kind, *covered]) for (_, kind), covered in names.items()}


@pytest.mark.parametrize("bundle", ["depot", "shop@v1", "shop@v2", "shop@v3"])
def test_the_groups_of_a_bundle_are_those_of_duplicates(linked, bundle):
    expected = report_groups(clonegraph.duplicates(linked, [bundle], settings=SETTINGS))
    pattern = f'?g cbml2:withinBundle/cbml2:bundleName "{bundle}" .'
    assert expected and graph_groups(linked, pattern) == expected


def test_groups_between_repositories_have_no_bundle_of_their_own(linked):
    expected = report_groups(clonegraph.duplicates(linked, settings=SETTINGS, between=True))
    pattern = "FILTER NOT EXISTS { ?g cbml2:withinBundle ?b }"
    assert expected and graph_groups(linked, pattern) == expected


@pytest.mark.parametrize(("old", "new"), list(pairwise(LINKED_BUNDLES[2:])))
def test_the_changes_are_those_of_moves(linked, old, new):
    query = f"""SELECT ?kind ?level ?before ?after ?score {{
        ?c a cbml2:Change ; cbml2:changeKind ?kind ; cbml2:fromBundle/cbml2:bundleName "{old}" ;
          cbml2:toBundle/cbml2:bundleName "{new}"
        OPTIONAL {{ ?c cbml2:level ?level ; cbml2:score ?score }}
        OPTIONAL {{ ?c cbml2:before/cbml2:symbol ?before }}
        OPTIONAL {{ ?c cbml2:after/cbml2:symbol ?after }} }}"""
    found = {(*row, score and float(score)) for *row, score in select(linked, query)}
    assert found and found == {
        (c.change, c.level, *(side and side.symbol for side in (c.before, c.after)), c.score)
        for c in clonegraph.moves(linked, old, new).changes
    }


def test_links_conform_in_the_store_and_in_an_export(linked, tmp_path):
    assert select(linked, DANGLING) == []
    assert clonegraph.validate(linked, "depot").conforms
    export = exported(linked, "shop@v2").decode()
    assert all(f"cbml2#{term}>" in export for term in ("CloneGroup", "Change", "Continuation"))
    (tmp_path / "spoilt.nt").write_text(export.replace('"moved-renamed"', '"teleported"'))
    violations = clonegraph.validate(linked, tmp_path / "spoilt.nt").violations
    assert [violation.path for violation in violations] == ["cbml2:changeKind"]


def test_only_what_a_new_or_replaced_bundle_affects_is_redone(linked_copy, linked):
    store, root = linked_copy, linked.directory.parent
    clonegraph.index(store, root / "mill", settings=SETTINGS)  # the same files
    assert clonegraph.link(store, settings=SETTINGS).compared == 0

    before = triples(store)
    clonegraph.remove(store, "shop@v2")
    assert link_sets(store) == {s for s in link_sets(linked) if "v2" not in s}
    assert select(store, DANGLING) == []
    assert clonegraph.link(store, settings=SETTINGS).compared == 1
    assert "changes shop@v1 shop@v3" in link_sets(store)

    clonegraph.index(store, root / "shop", revisions=["v2"], settings=SETTINGS)
    assert "changes shop@v1 shop@v3" not in link_sets(store)
    assert clonegraph.link(store, ["shop@v2"], settings=SETTINGS).compared == 3
    assert triples(store) == before
    clonegraph.rebuild(store, settings=SETTINGS)
    assert triples(store) == before


def test_links_describe_a_working_tree_as_indexed_and_go_when_it_changes(linked_copy, tmp_path):
    store, tree = linked_copy, write_tree(tmp_path / "mill", {"a.py": RETRY, "b.py": RETRY})
    clonegraph.index(store, tree, name="mill", settings=SETTINGS)
    assert not any("mill" in scope for scope in link_sets(store))
    assert select(store, DANGLING) == []
    assert "of mill" in clonegraph.sparql(store, "ASK { ?g cbml2:hasMember ?m }").hint

    write_tree(tree, {"b.py": SLUG, "c.py": TOTAL})
    report = clonegraph.link(store, ["mill"], settings=SETTINGS)
    assert (report.groups, report.groups_between, report.compared) == (1, 0, 2)
    assert select(store, DANGLING) == []


def test_the_criteria_are_recorded_and_other_ones_replace_the_groups(linked_copy):
    query = """SELECT DISTINCT ?level ?threshold ?least ?others { ?set cbml2:loosestLevel ?level ;
        cbml2:threshold ?threshold ; cbml2:minTokens ?least ; cbml2:otherSettings ?others ;
        cbml2:linkKind "within" ; cbml2:covers/cbml2:bundleName "shop@v3" }"""
    assert select(linked_copy, query) == [("near", "0.8", "30", "{}")]
    strict = dataclasses.replace(SETTINGS, level="lexical", suppress=("x/",))
    report = clonegraph.link(linked_copy, ["shop"], settings=strict)
    assert (report.compared, report.up_to_date) == (2, 1)
    expected = report_groups(clonegraph.duplicates(linked_copy, ["shop"], settings=strict))
    pattern = '?g cbml2:withinBundle/cbml2:bundleName "shop@v3" .'
    assert graph_groups(linked_copy, pattern) == expected
    assert select(linked_copy, query) == [
        ("lexical", "0.8", "30", '{"shop@v3": {"suppress": ["x/"]}}')
    ]


def test_a_killed_link_leaves_the_last_state(linked_copy):
    def link(step):
        arguments = ["link", "depot", "--min-tokens", "31", "--store", linked_copy.directory]
        command = [*DOOMED, str(signal.SIGKILL.value), str(step), *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    steps = int(link(0).stdout.split()[-1])
    clonegraph.link(linked_copy, settings=SETTINGS)
    before = triples(linked_copy)
    assert link(steps - 6).returncode == -signal.SIGKILL  # while the graph is being written
    assert triples(linked_copy) == before
    assert clonegraph.link(linked_copy, settings=SETTINGS).compared == 0


def test_an_unlinked_store_gives_a_hint_and_index_can_link(store, tmp_path):
    with pytest.raises(InputError, match="nothing to link"):
        clonegraph.link(store)
    tree = write_tree(tmp_path / "r", {"a.py": SLUG * 2 + TOTAL, "b.py": SLUG})
    clonegraph.index(store, tree)

    def run(*arguments):
        return CliRunner().invoke(cli, [*arguments, "--store", str(store.directory)])

    unlinked = run("sparql", "ASK { ?g a cbml2:CloneGroup }", "--format", "xml")
    assert "clonegraph link" in unlinked.stderr and "false" in unlinked.stdout
    indexed = json.loads(run("index", str(tree), "--link", "--format", "json").stdout)
    assert indexed["link"]["groups"] == len(clonegraph.duplicates(store).groups) > 0
    assert clonegraph.sparql(store, QUERIES["shared-code"].text).hint is None


def test_each_term_of_the_links_alone_gets_the_hint():
    def terms(*names):
        text = "".join((files("clonegraph.shapes") / name).read_text() for name in names)
        return set(re.findall(r"sh:(?:path|targetClass) (\S+)", text))

    others = terms("bundles.ttl", "chunks.ttl")
    own = terms("links.ttl") - others
    assert {term for term in own | others if LINK_TERM.search(term)} == own


def test_the_examples_that_agents_are_given_find_something(linked):
    examples = re.findall(": (SELECT .*)", _QUERY)
    assert len(examples) == 3 and all(select(linked, example) for example in examples)


def test_moves_has_a_row_for_each_move_and_compares_other_bundles_by_hash(linked):
    columns = "before", "after", "level", "change"
    move = "cart.py::total", "sums.py::gross", "canonical"
    assert named(linked, "moves", *columns, old="shop@v1", new="shop@v2") == [
        (*move, "moved-renamed")
    ]
    assert named(linked, "moves", *columns, old="shop@v2", new="shop@v1") == [
        (move[1], move[0], "canonical", None)
    ]


def test_a_lineage_passes_through_an_edited_file_and_ends_at_a_copy(linked):
    columns = "revision", "change", "path"
    assert named(linked, "lineage", *columns, bundle="shop", symbol="gross") == [
        ("shop@v2", "moved-renamed", "sums.py")
    ]
    assert named(linked, "lineage", *columns, bundle="shop", symbol="label") == [
        ("shop@v3", "copied", "order.py")
    ]


def test_near_copies_are_found_in_every_repository(linked):
    found = named(linked, "near-copies", "of_bundle", "bundle", "path", "level", symbol="gross")
    assert sorted(row[1:] for row in found if row[0] == "shop@v3") == [
        ("depot", "money.py", "near"),
        ("mill", "b.py", "near"),
        ("shop@v3", "order.py", "near"),
    ]


def test_repositories_are_ranked_by_shared_code(linked):
    expected = Counter()
    for group in clonegraph.duplicates(linked, settings=SETTINGS, between=True).groups:
        repositories = sorted({member.bundle.partition("@")[0] for member in group.members})
        for pair in combinations(repositories, 2):
            expected[pair] += min(member.tokens for member in group.members)
    found = named(linked, "shared-code", "repository", "other", "tokens")
    assert len(found) == 3
    assert [((a, b), int(tokens)) for a, b, tokens in found] == expected.most_common()


def test_an_edited_group_neither_appears_nor_goes(linked):
    slugs = "cart.py:1 slug | order.py:9 label"
    for old, new, change in (("shop@v2", "shop@v3", "appeared"), ("shop@v3", "shop@v2", "went")):
        found = named(linked, "group-changes", "change", "members", old=old, new=new)
        assert found == [(change, slugs)]


def test_copies_that_drifted_apart(linked):
    columns = "members", "equal_in"
    assert named(linked, "drifted-copies", *columns, bundle="shop@v3", level="canonical") == [
        ("order.py:1 total | sums.py:10 gross", "shop@v1 shop@v2")
    ]
    assert named(linked, "drifted-copies", *columns, bundle="shop@v2", level="canonical") == []


def test_drift_is_found_among_many_copies_within_the_limits_of_a_query(tmp_path):
    """Joined in the wrong order, the query walks every lineage again for each copy."""
    steps = module(*(RETRY.replace("attempts", f"attempts_{n}") for n in range(400)))
    shop = GitRepo(tmp_path / "shop")
    shop.commit({"a.py": steps, "b.py": steps, "cart.py": TOTAL, "order.py": TOTAL}, tag="v1")
    shop.commit({"order.py": TOTAL_EDITED}, tag="v2")
    store = clonegraph.Store(tmp_path / "store")
    clonegraph.index(store, shop, revisions=["v1", "v2"], settings=SETTINGS)
    clonegraph.link(store, settings=SETTINGS)

    query = QUERIES["drifted-copies"].bind(store, {"bundle": "shop@v2"})
    (row,) = clonegraph.sparql(store, query).to_json()["results"]["bindings"]
    assert row["members"]["value"] == "cart.py:1 total | order.py:1 total"
