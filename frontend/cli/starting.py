"""`init`: a project's first settings, and the recipes that put clonegraph to work in it."""

from __future__ import annotations

import json
import os
import textwrap
from importlib.resources import files

import click

import clonegraph
from clonegraph.frontend.cli.options import format_option, unused_store_option
from clonegraph.frontend.terminal import printable, warn

_RECIPES = {
    "pre-commit.yaml": "Before each commit, in .pre-commit-config.yaml",
    "github.yaml": "On GitHub, in .github/workflows/clonegraph.yml",
    "gitlab.yaml": "On GitLab, in .gitlab-ci.yml",
    "mcp.json": "For a coding agent to ask, in its MCP settings, such as .mcp.json",
    "agent-hook.json": "Before a coding agent writes a file, as in .claude/settings.json",
}
_PLACEHOLDERS = (
    "CLONEGRAPH_URL, OWNER and COMMIT stand for where you got clonegraph, and its version."
)


@click.command()
@click.argument("path", default=".")
@click.option("--force", is_flag=True, help="Write clonegraph.toml even if there are settings.")
@click.option("--recipes", "only_recipes", is_flag=True, help="Only print the recipes.")
@format_option()
@unused_store_option
def init(path: str, force: bool, only_recipes: bool, output_format: str) -> None:
    """Write a commented clonegraph.toml, and print recipes for hooks, CI and agents.

    It carries over what it can of the folder's jscpd settings, and names the rest.
    """
    report = None if only_recipes else clonegraph.init(path, force=force)
    for warning in report.warnings if report else ():
        warn(warning)
    folder = files("clonegraph.frontend.cli") / "recipes"
    recipes = {name: (folder / name).read_text(encoding="utf-8") for name in _RECIPES}
    if output_format == "json":
        by_name = {name.partition(".")[0]: text for name, text in recipes.items()}
        click.echo(json.dumps((report.to_json() if report else {}) | {"recipes": by_name}))
        return
    if report is not None:
        carried = f", with {', '.join(report.carried)} from jscpd" if report.carried else ""
        click.echo(printable(f"Wrote {os.path.relpath(report.file)}{carried}.") + "\n")
    for name, title in _RECIPES.items():
        click.echo(f"{click.style(title, bold=True)}:\n\n{textwrap.indent(recipes[name], '    ')}")
    click.echo(_PLACEHOLDERS)
