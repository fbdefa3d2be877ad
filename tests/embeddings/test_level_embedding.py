import sqlite3
from contextlib import closing

import pytest

import clonegraph
from clonegraph import Settings
from clonegraph._core.store_layout import CATALOG_NAME
from clonegraph._store import embedding as embed
from clonegraph.errors import UnavailableError
from support.cli import run
from support.embeddings import COMPREHENSION, LOOP, SHOP, UNRELATED, local_model, model_folder
from support.mcp import call
from support.trees import write_tree

EMBEDDING = Settings(level="embedding")


@pytest.fixture(autouse=True, scope="module")
def _model():
    model_folder()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = {
        **SHOP,
        "copy.py": LOOP.replace("    tax =", "    # add the tax\n    tax ="),
        "near.py": LOOP.replace(", 2)", ", 3)"),
        "short.py": f"def add(a, b):\n    # {'padding ' * 40}\n    return a + b\n",
    }
    folder = write_tree(tmp_path_factory.mktemp("code") / "shop", files)
    with clonegraph.Store(folder.parent / "store") as store:
        assert clonegraph.index(store, folder, embed=True).embedded == 4
        yield store


def levels(found):
    return {match.path: match.level for match in found.duplicates}


def stored(store):
    with closing(sqlite3.connect(store.directory / CATALOG_NAME)) as db:
        return db.execute("SELECT lexical, vector FROM vectors WHERE vector NOT NULL").fetchall()


def test_finds_the_same_logic_written_differently_after_the_stricter_levels(shop):
    found = clonegraph.find(shop, "loop.py:1", level="embedding")
    assert list(levels(found).items()) == [
        ("copy.py", "lexical"),
        ("near.py", "near"),
        ("comprehension.py", "embedding"),
    ]
    assert 0.85 <= found.duplicates[-1].score < 1
    assert found.warnings == ()
    assert "comprehension.py" not in levels(clonegraph.find(shop, "loop.py:1", level="near"))


def test_the_threshold_is_the_cosine_and_leaves_near_alone(shop):
    strict = clonegraph.find(shop, "loop.py:1", level="embedding", threshold=1)
    assert levels(strict) == {"copy.py": "lexical", "near.py": "near"}
    loose = clonegraph.find(shop, "loop.py:1", level="embedding", threshold=0)
    assert levels(loose)["headers.py"] == "embedding"
    assert "short.py" not in levels(loose)


def test_a_chunk_with_no_vector_says_how_far_it_was_compared(shop):
    for target in ("short.py::add", "loop.py"):
        (warning,) = clonegraph.find(shop, target, level="embedding").warnings
        assert "200 characters" in warning
    shown = run("find", "short.py::add", "--level", "embedding", store=shop)
    assert "200 characters" in shown.stderr
    assert "at level embedding" not in shown.stdout


def test_the_server_duplicates_and_scan_agree_with_find(shop):
    cosine = clonegraph.find(shop, "loop.py:1", level="embedding").duplicates[-1].score
    answer = call(shop, "semantic_duplicates", path="loop.py", line=1, level="embedding")
    assert answer.structured_content["duplicates"][-1]["score"] == cosine
    for report in (
        clonegraph.duplicates(shop, settings=EMBEDDING),
        clonegraph.scan(shop.directory.parent / "shop", settings=EMBEDDING),
    ):
        pairs = {(pair.a.path, pair.b.path): (pair.level, pair.score) for pair in report.pairs()}
        assert pairs["comprehension.py", "loop.py"] == ("embedding", cosine)
        assert [group.level for group in report.groups] == ["embedding"]
        assert "headers.py" not in {member.path for member in report.groups[0].members}


def test_nothing_is_embedded_twice_and_unused_vectors_go(store, tmp_path):
    folder = write_tree(tmp_path / "a", SHOP)
    assert clonegraph.index(store, folder, embed=True).embedded == 3
    other = write_tree(tmp_path / "b", {"x.py": "# moved\n" + LOOP.replace(" = ", "=")})
    assert clonegraph.index(store, other, embed=True).embedded == 0
    write_tree(folder, {"headers.py": UNRELATED.replace("colon", "separator")})
    assert clonegraph.index(store, folder, embed=True).embedded == 1
    assert len(stored(store)) == 3
    clonegraph.rebuild(store)
    assert clonegraph.find(store, "loop.py:1", bundle="a", level="embedding").total == 1
    clonegraph.remove(store, "a")
    assert len(stored(store)) == 1


