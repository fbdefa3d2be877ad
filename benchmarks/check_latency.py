"""The latency of `check_code` from a real MCP client, beside jscpd's `check_duplication`.

    python benchmarks/check_latency.py [TREE] [--calls N] [--peer-calls N]

TREE defaults to this Python's standard library. It is copied, less `site-packages`, and the copy is
indexed. Both servers get the same functions of at least 50 tokens, drawn evenly from the copy;
jscpd gets only the first few, as each takes it about a second. It does not look at the working tree
between scans, so only clonegraph has the row in which a file is saved before each call.
"""

import argparse
import asyncio
import os
import random
import shutil
import sysconfig
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters, stdio_client
from measuring import hardware, program

import clonegraph
from clonegraph.model import SourceText

MIN_TOKENS = 50
WARM_UP_CALLS = 3
SETTLING_SECONDS = 2.5  # until a fresh copy's files have signatures, as a real checkout's have


def sample(store, count):
    (bundle,) = clonegraph.list_bundles(store).bundles
    numbers = random.Random(0).sample(range(bundle.chunks), bundle.chunks)
    chunks = (clonegraph.chunk_detail(store, number).chunk for number in numbers)
    functions = (c for c in chunks if c.kind in ("function", "method") and c.tokens >= MIN_TOKENS)
    return list(islice(functions, count))


def lines_of(tree, chunk):
    text = SourceText((tree / chunk.path).read_bytes()).text
    return "\n".join(text.split("\n")[chunk.begin_line - 1 : chunk.end_line]) + "\n"


def server_cpu():
    """The CPU seconds of the running server and its workers."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


async def timed(label, client, tool, calls, found, before=None):
    waits, hits, cpu = [], 0, 0.0
    for number, arguments in enumerate(calls):
        if before:
            before(number)
        if number == WARM_UP_CALLS:
            cpu = server_cpu()
        start = time.perf_counter()
        answer = await client.call_tool(tool, arguments)
        waits.append((time.perf_counter() - start) * 1000)
        if answer.is_error:
            raise SystemExit(f"{tool} failed: {answer.content[0].text}")
        hits += found(answer.content[0].text)
    warm = sorted(waits[WARM_UP_CALLS:])
    each = (server_cpu() - cpu) * 1000 / len(warm)
    p50, p95 = warm[len(warm) // 2], warm[int(len(warm) * 0.95)]
    print(
        f"{label:<44}{waits[0]:>8.0f}{p50:>8.0f}{p95:>8.0f}{each:>10.0f}{f'{hits}/{len(calls)}':>9}",
        flush=True,
    )
    return p95


async def ours(store, tree, functions):
    command = ["serve", "--store", str(store.directory)]
    server = StdioServerParameters(
        command=program("clonegraph"), args=command, env=dict(os.environ), cwd=tree
    )
    copies = [{"code": code, "language": chunk.language} for chunk, code in functions]
    edits = [{"code": code, "path": chunk.path} for chunk, code in functions]

    def found(text):
        return '"status":"duplicate"' in text

    def save(number):
        chunk, code = functions[number]
        (tree / f"saved{Path(chunk.path).suffix}").write_text(code, encoding="utf-8")

    async with Client(server) as client:
        p95 = await timed("clonegraph, a copy", client, "check_code", copies, found)
        await timed("clonegraph, in its own file", client, "check_code", edits, found)
        await timed("clonegraph, a copy after a save", client, "check_code", copies, found, save)
    for file in tree.glob("saved.*"):
        file.unlink()
    return p95


async def peer(tree, functions):
    server = StdioServerParameters(command=program("jscpd"), args=["--mcp", str(tree)])
    exact = [{"code": code, "format": chunk.language} for chunk, code in functions]
    alike = [{**call, "kinds": ["exact", "renamed", "similar"]} for call in exact]

    def found(text):
        return '"count":0' not in text

    with open(os.devnull, "w") as quiet:
        async with Client(stdio_client(server, quiet)) as client:
            tool = "check_duplication"
            await timed("jscpd, a copy: exact only", client, tool, exact, found)
            return await timed(
                "jscpd, a copy: exact, renamed and similar", client, tool, alike, found
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tree", nargs="?", default=sysconfig.get_path("stdlib"))
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--peer-calls", type=int, default=20, help="the first N; 0 is none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, clonegraph.Store(f"{scratch}/store") as store:
        tree = Path(scratch, "tree").resolve()
        leave_out = shutil.ignore_patterns("site-packages", ".git")
        shutil.copytree(options.tree, tree, symlinks=True, ignore=leave_out)
        time.sleep(SETTLING_SECONDS)
        indexed = clonegraph.index(store, tree)
        chunks = sample(store, options.calls + WARM_UP_CALLS)
        if len(chunks) <= WARM_UP_CALLS:
            raise SystemExit(f"{options.tree} has too few functions")
        functions = [(chunk, lines_of(tree, chunk)) for chunk in chunks]
        print(
            f"{indexed.files:,} files, {indexed.lines:,} lines, {len(chunks)} calls, {hardware()}"
        )
        print(f"{'milliseconds':<44}{'first':>8}{'p50':>8}{'p95':>8}{'mean CPU':>10}{'found':>9}")
        p95 = asyncio.run(ours(store, tree, functions))
        if options.peer_calls > 0:
            ratio = asyncio.run(peer(tree, functions[: options.peer_calls + WARM_UP_CALLS])) / p95
            print(f"At p95, jscpd with the same kinds of clone takes {ratio:.1f} times as long.")


if __name__ == "__main__":
    main()
