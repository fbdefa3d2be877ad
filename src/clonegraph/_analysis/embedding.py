"""Embedding in memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from clonegraph._analysis.embedding_models import Model
from clonegraph._analysis.embedding_text import function_text
from clonegraph._analysis.workers import available_cores
from clonegraph._core.results import Progress
from clonegraph._core.tokens import FileTokens
from clonegraph._match.vectors import Vectors
from clonegraph.model import Fragment

_TEXTS_AHEAD = 8  # for each thread: enough to pass one long text


def fresh_vectors(
    model: Model,
    fragments: Iterable[tuple[FileTokens, Fragment]],
    progress: Progress | None = None,
    jobs: int | None = None,
) -> Vectors:
    """The vectors of the functions among some fragments of code."""
    texts = {
        fragment.lexical: text
        for sketch, fragment in fragments
        if (text := function_text(sketch, fragment)) is not None
    }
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
