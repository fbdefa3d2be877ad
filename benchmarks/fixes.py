"""How many copies that lack a fix `unpatched` names, beside exact matching and `find`.

    python benchmarks/fixes.py labelled FIXES.jsonl SOURCES
    python benchmarks/fixes.py history REPOSITORY... [--fixes N]
    python benchmarks/fixes.py speed FIXES.jsonl SOURCES FOLDER...

`labelled` reads one fix a line: the files `before` and `after` under SOURCES, `before_line` and
`after_line`, `copies` (each a `path`, a `line` and a `state`) and the paths in `predates_the_bug`.
`history` takes small commits whose subject says that they fix something. The file's older and
newer versions are copies, labelled by the lines that the commit removed and added.
`speed` indexes the folders, and times the command for each labelled fix against them.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from measuring import hardware, measure, median, program

import clonegraph

SETTINGS = clonegraph.Settings(
    no_ignore=True,
    include_generated=True,
    include_minified=True,
    max_file_size=32 << 20,
    max_parse_seconds=180,
)
_CODE = re.compile(r"\.(?:c|java|py|js|go|rs)$")
_VERSIONS = 3  # of a file, on each side of a fix


def covers(chunk, line):
    return chunk.begin_line <= line <= chunk.end_line


def innermost(chunks, line):
    holding = (chunk for chunk in chunks if covers(chunk, line))
    return min(holding, key=lambda chunk: chunk.end_byte - chunk.begin_byte, default=None)


def copies_of(report, fix):
    """Those of the edit at the fix's line. Two releases differ in more than the fix."""
    sides = {edit.before: edit for edit in report.edits}
    chunk = innermost(sides, fix["before_line"])
    if chunk is None:
        sides = {edit.after: edit for edit in report.edits}
        chunk = innermost(sides, fix["after_line"])
    return sides[chunk].copies if chunk else ()


def labelled(arguments):
    fixes = [json.loads(line) for line in arguments.fixes.read_text().splitlines()]
    halves = {"even": Counter(), "odd": Counter()}
    with (
        tempfile.TemporaryDirectory() as scratch,
        clonegraph.Store(arguments.store or scratch) as store,
    ):
        clonegraph.index(store, arguments.sources, name="sources", settings=SETTINGS)
        for number, fix in enumerate(fixes):
            if arguments.half in (None, half := ("even", "odd")[number % 2]):
                halves[half] += labelled_fix(store, arguments.sources, fix, arguments.verbose)
    for name, counts in (*halves.items(), ("all", halves["even"] + halves["odd"])):
        if counts:
            print(f"\n{name} fixes")
            print_table(counts)


def labelled_fix(store, sources, fix, verbose):
    report = clonegraph.unpatched(
        store, sources / fix["before"], sources / fix["after"], bundles=["sources"]
    )
    copies = copies_of(report, fix)
    target = clonegraph.Target(path=fix["before"], line=fix["before_line"])
    peers = {
        name: clonegraph.find(store, target, bundle="sources", level=level, limit=1000).duplicates
        for name, level in (("exact matching", "lexical"), ("find --level near", "near"))
    }
    counts = Counter()
    for label in fix["copies"]:
        found = innermost((copy for copy in copies if copy.path == label["path"]), label["line"])
        counts["unpatched", label["state"], state := found.state if found else "not found"] += 1
        if verbose and state != label["state"]:
            print(fix["id"], label, state, found and (found.score, found.reason))
        for name, matches in peers.items():
            is_found = any(m.path == label["path"] and covers(m, label["line"]) for m in matches)
            counts[name, label["state"], "unpatched" if is_found else "not found"] += 1
    for path in fix["predates_the_bug"]:
        states = [copy.state for copy in copies if copy.path == path]
        counts["unpatched", "never faulty", states[0] if states else "not found"] += 1
    if verbose:
        known = {fix["before"], fix["after"], *(label["path"] for label in fix["copies"])}
        for copy in (copy for copy in copies if copy.path not in known):
            print("  unlabelled", fix["id"], copy.state, copy.score, copy.path, copy.symbol)
    return counts


def print_table(counts):
    answers = ("unpatched", "unknown", "patched", "not found")
    print(f"| Method | Copies that are | Total | {' | '.join(answers)} |\n{'|---' * 7}|")
    for method, truth in sorted({key[:2] for key in counts}, reverse=True):
        row = [counts[method, truth, answer] for answer in answers]
        print(f"| {method} | {truth} | {sum(row)} | {' | '.join(map(str, row))} |")


def git(repository, *arguments):
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def squeezed(text):
    """Without spaces, and with one kind of quote, so that labels survive a formatter."""
    return re.sub(r"\s", "", text).replace("'", '"')


def fix_commits(repository, chance):
    """Commits with one hunk of up to 12 lines in one file of code, tests apart."""
    log = git(repository, "log", "--no-merges", "-i", "-E", r"--grep=\bfix", "--format=%H")
    commits = log.split()
    chance.shuffle(commits)
    for commit in commits:
        paths = git(repository, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).split()
        paths = [path for path in paths if _CODE.search(path) and "test" not in path.lower()]
        if len(paths) == 1:
            diff = git(repository, "diff", "-U1", f"{commit}^", commit, "--", paths[0])
            hunks = diff.split("\n@@")[1:]
            if len(hunks) == 1 and len(lines := hunks[0].splitlines()[1:]) <= 14:
                yield commit, paths[0], lines


