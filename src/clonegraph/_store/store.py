"""The handle on a store, and consistent views of it."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

from clonegraph._core.bundles import StoredBundle
from clonegraph._core.plugins import chunker
from clonegraph._core.store_layout import default_directory
from clonegraph._store import generations
from clonegraph._store.catalog import Catalog
from clonegraph._store.connection import is_outdated, open_for_reading, store_errors
from clonegraph.errors import InputError, StoreError

if TYPE_CHECKING:
    import pyoxigraph

T = TypeVar("T")
_REMEMBERED = 64


class Store:
    """A store: `directory`, else `CLONEGRAPH_STORE`, else the user's data directory.

    Nothing is opened or made until it is needed. Threads may share one `Store`, and each call
    sees the latest complete state. Keeping one makes later calls quicker.

    A server sets `watches_files` before its first question. Linux then tells it which files of a
    working tree change, and a question no longer looks at each. A forked copy of the
    process must not use that `Store`.
    """

    def __init__(self, directory: str | os.PathLike[str] | None = None) -> None:
        chosen = default_directory() if directory is None else Path(directory)
        self.directory = Path(os.path.abspath(chosen.expanduser()))
        self.watches_files = False
        self._lock = threading.RLock()
        self._memory = _Memory(None)
        self._resources: dict[Hashable, Any] = {}
        self._thread = threading.local()  # `views`: the snapshots that this thread has open

    def __repr__(self) -> str:
        return f"Store({str(self.directory)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of open files and helper processes. The store can be used again afterwards."""
        with self._lock:
            resources, self._resources = self._resources, {}
            self._memory = _Memory(None)
        for held in resources.values():
            if hasattr(held, "close"):
                held.close()


def resource(store: Store, key: Hashable, make: Callable[[], T]) -> T:
    """Something costly to make, such as a process, kept until the store is closed."""
    with store._lock:
        if key not in store._resources:
            store._resources[key] = make()
        return cast(T, store._resources[key])


class _Key(NamedTuple):
    name: Hashable
    bundle_ids: frozenset[int] | None  # those that the value depends on. None is the whole store

    @staticmethod
    def of(name: Hashable, bundles: Iterable[StoredBundle] | None) -> "_Key":
        return _Key(name, None if bundles is None else frozenset(b.id for b in bundles))


class _Memory:
    """What stays true for as long as one state of the store is the current one."""

    def __init__(self, state: str | None, epoch: str | None = None) -> None:
        self.state = state
        self.epoch = epoch
        self.lock = threading.Lock()
        self.graph: pyoxigraph.Store | None = None
        self.kept: dict[_Key, Any] = {}
        self.recent: OrderedDict[_Key, Any] = OrderedDict()

    def inherit(self, earlier: "_Memory", bundle_ids: Set[int]) -> None:
        """Take over what was derived only from bundles that are still stored."""
        with earlier.lock:
            for own, theirs in ((self.kept, earlier.kept), (self.recent, earlier.recent)):
                for key, value in list(theirs.items()):
                    if key.bundle_ids is not None and key.bundle_ids <= bundle_ids:
                        own[key] = value


