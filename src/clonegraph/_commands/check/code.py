"""Checking code, saved or not, against the bundles of a store."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from clonegraph._commands.check import drafts
from clonegraph._commands.check.drafts import Draft
from clonegraph._commands.check.policy import Overrides
from clonegraph._commands.check.results import CheckReport
from clonegraph._commands.check.run import Request, run_check
from clonegraph._core.results import Scope
from clonegraph._core.settings import Settings
from clonegraph._store.store import Store
from clonegraph.errors import InputError


def check_code(
    store: Store,
    code: str | bytes,
    *,
    language: str | None = None,
    path: str | None = None,
    whole_file: bool = False,
    bundle: str | None = None,
    scope: Scope = "bundle",
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """Whether unsaved code exists already: a function, a bare method, or a whole file.

    `path` is where it will go, and is never opened. The code replaces the chunks of the same
    names there, or with `whole_file` all of them. Without `settings`, the project's own apply.
    """
    drafts.require_path(path or "")
    content = drafts.encoded(code)
    draft = Draft(content=content, path=path or None, language=language, whole_file=whole_file)
    return run_check(Request(store, [draft], bundle, scope, settings, overrides))


def check_files(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    *,
    language: str | None = None,
    bundle: str | None = None,
    scope: Scope = "bundle",
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """As `check_code`, for saved files. Each stands in for its own stored version."""
    typed = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not typed:
        raise InputError("there is nothing to check: name a file")
    most_bytes = (settings or Settings.load(typed[0], ".")).max_file_size
    read = {d.path: d for d in (drafts.read_draft(path, language, most_bytes) for path in typed)}
    folder = Path(os.path.realpath(typed[0])).parent
    return run_check(
        Request(store, list(read.values()), bundle, scope, settings, overrides, folder)
    )
