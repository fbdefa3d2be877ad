import shutil
from pathlib import Path

import pytest

import clonegraph
from clonegraph._core.results import LEVELS
from clonegraph.errors import InputError
from support.git import GitRepo
from support.samples import EDITED, OTHER, RENAMED, RESPACED, TOTAL
from support.trees import write_tree

CART = "class Cart:\n" + "".join(f"    {line}\n" for line in TOTAL.splitlines())


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    root = tmp_path_factory.mktemp("shops")
    shop = {
        "a.py": TOTAL + OTHER,
        "copy.py": TOTAL,
        "edited.py": EDITED,
        "renamed.py": RENAMED,
        "web/cart.py": CART + CART.replace("Cart", "Order").replace("2)", "9) or log(items)"),
        "web/spaced.py": RESPACED,
        "empty.py": "",
        "comment.py": "# nothing\n",
        "also_empty.py": "",
        "logo.png": b"\x89PNG",
    }
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, write_tree(root / "shop", shop))
        clonegraph.index(store, write_tree(root / "depot", {"a.py": TOTAL + OTHER}))
        yield store


def found(store, target, **options):
    result = clonegraph.find(store, target, **{"bundle": "shop", **options})
    return [(match.bundle, match.path, match.level) for match in result.duplicates]


def test_each_level_includes_the_stricter_ones_and_labels_by_the_strictest(shops):
    exact = [("shop", "copy.py", "exact")]
    lexical = [*exact, ("shop", "web/cart.py", "lexical"), ("shop", "web/spaced.py", "lexical")]
    canonical = [*lexical, ("shop", "renamed.py", "canonical")]
    assert found(shops, "a.py::total", level="exact") == exact
    assert found(shops, "a.py::total") == lexical
    assert found(shops, "a.py::total", level="canonical") == canonical
    assert found(shops, "a.py::total", level="near")[:5] == [
        *canonical,
        ("shop", "edited.py", "near"),
    ]


def test_a_near_match_scores_below_one_and_says_what_differs(shops):
    result = clonegraph.find(shops, "a.py::total", bundle="shop", level="near")
    edited = next(match for match in result.duplicates if match.path == "edited.py")
    assert 0.8 < edited.score < 1
    assert [(d.kind, d.from_, d.to, d.line) for d in edited.differences] == [
        ("literal", "2", "3", 5)
    ]


def test_only_the_global_scope_reaches_another_repository(shops):
    assert found(shops, "a.py::greet") == []
    assert found(shops, "a.py::greet", scope="global") == [("depot", "a.py", "exact")]


def test_a_file_does_not_match_a_function_with_the_same_tokens(shops):
    result = clonegraph.find(shops, "copy.py", bundle="shop")
    assert [(m.path, m.kind) for m in result.duplicates] == [("web/spaced.py", "file")]


@pytest.mark.parametrize("path", ["empty.py", "comment.py"])
def test_a_chunk_with_no_tokens_matches_nothing(shops, path):
    assert found(shops, path, level="near") == []


def test_every_form_of_target_names_the_same_chunk(shops, monkeypatch):
    chunk = clonegraph.find(shops, "web/cart.py::Cart.total", bundle="shop").chunk
    assert (chunk.kind, chunk.begin_line, chunk.end_line) == ("method", 2, 6)
    folder = shops.directory.parent / "shop"
    for target in ("web/cart.py:4", "./web/cart.py:4:9", chunk.chunk_idx, chunk.hashes.exact):
        assert clonegraph.find(shops, str(target), bundle="shop").chunk == chunk
    assert clonegraph.find(shops, f"{folder}/web/cart.py:2").chunk == chunk
    monkeypatch.chdir(folder / "web")
    assert clonegraph.find(shops, "cart.py:6").chunk == chunk
    assert clonegraph.find(shops, chunk.chunk_idx).chunk == chunk


def test_a_canonical_hash_finds_all_that_have_it(shops):
    canonical = clonegraph.find(shops, "a.py::total", bundle="shop").chunk.hashes.canonical
    assert ("shop", "renamed.py", "canonical") in found(shops, canonical.upper())
    by_hash = clonegraph.find_by_hash(shops, canonical)
    assert {(c.bundle, c.path) for c in by_hash.chunks} >= {
        ("depot", "a.py"),
        ("shop", "renamed.py"),
    }


