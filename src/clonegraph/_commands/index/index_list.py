"""`index --from`: many repositories, each stored as soon as it is done."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clonegraph._commands.index.embedding import embed_stored, model_if
from clonegraph._commands.index.index import executor_for
from clonegraph._commands.index.indexing import (
    BundleSource,
    IndexedBundle,
    already_indexed,
    index_listings,
)
from clonegraph._commands.index.origins import bundle_sources
from clonegraph._core.results import Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._sources.git import is_url
from clonegraph._sources.git_remote import Remote
from clonegraph._sources.listing import printable_path
from clonegraph._store.store import Store
from clonegraph.errors import ConformanceError, InputError, UnavailableError
from clonegraph.model import SourceText

_MAX_LIST_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedSource(Result):
    line: int
    source: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ListReport(Result):
    bundles: tuple[IndexedBundle, ...]
    failed: tuple[FailedSource, ...]
    embedded: int | None = None  # vectors computed, if they were asked for


def index_list(
    store: Store,
    list_file: str | os.PathLike[str],
    *,
    revisions: Sequence[str] = (),
    scheduler: str | None = None,
    embed: bool = False,
    settings: Settings | Callable[[str], Settings] | None = None,
    progress: Progress | None = None,
) -> ListReport:
    """Index each path or URL in a file, carrying on past those that fail.

    A line may give a name after a tab. `settings` may be a function of the path or URL. With
    `embed`, all are then embedded with one model: that of the current folder's settings.
    """
    entries = _entries(Path(list_file))
    settings_for = settings if callable(settings) else lambda _: settings or Settings()
    model = model_if(embed, settings_for("."))
    bundles: list[IndexedBundle] = []
    failed = []
    claims = _Claims()
    with executor_for(settings_for("."), scheduler) as executor:
        for done, (line, place, name) in enumerate(entries):
            report = _labelled(progress, f"[{done + 1}/{len(entries)}]")
            storing = False
            try:
                own = settings_for(place)
                if not revisions and (same := _unchanged_remote(store, place, name, own)):
                    claims.add(line, same.bundle, Remote.parse(place).url)
                    bundles.append(same)
                    continue
                with bundle_sources(place, name, revisions, own) as sources:
                    storing = True
                    indexed = index_listings(
                        store, claims.of(line, sources), own, progress=report, executor=executor
                    )
                bundles += indexed.bundles
            except (InputError, ConformanceError, UnavailableError) as error:
                if storing and isinstance(error, UnavailableError):
                    raise  # the workers are gone, so every later one would fail too
                shown = _shown_url(place) if is_url(place) else printable_path(place)
                failed.append(FailedSource(line=line, source=shown, reason=str(error)))
    embedded = embed_stored(store, bundles, model, settings_for("."), progress)
    return ListReport(bundles=tuple(bundles), failed=tuple(failed), embedded=embedded)


class _Claims:
    """The names that the list's lines have taken, since storing one again would replace it."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[int, str]] = {}

    def add(self, line: int, name: str, origin: str) -> None:
        first_line, first_origin = self._first.setdefault(name, (line, origin))
        if first_origin != origin:
            raise InputError(
                f"line {first_line} has the name {name!r} too: give this one another, after a tab"
            )

    def of(self, line: int, sources: Iterable[BundleSource]) -> Iterator[BundleSource]:
        for source in sources:
            self.add(line, source.identity.repository, source.identity.origin)
            yield source


def _unchanged_remote(
    store: Store, place: str, name: str | None, settings: Settings
) -> IndexedBundle | None:
    """A URL's stored bundle if its `HEAD` has not moved, which saves the clone."""
    if not is_url(place):
        return None
    remote = Remote.parse(place)
    stored = already_indexed(store, remote.url, name, settings)
    return stored if stored is not None and stored.commit == remote.head() else None


def _shown_url(typed: str) -> str:
    try:
        return Remote.parse(typed).url
    except InputError:
        return "a malformed URL"  # which may hold a password


def _entries(file: Path) -> list[tuple[int, str, str | None]]:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_LIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the list {file}: {error.strerror}") from error
    text = SourceText(content).text
    if len(content) > _MAX_LIST_BYTES or "\0" in text:
        raise InputError(f"{file} is not a list of paths or URLs, one a line, under 16 MiB")
    entries: dict[tuple[str, str | None], int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            place, _, name = (part.strip() for part in line.strip().partition("\t"))
            entries.setdefault((_located(place, file.parent), name or None), number)
    if not entries:
        raise InputError(f"the list {file} names no path or URL")
    return [(number, place, name) for (place, name), number in entries.items()]


def _located(place: str, beside: Path) -> str:
    """A relative path is from the current folder or, if there is none there, from the list's."""
    if not os.path.lexists(place) and (quoted := re.fullmatch(r"""(["'])(.+)\1""", place)):
        place = quoted[2]
    if is_url(place):
        return place
    place = os.path.expanduser(place)
    return (
        place
        if os.path.lexists(place) or not os.path.lexists(beside / place)
        else str(beside / place)
    )


def _labelled(progress: Progress | None, label: str) -> Progress | None:
    if progress is None:
        return None
    return lambda stage, done, total: progress(f"{label} {stage}", done, total)
