"""A server that is told of changes answers as one that looks at every file."""

import asyncio
import mmap
import os
import sys
import time
from pathlib import Path

import pytest

import clonegraph
from clonegraph._sources import file_watch, folder
from support.gate import OTHER, TOTAL
from support.mcp import connected
from support.trees import write_tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")

NO_COPY = OTHER.ljust(len(TOTAL) + 1000, "\n")


@pytest.fixture
def shop(store, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", -(10**12))  # trust every signature
    root = write_tree(tmp_path / "shop", {"a.py": TOTAL, "src/b.py": NO_COPY, "src/c.py": TOTAL})
    clonegraph.index(store, root)
    store.watches_files = True
    return root


def copies(store):
    return [match.path for match in clonegraph.find(store, "a.py::total").duplicates]


def looked_at(store, monkeypatch):
    paths, signature_at = [], folder._signature_at
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_signature_at", lambda *a: paths.append(a[0]) or signature_at(*a))
        copies(store)
    return {Path(path).name for path in paths if path.endswith(".py")}


def write_in_place(file, _):
    file.write_text(TOTAL)


def rename_over(file, elsewhere):
    write_tree(elsewhere, {"new": TOTAL}).joinpath("new").replace(file)


def write_through_a_new_hard_link(file, elsewhere):
    os.link(file, elsewhere / "link")
    (elsewhere / "link").write_text(TOTAL)


def write_through_a_memory_map(file, _):
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as mapped:
        mapped[:] = TOTAL.encode().ljust(len(mapped), b"\n")


def replace_the_folder(file, elsewhere):
    file.parent.rename(elsewhere / "old")
    write_tree(file.parent, {"b.py": TOTAL, "c.py": TOTAL})


@pytest.mark.parametrize(
    "save",
    [
        write_in_place,
        rename_over,
        write_through_a_new_hard_link,
        write_through_a_memory_map,
        replace_the_folder,
    ],
)
def test_a_file_saved_just_before_the_question_is_in_the_answer(store, shop, tmp_path, save):
    assert copies(store) == copies(store) == ["src/c.py"]
    save(shop / "src/b.py", tmp_path)
    assert copies(store) == ["src/b.py", "src/c.py"]
    (shop / "src/c.py").unlink()
    assert copies(store) == ["src/b.py"]


def test_a_real_server_answers_from_a_file_saved_after_its_watch_began(store, tmp_path):
    root = write_tree(tmp_path / "shop", {"a.py": TOTAL, "b.py": OTHER})
    time.sleep(folder._SETTLED_NANOSECONDS / 1e9)  # a fresher file is not watched
    clonegraph.index(store, root)

    async def total(client):
        answer = await client.call_tool("semantic_duplicates", {"path": "a.py", "line": 1})
        return answer.structured_content["total"]

    async def session():
        async with connected(store, cwd=root) as client:
            before = [await total(client), await total(client)]
            (root / "b.py").write_text(TOTAL)
            return before, await total(client)

    assert asyncio.run(session()) == ([0, 0], 1)


def test_each_write_to_a_file_that_stays_open_is_seen(store, shop):
    with (shop / "src/b.py").open("ab", buffering=0) as file:
        for written in range(4):
            assert copies(store) == ["src/b.py"] * written + ["src/c.py"]
            file.write(TOTAL.encode())


def test_a_question_looks_only_at_the_files_beside_one_that_changed(store, shop, monkeypatch):
    if shop.stat().st_dev not in file_watch._local_devices():
        pytest.skip("this file system is not watched")
    assert looked_at(store, monkeypatch) == {"a.py", "b.py", "c.py"}
    assert looked_at(store, monkeypatch) == set()
    (shop / "src/b.py").write_text(TOTAL)
    assert looked_at(store, monkeypatch) == {"b.py", "c.py"}
    assert looked_at(store, monkeypatch) == set()


@pytest.mark.parametrize("limit", [("_LOCAL_FILE_SYSTEMS", ()), ("_SHARE_OF_WATCHES", 0)])
def test_every_question_looks_at_the_files_that_cannot_be_watched(store, shop, monkeypatch, limit):
    monkeypatch.setattr(file_watch, *limit)
    for _ in range(2):
        assert looked_at(store, monkeypatch) == {"a.py", "b.py", "c.py"}


def test_no_file_counts_as_unchanged_once_events_were_lost(tmp_path, monkeypatch):
    queued = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    monkeypatch.setattr(file_watch, "_SHARE_OF_WATCHES", 1)
    busy, last = write_tree(tmp_path, {"busy": "", "last": ""}) / "busy", tmp_path / "last"
    watch = file_watch.FileWatch()
    if queued > 20_000 or not (watches := watch.add([str(last)])):
        pytest.skip("the queue is too long to fill, or this file system is not watched")
    for _ in range(queued):
        watch.add([str(busy)])
        busy.touch()
    last.write_text("changed")
    watch.read_events()
    assert not watch.are_quiet(watches)
    watch.close()
