import random
from itertools import pairwise

import pytest

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli.history_text import report_lines
from support.cli import run
from support.functions import HEADERS, RETRY, SLUG, TOTAL, TOTAL_EDITED, class_of, module, named
from support.mcp import call

GETTER = "def get(self):\n    return self.value\n"


def both_ways(store, repo, old="HEAD~1", new="HEAD", settings=None):
    """The report from git's objects, after checking that two stored bundles give the same."""
    clonegraph.index(store, repo, revisions=[old, new], settings=settings)
    stored = clonegraph.moves(store, f"shop@{old}", f"shop@{new}")
    direct = clonegraph.moves(store, old, new, repo=repo, settings=settings)
    documents = [stored.to_json(), direct.to_json()]
    for document in documents:
        for change in document["changes"] + document["containers"] + document["statements"]:
            for chunk in filter(None, (change["before"], change["after"])):
                del chunk["bundle"], chunk["chunk_idx"]
        del document["old"]["name"], document["new"]["name"]
    assert documents[0] == documents[1]
    return direct


def kinds(report):
    return [(c.change, (c.after or c.before).symbol) for c in report.changes]


def test_bundles_and_revisions_agree_on_random_histories(store, repo):
    chance = random.Random(5)
    pool = [TOTAL, TOTAL_EDITED, SLUG, RETRY, HEADERS, GETTER]
    pool += [named(function, f"other{n}") for n, function in enumerate(pool)]

    def file():
        loose = chance.sample(pool, chance.randint(0, 3))
        classes = [class_of(n, *chance.sample(pool, 2)) for n in chance.sample("ABC", 2)]
        return module(*loose, *classes[: chance.randint(0, 2)])

    paths = ["a.py", "b.py", "p/a.py", "p/c.py"]
    commits = [repo.commit({path: file() for path in chance.sample(paths, 2)}) for _ in range(5)]
    seen = set()
    for old, new in [*pairwise(commits), (commits[-1], commits[1])]:
        seen.update(change.change for change in both_ways(store, repo, old, new).changes)
    assert seen >= {"moved", "renamed", "moved-renamed", "copied", "added", "removed"}


@pytest.mark.parametrize(
    ("original", "copy", "level"),
    [
        (TOTAL, TOTAL, "exact"),
        (TOTAL.encode("utf-16"), TOTAL, "lexical"),
        (
            TOTAL,
            named(TOTAL.replace("subtotal", "net").replace("item.", "(item)."), "due"),
            "canonical",
        ),
    ],
)
def test_a_copy_is_traced_to_a_file_that_did_not_change(store, repo, original, copy, level):
    repo.commit({"a.py": original, "b.py": SLUG})
    repo.commit({"c.py": copy})
    (change,) = both_ways(store, repo).changes
    assert (change.change, change.before.path, change.level) == ("copied", "a.py", level)


def test_only_changed_files_and_likely_originals_are_analysed(store, repo):
    repo.commit({"a.py": TOTAL, "b.py": SLUG, **{f"m{n}.py": f"{RETRY}# {n}\n" for n in range(9)}})
    repo.commit({"b.py": module(SLUG, TOTAL, HEADERS)})
    analysed = []
    clonegraph.moves(store, "HEAD~", "HEAD", repo=repo, progress=lambda *p: analysed.append(p))
    assert len(analysed) == 3
    assert not store.directory.exists()


def test_a_skipped_file_is_reported_and_its_functions_are_not_removed(store, repo):
    repo.commit({"a.py": TOTAL, "b.py": SLUG, "logo.png": b"1"})
    repo.commit({"a.py": TOTAL + "#" * 999, "b.py": None, "c.py": SLUG, "logo.png": b"2"})
    report = both_ways(store, repo, settings=clonegraph.Settings(max_file_size=500))
    assert kinds(report) == [("moved", "slug")]
    (skip,) = report.skipped
    assert skip.path == "a.py"
    assert skip.reason.startswith("in the new revision: oversized")
    outcome = run("moves", "HEAD~", "HEAD", "--repo", repo, "--max-file-size", 500)
    assert "1 file not compared" in outcome.stdout
    assert "a.py was not compared" in outcome.stderr


