import asyncio
import difflib
import json
import zipfile
from dataclasses import replace

import pytest
from click.testing import CliRunner
from mcp import Client

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from clonegraph.frontend.mcp_server import create_server
from clonegraph.frontend.reports import fixes
from support.fixes import BEFORE, BOTH, COOKIE, GUARD, states
from support.git import GitRepo
from support.mcp import call
from support.sarif import assert_valid_sarif
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)
TEST = "def test_headers(client):\n    reply = client.get('/a')\n    assert reply.status == %d\n"
COPIES = {
    ".gitignore": "node_modules/\n",
    "node_modules/old.py": "# @generated\n" + BEFORE,
    "vendor/half`.py": COOKIE,
    "vendor/new.py": BOTH,
    "vendor/lib.whl": b"PK",
}
EXPECTED = [
    {
        "node_modules/old.py": "unpatched",
        "vendor/half`.py": "unpatched",
        "vendor/new.py": "patched",
    },
    {"node_modules/old.py": "unpatched", "vendor/half`.py": "patched", "vendor/new.py": "patched"},
]


def diff(before, after):
    sides = (text.splitlines(keepends=True) for text in (before, after))
    return "".join(difflib.unified_diff(*sides, "a/src/lib.py", "b/src/lib.py"))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("fix")
    repo = GitRepo(root / "lib")
    for name, code, status in (("v1", BEFORE, 200), ("v2", BOTH, 302)):
        files = {"src/lib.py": code, "a/test_lib.py": TEST % status}
        repo.commit(files, tag=name)
        write_tree(root / name, files)
    write_tree(root / "app", COPIES)
    return root


@pytest.fixture(scope="module")
def indexed(root):
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, root / "lib", revisions=["v1", "v2"], settings=ONE_JOB)
        clonegraph.index(store, root / "app", settings=ONE_JOB)
        yield store


@pytest.fixture(scope="module")
def report(root, indexed):
    return clonegraph.unpatched(
        indexed, root / "v1", root / "v2", paths=root / "app", settings=ONE_JOB
    )


def test_ignored_and_generated_files_are_searched_and_tests_rank_last(root, report):
    assert [states(edit) for edit in report.edits] == [*EXPECTED, {}]
    assert [edit.in_tests for edit in report.edits] == [False, False, True]
    assert report.counts == {"unpatched": 3, "unknown": 0, "patched": 3}
    assert [skip.path for skip in report.skipped] == [str(root / "app/vendor/lib.whl")]


@pytest.mark.parametrize("form", ["files", "revisions", "bundles", "patch"])
def test_every_form_of_a_fix_gives_the_same_verdicts_in_an_archive(root, indexed, form, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.whl", "w") as wheel:
        for path, content in COPIES.items():
            wheel.writestr(path, content)
    fix = {
        "files": {"before": root / "v1/src/lib.py", "after": root / "v2/src/lib.py"},
        "revisions": {"before": "v1", "after": "v2", "repo": root / "lib"},
        "bundles": {"before": "lib@v1", "after": "lib@v2"},
        "patch": {"patch": diff(BEFORE, BOTH)},
    }[form]
    found = clonegraph.unpatched(indexed, **fix, paths=[tmp_path / "app.whl"], settings=ONE_JOB)
    assert [states(edit) for edit in found.edits[:2]] == EXPECTED
    assert [line.line for line in found.edits[1].removed] == [22]


def test_the_store_is_searched_and_what_was_not_indexed_is_said(indexed):
    found = clonegraph.unpatched(indexed, "lib@v1", "lib@v2")
    assert found.searched == ("app", "lib@v2")
    assert [(c.bundle, c.path, c.state) for c in found.edits[0].copies] == [
        ("app", "vendor/half`.py", "unpatched"),
        ("app", "vendor/new.py", "patched"),
        ("lib@v2", "src/lib.py", "patched"),
    ]
    assert "was not indexed for app" in found.warnings[0]
    named = clonegraph.unpatched(indexed, "lib@v1", "lib@v2", bundles=["lib@v1"])
    assert named.counts == {"unpatched": 2, "unknown": 0, "patched": 0}


def test_a_stored_skip_names_the_command_that_takes_its_flag(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "app", {"a.py": "# @generated\n" + BEFORE}))
    (skip,) = clonegraph.unpatched(store, patch=diff(BEFORE, BOTH), settings=ONE_JOB).skipped
    assert skip.reason == "generated (index --include-generated reads it)"


