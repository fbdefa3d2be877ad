"""Index many repositories into one store, beside one tree of about a tenth of their size.

    python benchmarks/scale.py FOLDER_OF_REPOSITORIES TREE

It then times lookups in the large store, and the pages of a hash with 10,000 matches. With no
arguments, it times only those pages, in a store of their own.
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

from measuring import (
    MEGABYTE,
    disk_bytes,
    hardware,
    lookup_milliseconds,
    measure,
    percentiles,
    print_lookups,
    program,
)

_COPIES = 10_001
_COPIED = "def clamp(value, low, high):\n    return max(low, min(value, high))\n"


def index(store, *arguments):
    return measure(program("clonegraph"), "index", *arguments, "--store", store, "--format", "json")


def print_row(name, run, store):
    lines = sum(bundle["lines"] for bundle in run.json["bundles"])
    print(
        f"| {name} | {len(run.json['bundles'])} | {lines:,} | {run.wall:.1f}"
        f" | {run.cpu:.1f} | {run.peak / MEGABYTE:.0f} | {disk_bytes(store) / lines:.0f} |",
        flush=True,
    )
    return lines


def print_paging(store, folder):
    folder.mkdir()
    for n in range(_COPIES):
        (folder / f"m{n}.py").write_text(f"NUMBER = {n}\n{_COPIED}")
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org")
    for step in ("init --template=", "add --all", "commit --no-verify --no-gpg-sign -m All"):
        git = ["git", "-c", "gc.auto=0", *identity, *step.split()]
        subprocess.run(git, cwd=folder, check=True, capture_output=True)
    # Each question about a working tree also looks for changes in every file of it.
    for what, arguments in (("a working tree", ()), ("a commit", ("--rev", "HEAD"))):
        bundle = index(store, folder, *arguments).json["bundle"]
        question = {"bundle": bundle, "path": "m0.py", "symbol": "clamp", "scope": "global"}
        pages = [{**question, "offset": offset} for offset in range(0, _COPIES - 1, 50)]
        warm_up = [{**question, "symbol": "<file>"}]
        times = lookup_milliseconds(store, {"warm-up": warm_up, "pages": pages})["pages"]
        print(
            f"- Pages of 10,000 matches in {what}: the first {times[0]:.0f} ms,"
            f" then {percentiles(times)}, and {max(times):.0f} ms at most"
        )
        measure(program("clonegraph"), "remove", bundle, "--store", store)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="?")
    parser.add_argument("tree", type=Path, nargs="?")
    parser.add_argument("--lookups", type=int, default=1000, help="for each level")
    options = parser.parse_args()
    if options.repositories and not options.tree:
        parser.error("name the tree too")
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        small, large, listed = (Path(scratch, name) for name in ("small", "large", "list"))
        if not options.repositories:
            print_paging(large, Path(scratch, "copies"))
            return
        folders = sorted(path for path in options.repositories.resolve().iterdir() if path.is_dir())
        listed.write_text("".join(f"{folder}\n" for folder in folders))
        print("| Work | Bundles | Lines | Wall s | CPU s | Peak MB | Disk MB a million lines |")
        print("|---" * 7 + "|")
        one = index(small, options.tree)
        one_lines = print_row("One tree", one, small)
        many = index(large, "--from", listed)
        many_lines = print_row("Many", many, large)
        print_row("Many, again", index(large, "--from", listed), large)
        print(
            f"\n- {many_lines / one_lines:.1f} times the lines: {many.wall / one.wall:.1f} times"
            f" the time and {many.peak / one.peak:.1f} times the memory"
        )
        print_lookups(large, options.lookups, random.Random(1))
        print_paging(large, Path(scratch, "copies"))


if __name__ == "__main__":
    main()
