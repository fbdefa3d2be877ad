"""`scan`: the clone groups in folders and files, with no store."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from clonegraph._analysis.analysis import encoding_warnings
from clonegraph._analysis.cache import kept_memo
from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers
from clonegraph._commands.clones.allowed import accepted_ids
from clonegraph._commands.clones.blame import require_checkouts, with_blame
from clonegraph._commands.clones.report import clone_report, require_group_limit
from clonegraph._commands.clones.results import CloneReport
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.collector import collector_paused
from clonegraph._core.posix import can_fork
from clonegraph._core.results import Progress
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Skip
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.folder import list_path
from clonegraph._sources.listing import Listing, folder_as_typed, holds_files, joined
from clonegraph._sources.path_kinds import PathRules
from clonegraph.errors import InputError

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors

StrPath = str | os.PathLike[str]


def scan(
    paths: StrPath | Iterable[StrPath],
    *,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    limit: int | None = None,
    routine: bool = True,
    between: bool = False,
    blame: bool = False,
    progress: Progress | None = None,
) -> CloneReport:
    """The groups that `duplicates` would give for these folders and files, storing nothing.

    A chunk's `bundle` is its folder as it was typed, or for a file the folder part of its path.
    `path_settings`, such as `Settings.load`, gives each path its own patterns and choice of files.
    `between` keeps only the groups that span folders. `blame` dates each member by git.
    """
    settings = settings or Settings()
    require_group_limit(limit)
    typed = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not typed:
        raise InputError("there is nothing to scan: name a folder or a file")
    is_one_folder = len(typed) == 1 and holds_files(typed[0])
    folders = _folders(typed, path_settings or (lambda _: settings), is_one_folder)
    if between and len(folders) < 2:
        raise InputError("--between needs two folders or more, none of them inside another")
    if blame:
        require_checkouts(typed)
    accepted = accepted_ids(typed, settings)
    if settings.level == "embedding":
        from clonegraph._analysis.embedding_models import load_model

        model = load_model(settings.model)  # a missing one is refused before any work

    def vectors(chunks: Iterable[ChunkRef]) -> "Vectors":
        from clonegraph._analysis.embedding import fresh_vectors

        return fresh_vectors(model, chunks, progress, settings.jobs)

    def layer(bundle: str, folder: _Folder) -> Layer:
        reader = FileReader(
            executor=parsers, bundle=bundle, defer_canonical=True, progress=progress, memo=memo
        )
        found = [*folder.listing.skipped, *reader.read(folder.listing.files, folder.settings)]
        return Layer(
            replace(entry, path=joined(bundle, entry.path))
            if isinstance(entry, Skip) and not is_one_folder
            else entry
            for entry in sorted(found, key=lambda entry: entry.path)
        )

    with (
        collector_paused(),
        Workers(settings.jobs, settings.max_parse_seconds).started() as parsers,
        Workers(settings.jobs, settings.max_parse_seconds) as workers,
        kept_memo(sorted(map(os.path.realpath, typed))) as memo,
    ):
        if can_fork():  # a worker that was forked later would hold on to all that was read
            workers.started(2)
        corpus = Corpus([layer(*named) for named in folders.items()], workers)
        parsers.close()  # they keep the memory that their largest file took
        corpus.warnings.extend(encoding_warnings(corpus.files))
        if not corpus.files:
            corpus.warnings.append("no file was read, so none was compared")
        report = clone_report(
            corpus,
            settings,
            ages=dict.fromkeys(folders, 0),
            rules_of=lambda file: folders[file.bundle].rules[file.path],
            vectors=vectors,
            local_path=lambda chunk: joined(chunk.bundle, chunk.path),
            limit=limit,
            routine=routine,
            between=between,
            accepted=accepted,
            progress=progress,
            memo=memo,
        )
    return with_blame(report, settings.jobs, progress) if blame else report


@dataclass(slots=True)
class _Folder:
    settings: Settings
    listing: Listing = field(default_factory=lambda: Listing(()))
    # By file, since files that are named one by one each have their own.
    rules: dict[str, PathRules] = field(default_factory=dict)


def _folders(
    paths: Sequence[str], settings_of: Callable[[str], Settings], is_one_folder: bool
) -> dict[str, _Folder]:
    """Each bundle's files, in order of name. A file reached twice goes to the outer folder."""
    seen: set[str] = set()
    bundles: dict[str, _Folder] = {}
    for path in sorted(paths, key=os.path.realpath):
        settings, real, is_folder = settings_of(path), os.path.realpath(path), holds_files(path)
        listing = list_path(path, settings)
        entries = [file.path for file in listing.files] + [skip.path for skip in listing.skipped]
        real_paths = {name: os.path.join(real, name) if is_folder else real for name in entries}
        new = {name for name, real_path in real_paths.items() if real_path not in seen}
        seen.update(real_paths.values())
        if new or not entries:
            bundle = folder_as_typed(path)
            # In `scan src tests`, the folders' own names say what their code is.
            is_named = not (is_one_folder or os.path.isabs(bundle) or ".." in bundle.split("/"))
            rules = PathRules(
                settings,
                folder=os.path.normpath(bundle) if is_named else "",
                attributes=Attributes.on_disk(path if is_folder else os.path.dirname(path)),
            )
            folder = bundles.setdefault(bundle, _Folder(settings))
            folder.rules |= dict.fromkeys(new, rules)
            folder.listing = Listing.of(
                (*folder.listing.files, *(file for file in listing.files if file.path in new)),
                (*folder.listing.skipped, *(skip for skip in listing.skipped if skip.path in new)),
            )
    return dict(sorted(bundles.items()))