def test_the_text_lists_edits_with_copies_first(report):
    first, second, _ = report.edits
    text = "\n".join(fixes.text_lines(replace(report, edits=(replace(first, copies=()), second))))
    assert text.index("unpatched") < text.index("no copies")


def test_a_hunk_may_start_inside_a_docstring(indexed):
    documented = BEFORE.replace(
        '"""Write one member."""', '"""Write it.\n\n    Isn\'t safe.\n    """'
    )
    patch = diff(documented, documented.replace("    make_p", GUARD + "    make_p"))
    found = clonegraph.unpatched(indexed, patch=patch, bundles=["app"], settings=ONE_JOB)
    assert states(found.edits[0]) == {"vendor/half`.py": "unpatched", "vendor/new.py": "patched"}


def test_the_reports_show_each_verdict_with_its_lines(report):
    text = "\n".join(fixes.text_lines(report))
    assert '-    22  SECRET_HEADERS = frozenset(["Authorization"])' in text
    assert "node_modules/old.py:23" in text
    assert "2 edits, searched in 4 files; copies: 3 unpatched, 0 unknown, 3 patched." in text
    assert "half`.py:12``" in fixes.comment(report)
    log = fixes.sarif_log(report)
    assert_valid_sarif(log)
    assert [result["ruleId"] for result in log["runs"][0]["results"]] == ["fix/unpatched"] * 3


@pytest.mark.parametrize(
    ("flags", "status"),
    [("--bundle app", 0), ("--bundle app --fail", 1), ("--bundle lib@v2 --fail", 0)],
)
def test_only_an_unpatched_copy_fails_the_command(indexed, flags, status):
    command = f"unpatched lib@v1 lib@v2 --format json {flags} --store".split()
    done = CliRunner().invoke(cli, [*command, str(indexed.directory)])
    assert (done.exit_code, len(json.loads(done.stdout)["edits"])) == (status, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either as BEFORE and AFTER"),
        ({"before": "lib@v1"}, "either as BEFORE and AFTER"),
        ({"before": "v8", "after": "v9"}, "no path 'v8', and there is no bundle"),
        ({"patch": "some words\n"}, "changes no lines"),
        ({"patch": diff(BEFORE, BOTH)[:-100]}, "cannot read the patch"),
        ({"before": "lib@v1", "after": "lib@v2", "paths": "nowhere"}, "cannot read 'nowhere'"),
        ({"patch": "x", "paths": ".", "bundles": ["app"]}, "not both"),
    ],
)
def test_bad_input_is_explained(indexed, arguments, message):
    with pytest.raises(InputError, match=message):
        clonegraph.unpatched(indexed, **arguments)


def test_moves_reports_the_statements_outside_functions(indexed):
    (change,) = clonegraph.moves(indexed, "lib@v1", "lib@v2").statements
    assert (change.change, change.after.kind, change.after.symbol) == (
        "modified",
        "block",
        "Redirects",
    )
    assert (change.before.begin_line, change.after.begin_line) == (22, 24)
    assert clonegraph.moves(indexed, "lib@v1", "lib@v2", changes=["added"]).statements == ()


def test_the_tool_pages_copies_and_reads_no_paths_for_a_remote_client(indexed, root):
    page = call(indexed, "unpatched_copies", before="lib@v1", after="lib@v2", offset=2, limit=2)
    edits = page.structured_content["edits"]
    assert [[c["path"] for c in e["copies"]] for e in edits] == [
        ["src/lib.py"],
        ["vendor/half`.py"],
    ]
    assert page.structured_content["total"] == 7

    async def remotely(**arguments):
        async with Client(create_server(indexed, remote=True)) as client:
            return await client.call_tool("unpatched_copies", arguments)

    refused = asyncio.run(remotely(before=str(root / "v1"), after=str(root / "v2")))
    assert refused.is_error and "reads no paths" in refused.content[0].text
