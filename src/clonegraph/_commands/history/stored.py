"""The files that differ between two stored bundles."""

from collections.abc import Sequence

from clonegraph._commands.history.comparison import FileChanges
from clonegraph._commands.history.skips import merge_skips
from clonegraph._commands.history.working_tree import skips_beside
from clonegraph._core.bundles import StoredBundle
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.current import current_layer
from clonegraph._store.store import Snapshot


def stored_changes(
    view: Snapshot, old: StoredBundle, new: StoredBundle, *, as_indexed: bool = False
) -> FileChanges:
    layers = [current_layer(view, old), current_layer(view, new)]
    if as_indexed:
        layers = [layer.as_indexed() for layer in layers]
    paths = (file.path for layer in layers for file in layer.files)
    skipped = merge_skips(skips_beside(*layers), skips_beside(*layers[::-1]), paths)
    versions = [{(file.path, file.key) for file in layer.files} for layer in layers]
    unchanged = {path for path, _ in versions[0] & versions[1]}
    left_out = unchanged | {skip.path for skip in skipped}
    before, after = ([f for f in layer.files if f.path not in left_out] for layer in layers)

    def holders(copies: Sequence[ChunkRef]) -> list[File]:
        hashes = {found for copy in copies for found in copy.hashes(("lexical", "canonical"))}
        files = dict.fromkeys(chunk.file for chunk in layers[0].with_hashes(sorted(hashes)))
        return [file for file in files if file.path in unchanged]

    return FileChanges(before, after, holders, skipped)
