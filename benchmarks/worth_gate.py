"""How many real commits the blocking gate stops, and how many planted copies.

    python benchmarks/worth_gate.py LABELS.jsonl CLONES [--commits N] [--plants N] [--only NAME]...

LABELS only names the repositories and their commits: see worth.py. The real commits are the last
N on the first-parent line that change code, each checked against its parent. A plant is a named
function of source code, drawn at random from those of `min-tokens` or more. It is checked verbatim
in a new file. It is then edited and checked again, in a new file and in its own by turns: it gets
a new name, new names for its variables, a changed literal and a further statement. An edit
that breaks the syntax is drawn again. A plant is `full` if its body alone has `min-tokens`, and
otherwise `small`.
"""

import argparse
import random
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path, PurePosixPath

from moves import find_clone
from worth import checkout, git, labelled_repositories, share

import clonegraph
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.plugins import chunker
from clonegraph._corpus.grouping.selection import is_rust_test
from clonegraph._corpus.stored_layer import open_bundles
from clonegraph._match.routine_body import header_size
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.path_kinds import PathRules
from clonegraph.model import Role, SourceText

CODE = "py js jsx mjs ts tsx java go rs c h cc cpp cs php rb kt swift scala".split()  # noqa: SIM905
KEPT_NAMES = ("self", "this", "cls", "$this", "super")
DRAWS = 10


def takes_suffix(name: str) -> bool:
    """`==` and `empty?` do not."""
    return re.search(r"\w$", name) is not None


def edited(function: ChunkRef, chance: random.Random) -> str:
    fragment = function.fragment
    tokens = chunker().analyze(function.file.read(), function.file.language).tokens
    content = SourceText(function.file.read()).utf8  # what the tokens' offsets refer to
    inside = range(fragment.first_token, fragment.end_token)
    edits = []  # an offset, how many bytes go, and what comes
    for n in inside:
        text, role = tokens.texts[n], tokens.roles[n]
        is_variable = role == Role.VARIABLE and re.fullmatch(r"\$?[a-z]\w*", text)
        is_name = role == Role.NAME and text == fragment.symbol and takes_suffix(text)
        if is_name or (is_variable and text not in KEPT_NAMES):
            edits.append((tokens.starts[n], len(text.encode()), f"{text}2"))
    literals = [
        n
        for n in inside
        if tokens.roles[n] == Role.LITERAL
        and re.fullmatch(r"""[1-9]\d*|0|(["'])[^"'\\\n]+\1""", tokens.texts[n])
    ]
    if literals:
        n = chance.choice(literals)
        edits.append((tokens.starts[n] + (not tokens.texts[n].isdigit()), 0, "7"))
    starts = []
    for first in (first for first in tokens.statements[::3] if first in inside[1:]):
        indent = content[content.rfind(b"\n", 0, tokens.starts[first]) + 1 : tokens.starts[first]]
        if indent.isspace() and tokens.texts[first] not in ("case", "default"):
            starts.append((tokens.starts[first], indent.decode()))
    if starts:
        start, indent = chance.choice(starts)
        stop = "" if function.language in ("python", "go") else ";"
        edits.append((start, 0, f'recordUsage("copy", 1){stop}\n{indent}'))
    for start, size, text in sorted(edits, reverse=True):
        content = content[:start] + text.encode() + content[start + size :]
    growth = sum(len(text.encode()) - size for _, size, text in edits)
    end = tokens.starts[inside[-1]] + len(tokens.texts[inside[-1]].encode())
    return cut(content, tokens.starts[inside[0]], end + growth)


def soundly_edited(function: ChunkRef, chance: random.Random) -> str:
    """If no draw parses, the last one is planted all the same."""
    for _ in range(DRAWS):
        code = edited(function, chance)
        analysis = chunker().analyze_snippet(code.encode(), function.file.language)
        if not analysis.fragments[0].has_errors:
            break
    return code


def cut(content: bytes, begin: int, end: int) -> str:
    line = content[content.rfind(b"\n", 0, begin) + 1 : begin]
    indent = line[: len(line) - len(line.lstrip())]
    return textwrap.dedent((indent + content[begin:end]).decode()) + "\n"


