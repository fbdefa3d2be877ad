"""How many blocks that were planted in real repositories are found, beside jscpd.

    python benchmarks/planted_blocks.py FOLDER... [--plants N] [--seed S]

A seeded sample of runs of statements, of 70 to 250 tokens, is copied from inside functions to the
inside of a function in another file. A copy is verbatim, or has its variables renamed, or has a
foreign statement added or one of its own removed. It is found when one report covers 70% of the
lines of both the original and the copy.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from measuring import program

import clonegraph
from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._core.blocks import block_of, chunk_around
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.layer import Layer
from clonegraph._sources.folder import list_path
from clonegraph.model import Role, SourceText

SORTS = ("verbatim", "renamed", "with a gap")
SIZES = range(70, 251)
LONGEST_FOREIGN_STATEMENT = 20
COVERED = 0.7
SWITCH_ARMS = ("case", "default", "when", "else")
DIRECTIVE = re.compile(r"(?m)^\s*#(?:if|else|elif|endif)")

Lines = tuple[str, int, int]  # a path, and the first and last line


@dataclass
class Plant:
    statements: list[ChunkRef]  # the original
    host: ChunkRef  # the statement that the copy goes before


def code_files(folder: Path) -> list[File]:
    settings = clonegraph.Settings()
    with Workers(None, settings.max_parse_seconds) as workers:
        reader = FileReader(executor=workers, bundle="", defer_canonical=True)
        files = Layer(reader.read(list_path(folder, settings).files, settings)).files
    language, _ = Counter(f.language for f in files for _ in f.functions).most_common(1)[0]
    return [file for file in files if file.language == language and not file.has_errors]


def runs_in_functions(file: File) -> list[list[ChunkRef]]:
    """Those whose statements each have their lines to themselves, and could stand anywhere."""
    runs = defaultdict(list)
    for first, end, run in zip(*file.analysis.tokens.statement_columns(), strict=True):
        if chunk_around(file, first, end + 1).is_function:
            runs[run].append(block_of(file, first, end))
    lines = SourceText(file.read()).text.split("\n")
    return [
        run
        for run in runs.values()
        if not any(
            s.tokens(1)[0][0] in SWITCH_ARMS or "=>" in text_of([s], lines)[:60] for s in run
        )
        and not DIRECTIVE.search(text_of(run, lines))  # a copy would hold half of an `#if`
        and not any(chunk.fragment.kind == "method" for s in run for chunk in own_chunks(s))
        # Indenting a copy would change a literal of several lines.
        and not any("\n" in text.strip() for s in run for text, _ in s.tokens())
        and all(text_of([s], lines).strip().startswith(s.tokens(1)[0][0]) for s in run)
        and all(a.fragment.end_line < b.fragment.begin_line for a, b in pairwise(run))
    ]


def own_chunks(statement: ChunkRef) -> list[ChunkRef]:
    """The definition that a statement is, such as a member of an anonymous class."""
    first = statement.fragment.first_token
    return [chunk for chunk in statement.descendants() if chunk.fragment.first_token == first]


def text_of(statements: list[ChunkRef], lines: list[str] | None = None) -> str:
    lines = lines or SourceText(statements[0].file.read()).text.split("\n")
    first, last = statements[0].fragment.begin_line, statements[-1].fragment.end_line
    return "\n".join(lines[first - 1 : last])


def choose(runs: list[list[ChunkRef]], count: int, rng: random.Random) -> list[Plant]:
    """No function is used twice, as a source or as a host."""
    hosts = [run[-1] for run in runs if len(run) > 1]
    plants, used = [], set()
    for run in rng.sample(runs, len(runs)):
        start, wanted = rng.randrange(len(run)), rng.choice(SIZES)
        sizes = [n for n in accumulate(s.size for s in run[start:]) if n <= wanted]
        host = rng.choice(hosts)
        functions = {c for s in (run[0], host) for c in s.ancestors() if c.is_function}
        is_usable = len(sizes) >= 3 and sizes[-1] in SIZES and host.file is not run[0].file
        if is_usable and used.isdisjoint(functions) and len(plants) < count:
            used |= functions
            plants.append(Plant(run[start : start + len(sizes)], host))
    return plants


def renamed(statements: list[ChunkRef]) -> str:
    file, first, last = statements[0].file, statements[0].fragment, statements[-1].fragment
    tokens, text = file.analysis.tokens, bytearray(SourceText(file.read()).utf8)
    for n in reversed(range(first.first_token, last.end_token)):
        name = tokens.texts(n, n + 1)[0]
        if tokens.roles[n] == Role.VARIABLE and name not in ("self", "this", "$this", "_"):
            end = tokens.starts[n] + len(name.encode())
            text[end:end] = b"2"
    return text_of(statements, text.decode().split("\n"))


def copy_text(plant: Plant, sort: str, foreign: list[ChunkRef], rng: random.Random) -> str:
    statements = plant.statements
    if sort != "with a gap":
        return textwrap.dedent(renamed(statements) if sort == "renamed" else text_of(statements))
    at = rng.randrange(1, len(statements) - 1)
    size = sum(statement.size for statement in statements)
    removed = statements[at].size
    if removed <= LONGEST_FOREIGN_STATEMENT and size - removed in SIZES and rng.random() < 0.5:
        parts = [statements[:at], statements[at + 1 :]]
    else:
        parts = [statements[:at], [rng.choice(foreign)], statements[at:]]
    return "\n".join(textwrap.dedent(text_of(part)) for part in parts)


def write(tree: Path, plants: list[Plant], copies: list[str]) -> list[tuple[Lines, Lines]]:
    """Plant the copies. Returns the lines of each original and its copy, as they are afterwards."""
    inserted: dict[File, dict[int, list[str]]] = defaultdict(dict)
    for plant, copy in zip(plants, copies, strict=True):
        line = text_of([plant.host])
        margin = line[: len(line) - len(line.lstrip())]
        lines = textwrap.indent(copy, margin).split("\n")
        inserted[plant.host.file][plant.host.fragment.begin_line] = lines
    for file, insertions in inserted.items():
        lines = SourceText(file.read()).text.split("\n")
        for before in sorted(insertions, reverse=True):
            lines[before - 1 : before - 1] = insertions[before]
        (tree / file.path).write_text("\n".join(lines))

    def moved(file: File, line: int) -> int:
        return line + sum(len(new) for at, new in inserted[file].items() if at <= line)

    places = []
    for plant, copy in zip(plants, copies, strict=True):
        first, last, host = plant.statements[0], plant.statements[-1], plant.host
        begin, end = (
            moved(first.file, n) for n in (first.fragment.begin_line, last.fragment.end_line)
        )
        after = moved(host.file, host.fragment.begin_line)
        places.append(
            (
                (first.file.path, begin, end),
                (host.file.path, after - copy.count("\n") - 1, after - 1),
            )
        )
    return places


def by_clonegraph(groups: Iterable[clonegraph.Group]) -> list[list[Lines]]:
    return [[(m.path, m.begin_line, m.end_line) for m in group.members] for group in groups]


def by_jscpd(tree: Path, *options: str) -> list[list[Lines]]:
    with tempfile.TemporaryDirectory() as output:
        command = [program("jscpd"), ".", "--reporters", "json", "--output", output, *options]
        subprocess.run(command, cwd=tree, check=True, capture_output=True)
        found = json.loads(Path(output, "jscpd-report.json").read_text())["duplicates"]
    sides = ([clone["firstFile"], clone["secondFile"]] for clone in found)
    return [[(s["name"].removeprefix("./"), s["start"], s["end"]) for s in two] for two in sides]


def is_found(wanted: tuple[Lines, Lines], reports: list[list[Lines]]) -> bool:
    def covers(report: list[Lines], lines: Lines) -> bool:
        path, first, last = lines
        shared = (min(last, end) - max(first, begin) + 1 for p, begin, end in report if p == path)
        return max(shared, default=0) >= COVERED * (last - first + 1)

    return any(all(covers(report, lines) for lines in wanted) for report in reports)


def reports_of_each(tree: Path) -> dict[str, list[list[Lines]]]:
    groups = clonegraph.scan(tree).groups
    return {
        "clonegraph": by_clonegraph(groups),
        "not routine": by_clonegraph(group for group in groups if not group.routine),
        "jscpd's default": by_jscpd(tree),
        "jscpd": by_jscpd(tree, "--similarity", "--ignore-identifiers"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--plants", type=int, default=40, help="for each folder and sort")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="print what clonegraph misses")
    arguments = parser.parse_args()
    found: Counter[tuple[str, str]] = Counter()
    planted = 0
    for folder in arguments.folders:
        rng = random.Random(arguments.seed)
        runs = [run for file in code_files(folder) for run in runs_in_functions(file)]
        foreign = [s for run in runs for s in run[:-1] if s.size <= LONGEST_FOREIGN_STATEMENT]
        plants = choose(runs, arguments.plants, rng)
        planted += len(plants)
        for sort in SORTS:
            copies = [copy_text(plant, sort, foreign, rng) for plant in plants]
            with tempfile.TemporaryDirectory() as scratch:
                tree = shutil.copytree(folder, Path(scratch, "tree"), True, lambda *_: [".git"])
                places = write(tree, plants, copies)
                for name, reports in reports_of_each(tree).items():
                    for place, copy in zip(places, copies, strict=True):
                        found[sort, name] += (hit := is_found(place, reports))
                        if arguments.misses and name == "clonegraph" and not hit:
                            print(f"Missed, {sort}: {place}\n{copy[:200]}\n")
    names = dict.fromkeys(name for _, name in found)
    print(f"{planted} blocks of each sort\n\n| Copy | {' | '.join(names)} |")
    print("|---" * (1 + len(names)) + "|")
    for sort in SORTS:
        print(f"| {sort} | {' | '.join(f'{found[sort, name] / planted:.1%}' for name in names)} |")


if __name__ == "__main__":
    main()
