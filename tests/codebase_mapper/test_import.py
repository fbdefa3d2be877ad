import os
import shutil
from dataclasses import replace

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.cli import run
from support.git import GitRepo
from support.mapped import SAMPLE, SAMPLE_BLOBS, SAMPLE_FILES, write_bundle
from support.trees import write_tree

SAMPLE_COMMIT = "cdc825a3d13d6d133a8552b11f82cf30736759e1"
CART = SAMPLE_BLOBS["web/cart.py"]


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "shop")


def chunks(store, name):
    return [replace(chunk, bundle="") for chunk in clonegraph.list_chunks(store, name).chunks]


def rewrite(bundle, old, new):
    inventory = bundle / "inventory.ttl"
    assert old in inventory.read_text()
    inventory.write_text(inventory.read_text().replace(old, new))


def test_the_chunks_are_those_that_index_gives(store, bundle, tmp_path):
    imported = run("import", bundle, "--format", "json", store=store).json
    indexed = clonegraph.index(store, write_tree(tmp_path / "tree", SAMPLE_FILES)).to_json()
    assert (imported["bundle"], imported["files"], imported["conforms"]) == ("shop", 3, True)
    assert imported.keys() == indexed.keys()
    assert chunks(store, "shop") == chunks(store, "tree")


def test_the_hosts_commit_is_kept_and_outlives_a_dated_bundle_of_it(store, bundle, tmp_path):
    repo = GitRepo(tmp_path / "repo")
    repo.commit({"a.py": "x = 1"})
    sha = clonegraph.index(store, repo.path, name="shop", revisions=["HEAD"]).commit
    rewrite(bundle, SAMPLE_COMMIT, sha)
    assert clonegraph.import_bundle(store, bundle, name="shop").commit == sha
    assert clonegraph.duplicates(store).summary.bundles == ("shop",)
    assert clonegraph.validate(store).conforms
    clonegraph.remove(store, "shop@HEAD")
    query = "SELECT ?sha { ?bundle cbm:atCommit/cbm:commitSha ?sha }"
    assert [row["sha"]["value"] for row in clonegraph.sparql(store, query).rows] == [sha]
    assert clonegraph.validate(store).conforms
    assert sha[:10] in run("bundles", store=store).stdout


def test_a_commit_that_git_would_not_name_so_is_left_out(store, bundle):
    rewrite(bundle, f'"{SAMPLE_COMMIT}"', '"HEAD"')
    assert clonegraph.import_bundle(store, bundle).commit is None


def test_two_bundles_with_the_same_paths_do_not_collide(store, bundle):
    clonegraph.import_bundle(store, bundle)
    clonegraph.import_bundle(store, bundle, name="fork")
    shutil.rmtree(bundle)
    target = "web/cart.py::order_total"
    found = clonegraph.find(store, target, bundle="shop", scope="global", level="canonical")
    assert {(match.bundle, match.path, match.level) for match in found.duplicates} == {
        ("fork", "web/cart.py", "exact"),
        *((name, "billing/totals.py", "lexical") for name in ("shop", "fork")),
        *((name, "web/cart.py", "canonical") for name in ("shop", "fork")),
    }
    clonegraph.remove(store, "shop")
    assert "order_total" in clonegraph.chunk_detail(store, target).source


def test_a_defaulted_name_replaces_only_its_own_bundle(store, bundle, tmp_path):
    clonegraph.import_bundle(store, bundle)
    assert clonegraph.import_bundle(store, bundle).analyzed_files == 0
    with pytest.raises(InputError, match="--name"):
        clonegraph.import_bundle(store, shutil.copytree(SAMPLE, tmp_path / "other" / "shop"))


def link_out(blob):
    blob.symlink_to(SAMPLE / "blobs" / blob.name)


