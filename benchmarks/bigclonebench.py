"""Recall and false positives on labelled BigCloneBench pairs, beside jscpd.

    python benchmarks/bigclonebench.py DATA [--threshold T] [--no-peer]

DATA holds `functions.jsonl` (`id` and `code` of bare Java methods) and `pairs.csv` (`id1`, `id2`,
`label`). Both tools search the same folder, which has each method in a class and file of its own.
A pair is found when one reported match covers 70% of the lines of both methods.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import clonegraph

LABELS = ("T1", "T2", "VST3", "ST3", "MT3", "NONCLONE")
MIN_TOKENS = 50
COVERAGE = 0.7
FIRST_LINE = 2  # of each method, after its class's header

Side = tuple[str, int, int]  # a file, and the first and last line that a match covers


def write_functions(data: Path, folder: Path) -> dict[str, int]:
    """The number of lines of each function."""
    lengths = {}
    with (data / "functions.jsonl").open(encoding="utf-8") as rows:
        for function in map(json.loads, rows):
            code = function["code"].replace("\r\n", "\n").replace("\r", "\n").strip("\n")
            name = function["id"]
            (folder / f"{name}.java").write_text(f"class C{name} {{\n{code}\n}}\n", "utf-8")
            lengths[name] = code.count("\n") + 1
    return lengths


def token_counts(folder: Path) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for chunk in clonegraph.chunks([folder]).chunks:
        if chunk.kind in ("function", "method"):
            name = Path(chunk.path).stem
            counts[name] = max(counts[name], chunk.tokens)
    return counts


def clonegraph_matches(folder: Path, threshold: float | None) -> Iterator[tuple[Side, Side]]:
    for pair in clonegraph.scan(
        [folder], settings=clonegraph.Settings(threshold=threshold)
    ).pairs():
        a, b = ((side.path, side.begin_line, side.end_line) for side in (pair.a, pair.b))
        yield a, b


def jscpd_matches(program: str, folder: Path) -> Iterator[tuple[Side, Side]]:
    with tempfile.TemporaryDirectory() as output:
        options = ["--similarity", "--ignore-identifiers", "-r", "json", "-o", output]
        subprocess.run([program, folder, *options], check=True, stdout=subprocess.DEVNULL)
        report = json.loads(Path(output, "jscpd-report.json").read_bytes())
    for clone in report["duplicates"]:
        a, b = (
            (s["name"], s["start"], s["end"]) for s in (clone["firstFile"], clone["secondFile"])
        )
        yield a, b


def found_pairs(
    matches: Iterable[tuple[Side, Side]], lengths: dict[str, int]
) -> set[frozenset[str]]:
    def covers(path: str, begin: int, end: int) -> bool:
        length = lengths[Path(path).stem]
        covered = min(end, FIRST_LINE + length - 1) - max(begin, FIRST_LINE) + 1
        return covered >= COVERAGE * length

    return {
        frozenset(Path(side[0]).stem for side in match)
        for match in matches
        if all(covers(*side) for side in match)
    }


def chained(pairs: set[frozenset[str]]) -> set[frozenset[str]]:
    """jscpd may report each of many copies against one other only, so chains get it credit too."""
    linked: dict[str, set[str]] = {}
    for pair in pairs:
        component = set(pair).union(*(linked.get(name, ()) for name in pair))
        linked.update(dict.fromkeys(component, component))
    return {frozenset((a, b)) for a, component in linked.items() for b in component if a < b}


def print_table(labelled: list[tuple[frozenset[str], str]], results: dict[str, set]) -> None:
    totals = Counter(label for _, label in labelled)
    print("| Label | Pairs | " + " | ".join(results) + " |")
    print("|---" * (2 + len(results)) + "|")
    for label in filter(totals.get, LABELS):
        hits = (sum(p in found for p, of in labelled if of == label) for found in results.values())
        cells = " | ".join(f"{count / totals[label]:.1%} ({count})" for count in hits)
        print(f"| {label} | {totals[label]} | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with functions.jsonl and pairs.csv")
    parser.add_argument("--threshold", type=float, help="clonegraph's, in place of its default")
    parser.add_argument("--no-peer", action="store_true", help="do not run jscpd")
    arguments = parser.parse_args()
    for name in ("functions.jsonl", "pairs.csv"):
        if not (arguments.data / name).is_file():
            parser.error(f"{arguments.data} has no {name}")
    search_path = os.pathsep.join((os.path.dirname(sys.executable), *os.get_exec_path()))
    jscpd = shutil.which("jscpd", path=search_path)
    if jscpd is None and not arguments.no_peer:
        parser.error("jscpd is missing: install the `benchmarks` extra, or pass --no-peer")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lengths = write_functions(arguments.data, folder)
        tokens = token_counts(folder)
        matches = {"clonegraph": clonegraph_matches(folder, arguments.threshold)}
        if not arguments.no_peer:
            matches["jscpd"] = jscpd_matches(jscpd, folder)
        results = {tool: found_pairs(found, lengths) for tool, found in matches.items()}
    if "jscpd" in results:
        results["jscpd, through chains"] = chained(results["jscpd"])
    with (arguments.data / "pairs.csv").open(encoding="utf-8-sig", newline="") as rows:
        labelled = [(frozenset((r["id1"], r["id2"])), r["label"]) for r in csv.DictReader(rows)]
    large = [row for row in labelled if all(tokens[name] >= MIN_TOKENS for name in row[0])]
    print(f"{len(large)} of {len(labelled)} pairs have at least {MIN_TOKENS} tokens a side.\n")
    print_table(large, results)


if __name__ == "__main__":
    main()
