import asyncio
import codecs
import json
import os
import shutil
import textwrap
import time

import pytest

import clonegraph
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph.errors import InputError
from support.gate import BLOCK, COMMENTED, EDITED, OTHER, RENAMED, RETRY, TOTAL, in_class, pairs
from support.mcp import connected
from support.trees import write_tree

JAVA_METHOD = """\
    @Override
    public int sum(List<Item> items, /* inclusive */ int limit) throws IOException {
        int sum = 0;
        for (Item item : items) {
            if (item.size() <= limit) { sum += item.size() * 2; }
        }
        return Math.max(sum, 0);
    }
"""
FILES = {
    "web/cart.py": TOTAL,
    "net/client.py": in_class("Client", RETRY)
    + "\n\ndef retry(x):\n    return Client().retry(x)\n",
    "util.py": "def is_even(n):\n    return n % 2 == 0\n",
    "Sums.java": f"class Sums {{\n{JAVA_METHOD}}}\n",
    ".gitignore": "build/\n",
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("indexed")
    write_tree(root / "shop", FILES)
    write_tree(root / "lib", {"rows.py": OTHER})
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, root / "shop")
        clonegraph.index(store, root / "lib")
        yield store, root / "shop"


@pytest.fixture
def shop(indexed, monkeypatch):
    """The current folder, which is as it was indexed again after the test."""
    _, root = indexed
    monkeypatch.chdir(root)
    yield root
    for file in [path for path in root.rglob("*") if not path.is_dir()]:
        file.unlink()
    write_tree(root, FILES)


@pytest.fixture
def check(indexed, shop):
    def check(code, language="python", **options):
        return clonegraph.check_code(indexed[0], code, language=language, **options)

    return check


@pytest.mark.parametrize(
    ("code", "level"),
    [
        (TOTAL, "exact"),
        (COMMENTED, "lexical"),
        (textwrap.indent(TOTAL, "\t"), "lexical"),
        (in_class("Basket", TOTAL), "lexical"),
        (codecs.BOM_UTF8 + b"\r\n" + TOTAL.replace("\n", "\r\n").encode(), "lexical"),
        (TOTAL.encode("utf-16"), "lexical"),
        (RENAMED, "canonical"),
        (EDITED, "near"),
    ],
    ids=["same", "commented", "indented", "method", "crlf", "utf-16", "renamed", "edited"],
)
def test_a_copy_is_found_once_at_its_strictest_level(check, code, level):
    report = check(code)
    assert (report.status, report.reason) == ("duplicate", None)
    assert pairs(report) == [("<code>", "web/cart.py", level)]


def test_a_match_says_what_differs_and_what_to_do(check):
    (match,) = check(EDITED).matches
    assert (match.signature, match.begin_line) == ("def total(items, tax_rate)", 1)
    assert match.candidate.symbol == "invoice_sum"
    assert match.matched_on == ("near",)
    assert ("literal", "4", "2") in [(d.kind, d.from_, d.to) for d in match.differences]
    assert "web/cart.py:1" in match.message
    assert f"clonegraph allow {match.id} --reason" in match.message


def test_a_bare_java_method_is_found_with_its_signature(check):
    (match,) = check(JAVA_METHOD.replace("limit", "most"), "java").matches
    assert (match.level, match.matched_on) == ("canonical", ("canonical", "name"))
    assert match.signature == "public int sum(List<Item> items, int limit) throws IOException"


def test_a_check_and_a_sweep_give_one_score(check, tmp_path):
    longer = EDITED.replace("    return", "    audit(taxed)\n    return")
    write_tree(tmp_path / "both", {"a.py": TOTAL, "b.py": longer})
    (pair,) = clonegraph.scan(tmp_path / "both").pairs()
    (match,) = check(longer).matches
    assert match.score == pair.score < 1
    assert check(longer, threshold=0.99).status == "clear"
    assert check(longer, level="canonical").status == "clear"


def test_new_code_is_clear(check):
    report = check(OTHER)
    assert (report.status, report.matches, report.reason) == ("clear", (), None)
    assert report.bundles == ("shop",)


