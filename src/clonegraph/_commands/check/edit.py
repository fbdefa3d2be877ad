"""`check_edit`: checking a file as an agent is about to write it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Unpack

from clonegraph._core.settings import Settings
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._store.store import Store

if TYPE_CHECKING:
    from clonegraph._commands.check.policy import Overrides
    from clonegraph._commands.check.results import CheckReport


def check_edit(
    store: Store,
    path: str | os.PathLike[str],
    content: str | bytes,
    *,
    settings: Settings | None = None,
    **overrides: Unpack[Overrides],
) -> CheckReport:
    """The duplication and drift that writing this content to a file would add. It has no hints.

    What the file duplicated before is no finding. A file that holds no code, or that indexing
    would leave out, is only listed as skipped.
    """
    shared_workers(store, settings or Settings()).start()
    # A hook's run is mostly imports, so the worker does its own during these.
    from clonegraph._commands.check.edit_run import EditRun, draft_of
    from clonegraph._commands.check.run import Request, run_check

    request = Request(store, [draft_of(path, content, None)], None, "bundle", settings, overrides)
    return run_check(request, EditRun)
