"""Naming one chunk, and finding it."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from clonegraph._core import bundles as naming
from clonegraph._core.blocks import block_at_lines
from clonegraph._core.bundles import BundleIdentity, StoredBundle
from clonegraph._core.chunks import ChunkRef, File, Hash, by_position
from clonegraph._core.results import HASH_LEVELS
from clonegraph._corpus.bundle_layer import BundleLayer
from clonegraph._corpus.homes import bundle_at, not_indexed, other_repository, place_of
from clonegraph._sources.listing import printable_path
from clonegraph.errors import InputError

_HASH = re.compile(r"[0-9a-fA-F]{64}")
_CANDIDATES_SHOWN = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """One chunk: by `chunk_idx`, by a hash, or by `path` with a `line` or a `symbol`.

    A path alone is its file's own chunk. A line is the innermost chunk around it. With
    `end_line`, it is the block of the whole statements from `line` to there.
    """

    chunk_idx: int | None = None
    hash: str | None = None
    path: str | None = None
    line: int | None = None
    symbol: str | None = None
    end_line: int | None = None

    def __post_init__(self) -> None:
        given = [value is not None for value in (self.chunk_idx, self.hash, self.path)]
        if sum(given) != 1 or (self.path is None and (self.line, self.symbol) != (None, None)):
            raise InputError("name one chunk: give chunk_idx, or else path with line or symbol")
        if self.end_line is not None and not (self.line and self.line <= self.end_line):
            raise InputError("a range of lines needs its first line, and must not end before it")
        if self.hash is not None:
            object.__setattr__(self, "hash", normal_hash(self.hash))

    @staticmethod
    def parse(text: "str | int | Target") -> "Target":
        """Read `PATH:LINE`, `PATH:LINE-LINE`, `PATH::SYMBOL`, `PATH`, a `chunk_idx` or a hash."""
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
        return Target._in_file(text)

    @staticmethod
    def _in_file(text: str) -> "Target":
        if found := re.fullmatch(r"(.+):([0-9]{1,18})-([0-9]{1,18})", text, re.DOTALL):
            return Target(path=found[1], line=int(found[2]), end_line=int(found[3]))
        # Compilers and grep add a column, or a last colon.
        if found := re.fullmatch(r"(.+?):([0-9]{1,18})(?::[0-9]+)?:?", text, re.DOTALL):
            return Target(path=found[1], line=int(found[2]))
        return Target(path=text)

    def readings(self) -> Iterator["Target"]:
        """Itself, and then what its text means if the path holds `::` or ends like a line."""
        yield self
        if self.symbol is not None and self.line is None:
            text = f"{self.path}::{self.symbol}"
            for found in re.finditer("(?=::)", text):
                if found.start() > len(self.path or ""):
                    yield Target(path=text[: found.start()], symbol=text[found.start() + 2 :])
            yield from Target._in_file(text).readings()
        elif self.symbol is None and self.line is not None:
            lines = f"{self.line}-{self.end_line}" if self.end_line else self.line
            yield Target(path=f"{self.path}:{lines}")


def normal_hash(text: str) -> str:
    if not _HASH.fullmatch(text.strip()):
        raise InputError(f"{text[:80]!r} is not a hash: give the 64 hexadecimal digits of one")
    return text.strip().lower()


def resolve(layer: BundleLayer, target: Target, bundle: str | None) -> ChunkRef:
    if target.hash is not None:
        return _first_with_hash(layer, target.hash, bundle)
    if target.path is None:
        assert target.chunk_idx is not None
        if bundle is None and len(layer.bundles) == 1:  # the number can be from no other
            bundle = layer.bundles[0].name
        return layer.chunk_at(meant_bundle(layer, bundle).name, target.chunk_idx)
    return pick_in_file(
        target, lambda path: named_file(layer, meant_bundle(layer, bundle, path), path)
    )


def pick_in_file(target: Target, file_at: Callable[[str], File]) -> ChunkRef:
    """The chunk of the first reading that names one. `file_at` raises for a path with no file."""
    no_file, no_chunk = [], []
    for reading in target.readings():
        assert reading.path is not None
        try:
            file = file_at(reading.path)
        except InputError as error:
            no_file.append(error)
            continue
        try:
            return pick(file, reading)
        except InputError as error:
            no_chunk.append(error)
    raise (no_chunk or no_file)[0]


def meant_bundle(layer: BundleLayer, name: str | None, path: str | None = None) -> StoredBundle:
    """The bundle named, else that of the path or the current folder, else the only one.

    The only one does not stand in for a checkout of another repository.
    """
    if name is not None:
        return naming.named(layer.bundles, name)
    place = place_of(path)
    if found := bundle_at(layer, place):
        return layer.chosen_by_place(found)
    if len(layer.bundles) != 1:
        return naming.current(layer.bundles, None)
    (only,) = layer.bundles
    is_elsewhere = path is not None and place != naming.located(path)  # no file here has that path
    # An endpoint does not know which folders its bundles are of.
    if only.origin and not is_elsewhere and (folder := other_repository(only, place)):
        raise InputError(f"{not_indexed(folder)}, or name the bundle {only.name!r}")
    return only


def named_file(layer: BundleLayer, bundle: BundleIdentity, typed: str) -> File:
    """A file, given from the current folder or from the bundle's."""
    spellings = path_spellings(typed, bundle.origin)
    for path in spellings:
        if file := layer.file(bundle.name, path):
            return file
    paths = layer.paths(bundle.name)
    spellings += in_other_forms(spellings, paths)
    if file := layer.file(bundle.name, spellings[-1]):
        return file
    reasons = {skip.path: skip.reason for skip in layer.only(bundle.name).skipped}
    for path in filter(reasons.__contains__, spellings):
        raise InputError(f"{path} is skipped in {bundle.name!r}: {reasons[path]}")
    hint = _hint(paths, spellings)
    raise InputError(f"{bundle.name!r} has no file {typed!r}: {hint}")


