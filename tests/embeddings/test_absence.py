import json
import subprocess
import sys

import pytest

import clonegraph
from clonegraph.errors import UnavailableError
from support.cli import run
from support.embeddings import COMPREHENSION, LOOP, SHOP, model_folder, without_extra, without_model
from support.mcp import call
from support.trees import FIXTURES, write_tree

INSTALL = 'pip install ".[embeddings]"'
PROSE = '{"id": 1, "text": "Cache the reads."}\n'
CHECK = ("check", "-", "--language", "python", "--level", "embedding", "--format", "json")


@pytest.fixture
def shop(tmp_path):
    return write_tree(tmp_path / "shop", SHOP)


@pytest.mark.parametrize(
    "command",
    [
        ("index", ".", "--embed"),
        ("import", FIXTURES / "codebase-mapper/bundle", "--embed"),
        ("scan", ".", "--level", "embedding"),
        ("group",),
    ],
    ids=lambda command: command[0],
)
def test_without_the_extra_one_line_says_how_to_get_it(command, shop, store, tmp_path):
    env = without_extra(tmp_path / "site")
    failed = run(*command, cwd=shop, input=PROSE, store=store, env=env, status=2)
    (line,) = failed.stderr.splitlines()
    assert INSTALL in line and failed.stdout == ""
    assert not store.directory.exists()


def test_without_the_model_one_line_says_how_to_get_it(shop, store, tmp_path):
    pytest.importorskip("fastembed")
    failed = run("index", shop, "--embed", store=store, env=without_model(tmp_path), status=2)
    (line,) = failed.stderr.splitlines()
    assert "all-MiniLM-L6-v2" in line and "HF_HUB_OFFLINE" in line and "--model" in line
    assert not store.directory.exists()


def test_bundles_without_vectors_never_look_free_of_duplicates(shop, store, tmp_path):
    env = without_extra(tmp_path / "site")
    run("index", shop, store=store, env=env)
    for command in (("find", "loop.py:1"), ("duplicates",)):
        failed = run(*command, "--level", "embedding", store=store, env=env, status=2)
        assert INSTALL in failed.stderr and "--embed" in failed.stderr and failed.stdout == ""
    with pytest.raises(UnavailableError, match="3 in shop"):
        clonegraph.find(store, "loop.py:1", level="embedding")
    answer = call(store, "semantic_duplicates", path="loop.py", line=1, level="embedding")
    assert answer.is_error and "--embed" in answer.content[0].text


def test_check_gives_a_hint_that_never_blocks_and_carries_on_without_one(store, tmp_path):
    model_folder()
    files = {"loop.py": LOOP, "clonegraph.toml": 'on-duplicate = "block"\n'}
    folder = write_tree(tmp_path / "shop", files)
    clonegraph.index(store, folder, embed=True)
    hinted = run(*CHECK, cwd=folder, input=COMPREHENSION, store=store).json
    assert (hinted["status"], hinted["blocked"]) == ("clear", False)
    assert "embedding" in hinted["hints"][0]["matched_on"]
    for env, remedy in (
        (without_extra(tmp_path / "site"), "pip install"),
        (without_model(tmp_path / "cache"), "not cached"),
    ):
        checked = run(*CHECK, cwd=folder, input=LOOP, store=store, env=env, status=1)
        assert checked.json["status"] == "duplicate"
        assert remedy in checked.stdout + checked.stderr


def test_code_is_grouped_without_the_extra(tmp_path):
    lines = "\n".join(json.dumps({"id": n, "text": LOOP, "language": "python"}) for n in (1, 2))
    done = run("group", "--format", "json", input=lines, env=without_extra(tmp_path))
    assert [group["members"] for group in done.json["groups"]] == [[1, 2]]


def test_the_default_path_imports_no_model_and_no_host(shop, tmp_path):
    program = f"""
import sys, clonegraph, clonegraph.plugins.chunks_embeddings.embeddings
store = clonegraph.Store({str(tmp_path / "store")!r})
clonegraph.index(store, {str(shop)!r})
clonegraph.find(store, "loop.py:1", level="near")
print(*{{"fastembed", "onnxruntime", "huggingface_hub", "codebase_mapper"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, check=True)
    assert done.stdout.split() == []
