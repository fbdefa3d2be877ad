"""The options that commands share."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

import clonegraph
from clonegraph.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

LEVELS = ("exact", "lexical", "canonical", "near", "embedding")
SCOPES = ("bundle", "global")
_STORE = "clonegraph.store"
_NO_CACHE = "CLONEGRAPH_NO_CACHE"


def remember_store(context: click.Context, _: click.Parameter, directory: str | None) -> None:
    """Accept `--store` before the command's name too."""
    context.meta[_STORE] = directory


def _open_store(context: click.Context, _: click.Parameter, directory: str | None) -> Any:
    if directory == "":
        raise click.BadParameter("give a folder")
    return context.with_resource(clonegraph.Store(directory or context.meta.get(_STORE)))


def _store_option(*, used: bool) -> Callable[[F], F]:
    return click.option(
        "--store",
        metavar="DIR",
        callback=_open_store,
        expose_value=used,
        help="The store. [default: $CLONEGRAPH_STORE, else the user's data directory]"
        if used
        else "Accepted, as by every command. This one uses no store.",
    )


def store_option(command: F) -> F:
    """`--store`, passed as `store: clonegraph.Store`."""
    return _store_option(used=True)(command)


def unused_store_option(command: F) -> F:
    return _store_option(used=False)(command)


def _turn_cache_off(context: click.Context, _: click.Parameter, is_off: bool) -> None:
    """Through the environment, which a server's threads and its indexing processes share."""
    if is_off and os.environ.get(_NO_CACHE, "") in ("", "0"):
        os.environ[_NO_CACHE] = "1"
        context.call_on_close(lambda: os.environ.pop(_NO_CACHE, None))


def cache_option(command: F) -> F:
    return click.option(
        "--no-cache",
        is_flag=True,
        expose_value=False,
        callback=_turn_cache_off,
        help="Neither use nor keep cached analyses.",
    )(command)


def format_option(*formats: str) -> Callable[[F], F]:
    """`--format`, passed as `output_format`. The first is the default."""
    formats = formats or ("text", "json")
    choice = click.Choice(formats)
    return click.option(
        "--format", "output_format", type=choice, default=formats[0], show_default=True
    )


def _size(_context: click.Context, _: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else clonegraph.Settings.parse_size(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


def _stacked(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def reading_options(command: F) -> F:
    """Which files are read, and by how many processes. Pass their values to `settings_for`."""
    flag: dict[str, Any] = {"is_flag": True, "default": None}
    return _file_options(
        click.option("--no-ignore", **flag, help="Also read what .gitignore leaves out."),
        click.option("--include-generated", **flag, help="Also read generated files."),
        click.option("--include-minified", **flag, help="Also read minified files."),
        size="2m",
        seconds=30,
    )(command)


def search_options(command: F) -> F:
    """As `reading_options`, for a command that reads ignored and generated files anyway."""
    decorate: Callable[[F], F] = _file_options(size="32m", seconds=180)
    return decorate(command)


def _file_options(*others: Callable[[F], F], size: str, seconds: int) -> Callable[[F], F]:
    pattern: dict[str, Any] = {"metavar": "PATTERN", "multiple": True}
    return _stacked(
        click.option("--exclude", **pattern, help="Leave out paths, as in .gitignore. Repeatable."),
        click.option("--include", **pattern, help="Read only these paths. Repeatable."),
        *others,
        click.option(
            "--encoding",
            metavar="NAME",
            help="That of files that are not UTF-8. [default: a guess]",
        ),
        click.option(
            "--max-file-size",
            metavar="SIZE",
            callback=_size,
            help=f"Skip larger files. [default: {size}]",
        ),
        click.option(
            "--max-parse-seconds",
            type=float,
            metavar="S",
            help=f"Skip a file that takes more CPU time. [default: {seconds}]",
        ),
        click.option(
            "--jobs", "-j", type=int, metavar="N", help="Worker processes. [default: one a core]"
        ),
        cache_option,
    )


def threshold_option(command: F) -> F:
    return click.option(
        "--threshold",
        type=float,
        metavar="T",
        help="Least similarity, from 0 to 1. Changed names and literals can take a score under it.",
    )(command)


def min_tokens_option(command: F) -> F:
    """The least sizes, of a chunk and of a block."""
    command = click.option(
        "--min-block-tokens",
        type=int,
        metavar="N",
        help="Least size of a block. [default: 1.4 times --min-tokens]",
    )(command)
    command = click.option(
        "--blocks/--no-blocks",
        default=None,
        help="Also find repeated runs of statements. [default: blocks]",
    )(command)
    return click.option(
        "--min-tokens", type=int, metavar="N", help="Least size of a clone. [default: 50]"
    )(command)


def criteria_options(command: F) -> F:
    """What makes a clone group. Pass their values to `settings_for`."""
    return _stacked(
        click.option(
            "--level", type=click.Choice(LEVELS), help="The loosest match. [default: near]"
        ),
        min_tokens_option,
        threshold_option,
        click.option(
            "--model",
            metavar="NAME_OR_DIR",
            help="The model of level embedding: a hub name or a folder.",
        ),
    )(command)


def settings_for(*paths: str, **flags: Any) -> clonegraph.Settings:
    """The settings of the first path that has any, else the current folder's, under the flags.

    Flags are named as the fields of `Settings`. `--exclude` adds to the settings' patterns.
    """
    settings = clonegraph.Settings.load(*paths, ".")
    given = {name: value for name, value in flags.items() if value is not None and value != ()}
    if "exclude" in given:
        given["exclude"] = settings.exclude + given["exclude"]
    return dataclasses.replace(settings, **given)


def print_json(result: clonegraph.Result, **more: clonegraph.Result) -> None:
    """`more` are the results of further steps, each under its key."""
    click.echo(json.dumps(result.to_json() | {key: step.to_json() for key, step in more.items()}))