def _hint(paths: Sequence[str], spellings: Sequence[str]) -> str:
    if inside := next((path for path in paths if path.startswith(f"{spellings[0]}/")), None):
        return f"that is a folder, so give a file such as {inside}"
    # An MCP client may have put a line or symbol into the path.
    name = posixpath.basename(spellings[0]).partition(":")[0].casefold()
    if alike := [path for path in paths if posixpath.basename(path).casefold() == name]:
        return f"did you mean {' or '.join(alike[:5])}?"
    return "give the path of one that it holds, and that no setting or .gitignore leaves out"


def path_spellings(typed: str, origin: str) -> list[str]:
    """What a typed path may be, relative to the folder `origin`, likeliest first."""
    typed = printable_path(typed)
    spellings = [posixpath.normpath(typed), posixpath.normpath(typed.replace("\\", "/"))]
    place = naming.located(typed)
    if place is not None and os.path.isabs(origin) and place.is_relative_to(origin):
        spellings.insert(0, printable_path(place.relative_to(origin).as_posix()))
    return list(dict.fromkeys(spellings))


def in_other_forms(spellings: Sequence[str], paths: Iterable[str]) -> list[str]:
    """The paths that look like one of these. macOS may store `é` as `e` and an accent."""
    wanted = set(map(_composed, spellings))
    return [path for path in paths if _composed(path) in wanted and path not in spellings]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def pick(file: File, target: Target) -> ChunkRef:
    """The chunk of a file that a line or symbol names."""
    candidates = file.chunks if target.symbol is None else _named(file, target.symbol)
    if target.line is not None:
        last_line = file.chunks[0].fragment.end_line
        if not 1 <= target.line <= last_line:
            raise InputError(f"{file.path} has lines 1 to {last_line}, not {target.line}")
        if target.end_line is not None:
            return _block(file, target.line, target.end_line)
        around = [
            c for c in candidates if c.fragment.begin_line <= target.line <= c.fragment.end_line
        ]
        candidates = [c for n, c in enumerate(around) if not any(map(c.encloses, around[n + 1 :]))]
        if not candidates:
            raise InputError(f"line {target.line} of {file.path} is not in {target.symbol!r}")
    elif target.symbol is None:
        return candidates[0]
    if len(candidates) > 1:
        listed = "".join(
            f"\n  {c.path}:{c.begin_line}  {c.kind} {c.qualified_name}"
            + ("" if c.chunk_idx is None else f"  (chunk_idx {c.chunk_idx})")
            for c in map(ChunkRef.result, candidates[:_CANDIDATES_SHOWN])
        )
        raise InputError(
            f"the target is ambiguous, so give one of these {len(candidates)}:{listed}"
        )
    return candidates[0]


def _block(file: File, first_line: int, last_line: int) -> ChunkRef:
    """Lines that hold just one definition name that chunk."""
    if not file.analysis.has_tokens:
        raise InputError(f"{file.path} has no statements here: blocks need code in a local store")
    if (block := block_at_lines(file, first_line, last_line)) is None:
        raise InputError(
            f"lines {first_line} to {last_line} of {file.path} hold no whole statement besides"
            " imports: widen the range"
        )
    lines = block.fragment.begin_line, block.fragment.end_line
    whole = (c for c in (*block.descendants(), *block.ancestors()) if c.ordinal)
    return next((c for c in whole if (c.fragment.begin_line, c.fragment.end_line) == lines), block)


def _named(file: File, symbol: str) -> list[ChunkRef]:
    chunks, spellings = file.chunks, (symbol, symbol.replace("::", "."))
    if found := [c for c in chunks if c.fragment.symbol == symbol or c.qualified_name in spellings]:
        return found
    last_two = ".".join(spellings[1].split(".")[-2:])  # of `Outer.Inner.method`
    if found := [c for c in chunks if c.fragment.parent_symbol and c.qualified_name == last_two]:
        return found
    typed = _composed(spellings[1])
    if found := [
        c for c in chunks if typed in map(_composed, (c.fragment.symbol, c.qualified_name))
    ]:
        return found
    import difflib

    names = list(dict.fromkeys(c.qualified_name for c in chunks[1:]))
    nearest = difflib.get_close_matches(symbol, names, n=5, cutoff=0)
    hint = f"the nearest are {', '.join(nearest)}" if nearest else "it has no definitions"
    raise InputError(f"{file.path} has no {symbol!r}: {hint}")


def with_any_hash(layer: BundleLayer, value: str, bundle: str | None) -> list[ChunkRef]:
    """The chunks that have this hash at any level, in one bundle or in all, in order."""
    searched = layer if bundle is None else layer.only(naming.named(layer.bundles, bundle).name)
    return sorted(searched.with_hashes([Hash(at, value) for at in HASH_LEVELS]), key=by_position)


def _first_with_hash(layer: BundleLayer, value: str, bundle: str | None) -> ChunkRef:
    if not (chunks := with_any_hash(layer, value, bundle)):
        name = "any bundle" if bundle is None else repr(naming.named(layer.bundles, bundle).name)
        raise InputError(f"no chunk of {name} has the hash {value}")
    here = bundle_at(layer, naming.located())
    latest = {identity.name for identity in naming.latest(layer.bundles)}
    return min(
        chunks,
        key=lambda c: (
            here is None or c.file.bundle != here.name,
            c.file.bundle not in latest,
            c.family == "file",  # a file of one function shares its hashes
        ),
    )
