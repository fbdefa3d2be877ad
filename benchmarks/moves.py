"""Recall and wrong targets of `moves` on labelled commits, and its time on ordinary ones.

    python benchmarks/moves.py ORACLE.jsonl CLONES

Each line of the oracle has `repo` (owner/name), `parent`, `commit`, `change`, and the `_path` and
`_symbol` of `before` and `after`. A symbol is `function`, `Class.method` or `Class#method(Type)`.
CLONES holds each repository as `owner+name`, `owner/name` or `name`, bare or not.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import clonegraph

MOVES = ("moved", "renamed", "moved-renamed")


def find_clone(clones: Path, repository: str) -> Path:
    for name in (repository.replace("/", "+"), repository, repository.partition("/")[2]):
        for folder in (clones / name, clones / f"{name}.git", clones / name / "repo"):
            if (folder / ".git").exists() or (folder / "HEAD").exists():
                return folder
    raise SystemExit(f"{clones} has no clone of {repository}")


def is_labelled(chunk: clonegraph.Chunk | None, label: dict, side: str, clone: Path) -> bool:
    """Whether a chunk is the one that a label names, down to the overload."""
    if chunk is None or chunk.path != label[f"{side}_path"]:
        return False
    name, parenthesis, parameters = label[f"{side}_symbol"].partition("(")
    *parents, symbol = re.split("[.#]", name)
    if (chunk.symbol, chunk.parent_symbol) != (symbol, parents[-1] if parents else None):
        return False
    if not parenthesis:
        return True
    commit = label["parent" if side == "before" else "commit"]
    command = ["git", "-C", str(clone), "cat-file", "blob", f"{commit}:{chunk.path}"]
    source = subprocess.check_output(command)[chunk.begin_byte : chunk.end_byte].decode("latin-1")
    return declared_types(source, symbol) == re.findall(r"(\w+)[][. ]*(?:,|\))", parameters)


def declared_types(source: str, symbol: str) -> list[str]:
    source = re.sub(r"/\*.*?\*/|//[^\n]*|@[\w.]+(\s*\([^)]*\))?", "", source, flags=re.DOTALL)
    declared = re.search(rf"\b{re.escape(symbol)}\s*\(([^)]*)", source)
    parameters = declared[1] if declared else ""
    while "<" in parameters and parameters != (plain := re.sub("<[^<>]*>", " ", parameters)):
        parameters = plain
    return [
        words[-2] for part in parameters.split(",") if len(words := re.findall(r"\w+", part)) > 1
    ]


def judge(report: clonegraph.MoveReport, label: dict, clone: Path) -> tuple[str, str]:
    """`found`, `wrong` if the function is said to have gone elsewhere, or `missed`."""
    own = [c for c in report.changes if is_labelled(c.before, label, "before", clone)]
    moved = [change for change in own if change.change in MOVES]
    if any(is_labelled(change.after, label, "after", clone) for change in moved):
        return "found", ""
    said = [
        f"{c.change} {c.after.path}::{c.after.qualified_name}" if c.after else c.change for c in own
    ]
    paths = label["before_path"], label["after_path"]
    said += [f"skipped {skip.reason}" for skip in report.skipped if skip.path in paths]
    return "wrong" if moved else "missed", "; ".join(said) or "unchanged"


def time_recent_commits(clone: Path, count: int) -> str:
    """The whole command, in a new process with no store, on each of the latest commits."""
    git = ["git", "-C", str(clone), "rev-list", "--no-merges", f"--max-count={count}", "HEAD"]
    walls, cpus = [], []
    for commit in subprocess.check_output([*git, "--", "*.py", "*.java"], text=True).split():
        command = [sys.executable, "-m", "clonegraph", "moves", f"{commit}^", commit]
        before = os.times()
        subprocess.run([*command, "--repo", str(clone)], check=True, capture_output=True)
        after = os.times()
        walls.append(after.elapsed - before.elapsed)
        cpus.append(sum(after[2:4]) - sum(before[2:4]))
    return ", ".join(
        f"{name} median {statistics.median(seconds):.2f} s and most {max(seconds):.2f} s"
        for name, seconds in (("wall", walls), ("CPU", cpus))
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("oracle", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--recent", type=int, default=20, help="commits to time in each clone")
    arguments = parser.parse_args()
    commits = defaultdict(list)
    for line in arguments.oracle.read_text(encoding="utf-8-sig").splitlines():
        if line.strip():
            label = json.loads(line)
            commits[label["repo"], label["parent"], label["commit"]].append(label)

    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for (repository, parent, commit), labels in commits.items():
        clone = find_clone(arguments.clones, repository)
        report = clonegraph.moves(clonegraph.Store(), parent, commit, repo=clone)
        for label in labels:
            outcome, said = judge(report, label, clone)
            for row in (label["change"], "all"):
                outcomes[row][outcome] += 1
            if outcome != "found":
                expected = f"{label['before_symbol']} -> {label['after_symbol']}"
                print(f"{outcome}: {repository} {commit[:10]} {expected}: {said}", flush=True)

    print(f"\n{'label':<12}{'labelled':>9}{'found':>7}{'wrong':>7}{'recall':>8}")
    for row, counts in sorted(outcomes.items(), key=lambda item: (item[0] == "all", item[0])):
        total, found = counts.total(), counts["found"]
        print(f"{row:<12}{total:>9}{found:>7}{counts['wrong']:>7}{found / total:>8.1%}")
    for repository in sorted({key[0] for key in commits}) if arguments.recent else ():
        times = time_recent_commits(find_clone(arguments.clones, repository), arguments.recent)
        print(f"{repository}, {arguments.recent} latest commits to code: {times}")


if __name__ == "__main__":
    main()
