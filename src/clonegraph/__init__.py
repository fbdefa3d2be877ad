"""A clone detector that remembers: named functions, many repositories, history, an open graph.

The names in `__init__.pyi`, with `clonegraph.model`, `clonegraph.protocols` and
`clonegraph.errors`, are the public API. Each is imported when it is first used, which keeps the
command line quick to start.
"""

from functools import cache as _cache

__version__ = "0.1.0"


@_cache
def _stub():
    import lazy_loader  # not at the top: the program's handling of Ctrl-C comes first

    return lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return _stub()[1]()


def __getattr__(name: str) -> object:
    load, _, names = _stub()
    if name == "__all__":
        return names
    if name in names:
        import clonegraph._core.posix  # noqa: F401  (on Windows, this raises a clear error)
    return load(name)
