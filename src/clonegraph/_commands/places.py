"""From paths and chunks to what is there now: what a server needs around its answers."""

import hashlib
import os
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from clonegraph._commands.browse import Bundle, list_bundles
from clonegraph._commands.check.wording import clipped, signature
from clonegraph._core import bundles as naming
from clonegraph._core.chunks import File
from clonegraph._core.results import Chunk, Result
from clonegraph._corpus.current import CurrentLayer
from clonegraph._corpus.homes import not_indexed
from clonegraph._sources.checkouts import checkout_around
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import InputError
from clonegraph.model import SourceText

_PREVIEW_LINES = 6
_LONGEST_LINE = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class Place(Result):
    """What a path belongs to. In a linked worktree, the bundle's `origin` is that worktree."""

    bundle: Bundle | None
    checkout: str | None  # the top of the git checkout around it
    problem: str | None  # that the checkout has no index, and what to run


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview(Result):
    signature: str  # empty for a file or a block
    first_lines: str


def locate(store: Store, path: str | os.PathLike[str] = os.curdir) -> Place:
    """The bundle and the checkout that hold a path, which need not exist."""
    place = naming.located(os.fspath(path))
    with snapshot(store) as view:
        here = CurrentLayer(view, place).here
    checkout = checkout_around(place)
    listed = list_bundles(store).bundles if here else ()
    bundle = next((b for b in listed if here and b.name == here.name), None)
    return Place(
        bundle=replace(bundle, origin=here.origin) if bundle and here else None,
        checkout=str(checkout.top) if checkout else None,
        problem=not_indexed(checkout.main or checkout.top) if checkout and not bundle else None,
    )


def graph_warnings(store: Store) -> tuple[str, ...]:
    """Whether the graph, which is as it was indexed, is behind the current folder's files."""
    with snapshot(store) as view:
        layer = CurrentLayer(view, naming.located())
        if layer.here is None or (changes := layer.changes(layer.here.name)) is None:
            return ()
        paths = {file.path for file in changes.files}
        paths.update(hidden[1] for hidden in changes.hides if isinstance(hidden, tuple))
    if not paths:
        return ()
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return (
        f"the graph of {layer.here.name} is stale, as {min(paths)}{more} changed since indexing:"
        f" run `clonegraph index {layer.here.origin}`",
    )


def previews(store: Store, chunks: Iterable[Chunk]) -> dict[Chunk, Preview]:
    """The signature and first lines of each chunk of an answer, unless that code is gone."""
    found = {}
    text_of = cache(_text_of)
    with snapshot(store) as view:
        layer = CurrentLayer(view, naming.located()).for_functions()  # exact hashes are enough
        names = {bundle.name for bundle in layer.bundles}
        for chunk in (chunk for chunk in chunks if chunk.bundle in names):
            for file in filter(None, layer.versions(chunk)):
                if preview := _preview(file, *text_of(file), chunk):
                    found[chunk] = preview
                    break
    return found


def _text_of(file: File) -> tuple[bytes, list[str]]:
    try:
        content = file.read()
    except InputError:  # it has changed since
        content = b""
    return content, SourceText(content).text.split("\n")


def _preview(file: File, content: bytes, lines: list[str], chunk: Chunk) -> Preview | None:
    if hashlib.sha256(content[chunk.begin_byte : chunk.end_byte]).hexdigest() != chunk.hashes.exact:
        return None
    same = (c for c in file.chunks if c.fragment.exact == chunk.hashes.exact)
    own = next((c for c in same if c.fragment.kind == chunk.kind), None)
    last = min(chunk.end_line, chunk.begin_line + _PREVIEW_LINES - 1)
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines[chunk.begin_line - 1 : last]))
    return Preview(
        signature=signature(own) if own else "",
        first_lines="\n".join(clipped(line, _LONGEST_LINE) for line in text.split("\n")),
    )
