"""Every directly matching pair of functions, as CSV."""

from __future__ import annotations

import csv
import re
from functools import cache
from typing import TextIO

import clonegraph
from clonegraph.frontend.terminal import printable

_COLUMNS = "bundle_a,path_a,begin_a,end_a,bundle_b,path_b,begin_b,end_b,level,score"
# Some spreadsheets trim a cell first, and some also take the full-width signs.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write_pairs(report: clonegraph.CloneReport, stream: TextIO) -> None:
    """Write each row as it comes: a group of n copies has about n * n / 2 of them."""
    cell = cache(inert_cell)

    def side(chunk: clonegraph.Chunk) -> tuple[str, str, int, int]:
        return cell(chunk.bundle), cell(chunk.path), chunk.begin_line, chunk.end_line

    stream.write(_COLUMNS + "\n")
    rows = ((*side(pair.a), *side(pair.b), pair.level, pair.score) for pair in report.pairs())
    csv.writer(stream, lineterminator="\n").writerows(rows)


def inert_cell(text: str) -> str:
    text = printable(text, keep="\n")
    return f"'{text}" if _FORMULA.match(text) else text
