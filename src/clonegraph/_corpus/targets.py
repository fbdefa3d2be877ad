"""Naming one chunk, and finding it."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from clonegraph._core import bundles as naming
from clonegraph._core.bundles import BundleIdentity
from clonegraph._core.results import HASH_LEVELS, Chunk
from clonegraph._corpus.stored_layer import ChunkSource
from clonegraph._sources.listing import printable_path
from clonegraph.errors import InputError

C = TypeVar("C", bound=Chunk)
_HASH = re.compile(r"[0-9a-fA-F]{64}")
_CANDIDATES_SHOWN = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """One chunk: by `chunk_idx`, by a hash, or by `path` with a `line` or a `symbol`.

    A path alone is its file's own chunk. A line is the innermost chunk around it.
    """

    chunk_idx: int | None = None
    hash: str | None = None
    path: str | None = None
    line: int | None = None
    symbol: str | None = None

    def __post_init__(self) -> None:
        given = [value is not None for value in (self.chunk_idx, self.hash, self.path)]
        if sum(given) != 1 or (self.path is None and (self.line, self.symbol) != (None, None)):
            raise InputError("name one chunk: give chunk_idx, or else path with line or symbol")
        if self.hash is not None:
            object.__setattr__(self, "hash", normal_hash(self.hash))

    @staticmethod
    def parse(text: "str | int | Target") -> "Target":
        """Read `PATH:LINE`, `PATH::SYMBOL`, `PATH`, a `chunk_idx` or a hash."""
        if isinstance(text, Target):
            return text
        if isinstance(text, int):
            return Target(chunk_idx=text)
        text = printable_path(os.fspath(text))
        if _HASH.fullmatch(text):
            return Target(hash=text)
        if re.fullmatch(r"-?[0-9]{1,18}", text):
            return Target(chunk_idx=int(text))
        if "::" in text:
            path, _, symbol = text.partition("::")
            return Target(path=path, symbol=symbol)
        # Compilers and grep add a column, or a last colon.
        if found := re.fullmatch(r"(.+?):([0-9]{1,18})(?::[0-9]+)?:?", text, re.DOTALL):
            return Target(path=found[1], line=int(found[2]))
        return Target(path=text)


def normal_hash(text: str) -> str:
    if not _HASH.fullmatch(text.strip()):
        raise InputError(f"{text[:80]!r} is not a hash: give the 64 hexadecimal digits of one")
    return text.strip().lower()


def resolve(source: ChunkSource, target: Target, bundle: str | None) -> Chunk:
    if target.hash is not None:
        return _first_with_hash(source, target.hash, bundle)
    if target.path is None:
        assert target.chunk_idx is not None
        return source.chunk_at(naming.current(source.bundles, bundle).name, target.chunk_idx)
    holder = None
    if bundle is None and os.path.isfile(target.path):
        holder = naming.holding(source.bundles, naming.located(target.path))
    holder = holder or naming.current(source.bundles, bundle)
    return pick(file_chunks(source, holder, target.path), target)


def file_chunks(source: ChunkSource, bundle: BundleIdentity, typed: str) -> list[Chunk]:
    """The chunks of a file, given from the current folder or from the bundle's."""
    spellings = path_spellings(typed, bundle.origin)
    for path in spellings:
        if chunks := source.file_chunks(bundle.name, path):
            return chunks
    for path in spellings:
        if (reason := source.why_skipped(bundle.name, path)) is not None:
            raise InputError(f"{path} was skipped when {bundle.name!r} was indexed: {reason}")
    raise InputError(f"{bundle.name!r} has no file {typed!r}: {_hint(source, bundle, spellings)}")


