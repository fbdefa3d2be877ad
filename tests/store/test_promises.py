"""The store's promises, kept by real processes."""

import asyncio
import resource
import shutil
import signal
import subprocess
import time
from dataclasses import replace

import pytest

import clonegraph
from clonegraph._store.store import snapshot
from clonegraph._store.writer import writing
from support.cli import COMMAND, DOOMED, run
from support.mcp import connected
from support.samples import RESPACED, TOTAL, module, triples
from support.trees import write_tree


def state(store):
    bundles = [replace(b, indexed_at=None) for b in clonegraph.list_bundles(store).bundles]
    return bundles, triples(store), clonegraph.find(store, "a.py::total")


class Replacement:
    """A store, and an index run that would replace its bundle."""

    def __init__(self, root):
        self.original = root / "original"
        files = {f"m{n}.py": module(n, 10) for n in range(20)}
        self.tree = write_tree(root / "r", {"a.py": TOTAL, **files})
        with clonegraph.Store(self.original) as store:
            clonegraph.index(store, self.tree)
            write_tree(self.tree, {"b.py": RESPACED, "m0.py": module(99, 450)})
            self.before = state(store)
        with self.copy(root / "finished") as store:
            started = time.monotonic()
            self.steps = int(self.start(store, signal.SIGKILL, 0).communicate()[0].split()[-1])
            self.seconds = time.monotonic() - started
            self.after = state(store)

    def copy(self, directory):
        return clonegraph.Store(shutil.copytree(self.original, directory))

    def start(self, store, number=0, step=0, **options):
        command = [*DOOMED, int(number), step, "index", self.tree, "--store", store.directory]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(list(map(str, command)), **pipes, **options)

    def outcome(self, store):
        """Which complete state the store is in. The next run must finish, and leave no litter."""
        found = state(store)
        assert found in (self.before, self.after)
        assert clonegraph.verify(store).intact
        clonegraph.index(store, self.tree)
        assert state(store) == self.after
        assert len(list((store.directory / "graph").iterdir())) == 1
        return "before" if found == self.before else "after"


@pytest.fixture(scope="module")
def replacement(tmp_path_factory):
    return Replacement(tmp_path_factory.mktemp("replacement"))


def test_a_writer_killed_at_any_step_leaves_a_complete_state(replacement, tmp_path):
    last = replacement.steps
    outcomes = set()
    for step in [*range(8, last - 8, 7), *range(last - 8, last + 1, 2)]:
        with replacement.copy(tmp_path / str(step)) as store:
            writer = replacement.start(store, signal.SIGKILL, step)
            writer.communicate()
            assert writer.returncode == -signal.SIGKILL
            outcomes.add(replacement.outcome(store))
    assert outcomes == {"before", "after"}


@pytest.mark.parametrize("share", [0.6, 0.75, 0.9])
def test_a_writer_killed_inside_native_code_leaves_a_complete_state(replacement, tmp_path, share):
    with replacement.copy(tmp_path / "store") as store:
        writer = replacement.start(store)
        time.sleep(replacement.seconds * share)
        writer.kill()
        writer.communicate()
        assert replacement.outcome(store) in ("before", "after")


@pytest.mark.parametrize("step", [3, 12])
def test_a_first_writer_killed_leaves_an_empty_store(replacement, store, step):
    replacement.start(store, signal.SIGKILL, step).communicate()
    assert clonegraph.list_bundles(store).total == 0
    clonegraph.index(store, replacement.tree)
    assert state(store) == replacement.after


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_ctrl_c_stops_a_writer_quietly(replacement, tmp_path, share):
    with replacement.copy(tmp_path / "store") as store:
        writer = replacement.start(store, signal.SIGINT, int(replacement.steps * share))
        assert (writer.communicate()[1], writer.returncode) == ("error: interrupted\n", 130)
        assert replacement.outcome(store) == "before"


# No file may grow past the limit, so in turn the catalog's index, the graph and the commit fail.
@pytest.mark.parametrize("kibibytes", [1, 48, 200])
def test_a_full_disk_is_named_and_leaves_the_last_state(replacement, tmp_path, kibibytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kibibytes * 1024,) * 2)

    with replacement.copy(tmp_path / "store") as store:
        writer = replacement.start(store, preexec_fn=limit)
        errors = writer.communicate()[1]
        assert writer.returncode == 2 and "free space" in errors and "Traceback" not in errors
        assert replacement.outcome(store) == "before"


def test_writers_take_turns(store, tmp_path):
    trees = [write_tree(tmp_path / name, {"a.py": TOTAL}) for name in ("one", "two", "three")]
    with writing(store):
        command = [*COMMAND, "index", "--store", str(store.directory)]
        writers = [subprocess.Popen([*command, str(tree)]) for tree in trees]
        with pytest.raises(subprocess.TimeoutExpired):
            writers[0].wait(timeout=1.5)
        assert clonegraph.list_bundles(store).total == 0  # and a reader does not wait
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert clonegraph.find(store, "a.py:1", bundle="one", scope="global").total == 2


def test_a_reader_keeps_its_state_and_holds_no_writer_up(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "one", {"a.py": TOTAL}))
    before = triples(store)
    with snapshot(clonegraph.Store(store.directory)) as view:
        run("remove", "one", store=store)
        run("index", write_tree(tmp_path / "two", {"b.py": module(1)}), store=store)
        assert [bundle.name for bundle in view.bundles.values()] == ["one"]
        with view.graph() as graph:
            assert {str(quad) for quad in graph} == before


def test_a_server_answers_throughout_and_sees_a_new_bundle_whole(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "one", {"a.py": TOTAL}))
    copies = write_tree(tmp_path / "two", {f"m{n}.py": module(n) + TOTAL for n in range(200)})
    question = {"bundle": "one", "path": "a.py", "line": 1, "scope": "global", "limit": 1}

    async def totals():
        async with connected(store) as client:

            async def total():
                answer = await client.call_tool("semantic_duplicates", question)
                assert not answer.is_error, answer.content
                return answer.structured_content["total"]

            seen = [await total()]
            for arguments in (["index", str(copies)], ["remove", "two"]):
                command = [*COMMAND, *arguments, "--store", str(store.directory)]
                with subprocess.Popen(command) as writer:
                    while writer.poll() is None:
                        seen.append(await total())
                seen.append(await total())
            return seen

    seen = asyncio.run(totals())
    assert [total for n, total in enumerate(seen) if seen[n - 1 : n] != [total]] == [0, 200, 0]