def test_a_vector_does_not_depend_on_which_copy_came_first(shop, store, tmp_path):
    commented = "class Cart:\r\n" + "".join(f"  {line}  # note\r\n" for line in LOOP.splitlines())
    clonegraph.index(store, write_tree(tmp_path, {"a.py": commented.encode("utf-16")}), embed=True)
    (only,) = stored(store)
    assert only in stored(shop)


def test_an_interrupted_run_says_so_and_resumes(store, tmp_path):
    def interrupt(stage, done, total):
        if (stage, done, total) == ("Embedding", 2, 3):
            raise KeyboardInterrupt

    folder = write_tree(tmp_path / "shop", SHOP)
    with pytest.raises(KeyboardInterrupt):
        clonegraph.index(store, folder, embed=True, progress=interrupt)
    with pytest.raises(UnavailableError, match=r"\(1 in shop\).*--embed"):
        clonegraph.duplicates(store, settings=EMBEDDING)
    assert clonegraph.index(store, folder, embed=True).embedded == 1
    assert clonegraph.duplicates(store, settings=EMBEDDING).groups


def test_vectors_are_saved_on_the_way_and_other_writers_get_their_turn(
    store, tmp_path, monkeypatch
):
    monkeypatch.setattr(embed, "_SAVE_SECONDS", 0)
    saved = []

    def meanwhile(stage, done, total):
        if stage == "Embedding":
            saved.append(len(stored(store)))
            if done == 1:
                clonegraph.index(store, write_tree(tmp_path / "other", {"a.py": "a = 1\n"}))

    clonegraph.index(store, write_tree(tmp_path / "shop", SHOP), embed=True, progress=meanwhile)
    assert saved == [0, 1, 2]


def test_vectors_of_different_models_are_never_compared(store, tmp_path):
    other = local_model(tmp_path / "model", "cls")
    clonegraph.index(store, write_tree(tmp_path / "a", {"a.py": LOOP}), embed=True)
    b = write_tree(tmp_path / "b", {"b.py": COMPREHENSION})
    clonegraph.index(store, b, embed=True, settings=Settings(model=other))

    for bundle, lacking in ("ab", "ba"):
        found = clonegraph.find(
            store, f"{bundle}.py:1", bundle=bundle, scope="global", level="embedding", threshold=0
        )
        assert found.total == 0
        assert f"1 in {lacking}" in found.warnings[0]
    with pytest.raises(UnavailableError, match="cannot be compared"):
        clonegraph.duplicates(store, settings=EMBEDDING)
    with pytest.raises(UnavailableError, match=f"--embed --model {other}"):
        clonegraph.find(store, "a.py:1", bundle="a", level="embedding", model=other)


def test_a_model_is_its_files_and_not_its_folder(store, tmp_path):
    folder = write_tree(tmp_path / "shop", {"a.py": LOOP})

    def embedded(model):
        return clonegraph.index(store, folder, embed=True, settings=Settings(model=model)).embedded

    assert embedded(local_model(tmp_path / "one" / "model", "cls")) == 1
    assert embedded(local_model(tmp_path / "two" / "model", "cls")) == 0
    assert embedded(local_model(tmp_path / "two" / "model", "mean")) == 1
    assert embedded(local_model(tmp_path / "one" / "model", "mean")) == 0
    assert len(stored(store)) == 1


def test_the_command_embeds_a_list_and_reports_the_count(store, tmp_path):
    write_tree(tmp_path, {"a/a.py": LOOP, "b/b.py": COMPREHENSION, "list": "a\nb\n"})
    done = run("index", "--from", "list", "--embed", "--format", "json", cwd=tmp_path, store=store)
    assert (done.json["embedded"], done.stderr) == (2, "")
    found = clonegraph.find(store, "a.py:1", bundle="a", scope="global", level="embedding")
    assert levels(found) == {"b.py": "embedding"}


def test_in_check_a_match_of_the_model_is_a_hint_that_never_blocks(store, tmp_path):
    folder = write_tree(tmp_path / "shop", {"loop.py": LOOP, "headers.py": UNRELATED})
    clonegraph.index(store, folder, embed=True)
    check = ("check", "-", "--path", "new.py", "--on-duplicate", "block", "--format", "json")
    report = run(*check, "--level", "embedding", input=COMPREHENSION, cwd=folder, store=store).json
    assert (report["status"], report["matches"], report["warnings"]) == ("clear", [], [])
    (hint,) = report["hints"]
    assert hint["path"] == "loop.py" and "embedding" in hint["matched_on"]
    plain = clonegraph.check_code(store, COMPREHENSION, language="python")
    assert not any("embedding" in hint.matched_on for hint in plain.hints)
