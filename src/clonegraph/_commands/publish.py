"""Sending a bundle to a SPARQL server, and reading back what it holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from pyoxigraph import Literal, NamedNode

from clonegraph._core.results import Progress, Result
from clonegraph._remote.endpoint import Endpoint
from clonegraph._remote.server import PublishedBundle, Server, facts_of, template
from clonegraph._remote.staging import NODES_AT_ONCE, staging_area
from clonegraph._store.bundle_reader import HAS_FILE, BundleReader
from clonegraph._store.link_tables import LinkSet, contents_of
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import InputError, UnavailableError


@dataclass(frozen=True, slots=True, kw_only=True)
class Publication(Result):
    bundle: str
    endpoint: str  # without credentials
    files: int = 0  # that the bundle now has there
    sent_files: int = 0  # the server had the others
    sent_triples: int = 0
    warnings: tuple[str, ...] = ()


def publish(
    store: Store,
    bundle: str,
    endpoint: Endpoint,
    *,
    batch_size: int = 2000,
    progress: Progress | None = None,
) -> Publication:
    """Put a bundle on a server, in place of any of that name. It shows only when complete.

    Its links go with it, except those to a bundle that the server lacks or has in another state.
    """
    if batch_size < 1:
        raise InputError(f"the batch size must be 1 or more, not {batch_size}")
    server = Server(endpoint)
    with snapshot(store) as view, view.graph() as graph:
        stored = view.bundle(bundle)
        server.scope_updates()
        others = {n: b for n, b in server.bundles().items() if b is not None and n != stored.name}
        _require_scheme(server, others, str(view.scheme))
        reader = BundleReader(view, graph, stored)
        triples = reader.header()
        header = "".join(f"{t} .\n" for t in triples if t.predicate != HAS_FILE)
        awaited: set[str] = set()
        with staging_area(server, stored.name, batch_size) as staging:
            files = reader.files("Sending", progress)
            while group := list(islice(files, NODES_AT_ONCE)):
                staging.add_files(group)
            sent_files = stored.files - staging.kept
            for link_set in reader.link_sets():
                partners = link_set.contents.keys() - {stored.name}
                if lacking := partners.intersection(_lacking(link_set, others)):
                    awaited |= lacking
                else:
                    staging.add_links(reader.links(link_set), [others[name] for name in partners])
            if progress is not None:
                progress("Committing", 0, None)
            facts = facts_of(stored, staging.state(header), contents_of(view, stored))
            staging.commit(header, f"{reader.node} ledger:facts {Literal(facts)} .")
            is_committed = staging.is_committed()
    published = server.bundles().get(stored.name)
    if not is_committed or published is None or published.facts != facts:
        raise _not_committed(server, stored.name)
    own = {reader.node: sum(triple.subject == reader.node for triple in triples)}
    _read_back(server, stored.name, own | staging.sizes, progress)
    warning = (
        f"its links to {', '.join(sorted(awaited))} were left out, as the server does not have the"
        " same state of that: they go with the last of their bundles to be published"
    )
    return Publication(
        bundle=stored.name,
        endpoint=server.url,
        files=stored.files,
        sent_files=sent_files,
        sent_triples=staging.staged.count,
        warnings=(warning,) if awaited else (),
    )


def unpublish(endpoint: Endpoint, bundle: str) -> Publication:
    """Take a bundle off a server, with its links and the file versions that only it holds."""
    server = Server(endpoint)
    if server.bundles().get(bundle) is None:  # it may only show through from another graph
        server.scope_updates()
    if bundle not in (names := server.bundles()):
        listed = ", ".join(islice(names, 20)) or "none"
        raise InputError(f"there is no bundle {bundle!r} on {server.url}: it has {listed}")
    with staging_area(server, bundle, 1) as staging:
        staging.commit("", "")
    if bundle in server.bundles():
        raise _not_committed(server, bundle)
    return Publication(bundle=bundle, endpoint=server.url)


def _lacking(link_set: LinkSet, published: Mapping[str, PublishedBundle]) -> Iterator[str]:
    for name, contents in link_set.contents.items():
        if name not in published or published[name].contents != contents:
            yield name


def _require_scheme(server: Server, others: Mapping[str, PublishedBundle], scheme: str) -> None:
    for other in others.values():
        if other.scheme != scheme:
            raise InputError(
                f"{other.name!r} on {server.url} has hash scheme {other.scheme} and this store has"
                f" {scheme}, so their hashes do not compare: use another --endpoint-graph, or"
                " remove the older bundles with `publish --remove`"
            )


def _read_back(
    server: Server, name: str, sizes: Mapping[NamedNode, int], progress: Progress | None
) -> None:
    """Count each node's triples on the server. The next run sends those that lack some again."""
    nodes = list(sizes)
    missing = 0
    for start in range(0, len(nodes), NODES_AT_ONCE):
        if progress is not None:
            progress("Reading back", start, len(nodes))
        batch = nodes[start : start + NODES_AT_ONCE]
        held = server.triple_counts(batch)
        if short := [node for node in batch if held.get(node, 0) < sizes[node]]:
            missing += sum(sizes[node] - held.get(node, 0) for node in short)
            server.update(server.fill(template("forget"), nodes=" ".join(map(str, short))))
    if missing:
        raise UnavailableError(
            f"{server.url} lacks {missing:,} of the {sum(sizes.values()):,} triples of {name!r}"
            " after publishing: run it again, which sends them again. If that persists, check the"
            " server's log and its limits"
        )


def _not_committed(server: Server, name: str) -> UnavailableError:
    return UnavailableError(
        f"{server.url} does not show the change to {name!r}: a batch was lost, another publication"
        " overtook this one, or updates go to another dataset than queries. Run it again"
    )
