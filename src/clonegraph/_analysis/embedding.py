"""Embedding in memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from clonegraph._analysis.embedding_models import Model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._analysis.workers import available_cores
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Progress
from clonegraph._match.vectors import Vectors

_TEXTS_AHEAD = 8  # for each thread: enough to pass one long text


def fresh_vectors(
    model: Model, chunks: Iterable[ChunkRef], progress: Progress | None, jobs: int | None
) -> Vectors:
    """The vectors of the functions among some chunks of code."""
    texts = {chunk.fragment.lexical: text for chunk in chunks if (text := function_text(chunk))}
    return Vectors(dict(embed_each(model, texts, progress, jobs)))


def embed_each(
    model: Model, texts: Mapping[str, str], progress: Progress | None, jobs: int | None
) -> Iterator[tuple[str, bytes]]:
    """Each key with its text's vector, in order."""
    count = jobs or available_cores()
    threads = ThreadPoolExecutor(count)
    submitted = (threads.submit(model.vector, text) for text in texts.values())
    running: deque[Future[bytes]] = deque()
    try:
        for done, key in enumerate(texts):
            if progress is not None:
                progress("Embedding", done, len(texts))
            running += islice(submitted, count * _TEXTS_AHEAD - len(running))
            yield key, running.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
