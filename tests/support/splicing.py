"""Random edits, and what a spliced analysis has in common with a whole one."""

import re
from dataclasses import replace
from functools import partial

from clonegraph._analysis.analysis import AnalysisJob, analyze
from clonegraph._analysis.splicing import spliced
from clonegraph._core.chunks import File

# Lines that change what the code after them is in.
OPENERS = ['"""', "/*", "*/", "`", "{", "}", "class Other:", "class Other {", "if (x) {", "if x:"]
MARKERS = ["ignore", "ignore-start", "ignore-end", "ignore-file"]


class InProcess:
    map = staticmethod(map)


def edited(chance, content):
    lines = content.decode().splitlines(keepends=True)
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
        line, size = lines[at], chance.choice([1, 1, 2, 3, 5, 12])
        margin = re.match(r"[ \t]*", line)[0]
        comment = chance.choice(["#", "//"])
        lines[at : at + 1] = chance.choice(
            [
                ["\n", line],
                [re.sub(r"\w\(", "x\\g<0>", line, count=1)],
                [re.sub(r"(?<=class )\w", "X", line)],
                [*lines[other : other + size], line],
                [*lines[at : at + size], line],
                [line.lstrip(" \t")],
                [f"{margin}{comment} é\n", line],
                [f"{margin}{comment} clonegraph: {chance.choice(MARKERS)}\n", line],
                [f"{margin}{chance.choice(['@wraps', '@Test', 'export', 'static'])}\n", line],
                [f"{chance.choice(['', margin])}{chance.choice(OPENERS)}\n", line],
                [],
            ]
        )
        if chance.random() < 0.15:
            opener, closer = chance.choice([('"""', '"""'), ("/*", "*/"), ("f(() => {", "});")])
            lines.insert(max(at, other), f"{closer}\n")
            lines.insert(min(at, other), f"{opener}\n")
    return "".join(lines).encode()


def file_of(content, language):
    analysis = analyze(AnalysisJob(content, language))
    return File(bundle="", repository="", path="", analysis=analysis, read=partial(bytes, content))


def was_spliced(old, content):
    """Whether it was. If so, the result must be that of a whole parse."""
    if (quick := spliced(old, content, InProcess())) is None:
        return False
    whole = analyze(AnalysisJob(content, old.language))
    assert quick.fragments == [
        replace(it, lexical=it.exact, canonical=None)
        if own.kind in ("file", "class") and own.lexical == own.exact
        else it
        for it, own in zip(whole.fragments, quick.fragments, strict=True)
    ]
    assert _tokens(quick) == _tokens(whole)
    assert (quick.signature_row(), quick.seed_row()) == (whole.signature_row(), whole.seed_row())
    return True


def _tokens(analysis):
    """Words and runs may be numbered in any order."""
    tokens, numbers = analysis.tokens, {}
    firsts, ends, runs = tokens.statement_columns()
    runs = [numbers.setdefault(run, len(numbers)) for run in runs]
    return replace(tokens.expanded(), statements=(firsts, ends, runs)), analysis.strings
