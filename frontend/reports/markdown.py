"""Markdown for a pull request's comment. Users' text is only ever written as code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

import clonegraph
from clonegraph.frontend.reports import listing, wording
from clonegraph.frontend.terminal import counted, printable

COMMENT_LIMIT = 65_536  # GitHub's, in characters. Counting bytes stays under it in any script.
_MEMBERS = 8
_CHANGES = 3
_CODE_LINES = 40
_LONGEST_CODE = 300
_NOTES = 20


def code(text: str) -> str:
    """A code span, in which no markup, link or mention takes effect."""
    text = printable(wording.clipped(text, _LONGEST_CODE))
    ticks = _ticks_for(text, least=1)
    space = " " if text != text.strip("` ") or not text else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def fenced(lines: Iterable[str], language: str = "") -> str:
    """A code block that its own text cannot close."""
    text = "\n".join(printable(line, keep="\t") for line in lines)
    ticks = _ticks_for(text, least=3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def comment(head: str, sections: Iterable[str], foot: Callable[[int], str]) -> str:
    """The head, as many sections as fit in a comment, and the foot for that number of them."""
    parts, size = [head], len(head.encode())
    for section in sections:
        size += len(section.encode()) + 2
        if size + len(foot(len(parts)).encode()) + 3 > COMMENT_LIMIT:
            break
        parts.append(section)
    return "\n\n".join(filter(None, (*parts, foot(len(parts) - 1)))) + "\n"


def report_comment(report: clonegraph.CloneReport, *, limit: int | None, diff: bool = False) -> str:
    wanted, total = report.groups[:limit], report.listable

    def foot(shown: int) -> str:
        if shown == total:
            return ""
        reason = "" if shown == len(wanted) else ", to fit in a comment"
        return f"_Cut to the top {shown:,} of {total:,} groups{reason}. `--format html` has all._"

    sections = (_section(report, group, rank, diff) for rank, group in enumerate(wanted, 1))
    return comment(_head(report, wanted), sections, foot)


def _head(report: clonegraph.CloneReport, shown: Iterable[clonegraph.Group]) -> str:
    notes = wording.routine_notes(report) + wording.score_notes(report.summary, shown)
    notes += [_escaped(sentence) for sentence in wording.omissions(report)]
    notes += [f"Warning: {code(warning)}" for warning in report.warnings[:_NOTES]]
    if more := len(report.warnings[_NOTES:]):
        notes.append(f"And {counted(more, 'more warning')}.")
    summary = f"**{wording.findings(report.summary)}** {wording.criteria(report.summary)}"
    parts = ("## Duplicated code", summary, "\n".join(f"- {note}" for note in notes))
    return "\n\n".join(filter(None, parts))


def _section(report: clonegraph.CloneReport, group: clonegraph.Group, rank: int, diff: bool) -> str:
    title = f"### {rank}. {code(wording.name(group.members[0]))}"
    facts = f"**{wording.likeness(group.level, group.score)}**, {wording.group_facts(group)}"
    if group.parts:
        counts, names = wording.shared_parts(group)
        facts += f"; {counts}: {code(names)}"
    parts = [title, facts, "\n".join(_copies(report, group))]
    if diff:
        parts += ["<details><summary>Code</summary>", *_code(report, group), "</details>"]
    return "\n\n".join(parts)


def _copies(report: clonegraph.CloneReport, group: clonegraph.Group) -> Iterator[str]:
    for index, member in enumerate(group.members[:_MEMBERS]):
        line = f"- {code(wording.where(report, member))}"
        if member.kind != "file":
            line += f" {code(wording.name(member))}"
        if index and group.level != "exact":
            line += f", {wording.likeness(member.level, member.score)}"
        if member.blame is not None:
            line += f", {wording.arrival(member.blame)}"
        if differences := wording.other_differences(member):
            changes = wording.changes(differences, _CHANGES)
            line += ": " + ", ".join([*map(code, changes[:_CHANGES]), *changes[_CHANGES:]])
        yield line
        if missing := wording.missing(member):
            rest = f", and {len(missing) - _CHANGES:,} more" if missing[_CHANGES:] else ""
            statements = ", ".join(map(code, missing[:_CHANGES]))
            yield f"  - **{wording.lacks(group)}:** {statements}{rest}"
    if more := len(group.members[_MEMBERS:]):
        yield f"- and {counted(more, 'more copy', 'more copies')}"
    for chunk in group.related[:_MEMBERS]:
        where, name = code(wording.where(report, chunk)), code(wording.name(chunk))
        yield f"- {where} {name}, like some of these"


def _code(report: clonegraph.CloneReport, group: clonegraph.Group) -> Iterator[str]:
    listings = zip(group.members[:_MEMBERS], listing.listings(report, group), strict=False)
    for index, (member, lines) in enumerate(listings):
        shown = listing.capped(lines, _CODE_LINES)
        if shown:
            yield code(wording.where(report, member))
            if index:
                yield fenced((line.sign + line.text for line in shown), "diff")
            else:
                yield fenced((line.text for line in shown), re.sub(r"\W", "", member.language))


def _ticks_for(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&@#~$]", r"\\\g<0>", wording.clipped(text, 1000))
