"""The `clonegraph` program, and `python -m clonegraph`."""

import signal


def main() -> None:
    # Until a command runs there is nothing to clear away, so Ctrl-C may simply end the process.
    # Python's own handler would print a traceback from whichever import it interrupted.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from clonegraph._core.collector import collect_rarely

    collect_rarely()
    from clonegraph.frontend import cli

    cli.main()


if __name__ == "__main__":
    main()