class Snapshot(Catalog):
    """One complete state of a store, for one thread. Writers neither change nor wait for it."""

    def __init__(self, store: Store, db: Connection) -> None:
        super().__init__(db)
        self.store = store
        self.generation: int = self.meta("generation", 0)
        self.scheme: str | None = self.meta("scheme")
        # A random mark of each write, since a store can be deleted and made again.
        self.state = state = self.meta("state")
        with store._lock:
            if (earlier := store._memory).state != state:
                # Within an epoch, the id of a bundle or an analysis always means the same content.
                store._memory = _Memory(state, self.meta("epoch"))
                if earlier.epoch is not None and earlier.epoch == store._memory.epoch:
                    store._memory.inherit(earlier, self.bundles.keys())
            self._memory = store._memory
        self.bundles = self.keep("bundles", lambda: self.bundles)

    @property
    def graph_path(self) -> Path | None:
        """The generation's folder, checked for damage, or None if nothing was ever stored."""
        if not self.generation:
            return None
        path = generations.generation_path(self.store.directory, self.generation)
        damage = self.keep("damage", lambda: generations.find_damage(path, self.meta("manifest")))
        if damage is not None:
            raise generations.damaged(self.store.directory, damage)
        return path

    @contextmanager
    def graph(self) -> Iterator["pyoxigraph.Store"]:
        """The graph, read-only. Consume results inside the block, on this thread."""
        import pyoxigraph

        path = self.graph_path
        try:
            with self._memory.lock:
                if self._memory.graph is None:
                    self._memory.graph = (
                        pyoxigraph.Store.read_only(str(path)) if path else pyoxigraph.Store()
                    )
            yield self._memory.graph
        except (OSError, RuntimeError) as error:
            if isinstance(error, OSError) and error.errno is not None:
                raise  # Python's own, from the block
            raise generations.damaged(self.store.directory, error) from error

    def keep(
        self, name: Hashable, make: Callable[[], T], bundles: Iterable[StoredBundle] | None = None
    ) -> T:
        """A value derived from this state, kept until the store changes. Never mutate it.

        One that depends only on some `bundles` is kept until one of those is replaced or removed.
        """
        kept, key = self._memory.kept, _Key.of(name, bundles)
        if key not in kept:
            kept[key] = make()
        return cast(T, kept[key])

    def remember(
        self, name: Hashable, make: Callable[[], T], bundles: Iterable[StoredBundle] | None = None
    ) -> T:
        """As `keep`, for answers to users' questions, of which only the most recent stay."""
        memory, key = self._memory, _Key.of(name, bundles)
        with memory.lock:
            if key in memory.recent:
                memory.recent.move_to_end(key)
                return cast(T, memory.recent[key])
        value = make()
        with memory.lock:
            memory.recent[key] = value
            if len(memory.recent) > _REMEMBERED:
                memory.recent.popitem(last=False)
        return value


@contextmanager
def snapshot(store: Store) -> Iterator[Snapshot]:
    """The store's latest complete state."""
    if not isinstance(store, Store):
        raise InputError(
            f"this needs a local store, not {store!r}: an endpoint answers only SPARQL and lookups"
            " at the hash levels"
        )
    missing = None
    while True:
        with store_errors(store.directory), ExitStack() as stack:
            db = stack.enter_context(closing(open_for_reading(store.directory)))
            if is_outdated(db):
                from clonegraph._store.upgrade import upgraded  # slow to import, and seldom needed

                stack.close()
                store = upgraded(store)
                continue
            view = Snapshot(store, db)
            if view.generation:
                path = generations.generation_path(store.directory, view.generation)
                if (descriptor := generations.lease(path)) is not None:
                    stack.callback(os.close, descriptor)
                elif missing != view.generation:
                    # A writer has just replaced it. If not, `graph_path` reports the damage.
                    missing = view.generation
                    continue
            views = vars(store._thread).setdefault("views", [])
            views.append(view)
            stack.callback(views.remove, view)
            yield view
            return


def current_snapshot(store: Store) -> AbstractContextManager[Snapshot]:
    """The snapshot that this thread has open, else a new one."""
    views = getattr(store._thread, "views", None)
    return nullcontext(views[-1]) if views else snapshot(store)


def run_with_store(store: Store, work: Callable[[Snapshot | StoreError], T]) -> T:
    """For work that can do without the store: it gets the error if the store is unusable."""
    try:
        with snapshot(store) as view:
            require_current_scheme(view)
            return work(view)
    except StoreError as error:
        return work(error)


def require_current_scheme(view: Snapshot) -> None:
    """Refuse to compare fresh hashes with stored ones of another scheme."""
    if view.bundles and view.scheme != chunker().scheme:
        raise other_scheme(view.store.directory, view.scheme)


def other_scheme(directory: Path, scheme: str | None) -> StoreError:
    return StoreError(
        f"the store {directory} has hash scheme {scheme}, and this release computes"
        f" {chunker().scheme}: run `clonegraph rebuild` to hash it again"
    )
