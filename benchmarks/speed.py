"""Time clonegraph beside jscpd on the same trees, in one run.

    python benchmarks/speed.py stdlib PATH...

`stdlib` stands for this Python's standard library. Each tree is copied first, without compiled
files and `site-packages`, so both tools read the same files and the original is never edited.
"""

import argparse
import random
import shutil
import sysconfig
import tempfile
import time
from pathlib import Path

from measuring import MEGABYTE, disk_bytes, hardware, measure, median, print_lookups, program

_LEFT_OUT = shutil.ignore_patterns("site-packages", "__pycache__", "lib-dynload", "*.a", ".git")
_LONG_ENOUGH_TO_SAMPLE = 0.3
_COMMENTS = {".py": "#", ".java": "//", ".c": "//"}


def one_round(tree, store):
    clonegraph = program("clonegraph")
    shutil.rmtree(store, ignore_errors=True)
    index = (clonegraph, "index", tree, "--store", store, "--format", "json")
    runs = {
        "jscpd": measure(program("jscpd"), "--similarity", "--ignore-identifiers", ".", cwd=tree),
        "scan": measure(clonegraph, "scan", tree, "--store", store),
        "scan, as JSON": measure(clonegraph, "scan", tree, "--store", store, "--format", "json"),
        "index": measure(*index),
    }
    # A file of the size that people edit: nine in ten are smaller.
    code = sorted((p.stat().st_size, p) for p in tree.rglob("*") if p.suffix in _COMMENTS)
    edited = code[len(code) * 9 // 10][1]
    with edited.open("a") as file:
        file.write(f"\n{_COMMENTS[edited.suffix]} {time.time()}\n")
    runs["index after one edit"] = measure(*index)
    assert runs["index after one edit"].json["analyzed_files"] == 1
    target = f"{edited.relative_to(tree)}:{edited.read_bytes().count(10) // 2}"
    runs["find, cold"] = measure(clonegraph, "find", target, "--store", store, "--scope", "global")
    runs["--help"] = measure(clonegraph, "--help")
    return runs


def compare(source, rounds, lookups):
    with tempfile.TemporaryDirectory() as scratch:
        tree = shutil.copytree(source, Path(scratch, "tree"), symlinks=True, ignore=_LEFT_OUT)
        store = Path(scratch, "store")
        results = [one_round(tree, store) for _ in range(rounds)]
        runs = {name: median([result[name] for result in results]) for name in results[0]}
        size, peer = runs["index"].json, runs["jscpd"]
        print(
            f"\n{source.name}: {size['files']:,} files, {size['lines']:,} lines,"
            f" {size['chunks']:,} chunks; the store takes {disk_bytes(store) / MEGABYTE:.0f} MB\n"
        )
        print("| Work | Wall s | To jscpd | CPU s | Peak MB | To jscpd |\n" + "|---" * 6 + "|")
        for name, run in runs.items():
            memory = f"{run.peak / MEGABYTE:.0f} | {run.peak / peer.peak:.2f}"
            print(
                f"| {name} | {run.wall:.2f} | {run.wall / peer.wall:.2f} | {run.cpu:.1f}"
                f" | {memory if run.wall > _LONG_ENOUGH_TO_SAMPLE else '|'} |"
            )
        print()
        if lookups:
            print_lookups(store, lookups, random.Random(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+")
    parser.add_argument("--rounds", type=int, default=3, help="the median one is reported")
    parser.add_argument("--lookups", type=int, default=1000, help="for each level")
    options = parser.parse_args()
    print(hardware(), "and", measure(program("jscpd"), "--version").output.decode().strip())
    for tree in options.trees:
        source = sysconfig.get_path("stdlib") if tree == "stdlib" else tree
        compare(Path(source).resolve(), options.rounds, options.lookups)


if __name__ == "__main__":
    main()
