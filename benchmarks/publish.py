"""Publish a stored bundle to a new Oxigraph server, and compare its answers with the store's.

python benchmarks/publish.py STORE BUNDLE [--symbol NAME]    # index and link it first
"""

import argparse
import socket
import subprocess
import sys
import tempfile

import psutil
from measuring import MEGABYTE, hardware, measure, program


def questions(symbol):
    named = ("sparql", "--max-seconds", 600, "--named")
    count = "SELECT (COUNT(*) AS ?n) {{ ?x a cbml2:{} }}".format
    return {
        "count of chunks": ("sparql", count("Chunk")),
        "count of groups": ("sparql", count("CloneGroup")),
        "`copies-of-symbol`": (*named, "copies-of-symbol", "--param", f"symbol={symbol}"),
        "`near-copies`": (*named, "near-copies", "--param", f"symbol={symbol}"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("bundle")
    parser.add_argument("--symbol", default="__eq__")
    options = parser.parse_args()
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    store, endpoint = ("--store", options.store), ("--endpoint", f"http://{address}/query")
    agree = []
    with tempfile.TemporaryDirectory() as folder:
        command = [program("oxigraph"), "serve", "--location", folder, "--bind", address]
        server = psutil.Popen(command, stderr=subprocess.PIPE)

        def report(name, *arguments):
            before = sum(server.cpu_times()[:2])
            run = measure(program("clonegraph"), *arguments, "--format", "json")
            print(
                f"- {name}: {run.wall:.1f} s; CPU {run.cpu:.1f} s here and"
                f" {sum(server.cpu_times()[:2]) - before:.1f} s on the server",
                flush=True,
            )
            return run

        try:
            server.stderr.readline()  # it is listening
            print(f"{options.bundle}, on {hardware()}")
            first = report("`publish`", "publish", options.bundle, *store, *endpoint)
            print(
                f"  {first.json['sent_triples']:,} triples; {first.peak / MEGABYTE:.0f} MB at most"
                f" here, and the server then has {server.memory_info().rss / MEGABYTE:.0f} MB"
            )
            for name, arguments in questions(options.symbol).items():
                there = report(name, *arguments, *endpoint).json
                here = measure(program("clonegraph"), *arguments, *store, "--format", "json").json
                agree.append(here == there)
                print(f"  {there['total']:,} rows, the same as in the store: {agree[-1]}")
        finally:
            server.kill()
            server.wait()
    sys.exit(not all(agree))


if __name__ == "__main__":
    main()
