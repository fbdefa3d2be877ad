"""`link`: writing the groups of `duplicates` and the changes of `moves` into the graph."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields

import clonegraph
from clonegraph._commands.clones.allowed import accepted_ids
from clonegraph._commands.clones.duplicates import bundle_report, folder_of, own_settings
from clonegraph._commands.clones.results import Group
from clonegraph._commands.history.comparison import Comparison
from clonegraph._commands.history.moves import selection_warnings, syntax_warnings
from clonegraph._commands.history.stored import stored_changes
from clonegraph._commands.links.triples import LinkDescriber
from clonegraph._core.collector import collector_paused
from clonegraph._core.link_scopes import LinkScope, wanted_scopes
from clonegraph._core.results import Progress, Result
from clonegraph._core.settings import Settings
from clonegraph._corpus.current import current_layer
from clonegraph._corpus.homes import without_other_worktrees
from clonegraph._store import link_tables
from clonegraph._store.store import Snapshot, Store, snapshot
from clonegraph._store.writer import Writer, writing
from clonegraph.errors import InputError

# The other settings choose files, which indexing has done, or belong to the gate, or are recorded
# as properties of their own.
_NOT_RECORDED = frozenset(
    {"exclude", "include", "no_ignore", "include_generated", "include_minified", "max_file_size"}
    | {"jobs", "max_parse_seconds", "on_duplicate", "block_routine", "encoding", "override_groups"}
    | {"level", "threshold", "min_tokens"}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkReport(Result):
    """The counts are of all that the graph now holds about these bundles."""

    bundles: tuple[str, ...]
    groups: int  # within a bundle
    groups_between: int  # that span repositories
    changes: int
    compared: int  # comparisons that this run made: of a bundle, two revisions or all repositories
    up_to_date: int  # those that it did not need to make again
    warnings: tuple[str, ...]


def link(
    store: Store,
    bundles: Sequence[str] = (),
    *,
    settings: Settings | None = None,
    path_settings: Callable[[str], Settings] | None = None,
    progress: Progress | None = None,
) -> LinkReport:
    """Write the clone groups and changes that involve these bundles, or all, into the graph.

    Those are the groups within each bundle, the groups between the latest bundles of different
    repositories, and the changes between successive revisions. Only what is missing, or was found
    with other settings, is computed. `path_settings` is as for `duplicates`.
    """
    names = [bundles] if isinstance(bundles, str) else bundles
    settings = settings or Settings()
    with snapshot(store) as view:  # before the store is made or locked
        run = _Run(view, names, settings, path_settings)
        if not run.pending:
            return run.report(link_tables.link_sets(view).values())
    with collector_paused(), writing(store, progress) as writer, snapshot(store) as view:
        run = _Run(view, names, settings, path_settings)
        for done, scope in enumerate(run.pending):
            if progress is not None:
                progress("Linking", done, len(run.pending))
            run.write(writer, scope)
        return run.report(link_tables.link_sets(writer).values())


@dataclass
class _Run:
    view: Snapshot
    names: Sequence[str]
    settings: Settings
    path_settings: Callable[[str], Settings] | None
    warnings: list[str] = field(default_factory=list)
    unread: set[tuple[str, str]] = field(default_factory=set)

    def __post_init__(self) -> None:
        view = self.view
        if not view.bundles:
            raise InputError(f"there is nothing to link: {view.describe_bundles()}")
        named = [view.bundle(name) for name in self.names] or view.bundles.values()
        self.chosen = {bundle.name for bundle in named}
        self.scopes = [s for s in wanted_scopes(view.bundles.values()) if self._concerns(s)]
        stored = {scope: found.criteria for scope, found in link_tables.link_sets(view).items()}
        self.criteria = {scope: self._criteria(scope) for scope in self.scopes}
        self.pending = [scope for scope in self.scopes if stored.get(scope) != self.criteria[scope]]

    def write(self, writer: Writer, scope: LinkScope) -> None:
        if scope.kind == "changes":
            self._write_changes(writer, scope)
        else:
            self._write_groups(writer, scope)

    def report(self, link_sets: Collection[link_tables.LinkSet]) -> LinkReport:
        def found(kind: str) -> int:
            return sum(
                s.found for s in link_sets if s.scope.kind == kind and self._concerns(s.scope)
            )

        warnings = list(dict.fromkeys(self.warnings))
        if self.unread:
            warnings.append(f"skipped files, whose changes are unknown: {len(self.unread)}")
        return LinkReport(
            bundles=tuple(sorted(self.chosen)),
            groups=found("within"),
            groups_between=found("between"),
            changes=found("changes"),
            compared=len(self.pending),
            up_to_date=len(self.scopes) - len(self.pending),
            warnings=tuple(warnings),
        )

    def _write_groups(self, writer: Writer, scope: LinkScope) -> None:
        is_across = scope.kind == "across"
        bundles = without_other_worktrees(map(self.view.bundle, scope.bundles), None)
        layer = current_layer(self.view, *bundles).as_indexed()
        report = bundle_report(
            self.view, layer, self.settings, self.path_settings, between=is_across, brief=True
        )
        self.warnings += report.warnings
        by_scope: dict[LinkScope, list[Group]] = {} if is_across else {scope: []}
        for group in report.groups:
            spanned = tuple(sorted({member.bundle for member in group.members}))
            own = LinkScope("between", spanned) if is_across else scope
            by_scope.setdefault(own, []).append(group)
        if is_across:
            writer.remove_links(lambda other: other.kind == "between")
            writer.put_links(scope, self.criteria[scope], 0, [])
        for own, groups in by_scope.items():
            describer = LinkDescriber(self.view, own)
            triples = describer.groups(groups, report.summary, self._other_settings(own))
            writer.put_links(own, self.criteria[scope], len(groups), triples)

    def _write_changes(self, writer: Writer, scope: LinkScope) -> None:
        old, new = map(self.view.bundle, scope.bundles)
        comparison = Comparison(stored_changes(self.view, old, new, as_indexed=True))
        changes = list(comparison.changes.values())
        warnings = [*selection_warnings(old, new), *syntax_warnings(comparison.files, changes)]
        self.unread.update((new.repository, skip.path) for skip in comparison.files.skipped)
        self.warnings += (f"{old.name} to {new.name}: {warning}" for warning in warnings)
        triples = LinkDescriber(self.view, scope).changes(comparison)
        writer.put_links(scope, self.criteria[scope], len(changes), triples)

    def _concerns(self, scope: LinkScope) -> bool:
        return not self.chosen.isdisjoint(scope.bundles)

    def _criteria(self, scope: LinkScope) -> str:
        """A digest of what decides a result besides the bundles: another release may too."""
        deciding: list[object] = [clonegraph.__version__]
        if scope.kind != "changes":
            settings = self.settings
            folders = filter(None, (folder_of(self.view.bundle(name)) for name in scope.bundles))
            deciding += [settings.level, settings.threshold, settings.min_tokens]
            deciding += [self._other_settings(scope), sorted(accepted_ids(folders, settings))]
        return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()

    def _other_settings(self, scope: LinkScope) -> dict[str, object]:
        """For each bundle that has any, its settings that are not the defaults."""
        found: dict[str, object] = {}
        for name in scope.bundles:
            own = own_settings(self.view.bundle(name), self.settings, self.path_settings)
            if changed := {
                setting.name: getattr(own, setting.name)
                for setting in fields(own)
                if setting.name not in _NOT_RECORDED
                and getattr(own, setting.name) != setting.default
            }:
                found[name] = changed
        return found
