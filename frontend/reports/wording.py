"""The phrases that every format shares. They are plain text, safe to print."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

import clonegraph
from clonegraph.frontend.terminal import counted, printable

_LONGEST_SIDE = 60
_LONGEST_MISSING = 100
_PARTS = 4
_SCORED = ("near", "embedding")
UNDER_THRESHOLD = (
    "A near score can be under the threshold: changed names and literals lower the score,"
    " but do not stop a match."
)


def name(chunk: clonegraph.Chunk) -> str:
    """`Class.method`, or a file's own name."""
    whole_file = chunk.kind == "file"
    return printable(chunk.path.rpartition("/")[2] if whole_file else chunk.qualified_name)


def likeness(level: clonegraph.Level, score: float) -> str:
    """`lexical` or `near 0.93`. The score is rounded down, so that 1.00 means equal."""
    if level not in _SCORED:
        return level
    return f"{level} {math.floor(round(score * 100, 6)) / 100:.2f}"


def clipped(text: str, width: int = _LONGEST_SIDE) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def sides(difference: clonegraph.Difference) -> tuple[str, str]:
    """What a difference takes out and what it puts in, each short and on one line."""
    # Long literals often differ late, and both would be cut to the same text.
    shared = sum(takewhile(bool, map(eq, difference.from_, difference.to)))
    start = shared - _LONGEST_SIDE // 4 if shared > _LONGEST_SIDE * 3 // 4 else 0
    old, new = ("..." * bool(start) + side[start:] for side in (difference.from_, difference.to))
    return printable(clipped(old)), printable(clipped(new))


def change(difference: clonegraph.Difference) -> str:
    """`literal 16 -> 8`, `statement added: x = 1` or `statement removed: x = 1`."""
    old, new = sides(difference)
    if difference.kind == "formatting":
        return "formatting only"
    if old and new:
        return f"{difference.kind} {old} -> {new}"
    return f"{difference.kind} {'added' if new else 'removed'}: {old or new}".removesuffix(": ")


def lacks(group: clonegraph.Group) -> str:
    """What comes before a statement in a member's `missing`."""
    others = len(group.members) - 1
    return f"lacks what {'both' if others == 2 else f'all {others:,}'} other copies have"


def missing(member: clonegraph.Member) -> list[str]:
    return [printable(clipped(found.statement, _LONGEST_MISSING)) for found in member.missing]


def other_differences(member: clonegraph.Member) -> list[clonegraph.Difference]:
    """Those that its missing statements do not already tell."""
    told = {(found.statement, "") for found in member.missing}
    return [found for found in member.differences if (found.from_, found.to) not in told]


def changes(
    differences: Iterable[clonegraph.Difference], limit: int | None = 3, width: int | None = None
) -> list[str]:
    """The distinct changes, and a count of those past the limit or past this many characters."""
    distinct = list(dict.fromkeys(map(change, differences)))
    shown = distinct[:limit]
    while width is not None and len(shown) > 1 and sum(map(len, shown)) > width:
        shown.pop()
    more = len(distinct) - len(shown)
    return [*shown, f"and {more:,} more"] if more else shown


def arrival(blame: clonegraph.Blame) -> str:
    """`2024-03-01 1a2b3c4 (original)`"""
    if blame.commit is None or blame.date is None:
        return "not committed"
    return f"{blame.date[:10]} {blame.commit[:7]}" + " (original)" * blame.original


def line_count(chunk: clonegraph.Chunk) -> int:
    return chunk.end_line - chunk.begin_line + 1


def group_facts(group: clonegraph.Group) -> str:
    """`3 copies of 20 lines, merging saves 310 tokens (40 lines)`."""
    first = group.members[0]
    facts = (
        f"{len(group.members):,} copies of {counted(line_count(first), 'line')},"
        f" merging saves {counted(group.saved_tokens, 'token')}"
        f" ({counted(group.saved_lines, 'line')})"
    )
    if group.category != "source":
        facts += f", {group.category} code"
    return f"{facts}, routine ({group.routine})" if group.routine else facts


