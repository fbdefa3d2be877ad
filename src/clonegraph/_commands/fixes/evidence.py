"""Edits and verdicts as results, with the lines that let a reader check them."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

from clonegraph._commands.fixes.edits import EditRef, has_names
from clonegraph._commands.fixes.results import STATES, Copy, Edit, EvidenceLine, SourceLine
from clonegraph._commands.fixes.search import Found
from clonegraph._core.chunks import File
from clonegraph._match.fixes.plain import ENDS, NOWHERE, Term
from clonegraph.model import Role, SourceText

_LINES_FOR_HUNK = 6
_WIDTH = 160  # bytes of a line
_SHOWN = {"unpatched": ("old", "missing"), "patched": ("new", "gone")}
_PHRASES = {
    "old": "has code that the fix replaces",
    "missing": "lacks code that the fix adds",
    "new": "has code that the fix adds",
    "gone": "lacks code that the fix removes",
    "other": "differs from both sides of the fix",
}


def described(edit: EditRef, found: Sequence[Found], *, in_tests: bool) -> Edit:
    pattern = edit.pattern
    old = (t for h in pattern.hunks for t in _changed(pattern.before, h.a_first, h.a_end))
    new = (t for h in pattern.hunks for t in _changed(pattern.after, h.b_first, h.b_end))
    removed, added = _lines(edit.before.file, old), _lines(edit.after.file, new)
    copies = sorted(
        (_copy(edit, one) for one in found),
        key=lambda copy: (STATES.index(copy.state), copy.bundle, copy.path, copy.begin_byte),
    )
    return Edit(
        before=edit.before.result(),
        after=edit.after.result(),
        removed=tuple(removed),
        added=tuple(added),
        in_tests=in_tests,
        copies=tuple(copies),
    )


def _changed(side: Sequence[Term], first: int, end: int) -> Sequence[Term]:
    """A hunk's terms on one side. Where it has none, the statement that it is in the middle of."""
    if first < end or first == 0 or side[first - 1].text in ENDS:
        return side[first:end]
    return side[first - 1 : first]


def _copy(edit: EditRef, found: Found) -> Copy:
    verdict, file = found.verdict, found.chunk.file
    state = verdict.state
    findings = [f for f in verdict.findings if f.shows in _SHOWN.get(state, _PHRASES)]
    kinds = {finding.shows for finding in findings}
    reason = ", and ".join(phrase for kind, phrase in _PHRASES.items() if kind in kinds)
    if state == "unknown" and kinds <= {"old", "missing"}:
        reason += ", but differs from the original nearby"
    if state == "unpatched" and edit.defines and has_names(file, edit.defines):
        state, reason = "unknown", "has the names that the fix adds, but at another place"
    evidence: dict[int, EvidenceLine] = {}
    for finding in sorted(findings, key=lambda finding: finding.shows not in ("old", "new")):
        for line in _lines(file, verdict.place(finding))[:_LINES_FOR_HUNK]:
            evidence.setdefault(
                line.line, EvidenceLine(line=line.line, text=line.text, shows=finding.shows)
            )
    return Copy(
        **found.chunk.fields(),
        state=state,
        score=round(verdict.score, 4),
        reason=reason,
        evidence=tuple(evidence[line] for line in sorted(evidence)),
    )


def _lines(file: File, terms: Iterable[Term]) -> list[SourceLine]:
    """The lines of these terms. A brace or the end of a statement counts only if that is all."""
    tokens, text, terms = (
        file.analysis.tokens,
        _text(file),
        [t for t in terms if t.token != NOWHERE],
    )
    telling = [term for term in terms if term.text not in ENDS and term.role != Role.LAYOUT]
    lines: dict[int, SourceLine] = {}
    for token in dict.fromkeys(term.token for term in telling or terms):
        offset = tokens.starts[token]
        first = bisect_right(tokens.line_starts, offset)
        spanned = tokens.texts(token, token + 1)[0].strip().count("\n")
        for line in range(first, first + min(spanned, _LINES_FOR_HUNK) + 1):
            if line not in lines:
                lines[line] = SourceLine(
                    line=line, text=_excerpt(text, tokens.line_starts[line - 1], offset)
                )
    return [lines[line] for line in sorted(lines)]


def _excerpt(text: bytes, line_start: int, offset: int) -> str:
    start = line_start if offset - line_start < _WIDTH * 3 // 4 else offset - _WIDTH // 4
    part, newline, _ = text[start : start + _WIDTH].partition(b"\n")
    is_cut = not newline and start + _WIDTH < len(text)
    return "..." * (start > line_start) + part.decode(errors="ignore").rstrip() + "..." * is_cut


@lru_cache(maxsize=8)
def _text(file: File) -> bytes:
    return SourceText(file.read()).utf8
