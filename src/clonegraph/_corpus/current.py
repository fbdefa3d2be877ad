"""The bundles as one question sees them: each working tree as it is on disk now."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef, File, Hash
from clonegraph._core.results import Chunk
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.homes import bundle_at, place_of
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.shared_workers import shared_workers
from clonegraph._corpus.stored_layer import StoredLayer, open_bundles, stored_layer
from clonegraph._corpus.workspace import workspace_of
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.store import Snapshot, Store, require_current_scheme, snapshot
from clonegraph.errors import InputError, StoreError

T = TypeVar("T")

_MOST_FOLDERS = 25  # besides the question's own, since each is listed for every question
_MANY_CHANGED_FILES = 100


@contextmanager
def open_current(store: Store | Endpoint, path: str | None = None) -> Iterator[BundleLayer]:
    """All the bundles of a store or a server, for a question about a path or the current folder."""
    if isinstance(store, Endpoint):
        with open_bundles(store) as layer:
            yield layer
    else:
        with snapshot(store) as view:
            yield CurrentLayer(view, place_of(path))


class CurrentLayer(BundleLayer):
    """Stored bundles under the changes of their workspaces. It lasts for one question.

    Each folder is compared once, when it is first needed, so that an answer is of one moment.
    """

    def __init__(self, view: Snapshot, place: Path | None) -> None:
        self._view, self._place, self._settings = view, place, Settings()
        self.here = here = bundle_at(stored_layer(view, view.bundles.values()), place)
        super().__init__([here if here and b.id == here.id else b for b in view.bundles.values()])
        self._changes: dict[str, Layer | None] = {}
        self._warnings: list[str] = []
        self._for_functions = False

    def read_with(self, settings: Settings) -> "CurrentLayer":
        """Analyse changed files with these settings' workers and time limit."""
        self._settings = settings
        return self

    def for_functions(self) -> "CurrentLayer":
        """Another layer, which is ready sooner after a save. Its classes and files may lack their
        semantic hashes."""
        layer = CurrentLayer(self._view, self._place)
        layer._for_functions = True
        return layer

    def as_indexed(self) -> "CurrentLayer":
        """Pass over what has changed on disk, as the graph does."""
        self._changes |= dict.fromkeys(self._by_name)
        return self

    def only(self, *names: str) -> "CurrentLayer":
        narrowed = copy(self)  # it shares the changes and the warnings
        BundleLayer.__init__(narrowed, [self._by_name[name] for name in sorted(set(names))])
        for cached in ("files", "skipped", "corpus"):
            vars(narrowed).pop(cached, None)
        return narrowed

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._warnings))

    def chosen_by_place(self, bundle: StoredBundle) -> StoredBundle:
        if not bundle.is_working_tree:
            self._warnings.append(
                f"{bundle.name} is a revision, so the answer may be stale for the files on disk:"
                f" run `clonegraph index {bundle.origin}`"
            )
        return bundle

    @property
    def stored(self) -> StoredLayer:
        return stored_layer(self._view, self.bundles)

    def changes(self, name: str) -> Layer | None:
        """What changed in a bundle's folder. None if it has none, or that cannot be read."""
        if name not in self._changes:
            self._changes[name] = self._compare(self._by_name[name])
        return self._changes[name]

    def _compare(self, bundle: StoredBundle) -> Layer | None:
        if not bundle.is_working_tree:
            return None
        try:
            require_current_scheme(self._view)
            if (workspace := workspace_of(self._view, bundle)) is None:
                raise InputError(
                    f"{bundle.origin} is gone: run `clonegraph index` on its new place"
                )
            workers = shared_workers(self._view.store, self._settings)
            changes = workspace.changes(self._view, workers, for_functions=self._for_functions)
        except (InputError, StoreError) as error:
            self._warnings.append(
                f"{bundle.name} was searched as indexed, and may be stale: {error}"
            )
            return None
        if len(changes.files) > _MANY_CHANGED_FILES:
            self._warnings.append(
                f"{len(changes.files):,} files changed since {bundle.name} was indexed: run"
                " `clonegraph index` again for quicker answers"
            )
        return changes

    @property
    def overlays(self) -> tuple[Layer, ...]:
        """The layers of changes that are not empty. Each is the same object while it holds."""
        trees = [bundle for bundle in self.bundles if bundle.is_working_tree]
        others = [b for b in trees if b is not self.here and b.name not in self._changes]
        if len(others) > _MOST_FOLDERS:
            self._changes |= dict.fromkeys(bundle.name for bundle in others)
            self._warnings.append(
                f"{len(others):,} other working trees were searched as indexed, and may be stale:"
                " run `clonegraph index` on those that changed"
            )
        changes = (self.changes(bundle.name) for bundle in trees)
        return tuple(layer for layer in changes if layer and (layer.files or layer.hides))

    def without_vectors(self) -> tuple[str, ...]:
        """A warning for level `embedding`, if any file changed."""
        if not any(layer.files for layer in self.overlays):
            return ()
        return (
            "functions that changed since indexing have no vectors, and were compared up to level"
            " near: run `clonegraph index --embed`",
        )

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus([*self.overlays, self.stored], skips=lambda: self.skipped)

    @cached_property
    def files(self) -> list[File]:
        return self.corpus.files

    @cached_property
    def skipped(self) -> list[Skip]:
        return [
            skip
            for bundle in self.bundles
            for skip in (self.changes(bundle.name) or self.only(bundle.name).stored).skipped
        ]

    def file(self, bundle: str, path: str) -> File | None:
        return self.only(bundle).corpus.file(bundle, path)

    def versions(self, chunk: Chunk) -> Iterator[File | None]:
        """The file that an answer's chunk most likely came from, which needs no look at its folder,
        and then that file as it is now."""
        if chunk.chunk_idx is not None:
            yield self.only(chunk.bundle).stored.file(chunk.bundle, chunk.path)
        elif workspace := workspace_of(self._view, self._by_name[chunk.bundle]):
            yield workspace.last_seen(chunk.path)
        yield self.file(chunk.bundle, chunk.path)

    def paths(self, bundle: str) -> list[str]:
        return [file.path for file in self.only(bundle).files]

    def with_hashes(self, hashes: Sequence[Hash]) -> list[ChunkRef]:
        return self.corpus.with_hashes(hashes)

    def _chunk_at(self, bundle: StoredBundle, chunk_idx: int) -> ChunkRef:
        """The number is from the last index run, so follow its chunk into the edited file."""
        old = self.only(bundle.name).stored.chunk_at(bundle.name, chunk_idx)
        file = self.file(bundle.name, old.file.path)
        if file is old.file:
            return old
        before, now = (
            [c for c in side.chunks if c.full_name == old.full_name] if side else []
            for side in (old.file, file)
        )
        if len(before) == len(now):
            return now[before.index(old)]
        if unedited := [chunk for chunk in now if chunk.fragment.lexical == old.fragment.lexical]:
            return unedited[0]
        raise InputError(
            f"chunk_idx {chunk_idx} was {old.qualified_name} in {old.file.path}, which has been"
            " deleted or renamed since: give a path with a line or symbol"
        )

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._view.remember((key, self.overlays), make, self.bundles)


def current_layer(view: Snapshot, *bundles: StoredBundle) -> CurrentLayer:
    """These bundles, for a question from the current folder."""
    return CurrentLayer(view, naming.located()).only(*(bundle.name for bundle in bundles))
