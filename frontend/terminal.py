"""Writing to a terminal: users' text stays text, and progress stays out of the result."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

import clonegraph

# Control characters, line separators, the marks that reorder text, and undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "", escape: str | None = None) -> str:
    """Text with what a terminal would obey written as escapes, except the characters in `keep`.

    `escape` formats a character's number. By default the escapes are Python's.
    """

    def escaped(found: re.Match[str]) -> str:
        if found[0] in keep:
            return found[0]
        return (
            escape.format(ord(found[0])) if escape else found[0].encode("unicode_escape").decode()
        )

    return _UNPRINTABLE.sub(escaped, text)


def place(chunk: clonegraph.Chunk) -> str:
    """`path:line`, which terminals and editors open."""
    return printable(f"{chunk.path}:{chunk.begin_line}")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def warn(message: str) -> None:
    click.echo(click.style("warning: ", fg="yellow") + printable(message, "\n"), err=True)


@contextmanager
def progress_bar() -> Iterator[clonegraph.Progress | None]:
    """A progress bar with an estimate on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    errors = console.Console(stderr=True)
    with progress.Progress(*columns, console=errors, transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def update(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                while tasks:
                    bar.remove_task(tasks.popitem()[1])
                tasks[stage] = bar.add_task(printable(stage), total=total)
            bar.update(tasks[stage], completed=done, total=total)

        yield update
