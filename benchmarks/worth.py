"""How much of what a report shows is worth acting on, by labelled findings.

    python benchmarks/worth.py LABELS.jsonl CLONES [--only NAME]...

Each line of LABELS has `repo` (owner/name), `commit`, `members` (each `path:first-last`) and
`label`, which is `worth` or anything else. A line whose `sample` is `top` was labelled for its
rank alone, so it does not count towards what is kept. CLONES holds the repositories, as for
moves.py. Groups in the top twenty that have no label are listed, and count as not worth it.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moves import find_clone

import clonegraph

TOP = 20


def git(folder: Path, *arguments: object) -> str:
    command = ["git", "-C", folder, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@contextmanager
def checkout(clone: Path, commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        git(Path(scratch), "clone", "--shared", "--no-checkout", clone.resolve(), "work")
        git(Path(scratch, "work"), "checkout", "--detach", commit)
        yield Path(scratch, "work")


def place(chunk: clonegraph.Chunk) -> str:
    return f"{chunk.path}:{chunk.begin_line}-{chunk.end_line}"


def covers(chunk: clonegraph.Chunk, member: str) -> bool:
    """Whether a chunk holds half of a labelled member's lines."""
    path, _, lines = member.rpartition(":")
    if path != chunk.path:
        return False
    first, last = map(int, lines.split("-"))
    return 2 * (min(last, chunk.end_line) - max(first, chunk.begin_line) + 1) >= last - first + 1


def is_reported(label: dict, groups: list[clonegraph.Group]) -> bool:
    """Whether one group has two of the labelled members."""
    return any(
        sum(any(covers(c, m) for m in label["members"]) for c in (*group.members, *group.related))
        > 1
        for group in groups
    )


def measure(labels: list[dict], report: clonegraph.CloneReport) -> Counter[str]:
    shown = [group for group in report.groups if not group.routine]
    counts = Counter(groups=len(report.groups), shown=len(shown), top=len(shown[:TOP]))
    verdicts = {frozenset(label["members"]): label["label"] for label in labels}
    for group in shown[:TOP]:
        members = list(map(place, group.members))
        verdict = verdicts.get(frozenset(members))
        counts["top worth"] += verdict == "worth"
        if verdict is None:
            counts["top unlabelled"] += 1
            print(f"  not labelled: {group.id} {' '.join(members[:3])}")
    for label in (label for label in labels if label.get("sample") != "top"):
        kind = "good" if label["label"] == "worth" else "noise"
        # A finding that was never found says nothing of the judgement.
        if is_reported(label, list(report.groups)):
            counts[kind] += 1
            counts[f"{kind} shown"] += is_reported(label, shown)
        else:
            counts[f"{kind} not found"] += 1
    return counts


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none"


def line(name: str, counts: Counter[str]) -> str:
    return (
        f"{name}: shown {share(counts['shown'], counts['groups'])};"
        f" top {TOP} worth acting on {share(counts['top worth'], counts['top'])},"
        f" {counts['top unlabelled']} not labelled;"
        f" good findings kept {share(counts['good shown'], counts['good'])},"
        f" {counts['good not found']} more not found;"
        f" noise kept {share(counts['noise shown'], counts['noise'])}"
    )


def labelled_repositories(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, dict]:
    """The arguments, and the labels of each repository at its commit."""
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--only", action="append", metavar="NAME", help="A repository's name.")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    labels = defaultdict(list)
    for label in map(json.loads, options.labels.read_text(encoding="utf-8").splitlines()):
        if not options.only or label["repo"].partition("/")[2] in options.only:
            labels[label["repo"], label["commit"]].append(label)
    if not labels:
        parser.error(f"{options.labels} has no labels for these repositories")
    return options, labels


def main() -> None:
    options, labels = labelled_repositories(argparse.ArgumentParser(description=__doc__))
    total: Counter[str] = Counter()
    for (repository, commit), own in labels.items():
        with checkout(find_clone(options.clones, repository), commit) as folder:
            report = clonegraph.scan(folder, settings=clonegraph.Settings(jobs=options.jobs))
        total += (counts := measure(own, report))
        print(line(repository, counts), flush=True)
    print(line("all", total))


if __name__ == "__main__":
    main()