def test_global_scope_searches_other_repositories(check):
    (match,) = check(OTHER, scope="global").matches
    assert (match.bundle, match.path) == ("lib", "rows.py")
    assert "rows.py:1 in lib" in match.message
    assert pairs(check(OTHER, bundle="lib")) == [("<code>", "rows.py", "exact")]


def test_only_the_blocking_policy_blocks_and_only_from_min_tokens(check, shop):
    short = "def even(k):\n    return k % 2 == 0\n"
    assert not check(TOTAL).blocked
    write_tree(shop, {"clonegraph.toml": BLOCK})
    assert check(TOTAL).blocked
    report = check(short)
    assert (pairs(report), report.blocked) == ([("<code>", "util.py", "canonical")], False)
    assert check(short, min_tokens=5).blocked


def test_short_code_is_never_a_near_match(check):
    assert check("def odd(k):\n    return k % 2 == 1\n").status == "clear"


@pytest.mark.parametrize("spelling", ["web/cart.py", "./web/../web/cart.py", "web\\cart.py", "{}"])
def test_an_edited_function_does_not_match_its_own_version(check, shop, spelling):
    path = spelling.format(shop / "web/cart.py")
    assert check(TOTAL.replace("taxed, 2", "taxed, 4"), None, path=path).status == "clear"


def test_a_bare_method_replaces_the_namesake_that_it_resembles(check):
    edited = textwrap.indent(RETRY.replace("60", "90"), "    ")
    assert check(edited, path="net/client.py").status == "clear"
    assert check(in_class("Server", RETRY), path="net/client.py").status == "duplicate"


def test_another_name_in_the_same_file_is_a_copy_unless_the_file_is_replaced(check):
    assert pairs(check(RENAMED, path="web/cart.py")) == [
        ("web/cart.py", "web/cart.py", "canonical")
    ]
    assert check(RENAMED, path="web/cart.py", whole_file=True).status == "clear"


def test_two_copies_in_the_checked_code_match_once(check):
    (match,) = check(OTHER + OTHER.replace("read_rows", "load")).matches
    assert (match.candidate.symbol, match.symbol, match.chunk_idx) == ("load", "read_rows", None)


def test_a_saved_file_stands_in_for_its_stored_version(indexed, shop, monkeypatch):
    write_tree(shop, {"web/cart.py": RENAMED, "web/empty.py": ""})
    monkeypatch.chdir(shop / "web")
    assert clonegraph.check_files(indexed[0], ["cart.py", "empty.py"]).status == "clear"
    write_tree(shop, {"web/cart.py": RENAMED + TOTAL})
    (match,) = clonegraph.check_files(indexed[0], ["cart.py"]).matches
    assert (match.candidate.symbol, match.symbol) == ("total", "amount_due")


def test_a_copied_script_matches_as_a_file(check, shop):
    script = textwrap.dedent(TOTAL.partition("\n")[2]).replace("return", "result =")
    write_tree(shop, {"script.py": script})
    match = check(script).matches[0]
    assert (match.kind, match.path) == ("file", "script.py")


def test_a_function_inside_a_copied_one_is_not_listed_too(check, shop):
    outer = "def outer(log):\n" + textwrap.indent(OTHER, "    ") + "    return read_rows(log)\n"
    write_tree(shop, {"outer.py": outer})
    assert [match.symbol for match in check(outer).matches] == ["outer"]


def test_many_copies_give_a_short_answer(check, shop):
    write_tree(shop, {f"tests/copy{n}.py": TOTAL for n in range(20)})
    report = check(TOTAL)
    assert [match.path for match in report.matches][:2] == ["web/cart.py", "tests/copy0.py"]
    assert "18 more" in report.matches[0].message
    assert len(json.dumps(report.to_json())) < 5000


def test_each_of_very_many_copies_has_an_id_of_its_own(check):
    report = check("".join(f"def even{n}(k):\n    return k % 2 == 0\n" for n in range(120)))
    assert {match.id.rpartition("-")[2] for match in report.matches} == set(map(str, range(2, 122)))
    assert "matches 117 more" in report.matches[-3].message


