"""The `hook` command: the gate, before a coding agent writes a file."""

from __future__ import annotations

import json
import sys
from typing import Any

import click

import clonegraph
from clonegraph.errors import ClonegraphError
from clonegraph.frontend.agent_calls import file_after
from clonegraph.frontend.cli.options import cache_option, store_option
from clonegraph.frontend.terminal import printable

_REFUSE = 2
_MOST_INPUT = 64 * 1024 * 1024
_MOST_LISTED = 10
_MOVING = "If you are moving this code, delete the original first."


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.exit_code = 1  # type: ignore[misc]  # 2 would refuse every call of the agent's
            raise


@click.command(cls=_Hook)
@click.option(
    "--on-duplicate",
    type=click.Choice(("warn", "block")),
    help="`block` refuses a duplicate. [default: the project's policy]",
)
@cache_option
@store_option
def hook(on_duplicate: Any, store: clonegraph.Store) -> None:
    """Check a coding agent's Write, Edit or MultiEdit call, given as JSON on standard input.

    It looks only at the duplication that the call adds. It exits 2 only to refuse the call, with
    the reason on standard error. Otherwise it prints JSON that tells the agent what exists, or
    why it could not check.
    """
    call: Any = None
    try:
        call = json.loads(sys.stdin.buffer.read(_MOST_INPUT))
        if (written := file_after(call)) is None:
            return
        report = clonegraph.check_edit(store, *written, on_duplicate=on_duplicate)
    except Exception as error:  # whatever fails here, the agent's work goes on
        is_expected = isinstance(error, ClonegraphError | OSError | ValueError)
        return _tell(call, [f"This call was not checked: {error if is_expected else repr(error)}"])
    lines = _findings(report)
    if report.blocked:
        lines = ["clonegraph refused this call, as it adds duplicated code:", *lines, _MOVING]
        click.echo("\n".join(map(printable, lines)), err=True)
        raise SystemExit(_REFUSE)
    if report.reason is not None:
        lines.append(f"This call was not fully checked: {report.reason}")
    if lines:
        _tell(call, [*lines, *report.warnings])


def _findings(report: clonegraph.CheckReport) -> list[str]:
    matches = [match for match in report.matches if not match.short]
    lines = [
        f"- {match.message}" + (f" It is `{match.signature}`." if match.signature else "")
        for match in matches[:_MOST_LISTED]
    ]
    if more := len(matches[_MOST_LISTED:]):
        lines.append(f"- and {more} more")
    return lines + [f"- {drift.message}" for drift in report.drift[:_MOST_LISTED]]


def _tell(call: object, lines: list[str]) -> None:
    """No `permissionDecision` is given, since `allow` would skip the user's own prompt."""
    text = "\n".join(map(printable, ["clonegraph:", *lines]))
    event = call.get("hook_event_name") if isinstance(call, dict) else None
    if event == "BeforeTool":  # Gemini CLI, which has no way to tell the model at this event
        answer: dict[str, object] = {"systemMessage": text}
    else:
        answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text}}
    click.echo(json.dumps(answer))
    click.echo(text, err=True)