def _hint(source: ChunkSource, bundle: BundleIdentity, spellings: Sequence[str]) -> str:
    paths = source.paths(bundle.name)
    if inside := next((path for path in paths if path.startswith(f"{spellings[0]}/")), None):
        return f"that is a folder, so give a file such as {inside}"
    # An MCP client may have put a line or symbol into the path.
    name = posixpath.basename(spellings[0]).partition(":")[0].casefold()
    if alike := [path for path in paths if posixpath.basename(path).casefold() == name]:
        return f"did you mean {' or '.join(alike[:5])}?"
    return "give the path of one that it holds, or index it again if the file is new"


def path_spellings(typed: str, origin: str) -> list[str]:
    """What a typed path may be, relative to the folder `origin`, likeliest first."""
    typed = printable_path(typed)
    spellings = [posixpath.normpath(typed), posixpath.normpath(typed.replace("\\", "/"))]
    place = naming.located(typed)
    if place is not None and os.path.isabs(origin) and place.is_relative_to(origin):
        spellings.insert(0, printable_path(place.relative_to(origin).as_posix()))
    return list(dict.fromkeys(spellings))


def pick(chunks: Sequence[C], target: Target) -> C:
    """The chunk that a line or symbol names, among those of one file in their order."""
    whole, candidates = chunks[0], list(chunks)
    if target.symbol is not None:
        candidates = _named(chunks, target.symbol)
    if target.line is not None:
        if not 1 <= target.line <= whole.end_line:
            raise InputError(f"{whole.path} has lines 1 to {whole.end_line}, not {target.line}")
        around = [c for c in candidates if c.begin_line <= target.line <= c.end_line]
        candidates = [
            c for n, c in enumerate(around) if not any(encloses(c, d) for d in around[n + 1 :])
        ]
        if not candidates:
            raise InputError(f"line {target.line} of {whole.path} is not in {target.symbol!r}")
    elif target.symbol is None:
        return whole
    if len(candidates) > 1:
        listed = "".join(
            f"\n  {c.path}:{c.begin_line}  {c.kind} {c.qualified_name}"
            + ("" if c.chunk_idx is None else f"  (chunk_idx {c.chunk_idx})")
            for c in candidates[:_CANDIDATES_SHOWN]
        )
        raise InputError(
            f"the target is ambiguous, so give one of these {len(candidates)}:{listed}"
        )
    return candidates[0]


def encloses(outer: Chunk, inner: Chunk) -> bool:
    """Whether one chunk lies within another of the same file."""
    return outer.begin_byte <= inner.begin_byte and inner.end_byte <= outer.end_byte


def _named(chunks: Sequence[C], symbol: str) -> list[C]:
    spellings = (symbol, symbol.replace("::", "."))
    if found := [c for c in chunks if c.symbol == symbol or c.qualified_name in spellings]:
        return found
    last_two = ".".join(spellings[1].split(".")[-2:])  # of `Outer.Inner.method`
    if found := [c for c in chunks if c.parent_symbol and c.qualified_name == last_two]:
        return found
    import difflib

    names = list(dict.fromkeys(c.qualified_name for c in chunks[1:]))
    nearest = difflib.get_close_matches(symbol, names, n=5, cutoff=0)
    hint = f"the nearest are {', '.join(nearest)}" if nearest else "it has no definitions"
    raise InputError(f"{chunks[0].path} has no {symbol!r}: {hint}")


def _first_with_hash(source: ChunkSource, value: str, bundle: str | None) -> Chunk:
    name = None if bundle is None else naming.named(source.bundles, bundle).name
    chunks = source.with_hashes([(level, value) for level in HASH_LEVELS], name)
    if not chunks:
        raise InputError(f"no chunk of {repr(name) if name else 'any bundle'} has the hash {value}")
    here = naming.holding(source.bundles, naming.located())
    latest = {identity.name for identity in naming.latest(source.bundles)}
    return min(
        chunks,
        key=lambda c: (
            here is None or c.bundle != here.name,
            c.bundle not in latest,
            c.kind == "file",  # a file of one function shares its hashes
            c.bundle,
            c.chunk_idx,
        ),
    )