def test_a_function_lost_to_a_syntax_error_comes_with_a_warning(store, repo):
    repo.commit({"a.py": TOTAL})
    repo.commit({"a.py": TOTAL.replace("def total(", "de total((")})
    report = both_ways(store, repo)
    assert kinds(report) == [("removed", "total")]
    assert "syntax errors in a.py" in report.warnings[0]


def test_a_working_tree_and_another_repository_can_be_compared(store, repo):
    repo.commit({"a.py": module(TOTAL, SLUG), "same.py": RETRY})
    clonegraph.index(store, repo, revisions=["HEAD"])
    repo.write({"a.py": SLUG, "b.py": TOTAL})
    clonegraph.index(store, repo)
    clonegraph.index(store, repo, name="fork", settings=clonegraph.Settings(exclude=("x",)))
    own, fork = (clonegraph.moves(store, "shop@HEAD", name) for name in ("shop", "fork"))
    assert kinds(own) == kinds(fork) == [("moved", "total")]
    assert (own.warnings, len(fork.warnings)) == ((), 1)
    after = own.changes[0].after
    assert clonegraph.chunk_detail(store, after.chunk_idx, bundle="shop").chunk.symbol == "total"


def test_a_subfolder_is_compared_alone_with_its_own_paths(store, repo):
    repo.commit({"web/a.py": TOTAL, "api/a.py": SLUG})
    repo.commit({"web/a.py": None, "web/b.py": TOTAL, "api/a.py": RETRY})
    (change,) = clonegraph.moves(store, "HEAD~", "HEAD", repo=repo.path / "web").changes
    assert (change.before.path, change.after.path) == ("a.py", "b.py")


def test_text_folds_what_moved_together_and_json_lists_each_function(repo):
    many = [named(SLUG, f"slug{n}").replace("60", str(n)) for n in range(5)]
    repo.commit(
        {
            "a.py": module(TOTAL, RETRY),
            "b.py": module(class_of("Wire", HEADERS, GETTER), class_of("Page", *many)),
        }
    )
    repo.commit(
        {
            "a.py": None,
            "lib/a.py": module(TOTAL_EDITED, RETRY),
            "b.py": module(class_of("Base", *many), class_of("Page(Base)")),
            "c\x1b.py": class_of("Wire", HEADERS, GETTER),
        }
    )
    arguments = "moves", "HEAD~", "HEAD", "--repo", "."
    document = run(*arguments, "--format", "json", cwd=repo).json
    (edited,) = (change for change in document["changes"] if change["level"] == "near")
    (page,) = document["statements"]
    line, alike = page["after"]["begin_line"], int(100 * page["score"])
    assert len(document["changes"]) == 9
    assert (edited["after"]["bundle"], edited["after"]["chunk_idx"]) == (".", None)
    assert run(*arguments, cwd=repo).stdout.splitlines() == [
        "moved",
        "  b.py",
        "       2  Page -> Base  (5 functions, unchanged)",
        "            slug0, slug1, slug2, slug3, slug4",
        "  b.py -> c\\x1b.py",
        "       1  class Wire  (2 functions, unchanged)",
        "  a.py -> lib/a.py  (whole file, 2 functions, 1 of them changed)",
        f"       1  total  ({int(100 * edited['score'])}% alike)",
        "",
        "statements outside functions",
        "  b.py",
        f"{line:>8}  Page: 2 lines modified  ({alike}% alike)",
        "",
        "Functions from HEAD~ to HEAD: 9 moved.",
    ]


@pytest.fixture
def getters(store, repo):
    classes = module(*(class_of(f"C{n}", GETTER) for n in range(50)))
    repo.commit({"a.py": classes, "b.py": TOTAL}, tag="v1")
    repo.commit({"a.py": None, "m.py": classes, "b.py": "\n" + module(TOTAL, SLUG)}, tag="v2")
    clonegraph.index(store, repo, revisions=["v1", "v2"])
    return store


def test_the_named_query_gives_one_row_for_fifty_getters(getters):
    parameters = "--param", "old=shop@v1", "--param", "new=shop@v2"
    answer = run("sparql", "--named", "moves", *parameters, "--format", "json", store=getters).json
    rows = answer["results"]["bindings"]
    assert [row["level"]["value"] for row in rows] == ["lexical"]
    assert sorted(rows[0]["after"]["value"].split(", ")) == sorted(
        f"m.py::C{n}.get" for n in range(50)
    )


