"""The command line. Each command is a thin call into the public API."""

import errno
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

import clonegraph
from clonegraph.errors import ClonegraphError, ConformanceError
from clonegraph.frontend.cli.options import remember_store
from clonegraph.frontend.terminal import printable, warn

# For each command, its module here and its function. Only the command that runs is imported.
COMMANDS = {
    "init": "starting:init",
    "index": "indexing:index",
    "import": "importing:import_bundle",
    "duplicates": "clones:duplicates",
    "scan": "clones:scan",
    "find": "lookup:find",
    "chunks": "lookup:chunks",
    "moves": "history:moves",
    "history": "history:history",
    "unpatched": "fixes:unpatched",
    "origin": "fixes:origin",
    "trend": "trend:trend",
    "check": "gate:check",
    "allow": "gate:allow",
    "group": "grouping:group",
    "link": "linking:link",
    "sparql": "rdf:sparql",
    "validate": "rdf:validate",
    "export": "rdf:export",
    "publish": "rdf:publish",
    "bundles": "upkeep:bundles",
    "remove": "upkeep:remove",
    "verify": "upkeep:verify",
    "rebuild": "upkeep:rebuild",
    "backup": "upkeep:backup",
    "restore": "upkeep:restore",
    "serve": "serving:serve",
    "hook": "hook:hook",
    "lsp": "serving:lsp",
}
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), function)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _unwinding_on_interrupt():
                return super().invoke(ctx)
        except ClonegraphError as error:
            _complain(str(error))
            ctx.exit(1 if isinstance(error, ConformanceError) else 2)
        except KeyboardInterrupt:
            _complain("interrupted")
            ctx.exit(_INTERRUPTED)
        except OSError as error:
            # Python flushes standard output again on exit, and would report the failure twice.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno == errno.EPIPE:
                ctx.exit(_BROKEN_PIPE)
            _complain(str(error))
            ctx.exit(2)


@contextmanager
def _unwinding_on_interrupt() -> Iterator[None]:
    """While a command runs, Ctrl-C lets it clear up. Before and after, it ends the process."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:  # it is ignored, or someone else's
        yield
        return
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if interrupted:  # an extension module that was being imported makes it an ImportError
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


class _Warnings(logging.Handler):
    """Prints the warnings that belong to no result, such as those of a store's upgrade."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def _complain(message: str) -> None:
    click.echo(click.style("error: ", fg="red") + printable(message, "\n"), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(clonegraph.__version__, prog_name="clonegraph")
@click.option("--store", metavar="DIR", expose_value=False, callback=remember_store, hidden=True)
def cli() -> None:
    """Find where else a function is: here, in other repositories, and in their history.

    Exit status: 0 done, 1 a gate or a validation failed, 2 bad usage or input.
    """


def main() -> None:
    # numpy would start a thread for each core, and nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind on SIGTERM as on Ctrl-C, so that temporary clones and workers are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    log = logging.getLogger("clonegraph")
    log.addHandler(_Warnings())
    log.propagate = False
    cli(prog_name="clonegraph", color=False if os.environ.get("NO_COLOR") else None)
