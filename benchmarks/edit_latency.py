"""How soon answers follow an edit: an MCP lookup, an editor's diagnostics and the agent hook.

    python benchmarks/edit_latency.py [TREE] [--edits N] [--hook-lines N]

TREE defaults to this Python's standard library. It is copied, less `site-packages`, into a new git
checkout, which the MCP server indexes on its first call. Functions of at least 50 tokens are drawn
evenly, so a large file is drawn as often as it has functions. Each edit changes one of them, and is
timed from a real client until the answer that reflects it arrives. The hook gets a checkout of the
tree's first files, up to a number of lines. The peer is a new `clonegraph chunks` process on the
edited file: the least that any answer from a fresh process would cost.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from check_latency import SETTLING_SECONDS, lines_of, server_cpu
from lsprotocol import types
from mcp import Client, StdioServerParameters
from measuring import hardware, program
from pygls.lsp.client import LanguageClient

import clonegraph
from clonegraph.model import SourceText

MIN_TOKENS = 50
WARM_UP = 3
KEYSTROKES = 4  # in each file
PROCESS_RUNS = 20
PAUSE_SECONDS = 0.5  # less than any model takes between two calls


class Timer:
    """Wall time, and the CPU time of the child processes, which a busy machine distorts less."""

    def __init__(self):
        self.wall, self.cpu = [], []

    def __enter__(self):
        self._cpu, self._start = self.children_cpu(), time.perf_counter()

    def __exit__(self, *_):
        self.wall.append((time.perf_counter() - self._start) * 1000)
        self.cpu.append((self.children_cpu() - self._cpu) * 1000)

    @staticmethod
    def children_cpu():
        return server_cpu() + sum(os.times()[2:4])

    def print(self, label):
        columns = [sorted(times[WARM_UP:]) for times in (self.wall, self.cpu)]
        figures = [times[int(len(times) * share)] for times in columns for share in (0.5, 0.95)]
        print(f"{label:<40}{len(columns[0]):>6}", *(f"{n:>8.0f}" for n in figures), flush=True)
        return figures[1]


def checkout(source, tree, most_lines=None):
    shutil.copytree(
        source, tree, ignore=shutil.ignore_patterns("site-packages", "__pycache__", ".git")
    )
    lines = 0
    for file in sorted(p for p in tree.rglob("*") if p.is_file()) if most_lines else ():
        if lines >= most_lines:
            file.unlink()
        elif b"\0" not in (content := file.read_bytes()):
            lines += content.count(b"\n")
    subprocess.run(["git", "init", "--quiet", tree], check=True)
    time.sleep(SETTLING_SECONDS)
    return tree


def sample(store, bundle, count):
    chunks = clonegraph.list_chunks(store, bundle, limit=10**9).chunks
    functions = [c for c in chunks if c.kind in ("function", "method") and c.tokens >= MIN_TOKENS]
    return random.Random(0).sample(functions, count + WARM_UP)


def text_of(path):
    return SourceText(path.read_bytes()).text


def typed(text, chunk, letters):
    """The file with letters added to the last name that a function calls, or else defines."""
    lines = text.split("\n")
    for n in reversed(range(chunk.begin_line - 1, chunk.end_line)):
        lines[n], found = re.subn(r"(?<=\w)\(", f"{letters}(", lines[n], count=1)
        if found:
            break
    return "\n".join(lines)


async def lookups(store, tree, count):
    arguments = ["serve", "--brief", "--store", str(store.directory)]
    server = StdioServerParameters(
        command=program("clonegraph"), args=arguments, env=dict(os.environ), cwd=tree
    )
    async with Client(server) as client:
        started = time.perf_counter()
        while (answer := await client.call_tool("list_chunks", {"limit": 1})).is_error:
            if "is being indexed" not in answer.content[0].text:
                raise SystemExit(answer.content[0].text)
        (bundle,) = clonegraph.list_bundles(store).bundles
        print(f"{bundle.files:,} files, {bundle.lines:,} lines, {hardware()}")
        print(f"The first answer, from an empty store, took {time.perf_counter() - started:.0f} s.")
        print(f"{'milliseconds':<40}{'n':>6}      p50      p95  CPU p50  CPU p95")
        functions, timers = sample(store, bundle.name, count), (Timer(), Timer())
        await asyncio.sleep(SETTLING_SECONDS)  # the server builds its indexes meanwhile
        for number, chunk in enumerate(functions):
            file = tree / chunk.path
            saved = file.read_bytes()
            file.write_bytes(saved.replace(b"\n", b"\n\n", 1))
            question = {"path": str(file), "line": chunk.begin_line + 1, "level": "near"}
            await asyncio.sleep(number % 2 * PAUSE_SECONDS)
            with timers[number % 2]:
                answer = await client.call_tool("semantic_duplicates", question)
            file.write_bytes(saved)
            if answer.is_error or answer.structured_content["chunk"]["end_line"] == chunk.end_line:
                raise SystemExit(f"{question} missed the edit: {answer.content[0].text[:300]}")
    timers[1].print(f"near lookup, {PAUSE_SECONDS} s after a save")
    return functions, timers[0].print("near lookup, at once after a save")


async def keystrokes(store, tree, functions):
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
        lambda params: published.put_nowait(params)
    )
    client.feature(types.WINDOW_LOG_MESSAGE)(lambda params: None)
    await client.start_io(program("clonegraph"), "lsp", "--store", str(store.directory))
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())

    async def diagnostics(uri, version):
        while (params := await published.get()).uri != uri or params.version != version:
            pass

    opening, typing = Timer(), Timer()
    for chunk in functions[: WARM_UP + max(1, len(functions) // KEYSTROKES)]:
        uri, text = (tree / chunk.path).as_uri(), text_of(tree / chunk.path)
        item = types.TextDocumentItem(uri, chunk.language, 0, text)
        with opening:
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            await diagnostics(uri, 0)
        if len(opening.wall) == 1:
            await asyncio.sleep(SETTLING_SECONDS)
        for version in range(1, KEYSTROKES + 1):
            change = types.TextDocumentContentChangeWholeDocument(typed(text, chunk, "x" * version))
            document = types.VersionedTextDocumentIdentifier(version, uri)
            with typing:
                client.text_document_did_change(
                    types.DidChangeTextDocumentParams(document, [change])
                )
                await diagnostics(uri, version)
        closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        client.text_document_did_close(closed)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    opening.print("diagnostics after opening a file")
    return typing.print("diagnostics after a keystroke")


def hook_calls(store, tree):
    indexed = clonegraph.index(store, tree)
    hook, peer, noticed = Timer(), Timer(), 0
    for chunk in (functions := sample(store, indexed.bundle, PROCESS_RUNS)):
        file = tree / chunk.path
        code = lines_of(tree, chunk)
        edit = {"old_string": code, "new_string": f"{code}\n{code.replace(chunk.symbol, 'pasted')}"}
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(file), **edit}}
        command = [program("clonegraph"), "hook", "--store", store.directory]
        with hook:
            done = subprocess.run(command, input=json.dumps(call).encode(), capture_output=True)
        noticed += b"copy of" in done.stderr
        with peer:
            subprocess.run([program("clonegraph"), "chunks", file], capture_output=True, check=True)
    hook.print(f"hook, pasting into {indexed.lines:,} lines")
    print(f"The hook named the copy in {noticed} of {len(functions)} calls.")
    return peer.print("a new process that only parses the file")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tree", nargs="?", default=sysconfig.get_path("stdlib"))
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--hook-lines", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, clonegraph.Store(f"{scratch}/store") as store:
        root = Path(scratch).resolve()
        tree = checkout(options.tree, root / "tree")
        functions, lookup = asyncio.run(lookups(store, tree, options.edits))
        keystroke = asyncio.run(keystrokes(store, tree, functions))
        with clonegraph.Store(root / "hook-store") as small:
            peer = hook_calls(small, checkout(options.tree, root / "part", options.hook_lines))
    print(
        f"At p95, as ratios to that: lookup {lookup / peer:.2f}, keystroke {keystroke / peer:.2f}."
    )


if __name__ == "__main__":
    main()
