"""The `clonegraph` program, and `python -m clonegraph`."""

import atexit
import os
import signal
import sys
from importlib import import_module
from types import ModuleType


def main() -> None:
    # Until a command runs there is nothing to clear away, so Ctrl-C may simply end the process.
    # Python's own handler would print a traceback from whichever import it interrupted.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from clonegraph._core.collector import collect_rarely

    collect_rarely()
    # A thread that returns from NumPy or a pipe would wait 5 ms for a busy one, at every call.
    sys.setswitchinterval(0.0005)
    # Beautiful Soup, which only decodes text here, spends most of its import on CSS selectors.
    _import_on_first_use("soupsieve")
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # the first to be registered is the last to run
    from clonegraph.frontend import cli

    try:
        cli.main()
    except SystemExit as end:
        statuses += [end.code] if isinstance(end.code, int) else []
        raise


def _import_on_first_use(name: str) -> None:
    """`importlib.util.LazyLoader` would load it at the next `import` statement that names it."""
    stand_in = ModuleType(name)

    def load(attribute: str) -> object:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)


def _leave(statuses: list[int]) -> None:
    """End without freeing each object and module, which is a twentieth of a short run."""
    for status in statuses:
        try:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
        except (OSError, ValueError):
            return  # Python reports it
        os._exit(status)


if __name__ == "__main__":
    main()