@pytest.mark.parametrize("target", ["a.py::total", "copy.py:1", "web/spaced.py:1"])
@pytest.mark.parametrize("limit", [1, 2])
def test_pages_add_up_to_the_whole_answer(shops, target, limit):
    options = {"scope": "global", "level": "near"}
    whole = found(shops, target, **options)
    offsets = range(0, len(whole) + limit, limit)
    pages = [found(shops, target, limit=limit, offset=n, **options) for n in offsets]
    assert [match for page in pages for match in page] == whole
    assert clonegraph.find(shops, target, bundle="shop", limit=1, **options).total == len(whole)


@pytest.mark.parametrize("level", ["exact", "lexical", "canonical"])
def test_the_pages_of_a_crowd_are_as_if_every_copy_had_been_loaded(tmp_path, level):
    crowd = {f"m{n}.py": (RENAMED + RESPACED + TOTAL) * 60 for n in range(3)} | {"whole.py": TOTAL}
    repo = GitRepo(tmp_path / "revised")
    first, second = repo.commit({"a.py": TOTAL}), repo.commit({"b.py": RESPACED})
    shop = write_tree(tmp_path / "shop", {"own.py": RESPACED + TOTAL * 2, **crowd})
    with clonegraph.Store(tmp_path / "store") as store:
        clonegraph.index(store, shop)
        clonegraph.index(store, write_tree(tmp_path / "depot", crowd))
        clonegraph.index(store, tmp_path / "revised", revisions=[first, second])
        write_tree(shop, {"m1.py": TOTAL + RENAMED, "new.py": RESPACED})
        (shop / "whole.py").unlink()

        def find(**options):
            return clonegraph.find(store, "own.py:1", bundle="shop", scope="global", **options)

        # Level near loads them all.
        everything = [
            match
            for offset in (0, 500)
            for match in find(level="near", limit=500, offset=offset).duplicates
            if LEVELS.index(match.level) <= LEVELS.index(level)
        ]
        pages = [find(level=level, limit=35, offset=n) for n in (*range(0, 1000, 35), 10**30)]
    assert {page.total for page in pages} == {len(everything)}
    assert len(everything) > 300
    assert [match for page in pages for match in page.duplicates] == everything


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("web/cart.py::total", {}, r"(?s)ambiguous.*Cart\.total.*Order\.total"),
        ("a.py::totl", {}, "no 'totl'.*total"),
        ("a.py:99", {}, "lines 1 to 7"),
        ("cart.py:1", {}, "did you mean web/cart.py"),
        ("logo.png:1", {}, "skipped.*binary"),
        (999, {}, "out of range"),
        (-1, {}, "out of range"),
        ("0" * 64, {}, "no chunk"),
        (0, {"bundle": "shpo"}, "no bundle 'shpo'.*depot, shop"),
        (0, {"bundle": None}, "name a bundle.*depot, shop"),
        (0, {"scope": "all"}, "bundle, global"),
        (0, {"level": "fuzzy"}, "exact, lexical"),
        (0, {"threshold": float("nan")}, "between 0 and 1"),
        (0, {"limit": 0}, "limit"),
    ],
)
def test_a_bad_lookup_names_its_cause(shops, target, options, message):
    with pytest.raises(InputError, match=message):
        found(shops, target, **options)


def test_chunks_are_numbered_by_path_then_first_byte_outer_first(shops):
    chunks = clonegraph.list_chunks(shops, "shop", limit=100).chunks
    assert [chunk.chunk_idx for chunk in chunks] == list(range(len(chunks)))
    keys = [(c.path, c.begin_byte, -c.end_byte, c.kind != "file") for c in chunks]
    assert keys == sorted(keys)
    methods = clonegraph.list_chunks(shops, "shop", path="web", kind="method", symbol="ORDER.")
    assert [chunk.qualified_name for chunk in methods.chunks] == ["Order.total"]


def test_source_comes_from_the_store_once_the_checkout_is_gone(store, tmp_path):
    content = ("# caf\u00e9 \U0001f600\n" + TOTAL).replace("\n", "\r\n").encode("utf-16")
    clonegraph.index(store, write_tree(tmp_path / "gone", {"a.py": content}))
    shutil.rmtree(tmp_path / "gone")
    detail = clonegraph.chunk_detail(store, "a.py::total")
    assert (detail.source, detail.truncated) == (TOTAL.rstrip(), False)
    assert clonegraph.chunk_detail(store, "a.py::total", max_characters=3).truncated


