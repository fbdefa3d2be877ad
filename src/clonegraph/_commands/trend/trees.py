"""The files of one commit after another, reading only what differs from the one before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

from clonegraph._analysis.reading import FileReader
from clonegraph._core.bundles import Commit
from clonegraph._core.chunks import Analysis, ContentKey, File
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._sources.git import Repository
from clonegraph._sources.listing import Listing


def successive_trees(
    repository: Repository, commits: Sequence[Commit], reader: FileReader, settings: Settings
) -> Iterator[list[File | Skip]]:
    """Each commit's files, in order of path. An unchanged file stays the same object.

    An analysis is kept for as long as this commit or a later one has its content.
    """
    steps = [(Listing(()), repository.listing(commits[0], settings))]
    steps += (repository.differences(old, new, settings) for old, new in pairwise(commits))
    to_come = Counter(source.signature for _, new in steps for source in new.files)
    analyses: dict[ContentKey, Analysis | Failure] = {}
    awaited: dict[ContentKey, str | None] = {}  # with the blob that has the content
    reader = replace(reader, cache=analyses)
    tree: dict[str, File | Skip] = {}
    for old, new in steps:
        for path in [file.path for file in old.files] + [skip.path for skip in old.skipped]:
            tree.pop(path, None)
        tree |= {skip.path: skip for skip in new.skipped}
        for source, entry in zip(new.files, reader.read(new.files, settings), strict=True):
            tree[source.path] = entry
            to_come[source.signature] -= 1
            if isinstance(entry, File):
                awaited[entry.key] = source.signature
        held = {entry.key for entry in tree.values() if isinstance(entry, File)}
        for key in [key for key, blob in awaited.items() if not (to_come[blob] or key in held)]:
            del analyses[key], awaited[key]
        yield [entry for _, entry in sorted(tree.items())]


def one_ahead(trees: Iterator[list[File | Skip]]) -> Iterator[list[File | Skip]]:
    """Workers analyse the next commit's files while this process matches the last one's."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, trees, None)
        while (tree := coming.result()) is not None:
            coming = thread.submit(next, trees, None)
            yield tree
