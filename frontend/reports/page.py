"""The HTML report: one file that needs no network, and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections import defaultdict
from importlib.resources import files
from typing import Any, TextIO

import clonegraph
from clonegraph.frontend.reports import wording
from clonegraph.frontend.reports.page_data import page_data
from clonegraph.frontend.terminal import printable

# They are joined into one module, so each sees the names of those before it.
_SCRIPTS = ("dom", "data", "code", "align", "compare", "group", "treemap", "sharing", "app")
_SKIPS_OF_A_KIND = 200
_GROUPS_WITHOUT_SCRIPT = 100


def write_page(report: clonegraph.CloneReport, stream: TextIO) -> None:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(printable=printable, number="{:,}".format)
    style = _asset("page.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    index, blocks = page_data(report)
    parts = environment.from_string(_asset("page.html")).generate(
        report=report,
        wording=wording,
        version=clonegraph.__version__,
        subject=_subject(report.summary.bundles),
        skips=_skips_by_kind(report),
        most_skips=_SKIPS_OF_A_KIND,
        plain_groups=report.groups[:_GROUPS_WITHOUT_SCRIPT],
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        index=_script_json(index),
        blocks=blocks,
    )
    stream.writelines(parts)
    stream.write("\n")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _script_json(value: Any) -> str:
    """Only `<` can end a script element, or open a comment in one."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _subject(bundles: tuple[str, ...]) -> str:
    if not 0 < len(bundles) <= 3:
        return f"{len(bundles):,} repositories"
    return printable(", ".join(os.path.basename(os.path.abspath(name)) for name in bundles))


def _skips_by_kind(report: clonegraph.CloneReport) -> dict[str, list[clonegraph.Skip]]:
    kinds = defaultdict(list)
    for skip in report.skipped:
        kinds[wording.skip_kind(skip)].append(skip)
    return dict(sorted(kinds.items()))
