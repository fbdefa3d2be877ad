"""A trend as one web page with a chart. It needs no network and has no script."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple, TextIO

import jinja2

import clonegraph
from clonegraph.frontend.reports import trend_text, wording
from clonegraph.frontend.terminal import printable

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 920, 16, 276  # of the plot, in the units of the SVG
_LABEL_WIDTH = 96


class _Mark(NamedTuple):
    """A point's place in the chart. The strip from `left` to `right` is nearest to it."""

    x: float
    left: float
    right: float
    duplicated: float
    actionable: float
    is_labelled: bool


def write_page(trend: clonegraph.Trend, stream: TextIO) -> None:
    step = _tick_step(max(point.duplicated_share for point in trend.points))
    count = max(1, math.ceil(max(point.duplicated_share for point in trend.points) / step))

    def y(share: float) -> float:
        return round(_BOTTOM - share / (count * step) * (_BOTTOM - _TOP), 1)

    xs = _positions(trend.points)
    edges = [_LEFT, *(round((a + b) / 2, 1) for a, b in pairwise(xs)), _RIGHT]
    marks, labelled = [], -math.inf
    for point, x, (left, right) in zip(trend.points, xs, pairwise(edges), strict=True):
        if is_labelled := x - labelled >= _LABEL_WIDTH:
            labelled = x
        shares = y(point.duplicated_share), y(point.actionable_share)
        marks.append(_Mark(x, left, right, *shares, is_labelled))
    assets = jinja2.PackageLoader(__package__, "assets")
    environment = jinja2.Environment(
        loader=assets, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters.update(printable=printable, number="{:,}".format)
    stream.write(
        environment.get_template("trend.html").render(
            trend=trend,
            steps=list(zip(trend.points, marks, strict=True)),
            ticks=[(y(n * step), f"{n * step * 100:g}%") for n in range(count + 1)],
            plot={"left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM},
            text=trend_text,
            wording=wording,
        )
    )
    stream.write("\n")


def _tick_step(highest: float) -> float:
    """A round share that divides the axis into at most five parts."""
    return next(s for s in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if highest <= s * 5)


def _positions(points: Sequence[clonegraph.TrendPoint]) -> list[float]:
    """By date, unless all have the same one."""
    times = [datetime.fromisoformat(point.date).timestamp() for point in points]
    if times[0] == times[-1]:
        times = list(map(float, range(len(points))))
    span = times[-1] - times[0]
    shares = [(time - times[0]) / span if span else 0.5 for time in times]
    return [round(_LEFT + share * (_RIGHT - _LEFT), 1) for share in shares]
