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