def test_other_revisions_of_a_definition_are_not_its_duplicates(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({"a.py": TOTAL, "b.py": TOTAL}, "one", tag="v1")
    repo.commit({"a.py": OTHER + TOTAL, "b.py": OTHER + TOTAL}, "two", tag="v2")
    repo.commit({"a.py": OTHER + RENAMED.replace("gross", "total")}, "three", tag="v3")
    clonegraph.index(store, repo, revisions=["v1", "v2", "v3"])
    result = clonegraph.find(store, "a.py::total", bundle="r@v2", scope="global", level="canonical")
    assert [(m.path, m.bundle, m.bundles) for m in result.duplicates] == [
        ("b.py", "r@v2", ("r@v1", "r@v2", "r@v3"))
    ]
    assert result.total == 1
    assert [(m.bundles, m.level) for m in result.revisions] == [
        (("r@v1",), "exact"),
        (("r@v3",), "canonical"),
    ]


def test_each_of_many_copies_gets_its_own_answer(store, tmp_path):
    # So many share the canonical hash that the store keeps them. The method has another one.
    recursive = "def walk(self, n):\n    return walk(n - 1)\n"
    method = "class A:\n" + "".join(f"    {line}\n" for line in recursive.splitlines())
    files = {f"m{n:03}.py": recursive.replace("self", f"p{n % 2}") for n in range(120)}
    files |= {"a.py": recursive + "walk(0, 1)\n", "b.py": method}
    clonegraph.index(store, write_tree(tmp_path / "r", files))
    for target, total, first in [
        ("m000.py:1", 120, ("m002.py", "exact")),
        ("m001.py:1", 120, ("m003.py", "exact")),
        ("a.py:1", 121, ("b.py", "lexical")),
    ]:
        found = clonegraph.find(store, target, level="canonical")
        assert (found.total, (found.duplicates[0].path, found.duplicates[0].level)) == (
            total,
            first,
        )


def test_a_name_defined_twice_in_one_file_is_its_own_duplicate(store, tmp_path):
    repo = GitRepo(tmp_path / "r")
    repo.commit({"a.py": TOTAL + TOTAL}, "one", tag="v1")
    clonegraph.index(store, repo, revisions=["v1", "HEAD"])
    result = clonegraph.find(store, "a.py:1", bundle="r@v1", scope="global")
    assert [(m.bundle, m.begin_line) for m in result.duplicates] == [("r@v1", 6)]
    assert [(m.bundle, m.begin_line) for m in result.revisions] == [("r@HEAD", 1)]


def test_lookups_work_after_the_current_folder_is_deleted(shops, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert found(shops, "a.py::total", level="exact") == [("shop", "copy.py", "exact")]
    assert clonegraph.list_chunks(shops, "shop", path="copy.py").total == 2
    assert len(clonegraph.history(shops, "a.py::total", bundle="shop").versions) == 1
    assert clonegraph.Settings.load() == clonegraph.Settings()
    with pytest.raises(InputError, match="name a bundle"):
        clonegraph.find(shops, 0)


def test_a_relative_path_is_from_the_current_folder_each_time(shops, monkeypatch):
    shop = next(it.origin for it in clonegraph.list_bundles(shops).bundles if it.name == "shop")
    for folder, first in (("", "a.py"), ("/web", "web/cart.py")):
        monkeypatch.chdir(shop + folder)
        assert clonegraph.list_chunks(shops, "shop", path=".").chunks[0].path == first


def test_the_head_of_a_url_is_the_latest_only_until_a_newer_commit_is_stored(store, tmp_path):
    repo = GitRepo(tmp_path / "shop")
    url = repo.path.as_uri()
    repo.commit({"a.py": TOTAL}, "one", tag="v1")
    clonegraph.index(store, url)
    repo.commit({"a.py": OTHER}, "two", tag="v2")
    for revision, latest in (("v1", "shop"), ("v2", "shop@v2")):
        clonegraph.index(store, url, revisions=[revision])
        assert [it.name for it in clonegraph.list_bundles(store).bundles if it.latest] == [latest]


@pytest.mark.parametrize(
    ("path", "hint"),
    [
        ("web", "that is a folder, so give a file such as web/cart.py"),
        ("Cart.py", "did you mean web/cart.py"),
        ("web/cart.py:3", "did you mean web/cart.py"),
        ("new.py", "that no setting or .gitignore leaves out"),
    ],
)
def test_an_unknown_path_gets_a_remedy_that_fits(shops, path, hint):
    with pytest.raises(InputError, match=hint):
        clonegraph.find(shops, clonegraph.Target(path=path), bundle="shop")


def test_a_path_object_names_its_file(shops):
    assert clonegraph.find(shops, Path("web/cart.py"), bundle="shop").chunk.kind == "file"


def test_a_negative_length_of_source_is_refused(shops):
    with pytest.raises(InputError, match="max_characters must be 0 or more"):
        clonegraph.chunk_detail(shops, 0, bundle="shop", max_characters=-3)
