"""Filling the next generation of the graph."""

import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyoxigraph

from clonegraph._store import generations
from clonegraph.model import Triple

# Oxigraph sorts a bulk load in memory, so this bounds the memory of a run of any size.
_BATCH_TRIPLES = 80_000
# Below this, a transaction is quicker than writing and ingesting tables.
_BULK_TRIPLES = 5_000
_SUBJECTS_PER_DELETE = 2_000
# A bulk load writes compressed tables, at 80 to 100 bytes a triple. When RocksDB later merges a
# small write into them, it writes them uncompressed, at about 160.
_MAX_BYTES_PER_TRIPLE = 105
_SLACK_BYTES = 100_000
# Compressing takes a second for each 100,000. A larger graph is merged in its first load anyway.
_MAX_TRIPLES_TO_COMPRESS = 200_000


class GraphUpdate:
    """Generation `number`, as a copy of `base` or from nothing. It loads on a thread of its own."""

    def __init__(self, directory: Path, number: int, base: int | None) -> None:
        self.number = number
        self._directory = directory
        self._path = generations.generation_path(directory, number)
        self._base = base
        self._graph: pyoxigraph.Store | None = None
        self._lines: list[str] = []
        self._buffered = 0
        self._loader = ThreadPoolExecutor(1)
        self._running: Future[None] | None = None

    def start(self) -> None:
        self._enqueue(self._open)

    def add(self, triples: Sequence[Triple]) -> None:
        self._lines.append(_n_triples(triples))
        self._buffered += len(triples)
        if self._buffered >= _BATCH_TRIPLES:
            self._load_buffer()

    def remove(self, triples: Collection[Triple]) -> None:
        if triples:
            self._update(f"DELETE DATA {{ {_n_triples(triples)} }}")

    def remove_subjects(self, subjects: Sequence[str]) -> None:
        for start in range(0, len(subjects), _SUBJECTS_PER_DELETE):
            values = " ".join(subjects[start : start + _SUBJECTS_PER_DELETE])
            self._update(f"DELETE {{ ?s ?p ?o }} WHERE {{ VALUES ?s {{ {values} }} ?s ?p ?o }}")

    def compress(self, triples: int) -> None:
        """Rewrite a small graph, of about this many triples, if merges left it uncompressed."""
        if self._base and triples <= _MAX_TRIPLES_TO_COMPRESS:
            self._load_buffer()
            self._enqueue(lambda: self._compress(triples * _MAX_BYTES_PER_TRIPLE + _SLACK_BYTES))

    def finish(self, base_manifest: generations.Manifest) -> generations.Manifest:
        """Close the generation, and return its manifest."""
        self._load_buffer()
        self._enqueue(self._flush)
        self._wait()
        self.close()
        return generations.seal(self._path, base_manifest if self._base else {})

    def close(self) -> None:
        self._loader.shutdown()
        self._graph = None  # it has no `close`: dropping the last reference does that

    def _flush(self) -> None:
        if self._graph is not None or not self._path.exists():
            self._open().flush()

    def _update(self, request: str) -> None:
        self._load_buffer()
        self._enqueue(lambda: self._open().update(request))

    def _load_buffer(self) -> None:
        if self._buffered:
            bulk = self._buffered >= _BULK_TRIPLES
            document = "".join(self._lines).encode()
            self._lines, self._buffered = [], 0
            self._enqueue(lambda: self._load(document, bulk))

    def _load(self, document: bytes, bulk: bool) -> None:
        if bulk:
            self._open().bulk_load(document, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
        else:
            self._open().load(document, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)

    def _compress(self, max_bytes: int) -> None:
        self._open().flush()
        self._graph = None  # which ends the merges that are under way
        if sum(table.stat().st_size for table in self._path.glob("*.sst")) > max_bytes:
            document = pyoxigraph.Store.read_only(str(self._path)).dump(
                format=pyoxigraph.RdfFormat.N_TRIPLES, from_graph=pyoxigraph.DefaultGraph()
            )
            shutil.rmtree(self._path)
            self._base = None
            self._load(document or b"", bulk=True)

    def _enqueue(self, step: Callable[[], object]) -> None:
        def run() -> None:
            step()  # the future must not keep what it returns, which may be the open graph

        self._wait()
        self._running = self._loader.submit(run)

    def _wait(self) -> None:
        if self._running is not None:
            with self._translating_errors():
                self._running.result()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:
            if "corrupt" in str(error).lower():
                raise generations.damaged(self._directory, error) from error
            raise OSError(str(error)) from error

    def _open(self) -> pyoxigraph.Store:
        if self._graph is None:
            self._path.parent.mkdir(exist_ok=True)
            if self._base:
                base = generations.generation_path(self._directory, self._base)
                pyoxigraph.Store.read_only(str(base)).backup(self._path)
            self._graph = pyoxigraph.Store(self._path)
        return self._graph


def _n_triples(triples: Collection[Triple]) -> str:
    return " .\n".join(map(" ".join, triples)) + " .\n" if triples else ""