def test_the_tool_pages_and_filters(getters):
    def page(**arguments):
        return call(getters, "moved_chunks", old="shop@v1", new="shop@v2", **arguments)

    last = page(limit=20, offset=40).structured_content
    assert (last["total"], len(last["changes"]), last["counts"]["moved"]) == (51, 11, 50)
    assert [container["functions"] for container in last["containers"]] == [50]
    added = page(change="added").structured_content
    assert (added["total"], added["changes"][0]["before"], added["containers"]) == (1, None, [])
    assert page(change="shifted").is_error


def test_bad_arguments_say_what_is_valid(getters, repo):
    with pytest.raises(InputError, match=r"no bundle 'v1'.*shop@v1, shop@v2.*--repo"):
        clonegraph.moves(getters, "v1", "v2")
    with pytest.raises(InputError, match="unknown revision 'v3'"):
        clonegraph.moves(getters, "v1", "v3", repo=repo)
    with pytest.raises(InputError, match="use one of moved"):
        clonegraph.moves(getters, "shop@v1", "shop@v2", changes=["shifted"])
    outcome = run("moves", "shop@v1", "shop@v2", "--exclude", "x", store=getters, status=2)
    assert "--exclude needs --repo" in outcome.stderr


def test_a_working_tree_differs_from_its_commit_by_no_ignored_file_or_submodule(store, repo):
    ignored = {"build/kept.py": TOTAL, "web/local.py": SLUG, "web/wanted.py": HEADERS}
    sha = repo.commit({**ignored, "gone.py": RETRY}, "code")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},sub")
    repo.git("commit", "-m", "submodule")
    repo.write({".gitignore": "build/\nwanted.py\n", "web/.gitignore": "/local.py\n!wanted.py\n"})
    repo.write({"sub/inner.py": GETTER, "gone.py": None, "web/wanted.py": None})
    clonegraph.index(store, repo)
    clonegraph.index(store, repo, revisions=["HEAD"])
    report = clonegraph.moves(store, "shop@HEAD", "shop")
    changes = [(change.change, change.before.path) for change in report.changes]
    assert changes == [("removed", "gone.py"), ("removed", "web/wanted.py")]
    unread = {skip.path for skip in report.skipped}
    assert unread == {"build/kept.py", "web/local.py", "sub", "sub/inner.py"}


@pytest.mark.parametrize("ends", [("", ";"), (";", "")], ids=["added", "removed"])
def test_a_callback_that_semicolons_alone_make_a_chunk_is_no_change(store, repo, ends):
    counts = []
    for end in ends:
        steps = "".join(f"    step{n}(row){end}\n" for n in range(8))
        code = f"function run(rows) {{\n  rows.forEach((row) => {{\n{steps}  }}){end}\n"
        repo.commit({"a.js": code + f"  report(rows.length, rows.first, rows.last){end}\n}}\n"})
        counts.append(len(clonegraph.chunks([repo.path / "a.js"]).chunks))
    assert counts[0] != counts[1]
    report = clonegraph.moves(store, "HEAD~1", "HEAD", repo=repo)
    assert [(c.after.symbol, c.formatting_only) for c in report.changes] == [("run", True)]


def test_a_formatter_s_run_reads_as_formatting_only(store, repo):
    code = "function a(x) { return f('a', y => y) }\nfunction b(x) { return g('b') }\n"
    code += "app.get('/fee', (req, res) => {\n" + "  res.write(fee(req.query, 'a'))\n" * 6 + "})\n"
    repo.commit({"a.js": code})
    formatted = code.replace("'", '"').replace("y =>", "(y) =>").replace(") }", "); }")
    repo.commit({"a.js": formatted.replace('"b"', '"c"')})
    report = both_ways(store, repo)
    assert [(c.after.symbol, c.formatting_only) for c in report.changes] == [
        ("a", True),
        ("b", False),
        ('app.get("/fee")', True),
    ]
    assert "3 modified (2 formatting only)" in list(report_lines(report))[-1]