def shared_parts(group: clonegraph.Group) -> tuple[str, str]:
    """`each holds 7 identical and 2 similar definitions`, and the first few of their names."""
    similar = sum(part.level in _SCORED for part in group.parts)
    counts = {"identical": len(group.parts) - similar, "similar": similar}
    kinds = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    names = [part.symbol for part in group.parts[:_PARTS]] + ["..."] * (len(group.parts) > _PARTS)
    plural = "s" * (len(group.parts) != 1)
    return f"each holds {kinds} definition{plural}", printable(", ".join(names))


def findings(summary: clonegraph.Summary) -> str:
    """What was found, in how much code."""
    files = counted(summary.files, "file")
    if not summary.files:
        return "No files were read, so nothing was compared."
    if not summary.groups:
        return f"No clones in {files} ({counted(summary.lines, 'line')})."
    levels = ", ".join(f"{n:,} {level}" for level, n in summary.groups_by_level.items() if n)
    return (
        f"{actionable_percent(summary).capitalize()} actionable duplication:"
        f" {counted(summary.actionable_lines, 'line')} of source code."
        f" In all, {counted(summary.groups, 'clone group')} ({levels}) in {files}:"
        f" {summary.duplicated_lines:,} of {counted(summary.lines, 'line')} are duplicated"
        f" ({duplicated_percent(summary)})."
    )


def routine_notes(report: clonegraph.CloneReport) -> list[str]:
    """How many groups are routine, if any is."""
    if not (count := report.summary.routine_groups):
        return []
    routine = counted(count, "routine group")
    if report.lists_routine:
        return [f"The list ends with {routine}."]
    return [f"Left out {routine}, which nobody is likely to act on: --all shows them."]


def actionable_percent(summary: clonegraph.Summary) -> str:
    return _percent(summary.actionable_lines, summary.lines)


def duplicated_percent(summary: clonegraph.Summary) -> str:
    return _percent(summary.duplicated_lines, summary.lines)


def _percent(part: int, whole: int) -> str:
    share = part / (whole or 1)
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def criteria(summary: clonegraph.Summary) -> str:
    measure = {"near": "threshold", "embedding": "cosine"}.get(summary.level)
    threshold = f", {measure} {summary.threshold:g}" if measure else ""
    return f"Level {summary.level}{threshold}, at least {counted(summary.min_tokens, 'token')}."


def score_notes(summary: clonegraph.Summary, shown: Iterable[clonegraph.Group]) -> list[str]:
    """Why a group that is shown seems to miss the threshold, if one does."""
    members = (member for group in shown for member in group.members)
    under = any(member.level == "near" and member.score < summary.threshold for member in members)
    return [UNDER_THRESHOLD] if under and summary.level == "near" else []


def skip_counts(skipped: Sequence[clonegraph.Skip]) -> str:
    """`Skipped 3 files: 2 binary, 1 minified.`"""
    kinds = sorted(
        Counter(skip.kind for skip in skipped).items(), key=lambda item: (-item[1], item[0])
    )
    reasons = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
    return f"Skipped {counted(len(skipped), 'file')}: {reasons}."


def omissions(report: clonegraph.CloneReport) -> list[str]:
    """What the report does not cover, a sentence each."""
    summary, sentences = report.summary, []
    if report.skipped:
        sentences.append(skip_counts(report.skipped))
    elif summary.skipped:
        sentences.append(f"Skipped {counted(summary.skipped, 'file')} when indexing.")
    if plain := sum(file.language == "text" for file in report.files):
        sentences.append(f"Compared {counted(plain, 'file')} with no grammar only as whole files.")
    if summary.files_with_errors:
        files = counted(summary.files_with_errors, "file")
        sentences.append(f"Compared {files} with syntax errors as far as the parser could.")
    if summary.suppressed:
        chunks = counted(summary.suppressed, "chunk")
        sentences.append(f"Left out {chunks} by an ignore comment or a path rule.")
    return sentences


def where(report: clonegraph.CloneReport, chunk: clonegraph.Chunk) -> str:
    """`path:line` as it opens from here, else as stored, after its bundle if there are several."""
    path = report.local_path(chunk)
    if path is None:
        path = f"[{chunk.bundle}] {chunk.path}" if len(report.summary.bundles) > 1 else chunk.path
    return printable(f"{path}:{chunk.begin_line}")
