"""A clone detector that remembers: named functions, many repositories, history, an open graph.

The names in `__init__.pyi`, with `clonegraph.model`, `clonegraph.protocols` and
`clonegraph.errors`, are the public API. Each is imported when it is first used, which keeps the
command line quick to start.
"""

import lazy_loader as _lazy_loader

__version__ = "0.1.0"
_load, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__:
        import clonegraph._core.posix  # noqa: F401  (on Windows, this raises a clear error)
    return _load(name)
