import os
import subprocess
import sys
from pathlib import Path

import pytest

import clonegraph
from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.workers import Workers
from clonegraph._core.skips import Failure
from support import tasks
from support.cli import run
from support.samples import TOTAL
from support.trees import write_tree


def test_a_crash_or_a_stall_costs_one_job_and_order_is_kept():
    jobs = [AnalysisJob(text, "text") for text in (b"a", b"crash", b"b", b"stall", b"raise", b"c")]
    with Workers(2, cpu_seconds=0.2) as workers:
        results = list(workers.map(tasks.obey, jobs))
    assert [r.reason.split(":")[0] if isinstance(r, Failure) else r for r in results] == [
        *(b"a", "crashed the parser", b"b", "stalled the parser", "crashed the chunker", b"c")
    ]


def alone(code, cwd):
    """What a new process prints. It has one thread, so on Linux it forks its workers."""
    imports = """
import os, signal, sys, threading
from clonegraph._analysis.analysis import AnalysisJob
from clonegraph._analysis.workers import Workers
from clonegraph._core import posix
from support import tasks
def run(workers, text):
    return next(workers.map(tasks.obey, [AnalysisJob(text, "text")]))
"""
    path = os.pathsep.join([str(Path(tasks.__file__).parents[1]), *sys.path])
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path}
    command = [sys.executable, "-c", imports + code]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("text", "reason"), [(b"crash", "crashed the parser"), (b"stall", "stalled the parser")]
)
def test_a_forked_worker_is_as_contained_whatever_signals_its_parent_handles(
    tmp_path, text, reason
):
    code = f"""
signal.signal(signal.SIGPROF, print)
print("once")
with Workers(1, cpu_seconds=0.2) as workers:
    print(run(workers, {text}).reason.split(":")[0], run(workers, b"next"), sep="\\n")
"""
    assert alone(code, tmp_path) == ["once", reason, "b'next'"]


def test_a_forked_worker_holds_none_of_its_parents_locks(tmp_path):
    code = """
posix.lock(held := os.open(".", os.O_RDONLY))
with Workers(1, cpu_seconds=9) as workers:
    run(workers, b"a")
    os.close(held)
    posix.lock(os.open(".", os.O_RDONLY), wait=False)
    print(run(workers, b"b"))
"""
    assert alone(code, tmp_path) == ["b'b'"]


@pytest.mark.parametrize("has_thread", [False, True])
def test_only_a_process_with_one_thread_forks(tmp_path, has_thread):
    code = f"""
tasks.obey.__code__ = (lambda job: "forked").__code__
if {has_thread}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
with Workers(1, cpu_seconds=9) as workers:
    print(run(workers, b"new"))
"""
    forks = sys.platform == "linux" and not has_thread
    assert alone(code, tmp_path) == ["forked" if forks else "b'new'"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deep.py", "".join(" " * n + "if x:\n" for n in range(600)) + " " * 600 + "pass\n"),
        ("deep.yaml", "".join(" " * n + "a:\n" for n in range(400))),
        ("deep.js", "[\n" * 100_000 + "]\n" * 100_000),
    ],
    ids=["python", "yaml", "javascript"],
)
def test_nesting_that_breaks_parsers_is_indexed_or_reported(store, tmp_path, name, content):
    report = clonegraph.index(store, write_tree(tmp_path / "r", {name: content, "z.py": TOTAL}))
    assert report.files + len(report.skipped) == 2
    assert {skip.path for skip in report.skipped} <= {name}
    assert clonegraph.find(store, "z.py::total").chunk.tokens


def test_workers_import_nothing_from_the_folder_being_read(tmp_path):
    trap = "raise SystemExit('imported from the indexed folder')"
    write_tree(tmp_path, dict.fromkeys(["pickle.py", "tree_sitter.py", "clonegraph.py"], trap))
    report = run("chunks", ".", "--format", "json", cwd=tmp_path).json
    assert (len(report["chunks"]), report["skipped"]) == (3, [])
