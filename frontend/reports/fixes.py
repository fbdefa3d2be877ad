"""The report of `unpatched` as text, Markdown and SARIF."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import click

import clonegraph
from clonegraph.frontend.reports import markdown, sarif, wording
from clonegraph.frontend.terminal import counted, printable

_COLOURS = {"unpatched": "red", "unknown": "yellow", "patched": "green"}
_SIGNS = {"old": "-", "new": "+", "missing": "!", "gone": " ", "other": "?"}
_LEGEND = (
    "In a copy, - marks code that the fix replaces, + code that it adds, ! the lines around added"
    " code that is missing, and ? code that is neither."
)
_LINES = 8  # of each side of an edit, and of a copy's evidence
_COPIES_IN_COMMENT = 25
_RULES = {
    "unpatched": ("A copy of some code lacks a fix to it", "Apply the fix, or update the copy."),
    "unknown": ("A copy of some code may lack a fix to it", "Compare the copy with the fix."),
}


def summary(report: clonegraph.FixReport) -> str:
    states = ", ".join(f"{count:,} {state}" for state, count in report.counts.items())
    copies = f"copies: {states}" if any(report.counts.values()) else "no copies"
    tests = sum(edit.in_tests for edit in report.edits)
    edits = counted(len(report.edits) - tests or tests, "edit")
    uncounted = f" {counted(tests, 'more edit')} in tests." if 0 < tests < len(report.edits) else ""
    return f"{edits}, searched in {counted(report.files, 'file')}; {copies}.{uncounted}"


def _shown(report: clonegraph.FixReport) -> list[clonegraph.Edit]:
    """Those with copies come first. Tests are seldom copied, and are otherwise only counted."""
    shown = [edit for edit in report.edits if edit.copies or not edit.in_tests] or report.edits
    return sorted(shown, key=lambda edit: not edit.copies)


def _where(report: clonegraph.FixReport, copy: clonegraph.Copy) -> str:
    path = report.local_path(copy) or f"[{copy.bundle}] {copy.path}"
    return printable(f"{path}:{copy.evidence[0].line if copy.evidence else copy.begin_line}")


def _name(chunk: clonegraph.Chunk) -> str:
    if chunk.kind != "block":
        return wording.name(chunk)
    return "statements" + (
        "" if chunk.symbol == "<file>" else f" in {printable(chunk.qualified_name)}"
    )


def _listing(*parts: Sequence[tuple[str, clonegraph.SourceLine]]) -> Iterator[str]:
    """Numbered lines after their signs, without the indentation that they share."""
    texts = [line.text.expandtabs(4) for part in parts for _, line in part[:_LINES]]
    indent = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
    for part in parts:
        for sign, line in part[:_LINES]:
            yield f"{sign} {line.line:>5}  {printable(line.text.expandtabs(4)[indent:])}"
        if more := len(part[_LINES:]):
            yield f"  {'':>5}  ... and {counted(more, 'more line')}"


def _edit_listing(edit: clonegraph.Edit) -> Iterator[str]:
    return _listing([("-", line) for line in edit.removed], [("+", line) for line in edit.added])


def _copy_listing(copy: clonegraph.Copy) -> Iterator[str]:
    return _listing([(_SIGNS[line.shows], line) for line in copy.evidence])


def _facts(copy: clonegraph.Copy) -> str:
    return f"{int(100 * copy.score)}% alike, {copy.reason}"


def text_lines(report: clonegraph.FixReport) -> Iterator[str]:
    for edit in _shown(report):
        place = printable(f"{edit.before.path}:{edit.before.begin_line}")
        yield click.style(f"{place} {_name(edit.before)}", bold=True) + " (test)" * edit.in_tests
        yield from (f"    {line}" for line in _edit_listing(edit))
        yield ""
        for copy in edit.copies:
            state = click.style(copy.state.ljust(9), fg=_COLOURS[copy.state], bold=True)
            facts = click.style(f"({_facts(copy)})", dim=True)
            yield f"  {state} {_where(report, copy)} {_name(copy)}  {facts}"
            yield from (f"    {line}" for line in _copy_listing(copy))
        yield from ("",) if edit.copies else ("  no copies", "")
    if any(edit.copies for edit in report.edits):
        yield click.style(_LEGEND, dim=True)
    yield summary(report)
    yield from skip_lines(report.skipped)


def skip_lines(skipped: Sequence[clonegraph.Skip], most: int = 10) -> Iterator[str]:
    """A count by kind, then the files by name, with binary ones last."""
    if skipped:
        yield wording.skip_counts(skipped)
    for skip in sorted(skipped, key=lambda skip: skip.kind == "binary")[:most]:
        yield printable(f"  {skip.path}: {skip.reason}")
    if more := len(skipped[most:]):
        yield f"  and {more:,} more, which --format json lists"


def comment(report: clonegraph.FixReport) -> str:
    notes = [f"- Warning: {markdown.code(warning)}" for warning in report.warnings]
    notes += (f"- {markdown.code(line.strip())}" for line in skip_lines(report.skipped))
    head = ["## Copies that lack the fix", f"**{summary(report)}** {_LEGEND}", "\n".join(notes)]
    sections = [section for edit in _shown(report) for section in _sections(report, edit)]

    def foot(shown: int) -> str:
        is_cut = shown < len(sections)
        return "_Cut to fit in a comment. `--format json` has all._" if is_cut else ""

    return markdown.comment("\n\n".join(filter(None, head)), sections, foot)


def _sections(report: clonegraph.FixReport, edit: clonegraph.Edit) -> Iterator[str]:
    title = markdown.code(f"{edit.before.path}:{edit.before.begin_line} {_name(edit.before)}")
    yield f"### {title}{' (test)' * edit.in_tests}\n\n" + markdown.fenced(
        _edit_listing(edit), "diff"
    )
    for copy in edit.copies[:_COPIES_IN_COMMENT]:
        heading = f"**{copy.state}** {markdown.code(_where(report, copy))} ({_facts(copy)})"
        yield f"{heading}\n\n{markdown.fenced(_copy_listing(copy), 'diff')}"
    rest = Counter(copy.state for copy in edit.copies[_COPIES_IN_COMMENT:])
    if rest:
        yield "And more copies: " + ", ".join(f"{n:,} {state}" for state, n in rest.items()) + "."
    elif not edit.copies:
        yield "No copies."


def sarif_log(report: clonegraph.FixReport) -> sarif.Json:
    """One result for each copy that is not patched, with its evidence as related locations."""
    return sarif.log(
        [sarif.rule(f"fix/{state}", *texts, tags=["security"]) for state, texts in _RULES.items()],
        (
            _result(report, edit, copy)
            for edit in report.edits
            for copy in edit.copies
            if copy.state in _RULES
        ),
        warnings=report.warnings,
        skipped=report.skipped,
        properties={"counts": report.counts},
    )


def _result(
    report: clonegraph.FixReport, edit: clonegraph.Edit, copy: clonegraph.Copy
) -> sarif.Json:
    at = sarif.checkout_location(copy, report.local_path(copy), several=len(report.searched) > 1)
    evidence = (
        {
            "physicalLocation": at["physicalLocation"] | {"region": {"startLine": line.line}},
            "message": {"text": sarif.escaped(f"{line.shows}: {line.text.strip()}")},
        }
        for line in copy.evidence
    )
    identity = edit.before.hashes.lexical, copy.bundle, copy.path, copy.hashes.lexical
    original = f"{_name(edit.before)} at {edit.before.path}:{edit.before.begin_line}"
    is_error = copy.state == "unpatched" and not edit.in_tests
    return sarif.result(
        f"fix/{copy.state}",
        sarif.escaped(f"This copy of {original} {copy.reason}."),
        at,
        evidence,
        fingerprint=hashlib.sha256(repr(identity).encode()).hexdigest()[:16],
        level="error" if is_error else "note" if edit.in_tests else "warning",
        properties={"score": copy.score, "state": copy.state},
    )