def labelled_versions(repository, commit, path, lines, chance):
    """Older versions with the hunk's old lines, or with none of them, and newer with its new."""
    old, new = (squeezed("".join(x[1:] for x in lines if x[:1] in s)) for s in (" -", " +"))
    removed = [squeezed(x[1:]) for x in lines if x[:1] == "-" and len(squeezed(x)) > 20]
    before = squeezed(git(repository, "show", f"{commit}^:{path}"))
    if before.count(old) != 1 or len(old) < 30 or new in before:
        return
    for span, wanted in ((f"{commit}^", "unpatched"), (f"{commit}..HEAD", "patched")):
        versions = git(repository, "log", "--format=%H", span, "--", path).split()
        versions = versions[1:] if wanted == "unpatched" else versions
        for version in chance.sample(versions, min(len(versions), _VERSIONS)):
            code = squeezed(text := git(repository, "show", f"{version}:{path}"))
            if (old in code, new in code) == (wanted == "unpatched", wanted == "patched"):
                yield version, text, wanted
            elif wanted == "unpatched" and text and removed and not any(x in code for x in removed):
                yield version, text, "older, without the removed lines"


def history(arguments):
    for repository in arguments.repositories:
        chance, counts, used = random.Random(arguments.seed), Counter(), 0
        for commit, path, lines in fix_commits(repository, chance):
            versions = list(labelled_versions(repository, commit, path, lines, chance))
            if versions and (found := history_fix(repository, commit, path, versions, arguments)):
                counts += found
                if (used := used + 1) == arguments.fixes:
                    break
        print(f"\n{repository}: {used} fixes")
        print_table(counts)


def history_fix(repository, commit, path, versions, arguments):
    """Nothing for a commit with no edit, such as one to a comment."""
    with tempfile.TemporaryDirectory() as scratch:
        for version, text, _ in versions:
            Path(scratch, version).mkdir()
            Path(scratch, version, Path(path).name).write_text(text)
        fix = {"before": f"{commit}^", "after": commit, "repo": repository}
        if arguments.patch:
            fix = {"patch": git(repository, "diff", f"{commit}^", commit, "--", path)}
        settings = clonegraph.Settings(jobs=1)
        report = clonegraph.unpatched(
            clonegraph.Store(scratch), **fix, paths=scratch, settings=settings
        )
    edits = [edit for edit in report.edits if edit.before.path == path]
    # A patch names its function only in the hunk's heading.
    heading = fix["patch"].split("@@")[2].partition("\n")[0] if arguments.patch else ""
    names = {*re.findall(r"\w+", heading), *(edit.before.symbol for edit in edits[:1])}
    counts = Counter()
    for version, _, truth in versions if edits else ():
        copies = [copy for copy in edits[0].copies if copy.path.startswith(version)]
        # A file may have lookalikes too. The label is about the function of the same name.
        best = max(copies, key=lambda c: (c.symbol in names, c.score), default=None)
        counts["unpatched", truth, state := best.state if best else "not found"] += 1
        is_expected = state == truth or (truth.startswith("older") and state != "unpatched")
        if arguments.verbose and not is_expected:
            print(commit[:10], path, version[:10], truth, "->", state, best and best.score)
    return counts


def speed(arguments):
    command = program("clonegraph")
    fixes = [json.loads(line) for line in arguments.fixes.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        store = ["--store", arguments.store or scratch, "--format", "json"]
        indexed = (
            measure(command, "index", folder, "--name", f"folder{number}", "--no-ignore", *store)
            for number, folder in enumerate(arguments.folders)
        )
        print(f"{sum(run.json['lines'] for run in indexed):,} lines; {hardware()}")
        runs = []
        for fix in fixes:
            sides = (arguments.sources / fix[side] for side in ("before", "after"))
            runs.append(run := measure(command, "unpatched", *sides, *store))
            print(
                f"{fix['id']}: {len(run.json['edits'])} edits, {run.wall:.2f} s, CPU {run.cpu:.2f}"
            )
    print(f"median {median(runs).wall:.2f} s, slowest {max(run.wall for run in runs):.2f} s")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for run in (labelled, history, speed):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        if run is history:
            command.add_argument("repositories", nargs="+")
            command.add_argument("--fixes", type=int, default=25, help="for each repository")
            command.add_argument("--seed", type=int, default=1)
            command.add_argument("--patch", action="store_true", help="give each fix as a patch")
        else:
            command.add_argument("fixes", type=Path)
            command.add_argument("sources", type=Path)
            command.add_argument("--store", help="keep the index here between runs")
        if run is speed:
            command.add_argument("folders", nargs="+")
        else:
            command.add_argument("--verbose", action="store_true", help="list the wrong answers")
        if run is labelled:
            command.add_argument("--half", choices=("even", "odd"), help="by line, from 0")
    arguments = parser.parse_args()
    arguments.run(arguments)


main()
