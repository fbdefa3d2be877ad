"""Findings as diagnostics, hovers, jumps and actions."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

import clonegraph
from clonegraph.frontend.language_server.comments import COMMENT_FORMS
from clonegraph.frontend.language_server.findings import Copy, Finding
from clonegraph.frontend.terminal import printable

_SOURCE = "clonegraph"
_COPIES_IN_HOVER = 5
_SAMENESS = {
    "exact": "an exact copy",
    "lexical": "the same but for comments and layout",
    "canonical": "the same but for its names",
}


def diagnostic(finding: Finding) -> types.Diagnostic:
    first, more = finding.copies[0], len(finding.copies) - 1
    message = f"{_name(finding.chunk)} duplicates {_where(first)}: {_sameness(first)}."
    message += f" It has {more} more {'copy' if more == 1 else 'copies'}." if more else ""
    is_urgent = finding.blocks or finding.drift is not None
    severities = types.DiagnosticSeverity
    return types.Diagnostic(
        range=finding.range,
        message=finding.drift or message,
        severity=severities.Warning if is_urgent else severities.Information,
        code="drift" if finding.drift else first.level,
        source=_SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(
                copy.location,
                f"{_name(copy.chunk)}: {'lacks the edit' if finding.drift else _sameness(copy)}",
            )
            for copy in finding.copies
        ],
    )


def hover(findings: Sequence[Finding], position: types.Position) -> types.Hover | None:
    """On a finding's own line only, so that it does not crowd every hover inside a function."""
    here = [finding for finding in findings if finding.range.start.line == position.line]
    if not here:
        return None
    text = "\n\n".join("\n".join(_hover_lines(finding)) for finding in here)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), here[0].range)


def _hover_lines(finding: Finding) -> Iterator[str]:
    yield "**Twins that lack this edit**\n" if finding.drift else "**Copies**\n"
    for copy in finding.copies[:_COPIES_IN_HOVER]:
        before = "before the edit, " if finding.drift else ""
        yield f"- {_code(_where(copy))}: {before}{_sameness(copy)}"
        for found in copy.differences:
            own, theirs = (_code(text) if text else "nothing" for text in (found.from_, found.to))
            yield f"  - line {found.line}, {found.kind}: {theirs} for {own}"
    if more := len(finding.copies[_COPIES_IN_HOVER:]):
        yield f"- and {more} more"
    if finding.blocks:
        command = f'clonegraph allow {finding.allow_id} --reason "..."'
        yield f"\nThe policy blocks this copy. To accept it, run {_code(command)}."


def copies_at(findings: Sequence[Finding], position: types.Position) -> list[types.Location]:
    """On a definition's own name, where a jump has nowhere else to go, or on a block's start."""
    here = (f for f in findings if f.range.start <= position <= f.range.end)
    return list({_key(copy): copy.location for f in here for copy in f.copies}.values())


def actions(
    findings: Sequence[Finding], uri: str, params: types.CodeActionParams, show: str | None
) -> list[types.CodeAction]:
    """`show` is the command that opens a place, if the editor can be asked to."""
    here = [finding for finding in findings if finding.covers(params.range.start.line)]
    found = [action for f in here if not f.drift and (action := _ignore_action(f, uri))]
    for copy in {_key(copy): copy for f in here for copy in f.copies}.values() if show else ():
        title, start = f"Go to the copy {_where(copy)}", copy.location.range.start
        place = [copy.location.uri, start.line, start.character]
        command = types.Command(title=title, command=show or "", arguments=place)
        found.append(types.CodeAction(title, types.CodeActionKind.QuickFix, command=command))
    wanted = params.context.only
    return found if not wanted or types.CodeActionKind.QuickFix in wanted else []


def _ignore_action(finding: Finding, uri: str) -> types.CodeAction | None:
    chunk = finding.chunk
    if (form := COMMENT_FORMS.get(chunk.language)) is None:
        return None
    # A shebang and `<?php` have to stay on the first line.
    above = chunk.begin_line - (not finding.line.startswith(("#!", "<?")))
    markers = {above: "ignore-file" if chunk.kind == "file" else "ignore"}
    if chunk.kind == "block":
        markers = {above: "ignore-start", chunk.end_line: "ignore-end"}
    indent = finding.line[: len(finding.line) - len(finding.line.lstrip(" \t"))]
    edits = []
    for line, marker in markers.items():
        start, text = types.Position(line, 0), indent + form.format(f"clonegraph: {marker}")
        lacks_line_end = line == finding.line_count  # the block ends the file, with no line end
        edits.append(types.TextEdit(types.Range(start, start), "\n" * lacks_line_end + f"{text}\n"))
    what = f"this {chunk.kind}" if chunk.kind in ("file", "block") else chunk.qualified_name
    return types.CodeAction(
        f"Ignore the copies of {what}",
        types.CodeActionKind.QuickFix,
        diagnostics=[diagnostic(finding)],
        edit=types.WorkspaceEdit(changes={uri: edits}),
    )


def _key(copy: Copy) -> tuple[str, int]:
    return copy.location.uri, copy.location.range.start.line


def _name(chunk: clonegraph.Chunk) -> str:
    if chunk.kind == "block":
        return f"The block at lines {chunk.begin_line}-{chunk.end_line}"
    return chunk.path if chunk.kind == "file" else chunk.qualified_name


def _where(copy: Copy) -> str:
    chunk = copy.chunk
    if chunk.kind == "block":
        return f"{chunk.path}:{chunk.begin_line}-{chunk.end_line}"
    place = f"{chunk.path}:{chunk.begin_line}"
    return chunk.path if chunk.kind == "file" else f"{chunk.qualified_name} ({place})"


def _sameness(copy: Copy) -> str:
    return _SAMENESS.get(copy.level) or f"a near copy, with the score {copy.score:.2f}"


def _code(text: str) -> str:
    """A Markdown code span that no text can end early."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{printable(' '.join(text.split()))}{pad}{fence}"
