"""Timing commands and lookups, for the benchmarks beside this file."""

import asyncio
import json
import os
import platform
import resource
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

MEGABYTE = 1_000_000
_SAMPLE_SECONDS = 0.1
_WARM_UP_CALLS = 5


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    peak: int  # bytes resident in the process and its descendants together
    output: bytes

    @property
    def json(self):
        return json.loads(self.output)


def program(name):
    """A command of this environment, else of the PATH."""
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    return found or sys.exit(f'{name} is not installed: pip install ".[benchmarks]"')


def hardware():
    cores = len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else os.cpu_count()
    return f"{cores} cores, {platform.machine()}, Python {platform.python_version()}"


def measure(*command, cwd=None, cache=None):
    """Without a `cache` folder, clonegraph uses none: the user's own would make rounds differ."""
    chosen = {"CLONEGRAPH_NO_CACHE": "" if cache else "1", "CLONEGRAPH_CACHE": str(cache or "")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak, ended = 0, threading.Event()

    def sample(process):
        nonlocal peak
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    started = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = psutil.Popen(list(map(str, command)), cwd=cwd, env=os.environ | chosen, **pipes)
    threading.Thread(target=sample, args=(process,)).start()
    output, errors = process.communicate()
    wall = time.perf_counter() - started
    ended.set()
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}: {errors.decode()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(wall, cpu, peak, output)


def median(runs):
    """The run whose wall time is in the middle."""
    return sorted(runs, key=lambda run: run.wall)[len(runs) // 2]


def disk_bytes(folder):
    sizes = {p.stat().st_ino: p.stat().st_size for p in Path(folder).rglob("*") if p.is_file()}
    return sum(sizes.values())


def lookup_milliseconds(store, questions):
    """For each named list of arguments, the times of `semantic_duplicates` from a real client."""

    async def session():
        arguments = ["serve", "--store", str(store)]
        server = StdioServerParameters(command=program("clonegraph"), args=arguments)
        times = {name: [] for name in questions}
        async with Client(server) as client:
            for name, calls in questions.items():
                for call in calls:
                    started = time.perf_counter()
                    answer = await client.call_tool("semantic_duplicates", call)
                    times[name].append((time.perf_counter() - started) * 1000)
                    if answer.is_error:
                        sys.exit(answer.content[0].text)
        return times

    return asyncio.run(session())


def percentiles(milliseconds):
    """The median and the 95th percentile, once the server is warm."""
    warm = sorted(milliseconds[_WARM_UP_CALLS:])
    return f"p50 {warm[len(warm) // 2]:.1f} ms, p95 {warm[int(len(warm) * 0.95)]:.1f} ms"


def sample_functions(store, count, chance):
    """Arguments for global lookups of functions and methods drawn evenly from a store."""
    import clonegraph

    drawn = []
    with clonegraph.Store(store) as opened:
        bundles = clonegraph.list_bundles(opened).bundles
        while len(drawn) < count:
            (bundle,) = chance.choices(bundles, [bundle.chunks for bundle in bundles])
            offset = chance.randrange(bundle.chunks)
            (chunk,) = clonegraph.list_chunks(opened, bundle.name, limit=1, offset=offset).chunks
            if chunk.kind in ("function", "method"):
                drawn.append({"bundle": bundle.name, "chunk_idx": offset, "scope": "global"})
    return drawn


def print_lookups(store, count, chance):
    questions = {
        level: [{**call, "level": level} for call in sample_functions(store, count, chance)]
        for level in ("lexical", "canonical", "near")
    }
    for level, times in lookup_milliseconds(store, questions).items():
        print(f"- `semantic_duplicates`, global, {level}: {percentiles(times)}")
