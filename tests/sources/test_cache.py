import os
import pickle
import shutil
import weakref
from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph._analysis import cache, cache_files, reading
from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._analysis.cache_files import CacheFiles
from clonegraph._analysis.cache_format import decode_analysis, encode_analysis
from clonegraph._analysis.workers import Workers
from clonegraph._core.collector import collector_paused
from clonegraph._core.skips import Failure
from clonegraph._corpus.grouping import stretches, sweeps
from clonegraph._match import scorer
from clonegraph._sources import folder
from clonegraph.frontend.cli import cli
from support.gate import EDITED, OTHER, RENAMED, RETRY, TOTAL
from support.git import GitRepo
from support.report_samples import SHOP
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)
BLOCK = "".join(f"v{n} = ledger.step{n}(v{n - 1}, 'é😀')\n" for n in range(1, 12))
FILES = SHOP | {
    "cart.py": TOTAL + RETRY + BLOCK,
    "due.py": BLOCK + RENAMED + OTHER + "x = 1\n" * 60,
    "page.vue": "<script>\n" + SHOP["web/input.js"] + "</script>\n",
    "latin.py": ("# caf\xe9\n" + EDITED).encode("latin-1"),
    "broken.py": "def f(:\n",
    "empty.py": "",
}


@pytest.fixture
def jobs(monkeypatch):
    """The name of the task of each job that goes to a worker."""
    sent, run = [], Workers.run

    def recording(self, task, batch):
        sent.extend([task.__name__] * len(batch))
        return run(self, task, batch)

    monkeypatch.setattr(Workers, "run", recording)
    return sent


def entries():
    return sorted(Path(os.environ["CLONEGRAPH_CACHE"]).glob("analyses/*/*"))


def printed(*arguments):
    outcome = CliRunner().invoke(cli, [*arguments, "--format", "json"])
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout, outcome.stderr


def test_the_output_is_the_same_without_it_and_with_it_cold_warm_or_damaged(
    tmp_path, monkeypatch, jobs
):
    repo = GitRepo(tmp_path)
    repo.commit(FILES | {"clonegraph.toml": "jobs = 1"})
    repo.stage({"new.py": RENAMED + BLOCK})
    monkeypatch.chdir(tmp_path)
    commands = (("scan", "."), ("check", "--staged"))
    expected = [printed(*command, "--no-cache") for command in commands]
    assert '"canonical"' in expected[0][0] and '"block"' in expected[0][0] and "_hashes" in jobs
    assert not entries() and "CLONEGRAPH_NO_CACHE" not in os.environ

    assert printed(*commands[0]) == expected[0]
    jobs.clear()
    assert printed(*commands[1]) == expected[1]
    assert "encoded_analysis" not in jobs  # the scan's entries serve the gate
    jobs.clear()
    assert [printed(*command) for command in commands] == expected
    assert not {"encoded_analysis", "_hashes"}.intersection(jobs)

    first = entries()[0].read_bytes()
    damages = (
        lambda b: b"",
        lambda b: b[:-1],
        lambda b: b[:-1] + bytes([b[-1] ^ 1]),
        lambda _: first,
    )
    for n, entry in enumerate(entries()):
        entry.write_bytes(damages[n % len(damages)](entry.read_bytes()))
    assert [printed(*command) for command in commands] == expected


def test_a_second_scan_compares_only_what_an_edit_touched_and_reports_as_a_first(
    tmp_path, monkeypatch
):
    compared, most_edits = [], scorer.most_edits
    monkeypatch.setattr(scorer, "most_edits", lambda *a: compared.append(a) or most_edits(*a))

    def scanned(*flags):
        compared.clear()
        return printed("scan", str(tmp_path), "--jobs", "1", *flags), len(compared)

    write_tree(tmp_path, FILES)
    first, in_all = scanned()
    assert in_all > 0 and scanned() == (first, 0)
    write_tree(tmp_path, {"due.py": BLOCK.replace("step3", "undo") + RENAMED + OTHER})
    (second, anew), (uncached, without) = scanned(), scanned("--no-cache")
    assert second == uncached != first and 0 < anew < without
    assert scanned("--threshold", "0.97")[0] == scanned("--threshold", "0.97", "--no-cache")[0]


@pytest.mark.parametrize("stalls", [False, True])
def test_a_report_is_the_same_whoever_sweeps_and_grows_blocks(tmp_path, monkeypatch, jobs, stalls):
    write_tree(tmp_path, FILES | {f"{n}.py": f"import m{n}\n{BLOCK}go({n})\n" for n in range(4)})
    alone = printed("scan", str(tmp_path), "--jobs", "1", "--no-cache")
    assert '"block"' in alone[0] and "_grown" not in jobs
    monkeypatch.setattr(stretches, "_JOB_ANCHORS", 1)
    monkeypatch.setattr(sweeps, "_WORKER_TOKENS", range(10**6))
    monkeypatch.setattr(Future, "cancel", lambda _: False)  # else this process may take every job
    if stalls:
        run = Workers.run
        monkeypatch.setattr(
            Workers,
            "run",
            lambda self, task, batch: (
                [Failure("stalled") for _ in run(self, task, batch)]
                if task in (stretches._grown, sweeps._sweep)
                else run(self, task, batch)
            ),
        )
    assert printed("scan", str(tmp_path), "--jobs", "2", "--no-cache") == alone
    assert {"_grown", "_sweep"} <= set(jobs)


