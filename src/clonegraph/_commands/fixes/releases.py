"""Finding the copies of stored repositories among some files, and the release that fits each."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from operator import eq
from typing import NamedTuple

from clonegraph._commands.fixes.results import Origin
from clonegraph._commands.history.statements import changed_runs, outer_statements
from clonegraph._core.blocks import block_of
from clonegraph._core.bundles import StoredBundle, recency
from clonegraph._core.chunks import Analysis, ChunkRef, File
from clonegraph._core.settings import Settings
from clonegraph._match.fixes.plain import plain_terms, raw_terms, texts
from clonegraph._sources.path_kinds import PathRules

_LEAST_TOKENS = 20  # of a function that says where a file is from
# A file is a copy of another if they share so much of the functions of each.
_LEAST_FILE_SHARE = 0.2
# A folder is a copy of a repository if it has so many of its files, or so much of its code.
_LEAST_FILES, _LEAST_REPOSITORY_SHARE = 3, 0.2
_NEARLY_AS_GOOD = 0.8


class _Place(NamedTuple):
    """A local folder or file, and the path in a release that it stands for."""

    local: str
    stored: str

    def stored_path(self, path: str) -> str:
        return _under(self.stored, _relative(path, self.local))


@dataclass(frozen=True, slots=True)
class _Fit:
    bundle: StoredBundle
    pairs: Sequence[tuple[File, File | None]]  # each local file, with the release's at its path
    shared: int
    distance: int  # the functions and statements that only one of a pair has
    lacking: int  # files of the release


class ReleaseSearch:
    def __init__(
        self,
        local: Sequence[File],
        bundles: Sequence[StoredBundle],
        stored: Sequence[File],
        settings: Settings,
    ) -> None:
        self._local = [file for file in local if file.analysis.is_code]
        self._bundles = sorted(bundles, key=recency)
        self._rules = PathRules(settings)
        # What a stored repository has vendored itself does not originate there.
        self._releases: defaultdict[str, dict[str, File]] = defaultdict(dict)
        for file in stored:
            if file.analysis.is_code and self._rules.category(file) != "vendored":
                self._releases[file.bundle][file.path] = file
        analyses = {f.analysis for f in (*self._local, *stored) if f.analysis.is_code}
        self._pieces: dict[Analysis, Counter[tuple[str, ...]]] = {}
        self._sizes = {analysis: _function_sizes(analysis) for analysis in analyses}

    def origins(self) -> Iterator[Origin]:
        places = self._places()
        for local in sorted(places):
            inner = [other for other in places if other != local and _holds(local, other)]
            files = [file for file in self._local if _holds(local, file.path)]
            fits = [
                max(options, key=lambda fit: fit.shared)
                for bundle in self._bundles
                if (stored := places[local].get(bundle.repository))
                and (options := [self._fit(files, inner, _Place(local, s), bundle) for s in stored])
            ]
            # Another project's copy may have the same local changes, but it is no release.
            most = max(fit.shared for fit in fits)
            released = {
                fit.bundle.repository
                for fit in fits
                if fit.bundle.revision is not None and fit.shared >= _NEARLY_AS_GOOD * most
            }
            fits = [fit for fit in fits if fit.bundle.repository in released] or fits
            least = min(fit.distance for fit in fits)
            tied = [fit for fit in fits if fit.distance == least]
            details = [(self._changed_terms(fit), fit.lacking) for fit in tied]
            yield self._origin(
                local, [f for f, d in zip(tied, details, strict=True) if d == min(details)]
            )

    def _changed_terms(self, fit: _Fit) -> int:
        """A function that was changed locally is in no release, but is closest to its own."""
        from rapidfuzz.distance import Indel

        pieces = ((self._pieces_of(file), self._pieces_of(stored)) for file, stored in fit.pairs)
        return sum(Indel.distance([*chain(*(a - b))], [*chain(*(b - a))]) for a, b in pieces)

    def _copied_files(self) -> Iterator[tuple[File, File]]:
        """Local files, each with every stored file that it shares enough functions with."""
        local_holders = defaultdict(list)
        for file in self._local:
            for digest in self._sizes[file.analysis]:
                local_holders[digest].append(file)
        for stored in (file for release in self._releases.values() for file in release.values()):
            shared: Counter[File] = Counter()
            for digest, size in self._sizes[stored.analysis].items():
                shared.update(dict.fromkeys(local_holders.get(digest, ()), size))
            for file, size in shared.items():
                if size >= _LEAST_FILE_SHARE * max(self._size(file), self._size(stored)):
                    yield file, stored

    def _size(self, file: File) -> int:
        return sum(self._sizes[file.analysis].values())

    def _places(self) -> dict[str, dict[str, set[str]]]:
        """For each local path that is a copy: the repositories, and the paths in them."""
        aligned = defaultdict(list)
        for file, stored in self._copied_files():
            aligned[stored.bundle, *_without_common_end(file.path, stored.path)].append(
                (file, stored)
            )
        found: defaultdict[tuple[str, str], list[_Place]] = defaultdict(list)
        for (bundle, root, stored_root), pairs in aligned.items():
            source = (
                f for f in self._releases[bundle].values() if self._rules.category(f) == "source"
            )
            size = sum(self._size(stored) for _, stored in pairs)
            if len(pairs) >= _LEAST_FILES or size >= _LEAST_REPOSITORY_SHARE * sum(
                map(self._size, source)
            ):
                local = self._widest(
                    posixpath.commonpath([file.path for file, _ in pairs]),
                    bundle,
                    _Place(root, stored_root),
                )
                found[pairs[0][1].repository, root].append(
                    _Place(local, _Place(root, stored_root).stored_path(local))
                )
        places: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
        for (repository, _), options in found.items():
            # An older release shares fewer files, and so may point to a subfolder only.
            for option in options:
                if not any(
                    o.local != option.local and _holds(o.local, option.local) for o in options
                ):
                    places[option.local].setdefault(repository, set()).add(option.stored)
        return places

    def _widest(self, local: str, bundle: str, roots: _Place) -> str:
        """The path, or the folder above it for as long as all of that is in the release too."""
        while local != roots.local:
            folder = posixpath.dirname(local)
            paths = [file.path for file in self._local if _holds(folder, file.path)]
            if not all(roots.stored_path(path) in self._releases[bundle] for path in paths):
                break
            if all(_holds(local, path) for path in paths) and local not in paths:
                break  # it holds nothing else
            local = folder
        return local

    def _fit(
        self, files: Sequence[File], inner: Sequence[str], place: _Place, bundle: StoredBundle
    ) -> _Fit:
        """`inner` are copies of other repositories within this one."""
        release = self._releases[bundle.name]
        pairs = [
            (file, stored)
            for file in files
            if (stored := release.get(place.stored_path(file.path)))
            or not any(_holds(other, file.path) for other in inner)
        ]
        shared = different = 0
        for file, stored in pairs:
            ours, theirs = self._pieces_of(file), self._pieces_of(stored)
            shared += (common := (ours & theirs).total())
            different += ours.total() + theirs.total() - 2 * common
        held = sum(_holds(place.stored, path) for path in release)
        lacking = held - sum(stored is not None for _, stored in pairs)
        return _Fit(bundle, pairs, shared, different, lacking)

    def _pieces_of(self, file: File | None) -> Counter[tuple[str, ...]]:
        """Its functions, and its statements outside those."""
        if file is None:
            return Counter()
        if file.analysis not in self._pieces:
            pieces = *map(_own_code, file.functions), *outer_statements(file)
            self._pieces[file.analysis] = Counter(pieces)
        return self._pieces[file.analysis]

    def _origin(self, local: str, fits: Sequence[_Fit]) -> Origin:
        best = fits[-1]
        changed, statements = list[ChunkRef](), list[ChunkRef]()
        for file, stored in best.pairs:
            if stored is None or stored.key != file.key:
                hashes = {f.fragment.canonical for f in stored.functions} if stored else set()
                changed += (
                    function
                    for function in file.functions
                    if _own_code(function) not in self._pieces_of(stored)
                    and (function.fragment.canonical or "") not in hashes
                )
            if stored is not None:
                runs = changed_runs(stored.chunk(0), file.chunk(0), _function_name)
                statements += (block_of(file, *run.new) for run in runs if run.new[0] < run.new[1])
        total = sum(self._pieces_of(file).total() for file, _ in best.pairs)
        return Origin(
            path=local or os.curdir,
            repository=best.bundle.repository,
            bundles=tuple(fit.bundle.name for fit in fits),
            files=len(best.pairs),
            share=round(best.shared / (total or 1), 4),
            changed=tuple(chunk.result() for chunk in changed),
            changed_statements=tuple(chunk.result() for chunk in statements),
        )


def _function_sizes(analysis: Analysis) -> dict[str, int]:
    return {
        fragment.canonical or fragment.lexical: fragment.token_count
        for fragment in analysis.fragments
        if fragment.kind in ("function", "method") and fragment.token_count >= _LEAST_TOKENS
    }


def _own_code(function: ChunkRef) -> tuple[str, ...]:
    """Without the functions inside it, whose changes are their own."""
    file, at, raw = function.file, function.fragment.first_token, []
    for inner in function.descendants():
        if inner.is_function and inner.fragment.first_token >= at:
            raw += raw_terms(file, at, inner.fragment.first_token)
            at = inner.fragment.end_token
    return texts(plain_terms(raw + raw_terms(file, at, function.fragment.end_token), file.language))


def _function_name(chunk: ChunkRef) -> str | None:
    return chunk.qualified_name if chunk.is_function else None


def _without_common_end(a: str, b: str) -> Iterable[str]:
    steps = a.split("/"), b.split("/")
    common = sum(takewhile(bool, map(eq, reversed(steps[0]), reversed(steps[1]))))
    return ("/".join(side[: len(side) - common]) for side in steps)


def _holds(outer: str, path: str) -> bool:
    return not outer or path == outer or path.startswith(outer + "/")


def _relative(path: str, outer: str) -> str:
    return path.removeprefix(outer).removeprefix("/")


def _under(outer: str, path: str) -> str:
    return "/".join(filter(None, (outer, path)))
