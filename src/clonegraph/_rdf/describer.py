"""The triples of file versions and bundles, each validated before anyone can store it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain

from clonegraph._core.bundles import BundleIdentity
from clonegraph._core.plugins import graph_contributors
from clonegraph._rdf.bundle_graph import header_triples, membership_triples
from clonegraph._rdf.fast_check import FastValidator
from clonegraph._rdf.shapes import all_shapes
from clonegraph._rdf.terms import abbreviate
from clonegraph._rdf.violation import Violation
from clonegraph.errors import ClonegraphError, ConformanceError, PluginError
from clonegraph.model import FileVersion, Triple, iri

_FILE = iri("cbm:File")
_VIOLATIONS_SHOWN = 5


class Describer:
    def __init__(self) -> None:
        self._contributors = graph_contributors()

    @property
    def contributor_names(self) -> list[str]:
        return list(self._contributors)

    @cached_property
    def _validator(self) -> FastValidator:
        return FastValidator(all_shapes(self._contributors))

    def file(self, file: FileVersion) -> tuple[list[Triple], set[str]]:
        """A file version's triples, and their subjects other than the file and its chunks."""
        triples: list[Triple] = []
        others: set[str] = set()
        by_plugin: dict[str, list[Triple]] = {}
        own = {f"<{node}>" for node in (file.iri, *file.chunk_iris)}
        for name, contributor in self._contributors.items():
            try:
                written = list(contributor.triples(file))
                subjects = _subjects(written) - own
            except ClonegraphError:
                raise
            except Exception as error:
                raise PluginError(f"plugin {name!r} failed on {file.path}: {error!r}") from error
            if stray := [s for s in subjects if not s.startswith(f"<{file.iri}")]:
                raise PluginError(
                    f"plugin {name!r} wrote about {min(stray)}: its subjects' IRIs must"
                    " start with the file's, so that they can be removed with it"
                )
            triples += written
            others |= subjects
            by_plugin[name] = written
        if violations := self._validator.violations(triples):
            _raise_if_any(violations, f"{file.path}{_responsible_plugins(violations, by_plugin)}")
        return triples, others

    def bundle(self, bundle: BundleIdentity, scheme: str, digests: Collection[str]) -> list[Triple]:
        """A bundle's triples. `digests` are of file versions that are in the graph."""
        members = membership_triples(bundle.name, digests)
        files = {file for _, _, file in members}
        triples = header_triples(bundle, scheme) + members
        violations = self._validator.violations(
            triples, lambda node, class_: class_ == _FILE and node in files
        )
        _raise_if_any(violations, f"bundle {bundle.name!r}")
        return triples

    def check(self, triples: Sequence[Triple], what: str) -> None:
        _raise_if_any(self._validator.violations(triples), what)


def _subjects(triples: list[Triple]) -> set[str]:
    if not set(map(len, triples)) <= {3} or not set(map(type, chain(*triples))) <= {str}:
        raise TypeError("a triple is three strings, as iri() and literal() write them")
    return {triple[0] for triple in triples}


def _responsible_plugins(
    violations: Sequence[Violation], by_plugin: Mapping[str, list[Triple]]
) -> str:
    """Name the plugins that wrote the offending predicates or, failing that, the nodes."""
    paths = {violation.path for violation in violations}
    nodes = {violation.node for violation in violations}
    for position, terms in ((1, paths), (0, nodes)):
        names = [
            repr(name)
            for name, triples in by_plugin.items()
            if any(abbreviate(triple[position]) in terms for triple in triples)
        ]
        if names:
            return f", from plugin {' and '.join(names)},"
    return ""


def _raise_if_any(violations: Sequence[Violation], what: str) -> None:
    if violations:
        shown = "".join(f"\n  {violation}" for violation in violations[:_VIOLATIONS_SHOWN])
        raise ConformanceError(
            f"the triples of {what} break the shapes ({len(violations)} violations), so nothing"
            f" was stored:{shown}"
        )
