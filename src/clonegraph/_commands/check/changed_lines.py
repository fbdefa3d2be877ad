"""Where to show a finding. A pull request shows it only on lines that are in its diff."""

from collections.abc import Iterable
from dataclasses import replace

from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.subject import Subject
from clonegraph._core.results import Chunk


def with_changed_lines(report: CheckReport, subject: Subject) -> CheckReport:
    """It reads the files with findings now, while their repository is open."""
    found = {match.candidate for match in report.matches} | {h.candidate for h in report.hints}
    found |= {drift.changed for drift in report.drift}
    paths = {chunk.path for chunk in found}
    contents, changed = {}, {}
    for file in (file for file in subject.files if file.path in paths):
        contents[file.path] = new = file.read()
        if (old := subject.earlier.get(file.chunks[0])) is not None:
            changed[file.path] = _changed_lines(old.file.read().splitlines(), new.splitlines())
    lines = {chunk: _first_in(chunk, changed.get(chunk.path, ())) for chunk in found}
    return replace(
        report, content=lambda chunk: contents[chunk.path], changed_line=lines.__getitem__
    )


def _changed_lines(old: list[bytes], new: list[bytes]) -> list[int]:
    """Best first: new texts, which every diff adds; other added lines; those beside a removal."""
    from rapidfuzz.distance import Indel

    known = set(old)
    edits = list(Indel.editops(old, new))
    added = [edit.dest_pos + 1 for edit in edits if edit.tag == "insert"]
    beside = [edit.dest_pos + side for edit in edits if edit.tag == "delete" for side in (0, 1)]
    return sorted(added, key=lambda line: new[line - 1] in known) + beside


def _first_in(chunk: Chunk, lines: Iterable[int]) -> int:
    within = (line for line in lines if chunk.begin_line <= line <= chunk.end_line)
    return next(within, chunk.begin_line)