@pytest.mark.parametrize(
    ("replace_blob", "cause"),
    [
        (lambda blob: None, "missing"),
        (lambda blob: blob.write_text("x = 1\n"), "another hash"),
        (link_out, "symbolic link"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
    ],
)
def test_a_bad_blob_is_named_and_nothing_is_imported(store, bundle, replace_blob, cause):
    (bundle / "blobs" / CART).unlink()
    replace_blob(bundle / "blobs" / CART)
    with pytest.raises(InputError, match=f"{CART}, of 'web/cart.py': .*{cause}"):
        clonegraph.import_bundle(store, bundle)
    assert not store.directory.exists()


def test_a_blob_that_vanishes_meanwhile_leaves_the_earlier_bundle(store, bundle, tmp_path):
    def vanish(stage, done, total):
        if stage.startswith("Indexing"):
            (bundle / "blobs" / CART).unlink(missing_ok=True)

    clonegraph.import_bundle(store, write_bundle(tmp_path / "old", {"a.py": b"a = 1"}), name="shop")
    with pytest.raises(InputError, match=CART):
        clonegraph.import_bundle(store, bundle, name="shop", progress=vanish)
    assert [chunk.path for chunk in chunks(store, "shop")] == ["a.py"]


@pytest.mark.parametrize("name", ["blobs", "inventory.ttl"])
def test_links_out_of_the_folder_are_not_followed(store, bundle, name):
    (bundle / name).rename(bundle.parent / name)
    (bundle / name).symlink_to(bundle.parent / name)
    with pytest.raises(InputError, match="symbolic link"):
        clonegraph.import_bundle(store, bundle)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"web/cart.py"', '"../cart.py"', "not one inside a repository"),
        ('"web/cart.py"', '"/cart.py"', "not one inside a repository"),
        ('"web/cart.py"', '"web/../../cart.py"', "not one inside a repository"),
        ('"web/cart.py"', '"a\\u0000.py"', "not one inside a repository"),
        ('"web/cart.py"', '"a\\uD800.py"', "inventory.ttl"),
        ('"web/cart.py"', '"web/format.js"', "two contents"),
        ('cbm:path "web/cart.py" ;', "", "needs one cbm:path"),
        (CART, "../run_manifest.json", "not a SHA-256"),
        ("cbm:sizeBytes 395 ;", "cbm:sizeBytes ;; {", "not Turtle.*line"),
    ],
)
def test_a_bad_inventory_is_refused(store, bundle, old, new, cause):
    rewrite(bundle, old, new)
    with pytest.raises(InputError, match=cause):
        clonegraph.import_bundle(store, bundle)
    assert not store.directory.exists()


def test_an_inventory_cut_short_at_a_statement_is_refused(store, bundle):
    text = (bundle / "inventory.ttl").read_text()
    (bundle / "inventory.ttl").write_text(text[: text.index("\ncbmi:file\\/web\\%2Fformat.js a")])
    with pytest.raises(InputError, match="describes no repository"):
        clonegraph.import_bundle(store, bundle)


def test_what_is_no_bundle_says_what_one_is(store, bundle, tmp_path):
    assert "inventory.ttl" in run("import", tmp_path, store=store, status=2).stderr
    shutil.rmtree(bundle / "blobs")
    with pytest.raises(InputError, match="--no-emit-blobs"):
        clonegraph.import_bundle(store, bundle)


def test_an_inventory_as_people_save_it_reads_the_same(store, bundle):
    rewrite(bundle, CART, CART.upper())
    inventory = bundle / "inventory.ttl"
    inventory.write_bytes(b"\xef\xbb\xbf" + inventory.read_bytes().replace(b"\n", b"\r\n"))
    assert clonegraph.import_bundle(store, bundle).files == 3


def test_a_huge_syntax_summary_is_passed_over(store, bundle):
    summary = '{\\"kind\\": \\"identifier\\"}, ' * 700_000
    rewrite(bundle, 'cbm:path "web/cart', f'cbm:astSummary "{summary}" ; cbm:path "web/cart')
    assert clonegraph.import_bundle(store, bundle).files == 3


def test_files_are_selected_and_screened_as_by_index(store, tmp_path):
    files = {"a b/é.py": b"a = 1", "b.py": b"a = 1", "x/y/c.py": b"c = 1", "logo.png": b"\x89PNG"}
    settings = clonegraph.Settings(exclude=("x/",))
    report = clonegraph.import_bundle(store, write_bundle(tmp_path / "b", files), settings=settings)
    assert [chunk.path for chunk in chunks(store, "b")] == ["a b/é.py", "b.py"]
    assert (report.ignored, [skip.path for skip in report.skipped]) == (1, ["logo.png"])