def test_a_file_is_read_again_only_if_its_signature_or_its_entry_is_gone(tmp_path, monkeypatch):
    repo = GitRepo(tmp_path)
    repo.commit({"cart.py": TOTAL, "retry.py": RETRY})
    repo.stage({"new.py": RENAMED})
    read, read_file = [], reading.read_file
    monkeypatch.setattr(reading, "read_file", lambda *a: read.append(a[0].path) or read_file(*a))
    monkeypatch.chdir(tmp_path)

    def checked():
        read.clear()
        return printed("check", "--staged"), sorted(read)

    first, all_files = checked()
    assert all_files == ["cart.py", "new.py", "retry.py"] and checked() == (first, [])
    for entry in entries():
        if b"token_count" in entry.read_bytes():
            entry.unlink()
    assert checked() == (first, all_files)
    repo.stage({"new.py": OTHER})
    second, changed = checked()
    assert second != first and changed == ["new.py"]


def test_an_edit_that_keeps_a_files_size_and_time_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", -(10**9))  # so that files have signatures
    write_tree(tmp_path, {"cart.py": TOTAL, "due.py": TOTAL})
    before, status = printed("scan", str(tmp_path)), (tmp_path / "due.py").stat()
    with (tmp_path / "due.py").open("r+") as file:
        file.write(TOTAL.replace("def ", "deg "))
    os.utime(tmp_path / "due.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert printed("scan", str(tmp_path)) == printed("scan", str(tmp_path), "--no-cache") != before


def test_only_another_content_language_or_encoding_is_analysed_again(tmp_path, jobs):
    def analysed(files, **settings):
        shutil.rmtree(tmp_path / "tree", ignore_errors=True)
        tree, before = write_tree(tmp_path / "tree", files), len(jobs)
        clonegraph.chunks([tree], settings=clonegraph.Settings(jobs=1, **settings))
        return len(jobs) - before

    latin = b"x = 'caf\xe9'\n"
    assert analysed({"a.py": TOTAL, "b.py": latin}) == 2
    assert analysed({"moved.py": TOTAL, "b.py": latin}) == 0
    assert analysed({"a.py": EDITED, "a.rb": TOTAL, "b.py": latin}, encoding="cp1251") == 3


def test_another_package_or_an_edited_plugin_is_another_version(tmp_path, monkeypatch):
    versions = [cache._version.__wrapped__()]
    monkeypatch.syspath_prepend(tmp_path)
    entry_points = "[clonegraph.languages]\nmine = my_language:LANGUAGE\n"
    for files in (
        {"tree_sitter_go-99.dist-info/METADATA": "Name: tree-sitter-go\n"},
        {"mine-1.dist-info/entry_points.txt": entry_points, "my_language.py": "x = 1"},
        {"my_language.py": "x = 2"},
    ):
        write_tree(tmp_path, {"mine-1.dist-info/METADATA": "Name: mine\n", **files})
        versions.append(cache._version.__wrapped__())
    assert len(set(versions)) == 4 and versions[-1] == cache._version.__wrapped__()


def test_an_entry_that_is_a_pickle_is_only_a_miss():
    kept = cache.AnalysisCache.open(defer_canonical=False)
    key, analysis = ("0" * 64, "python", ""), analyze(AnalysisJob(TOTAL.encode(), "python"))
    entry = kept.put(key, encode_analysis(analysis))
    assert (kept.get(key).fragments, kept.get(key).tokens) == (analysis.fragments, analysis.tokens)
    entry.files.put(entry.key, pickle.dumps(analysis))
    assert kept.get(key) is None


def test_the_least_recently_used_entries_go_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_files, "MOST_BYTES", 32 * 10 * 4096)
    files, keys = CacheFiles(tmp_path), [f"0000{n:02}" for n in range(15)]
    for age, key in enumerate(keys[:10]):
        files.put(key, b"x" * 4000)
        os.utime(tmp_path / "00" / key, (age, age))
    assert files.get(keys[0]) is not None
    for key in keys[10:]:
        files.put(key, b"x" * 4000)
    files.trim()
    assert [key for key in keys if files.get(key) is None] == keys[1:6]


def test_runs_at_once_see_only_whole_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_files, "MOST_BYTES", 32 * 200_000)

    def run(number):
        files, found = CacheFiles(tmp_path), set()
        for n in range(100):
            files.put(f"0000{n % 5}", bytes([number]) * 50_000)
            if (stored := files.get(f"0000{n % 5}")) is not None:
                found.add(bytes(stored))
        return found

    with ThreadPoolExecutor(4) as threads:
        seen = set().union(*threads.map(run, range(4)))
    assert seen and seen <= {bytes([number]) * 50_000 for number in range(4)}


def test_a_folder_that_cannot_be_written_costs_one_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CLONEGRAPH_CACHE", str(write_tree(tmp_path, {"file": ""}) / "file"))
    tree = write_tree(tmp_path / "tree", {"a.py": TOTAL, "b.py": RENAMED})
    assert clonegraph.scan([tree], settings=ONE_JOB).groups
    assert caplog.text.count("cannot write to the cache") == 1


def test_a_cache_inside_the_tree_is_not_read_as_source(tmp_path, monkeypatch):
    monkeypatch.setenv("CLONEGRAPH_CACHE", str(tmp_path / ".cache"))
    write_tree(tmp_path, {"a.py": TOTAL})
    first, second = (clonegraph.chunks([tmp_path], settings=ONE_JOB) for _ in range(2))
    assert first == second and entries()


def test_an_entrys_bytes_are_freed_once_it_is_decoded_though_nothing_collects():
    stored = array("B", encode_analysis(analyze(AnalysisJob(TOTAL.encode(), "python"))))
    is_kept = weakref.ref(stored)
    with collector_paused():
        analysis = decode_analysis(memoryview(stored))
        del stored
        assert is_kept() is None
    assert analysis.fragments[1].symbol == "total"
