"""Clone groups in folders and files, with no store."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from clonegraph._analysis.analysis import CanonicalJob, canonical_hashes
from clonegraph._analysis.reading import AnalyzedFile, analyze_listing
from clonegraph._analysis.workers import Workers
from clonegraph._commands.clones.report import collector_paused, find_clones, require_group_limit
from clonegraph._commands.clones.results import CloneReport
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip
from clonegraph._core.tokens import FileTokens, TokenSpan
from clonegraph._corpus.corpus import Corpus, File, Site
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import Listing, printable_path
from clonegraph._sources.path_kinds import Rules
from clonegraph.errors import InputError
from clonegraph.model import Fragment

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

StrPath = str | os.PathLike[str]


def scan(
    paths: StrPath | Iterable[StrPath],
    *,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> CloneReport:
    """The groups that `duplicates` would give for these folders and files, storing nothing.

    A chunk's `bundle` is its folder as it was typed, or for a file the folder part of its path.
    `path_settings`, such as `Settings.load`, gives each path its own patterns and choice of files.
    """
    settings = settings or Settings()
    require_group_limit(limit)
    typed = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not typed:
        raise InputError("there is nothing to scan: name a folder or a file")
    folders = _folders(typed, path_settings or (lambda _: settings))
    alone = len(typed) == 1 and os.path.isdir(typed[0])
    scanned = _Scanned(settings)
    skipped: list[Skip] = []
    if settings.level == "embedding":
        from clonegraph._analysis.embedding_models import load_model

        model = load_model(settings.model)  # a missing one is refused before any work

    def vectors(sites: Iterable[Site]) -> "Vectors":
        from clonegraph._analysis.embedding import fresh_vectors

        functions = ((scanned.sketch(site.file), site.fragment) for site in sites)
        return fresh_vectors(model, functions, progress, jobs=settings.jobs)

    with collector_paused(), scanned.workers as workers:
        for bundle, folder in folders.items():
            analyzed, skips = analyze_listing(
                folder.listing, folder.settings, workers, defer_canonical=True, progress=progress
            )
            scanned.add(bundle, analyzed, folder.rules, alone=alone)
            skipped += (s if alone else replace(s, path=_joined(bundle, s.path)) for s in skips)
        corpus = Corpus(
            bundles=tuple(folders),
            files=list(scanned.files),
            skipped=tuple(skipped),
            warnings=scanned.warnings,
            vectors=vectors,
            tokens=scanned,
            complete=scanned.complete,
            file_tokens=lambda file: scanned.sketch(file).tokens(),
            content=scanned.content,
            local_path=lambda file: _joined(file.bundle, file.path),
        )
        report = find_clones(corpus, settings, limit, progress)
    scanned.ended = True
    return report


@dataclass(slots=True)
class _Folder:
    settings: Settings
    listing: Listing = field(default_factory=lambda: Listing(()))
    # By file, since files that are named one by one each have their own.
    rules: dict[str, Rules] = field(default_factory=dict)


def _folders(paths: Sequence[str], settings_of: Callable[[str], Settings]) -> dict[str, _Folder]:
    """Each bundle's files, in order of name. A file reached twice goes to the outer folder."""
    seen: set[str] = set()
    bundles: dict[str, _Folder] = {}
    for path in sorted(paths, key=os.path.realpath):
        settings, real, is_folder = settings_of(path), os.path.realpath(path), os.path.isdir(path)
        listing = list_path(path, settings)
        entries = [file.path for file in listing.files] + [skip.path for skip in listing.skipped]
        places = {name: os.path.join(real, name) if is_folder else real for name in entries}
        new = {name for name, place in places.items() if place not in seen}
        seen.update(places.values())
        if new or not entries:
            bundle = printable_path(path if is_folder else os.path.dirname(path) or os.curdir)
            folder = bundles.setdefault(bundle, _Folder(settings))
            folder.rules |= dict.fromkeys(new, Rules(settings))
            folder.listing = Listing.of(
                (*folder.listing.files, *(file for file in listing.files if file.path in new)),
                (*folder.listing.skipped, *(skip for skip in listing.skipped if skip.path in new)),
            )
    return dict(sorted(bundles.items()))