def test_a_crowd_past_the_budget_is_reported_as_cut_short(check):
    report = check("".join(f"def even{n}(k):\n    return k % 2 == 0\n" for n in range(200)))
    assert len({match.candidate.symbol for match in report.matches}) == 200
    assert (report.matches[-3].path, "many more" in report.matches[-3].message) == ("util.py", True)


def test_a_copy_that_does_not_parse_is_still_found(check):
    report = check(EDITED.replace("items:", "items"))
    assert (report.status, "does not parse" in report.reason) == ("duplicate", True)


@pytest.mark.parametrize(
    ("code", "language", "reason"),
    [
        (TOTAL, "klingon", "unknown language 'klingon'"),
        (TOTAL, None, "unknown language"),
        (TOTAL, "text", "unknown language"),
        ("def f(a):\n    for b in a\n        g(b)\n", "python", "does not parse"),
        ("def f(a):\nreturn a\n", "python", "does not parse"),
        ("int f( { return", "java", "does not parse"),
        ("", "python", "no code"),
        ("# only a comment\n", "python", "no code"),
        (b"def f():" + b"\0" * 20, "python", "binary"),
        ("x = 1\n" * 400_000, "python", "oversized"),
        ("".join(" " * n + "if x:\n" for n in range(600)) + " " * 600 + "y", "python", "<code>: "),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_cannot_be_checked_is_never_clear(check, code, language, reason):
    report = check(code, language)
    assert (report.status, report.blocked) == ("unchecked", False)
    assert reason in report.reason
    assert check(TOTAL).status == "duplicate"


def test_a_duplicate_beside_broken_code_still_counts(check):
    report = check(TOTAL + "\ndef broken(:\n    pass\n", on_duplicate="block")
    assert (report.status, report.blocked) == ("duplicate", True)
    assert "does not parse" in report.reason


def test_with_no_index_it_is_unchecked_and_makes_no_store(store):
    report = clonegraph.check_code(store, TOTAL, language="python")
    assert (report.status, "no index" in report.reason) == ("unchecked", True)
    assert clonegraph.check_code(store, TOTAL + RENAMED, language="py").status == "duplicate"
    assert not store.directory.exists()


def test_a_damaged_store_is_unchecked(indexed, store):
    shutil.copytree(indexed[0].directory, store.directory)
    (store.directory / CATALOG_NAME).write_bytes(b"not a database" * 1000)
    report = clonegraph.check_code(store, TOTAL, language="python", bundle="shop")
    assert (report.status, "damaged" in report.reason) == ("unchecked", True)


def test_a_folder_that_no_bundle_holds_is_unchecked(indexed):
    report = clonegraph.check_code(indexed[0], TOTAL, language="python")
    assert (report.status, "lib, shop" in report.reason) == ("unchecked", True)


@pytest.mark.parametrize(
    "options", [{"bundle": "nope"}, {"threshold": 2}, {"scope": "all"}, {"path": "a\0.py"}]
)
def test_bad_arguments_are_errors(check, options):
    with pytest.raises(InputError):
        check(TOTAL, **options)


def test_a_check_leaves_the_store_as_it_was(indexed, check, shop):
    def contents():
        files = (file for file in indexed[0].directory.rglob("*") if file.is_file())
        return {f: f.read_bytes() for f in files if not f.name.endswith(("-shm", "-wal"))}

    before = contents()
    write_tree(shop, {"new.py": OTHER})
    assert check(OTHER).status == "duplicate"
    assert contents() == before


def test_the_working_tree_is_overlaid(check, shop):
    write_tree(shop, {"fresh/rows.py": OTHER, "build/rows.py": OTHER})
    (match,) = check(OTHER).matches
    assert (match.path, match.chunk_idx) == ("fresh/rows.py", None)
    write_tree(shop, {"fresh/rows.py": "x = 1\n", "web/cart.py": RENAMED})
    assert check(OTHER).status == "clear"
    assert [match.symbol for match in check(TOTAL).matches] == ["amount_due"]
    (shop / "web/cart.py").unlink()
    assert check(TOTAL).status == "clear"


def test_the_overlay_sees_changes_to_a_tree_that_had_settled(store, tmp_path):
    """Only files and folders over two seconds old have signatures, and so are not read again."""
    files = {"a/cart.py": TOTAL, "b/keep.py": "", "c/retry.py": RETRY, ".gitignore": "c/\n"}
    root = write_tree(tmp_path / "tree", files | {"d/rows.py": OTHER})
    time.sleep(2.1)
    clonegraph.index(store, root, settings=clonegraph.Settings(exclude=("d",)))

    def found():
        code = TOTAL + RETRY + OTHER
        return [m.path for m in clonegraph.check_code(store, code, language="python").matches]

    assert found() == found() == ["a/cart.py"]
    stamp = (root / "a/cart.py").stat()
    write_tree(root, {"a/cart.py": "#" * len(TOTAL), "b/new.py": OTHER, ".gitignore": ""})
    os.utime(root / "a/cart.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert found() == ["c/retry.py", "b/new.py"]


def test_a_changed_file_that_cannot_be_analysed_makes_it_unchecked(check, shop):
    write_tree(shop, {"deep.py": "".join(" " * n + "if x:\n" for n in range(600))})
    report = check(OTHER)
    assert (report.status, report.reason[:9]) == ("unchecked", "deep.py: ")
    assert check(TOTAL).status == "duplicate"


def test_neither_a_path_nor_a_link_leads_outside_the_bundle(check, shop, tmp_path):
    write_tree(tmp_path / "out", {"secret.py": OTHER, "clonegraph.toml": "not toml ["})
    (shop / "link.py").symlink_to(tmp_path / "out/secret.py")
    for path in ("link.py", str(tmp_path / "out/other.py"), os.path.relpath(tmp_path / "out/x.py")):
        assert check(OTHER, path=path).status == "clear"


def test_suppressed_code_is_in_no_finding(check, shop):
    report = check("# clonegraph: ignore\n" + TOTAL)
    assert (report.status, "comment hides" in report.warnings[0]) == ("clear", True)
    write_tree(shop, {"clonegraph.toml": 'suppress = ["web/"]'})
    assert check(TOTAL).status == "clear"
    assert check(RETRY, path="web/new.py").status == "clear"


def test_without_vectors_the_embedding_level_carries_on_and_says_so(check):
    report = check(EDITED, level="embedding")
    assert pairs(report) == [("<code>", "web/cart.py", "near")]
    assert "embedding" in report.warnings[0]


def test_an_agent_checks_code_through_the_real_server(indexed, shop):
    async def session():
        async with connected(indexed[0], cwd=shop) as client:

            async def check(**arguments):
                return await client.call_tool("check_code", {"language": "python", **arguments})

            first = await check(code=TOTAL + RETRY, limit=1, offset=1)
            write_tree(shop, {"clonegraph.toml": BLOCK, "rows.py": OTHER})
            return first, await check(code=OTHER), await check(code=TOTAL, bundle="nope")

    page, saved, refused = asyncio.run(session())
    assert page.structured_content["total"] == 2
    assert [match["symbol"] for match in page.structured_content["matches"]] == ["retry"]
    assert saved.structured_content["blocked"]
    assert refused.is_error and "lib, shop" in refused.content[0].text


def test_a_server_keeps_answering_after_its_folder_is_deleted(indexed, tmp_path):
    store, _ = indexed
    tmp_path.rmdir()
    report = clonegraph.check_code(store, TOTAL, path="new.py", bundle="shop")
    assert [match.path for match in report.matches] == ["web/cart.py"]
    assert os.path.isfile(report.local_path(report.matches[0]))
    assert clonegraph.check_code(store, TOTAL, path="web/cart.py", bundle="shop").status == "clear"
    assert clonegraph.check_code(store, TOTAL, path="new.py").status == "unchecked"
    swept = clonegraph.duplicates(store)
    assert os.path.isfile(swept.local_path(report.matches[0]))
