"""The XML of PMD's copy/paste detector, which Jenkins and others read.

It has no namespace, as in CPD's `xmlold` format: readers that use XPath find nothing with one.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from typing import TextIO
from xml.etree import ElementTree

import clonegraph
from clonegraph.frontend.reports import wording
from clonegraph.frontend.reports.ci_annotations import checkout_path
from clonegraph.frontend.terminal import printable
from clonegraph.model import SourceText

_NO_CHARACTERS = re.compile("[\ufffe\uffff]")  # XML cannot hold them

_Elements = list[tuple[clonegraph.Member, ElementTree.Element]]


def write_cpd(report: clonegraph.CloneReport, stream: TextIO) -> None:
    root = ElementTree.Element("pmd-cpd")
    by_file: defaultdict[tuple[str, str], _Elements] = defaultdict(list)
    for group in report.groups:
        first = group.members[0]
        sizes = {"lines": str(wording.line_count(first)), "tokens": str(first.tokens)}
        duplication = ElementTree.SubElement(root, "duplication", sizes)
        for member in group.members:
            path = _legal(checkout_path(report.local_path(member)) or member.path)
            place = ElementTree.SubElement(duplication, "file", path=path)
            by_file[member.bundle, member.path].append((member, place))
        code = ElementTree.SubElement(duplication, "codefragment")
        by_file[first.bundle, first.path].append((first, code))
    for elements in by_file.values():
        _fill_in(report, elements)
    ElementTree.indent(root)
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    stream.write(ElementTree.tostring(root, encoding="unicode") + "\n")


def _fill_in(report: clonegraph.CloneReport, elements: _Elements) -> None:
    """What needs a file's text, which is read once for all the copies in it."""
    source, tokens = SourceText(report.content(elements[0][0])), report.tokens(elements[0][0])
    for member, element in elements:
        if element.tag == "codefragment":
            element.text = _legal(source.between(member.begin_byte, member.end_byte))
            continue
        begin, end = map(source.utf8_offset, (member.begin_byte, member.end_byte))
        first_token = bisect_left(tokens.starts, begin) if tokens else 0
        numbers = {
            "line": member.begin_line,
            "endline": member.end_line,
            "column": _column(source.utf8, begin),
            "endcolumn": _column(source.utf8, end - source.utf8.endswith(b"\n", 0, end)),
            "begintoken": first_token,
            "endtoken": first_token + member.tokens - 1,
        }
        element.attrib |= {name: str(number) for name, number in numbers.items()}


def _column(text: bytes, offset: int) -> int:
    return len(text[text.rfind(b"\n", 0, offset) + 1 : offset].decode(errors="replace")) + 1


def _legal(text: str) -> str:
    return _NO_CHARACTERS.sub("\ufffd", printable(text, keep="\n\t"))
