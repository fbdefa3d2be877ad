"""Indexing checkouts in the background, on first use and after their files change."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Self

from clonegraph._commands.index.index import index
from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.settings import Settings
from clonegraph._corpus.current import CurrentLayer
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._corpus.stored_layer import stored_layer
from clonegraph._sources.checkouts import checkout_around
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import ClonegraphError, UnavailableError

# Answers follow edits at once through the workspace, so the store can wait until they pause.
_QUIET_SECONDS = 3
_RETRY_SECONDS = 5
_WAKE_MILLISECONDS = 500
_SECONDS_TO_STOP = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Indexing:
    """A checkout that has no index yet: how far its first run is, or why that failed."""

    folder: str
    done: int = 0
    total: int | None = None  # files, once they are listed
    error: str | None = None

    @property
    def message(self) -> str:
        if self.error is not None:
            return f"{self.folder} could not be indexed: {self.error}"
        share = f" ({self.done:,} of {self.total:,} files)" if self.total else ""
        return f"{self.folder} is being indexed{share}"


class Indexer:
    """Indexes git checkouts on first use, and again when their files change. Threads may share it.

    It never indexes a folder that is in no checkout, nor the home folder. `on_change` is called,
    on another thread, whenever questions about a followed checkout may have new answers.
    """

    def __init__(self, store: Store, on_change: Callable[[], object] = lambda: None) -> None:
        self._store, self._on_change = store, on_change
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._followers: dict[Path, _Follower] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop watching. A run that is under way is abandoned, and leaves the store as it was."""
        self._stop.set()
        for follower in list(self._followers.values()):
            follower.join(_SECONDS_TO_STOP)

    def follow(self, path: str | os.PathLike[str] = os.curdir) -> Indexing | None:
        """Keep the checkout around a path indexed. It does not wait, and may be called often.

        None means that there is nothing to wait for: the path has an index, or is in no checkout.
        """
        place = naming.located(os.fspath(path))
        with snapshot(self._store) as view:
            here, stored = CurrentLayer(view, place).here, view.bundles
        if here is not None and here.is_working_tree:
            folder = Path(stored[here.id].origin)  # for a linked worktree, the one that was indexed
        elif checkout := checkout_around(place):
            folder = (checkout_around(checkout.main) or checkout).top
        else:
            return None
        if checkout_around(folder) is None:
            return None
        is_indexed = _bundle_of(stored.values(), folder) is not None
        with self._lock:
            follower = self._followers.get(folder)
            if not self._stop.is_set() and (follower is None or follower.may_be_replaced()):
                follower = _Follower(self._store, folder, self._stop, self._on_change)
                self._followers[folder] = follower
                follower.start()
        return None if is_indexed or follower is None else follower.indexing


class _StoppedError(Exception):
    pass


class _Follower(threading.Thread):
    """Indexes one folder if need be, and then watches it until its bundle is removed."""

    def __init__(
        self, store: Store, folder: Path, stop: threading.Event, on_change: Callable[[], object]
    ) -> None:
        super().__init__(name=f"clonegraph: {folder}", daemon=True)
        self._store, self._folder, self._stopping = store, folder, stop
        self._on_change = on_change
        self._failed_at = float("-inf")
        self.indexing = Indexing(folder=printable_path(str(folder)))

    def may_be_replaced(self) -> bool:
        return not self.is_alive() and time.monotonic() - self._failed_at > _RETRY_SECONDS

    def run(self) -> None:
        try:
            if self._bundle() is None:
                self._index(None)
            self._watch()
        except _StoppedError:
            pass
        except Exception as error:  # whoever waits must hear of it, whatever it is
            self._failed_at = time.monotonic()
            self.indexing = replace(self.indexing, error=str(error) or repr(error))
            if not isinstance(error, ClonegraphError | OSError):
                raise

    def _bundle(self) -> StoredBundle | None:
        with snapshot(self._store) as view:
            return _bundle_of(view.bundles.values(), self._folder)

    def _index(self, bundle: StoredBundle | None) -> None:
        settings = Settings.load(self._folder)
        if bundle is None:
            with snapshot(self._store) as view:
                name = _free_name(view.bundles.values(), self._folder)
        else:  # the same files are chosen as the workspace chooses, by the flags of that run
            name, settings = bundle.name, replace(settings, **json.loads(bundle.selection))
        index(self._store, self._folder, name=name, settings=settings, progress=self._progress)
        self._on_change()

    def _progress(self, _stage: str, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise _StoppedError
        if total is not None and self.indexing.total in (None, total):
            self.indexing = replace(self.indexing, done=max(done, self.indexing.done), total=total)

    def _watch(self) -> None:
        import watchfiles

        git_folder = f"{self._folder}/.git/"
        events = watchfiles.watch(
            self._folder,
            watch_filter=lambda _, path: not path.startswith(git_folder),
            stop_event=self._stopping,
            rust_timeout=_WAKE_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        last: Layer | None = None
        due: float | None = 0.0  # what changed before the watch began is due at once
        for changed in events:
            if not changed and (due is None or time.monotonic() < due):
                continue
            if (bundle := self._bundle()) is None:
                return
            if changed:  # one for the files that changed, and one for a question meanwhile
                shared_workers(self._store, Settings()).start(2)
            changes = self._changes(bundle)
            if changed and changes is not last:
                due, last = time.monotonic() + _QUIET_SECONDS, changes
                self._on_change()
            elif due is not None and time.monotonic() >= due:
                if changes and (changes.files or changes.hides) and not self._has_vectors(bundle):
                    self._index(bundle)
                self._prepare(bundle.name)
                due = None

    def _changes(self, bundle: StoredBundle) -> Layer | None:
        """Comparing now also saves the next question the parsing."""
        with snapshot(self._store) as view:
            return CurrentLayer(view, self._folder).changes(bundle.name)

    def _prepare(self, name: str) -> None:
        """Build the indexes that a check needs, so that none waits for them."""
        with snapshot(self._store) as view:
            layer = stored_layer(view, [view.bundle(name)])
            layer.near_search(set())
            layer.block_search(set())
            layer.index.count_callers("")
            layer.idioms.rarity(())

    def _has_vectors(self, bundle: StoredBundle) -> bool:
        """Indexing without the model would leave a bundle that level `embedding` refuses."""
        from clonegraph._store.stored_vectors import complete_model

        with snapshot(self._store) as view, suppress(UnavailableError):
            return complete_model(view, [bundle], None).identity is not None
        return False


def _bundle_of(bundles: Collection[StoredBundle], folder: Path) -> StoredBundle | None:
    origin = printable_path(str(folder))
    return next((b for b in bundles if b.is_working_tree and b.origin == origin), None)


def _free_name(bundles: Collection[StoredBundle], folder: Path) -> str:
    """The name of the folder's stored revisions, else its own, numbered if another has that."""
    origin, name = printable_path(str(folder)), printable_path(folder.name)
    taken = {b.name for b in bundles} | {b.repository for b in bundles if b.origin != origin}
    for bundle in bundles:
        if bundle.origin == origin and bundle.repository not in taken:
            return bundle.repository
    numbered = (name if n == 1 else f"{name}-{n}" for n in count(1))
    return next(free for free in numbered if free not in taken)
