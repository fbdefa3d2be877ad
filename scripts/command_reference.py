"""Write docs/commands.md from the commands' own `--help`."""

from pathlib import Path

import click

from clonegraph.frontend.cli import COMMANDS, cli

PAGE = Path(__file__).resolve().parents[1] / "docs/commands.md"
INTRODUCTION = """\
# Commands

This page is generated from `--help`.

Standard output holds only the result, and `--format json` prints it as one document. Progress and
warnings go to standard error. Exit status 0 means done, clones or not; 1 that a gate or a
validation failed; 2 bad usage or input, with a message that names the cause. Flags win over
[settings](settings.md).
"""


def reference():
    root = click.Context(cli, info_name="clonegraph", terminal_width=96, **cli.context_settings)
    sections = [INTRODUCTION]
    for name in COMMANDS:
        context = click.Context(cli.get_command(root, name), root, name)
        sections.append(f"## {name}\n\n```text\n{context.get_help()}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