def plants(
    store: clonegraph.Store, settings: clonegraph.Settings, count: int
) -> Iterator[tuple[str, str, str]]:
    """Each plant's kind, path and code."""
    chance, rules = random.Random(1), PathRules(settings, attributes=Attributes.on_disk("."))
    with open_bundles(store) as layer:
        functions = [
            function
            for file in layer.files
            if file.path.rpartition(".")[2] in CODE and rules.category(file) == "source"
            for function in file.functions
            if function.size >= settings.min_tokens
            and not (function.language == "rust" and is_rust_test(function))
            and (function.fragment.symbol, Role.NAME) in function.tokens(40)
        ]
        for n, function in enumerate(chance.sample(functions, min(count, len(functions)))):
            path, fragment = PurePosixPath(function.file.path), function.fragment
            new = str(path.with_stem(f"planted{n}"))
            is_small = function.size - header_size(function) < settings.min_tokens
            size = "small" if is_small else "full"
            yield (
                f"{size} verbatim",
                new,
                cut(function.file.read(), fragment.begin_byte, fragment.end_byte),
            )
            # Under its old name in its own file, it would be an edit and no copy.
            is_beside = n % 2 and takes_suffix(fragment.symbol)
            yield (
                f"{size} edited",
                str(path) if is_beside else new,
                soundly_edited(function, chance),
            )


def planted(store: clonegraph.Store, settings: clonegraph.Settings, count: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    for kind, path, code in list(plants(store, settings, count)):
        report = clonegraph.check_code(store, code, path=path, settings=settings)
        counts[kind] += 1
        counts[f"{kind} stopped"] += report.blocked
        if not report.blocked:
            why = next((hint.message for hint in report.hints if hint.routine), None)
            print(f"  passed, {kind}: {why or f'{path} is {report.status}'}")
    return counts


def real(
    store: clonegraph.Store, folder: Path, settings: clonegraph.Settings, count: int
) -> Counter[str]:
    counts: Counter[str] = Counter()
    patterns = (f"*.{suffix}" for suffix in CODE)
    for commit in git(
        folder, "rev-list", "--first-parent", f"-{count}", "HEAD", "--", *patterns
    ).split():
        git(folder, "update-ref", "--no-deref", "HEAD", commit)  # only commits are read
        report = clonegraph.check_change(store, folder, against=f"{commit}^", settings=settings)
        counts["commits"] += 1
        counts["blocked"] += report.blocked
        blocking = {m.family: m for m in reversed(report.matches) if m.blocks}
        for match in blocking.values():
            sides = (f"{c.path}:{c.begin_line}-{c.end_line}" for c in (match.candidate, match))
            print(f"  blocked {commit[:10]}: {match.kind} {match.level}", *sides)
    return counts


def line(name: str, counts: Counter[str]) -> str:
    kinds = (f"{size} {kind}" for size in ("full", "small") for kind in ("verbatim", "edited"))
    stopped = ", ".join(f"{k} {share(counts[f'{k} stopped'], counts[k])}" for k in kinds)
    blocked = share(counts["blocked"], counts["commits"])
    return f"{name}: real commits blocked {blocked}; plants stopped: {stopped}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=25)
    parser.add_argument("--plants", type=int, default=25)
    options, labels = labelled_repositories(parser)
    total: Counter[str] = Counter()
    for repository, commit in labels:
        with (
            checkout(find_clone(options.clones.resolve(), repository), commit) as folder,
            clonegraph.Store(folder.parent / "store") as store,
            chdir(folder),
        ):
            # A clone may lack its largest files, and the gate refuses to check without them.
            absent = tuple(f"/{path}" for path in git(folder, "ls-files", "--deleted").splitlines())
            if absent:
                print("  left out, since the clone lacks them:", *absent)
            settings = clonegraph.Settings(jobs=options.jobs, on_duplicate="block", exclude=absent)
            clonegraph.index(store, folder, settings=settings)
            counts = planted(store, settings, options.plants)
            counts += real(store, folder, settings, options.commits)
        total += counts
        print(line(repository, counts), flush=True)
    print(line("all", total))


if __name__ == "__main__":
    main()
