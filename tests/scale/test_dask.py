import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

import clonegraph
from clonegraph._analysis import dask_cluster
from clonegraph.errors import UnavailableError
from support.cli import run
from support.samples import module, triples
from support.trees import write_tree


@pytest.fixture
def cluster(tmp_path_factory):
    """A real scheduler and two real workers on loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        found = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(found))
        while not found.exists() or not found.read_text().rstrip().endswith("}"):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(found.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers)


def test_a_cluster_gives_the_local_graph_even_when_a_worker_is_killed(cluster, store, tmp_path):
    tree = write_tree(tmp_path / "r", {f"m{n}.py": module(n, 1) for n in range(900)})
    local = clonegraph.index(store, tree)

    calm = clonegraph.Store(tmp_path / "calm")
    report = run("index", tree, "--scheduler", cluster.address, "--format", "json", store=calm).json
    assert (report, triples(calm)) == (local.to_json(), triples(store))

    def kill_midway(stage, done, total):
        if done == 450:  # both workers have batches queued by now
            cluster.workers[0].kill()

    with clonegraph.Store(tmp_path / "troubled") as troubled:
        clonegraph.index(troubled, tree, scheduler=cluster.address, progress=kill_midway)
        assert cluster.workers[0].poll() is not None
        assert triples(troubled) == triples(store)

    cluster.workers[1].kill()
    with pytest.MonkeyPatch.context() as patch, clonegraph.Store(tmp_path / "idle") as idle:
        patch.setattr(dask_cluster, "_NO_WORKERS_SECONDS", 0)
        with pytest.raises(UnavailableError, match="no workers"):
            clonegraph.index(idle, tree, scheduler=cluster.address)
        assert clonegraph.list_bundles(idle).total == 0


def test_a_scheduler_that_is_down_is_named(store, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=f"cannot reach a Dask scheduler at {address}"):
            clonegraph.index(store, tmp_path, scheduler=address)
    assert not store.directory.exists()


def test_without_the_extra_the_error_gives_the_install_command(store, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UnavailableError, match=r'pip install "\.\[cluster\]"'):
        clonegraph.index(store, tmp_path, scheduler="tcp://127.0.0.1:8786")