def _joined(bundle: str, path: str) -> str:
    return path if bundle == os.curdir else os.path.join(bundle, path)


class _Scanned:
    """The analysed files, with their tokens and their deferred hashes."""

    def __init__(self, settings: Settings) -> None:
        self.files: dict[File, AnalyzedFile] = {}
        self.workers = Workers(settings.jobs, settings.max_parse_seconds)
        self.ended = False
        self._settings = settings
        self._warnings: list[str] = []
        self._completed: dict[tuple[tuple[str, str], int], Fragment] = {}

    def add(
        self, bundle: str, files: Iterable[AnalyzedFile], rules: Mapping[str, Rules], *, alone: bool
    ) -> None:
        # In `scan src tests`, the folders' own names say what their code is.
        named = not alone and not os.path.isabs(bundle) and os.pardir not in bundle.split(os.sep)
        folder = os.path.normpath(bundle) if named else ""
        for found in files:
            file = File(
                bundle=bundle,
                repository=bundle,
                age=0,
                path=found.path,
                first_idx=None,
                sha256=found.sha256,
                language=found.analysis.language,
                is_code=found.analysis.is_code,
                lines=found.analysis.fragments[0].end_line if found.source.size else 0,
                category=rules[found.path].category(found.path, found.nature, folder),
                suppressed=rules[found.path].suppresses_path(found.path),
                fragments=found.analysis.fragments,
            )
            self.files[file] = found

    def warnings(self) -> tuple[str, ...]:
        return tuple(self._warnings) if self.files else ("no file was read, so none was compared",)

    def sketch(self, file: File) -> FileTokens:
        sketch = self.files[file].analysis.sketch
        assert sketch is not None, "only code is compared"
        return sketch

    def excerpt(self, site: Site) -> TokenSpan:
        return self.sketch(site.file).excerpt(site.fragment)

    def content(self, file: File) -> bytes:
        try:
            content = self.files[file].source.read()
        except OSError:
            content = None
        if content is None or hashlib.sha256(content).hexdigest() != file.sha256:
            raise InputError(f"{_joined(file.bundle, file.path)} changed meanwhile: scan again")
        return content

    def complete(self, sites: Iterable[Site]) -> None:
        deferred = [site for site in sites if site.fragment.canonical_key is not None]
        wanted: defaultdict[tuple[str, str], dict[int, Site]] = defaultdict(dict)
        for site in deferred:
            if (site.file.key, site.ordinal) not in self._completed:
                wanted[site.file.key][site.ordinal] = site
        by_file = [[found[n] for n in sorted(found)] for found in wanted.values()]
        if self.ended:  # `pairs` is read after the scan's own workers have gone
            with Workers(self._settings.jobs, self._settings.max_parse_seconds) as workers:
                self._hash(by_file, workers)
        else:
            self._hash(by_file, self.workers)
        for site in deferred:
            site.fragment = self._completed[site.file.key, site.ordinal]

    def _hash(self, by_file: list[list[Site]], workers: Workers) -> None:
        jobs = (
            CanonicalJob(self.content(s[0].file), s[0].file.language, [x.fragment for x in s])
            for s in by_file
        )
        for sites, hashes in zip(by_file, workers.map(canonical_hashes, jobs), strict=True):
            if isinstance(hashes, Failure):
                path = _joined(sites[0].file.bundle, sites[0].file.path)
                self._warnings.append(f"{path} has no canonical hashes: {hashes.reason}")
            for n, site in enumerate(sites):
                canonical = None if isinstance(hashes, Failure) else hashes[n]
                completed = replace(site.fragment, canonical=canonical, canonical_key=None)
                self._completed[site.file.key, site.ordinal] = completed
