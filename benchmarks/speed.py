"""Time clonegraph beside jscpd on the same trees, in one run.

    python benchmarks/speed.py stdlib PATH... mixed=PATH,PATH...

`stdlib` stands for this Python's standard library, and `NAME=PATH,PATH` for several as one tree.
Each tree is copied first, without compiled
files and `site-packages`, so both tools read the same files and the original is never edited.
"""

import argparse
import random
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from measuring import MEGABYTE, disk_bytes, hardware, measure, median, print_lookups, program

_LEFT_OUT = shutil.ignore_patterns("site-packages", "__pycache__", "lib-dynload", "*.a", ".git")
_LONG_ENOUGH_TO_SAMPLE = 0.3
_CODE = (".c", ".cpp", ".go", ".java", ".py", ".ts")
_CALL = re.compile(rb"(?m)^\s+[\w.]+ :?= [\w.]*?(\w+)\(")
_PEER, _PEER_DEFAULT = "jscpd --similarity --ignore-identifiers", "jscpd, exact copies only"


def edit(file):
    """Rename a call near the middle. An edited comment would leave every comparison as it was."""
    content = file.read_bytes()
    at = _CALL.search(content, len(content) // 2) or _CALL.search(content)
    file.write_bytes(content[: at.start(1)] + b"x" + content[at.start(1) :])


def scans(tree, cache, edited):
    scan = (program("clonegraph"), "scan", tree)
    shutil.rmtree(cache, ignore_errors=True)
    runs = {
        _PEER: measure(program("jscpd"), "--similarity", "--ignore-identifiers", ".", cwd=tree),
        _PEER_DEFAULT: measure(program("jscpd"), ".", cwd=tree),
        "scan, empty cache": measure(*scan, cache=cache),
    }
    edit(edited)
    runs["scan after one edit"] = measure(*scan, cache=cache)
    return runs


def staged_checks(tree, cache, edited):
    """A commit that adds a copy of one file, with no index. The scans have filled the cache."""

    def git(*arguments):
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org")
        subprocess.run(["git", *identity, *arguments], cwd=tree, check=True, capture_output=True)

    git("init", "--template=")
    git("add", "--all")
    git("-c", "gc.auto=0", "commit", "--no-verify", "--no-gpg-sign", "--message", "All")
    copy = Path(shutil.copy(edited, edited.with_stem("added_copy")))
    git("add", "--force", copy)
    check = (program("clonegraph"), "check", "--staged", "--store", cache / "no store")
    measure(*check, cwd=tree, cache=cache)
    edit(copy)
    git("add", "--force", copy)
    runs = {"check --staged again, no index": measure(*check, cwd=tree, cache=cache)}
    copy.unlink()
    shutil.rmtree(tree / ".git")
    return runs


def the_rest(tree, store, edited):
    clonegraph = program("clonegraph")
    shutil.rmtree(store, ignore_errors=True)
    index = (clonegraph, "index", tree, "--store", store, "--format", "json")
    runs = {
        "scan --no-cache, as JSON": measure(clonegraph, "scan", tree, "--format", "json"),
        "index": measure(*index),
    }
    edit(edited)
    runs["index after one edit"] = measure(*index)
    assert runs["index after one edit"].json["analyzed_files"] == 1
    target = f"{edited.relative_to(tree)}:{edited.read_bytes().count(10) // 2}"
    find = (clonegraph, "find", target, "--store", store, "--scope", "global")
    runs["find, cold"] = measure(*find, cwd=tree)
    runs["--help"] = measure(clonegraph, "--help")
    return runs


def compare(name, sources, options):
    with tempfile.TemporaryDirectory() as scratch:
        tree, store, cache = (Path(scratch, part) for part in ("tree", "store", "cache"))
        for source in sources:
            target = tree / source.name if sources[1:] else tree
            shutil.copytree(source, target, symlinks=True, ignore=_LEFT_OUT)
        # A file of the size that people edit: nine in ten are smaller.
        code = sorted((p.stat().st_size, p) for p in tree.rglob("*") if p.suffix in _CODE)
        edited = next(p for _, p in code[len(code) * 9 // 10 :] if _CALL.search(p.read_bytes()))
        results = [
            scans(tree, cache, edited)
            | staged_checks(tree, cache, edited)
            | ({} if options.quick else the_rest(tree, store, edited))
            for _ in range(options.rounds)
        ]
        runs = {name: median([result[name] for result in results]) for name in results[0]}
        print(f"\n{name}: the cache takes {disk_bytes(cache) / MEGABYTE:.0f} MB")
        if not options.quick:
            size = runs["index"].json
            print(
                f"{size['files']:,} files, {size['lines']:,} lines, {size['chunks']:,} chunks;"
                f" the store takes {disk_bytes(store) / MEGABYTE:.0f} MB"
            )
        print_table(runs)
        if options.lookups and not options.quick:
            print_lookups(store, options.lookups, random.Random(1))


def print_table(runs):
    peer, default = runs[_PEER], runs[_PEER_DEFAULT]
    print("\n| Work | Wall s | To jscpd | To its default | CPU s | Peak MB | To jscpd |")
    print("|---" * 7 + "|")
    for name, run in runs.items():
        memory = f"{run.peak / MEGABYTE:.0f} | {run.peak / peer.peak:.2f}"
        print(
            f"| {name} | {run.wall:.2f} | {run.wall / peer.wall:.2f}"
            f" | {run.wall / default.wall:.2f} | {run.cpu:.1f}"
            f" | {memory if run.wall > _LONG_ENOUGH_TO_SAMPLE else '|'} |"
        )
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+")
    parser.add_argument("--rounds", type=int, default=3, help="the median one is reported")
    parser.add_argument("--lookups", type=int, default=1000, help="for each level")
    parser.add_argument("--quick", action="store_true", help="only scans and the staged check")
    options = parser.parse_args()
    print(hardware(), "and", measure(program("jscpd"), "--version").output.decode().strip())
    for tree in options.trees:
        name, _, paths = tree.rpartition("=")
        named = (
            sysconfig.get_path(path) if path == "stdlib" else path for path in paths.split(",")
        )
        sources = [Path(path).resolve() for path in named]
        compare(name or sources[0].name, sources, options)


if __name__ == "__main__":
    main()
