"""The triples of a link set. Every subject's IRI starts with the set's own, and goes with it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cache

from clonegraph._commands.clones.results import Group, Member, Summary
from clonegraph._commands.history.comparison import Comparison
from clonegraph._core.link_scopes import LinkScope
from clonegraph._core.results import Chunk
from clonegraph._rdf.bundle_graph import bundle_iri
from clonegraph._store.catalog import Catalog
from clonegraph.model import PREFIXES, Triple, iri, literal
from clonegraph.model._graph import chunk_iri, file_iri

_predicate = cache(iri)


class LinkDescriber:
    def __init__(self, catalog: Catalog, scope: LinkScope) -> None:
        self._scope = scope
        digest = hashlib.sha256(json.dumps(scope).encode()).hexdigest()[:32]
        self._base = f"{PREFIXES['cbmi']}links/{digest}"
        self._files = {name: catalog.digests(catalog.bundle(name)) for name in scope.bundles}

    def groups(
        self, groups: Iterable[Group], summary: Summary, other_settings: Mapping[str, object]
    ) -> list[Triple]:
        triples = self._link_set(
            {
                "cbml2:loosestLevel": literal(summary.level),
                "cbml2:threshold": _decimal(summary.threshold),
                "cbml2:minTokens": literal(summary.min_tokens),
                "cbml2:otherSettings": literal(json.dumps(other_settings, sort_keys=True)),
            }
        )
        for group in groups:
            triples += self._group(group)
        return triples

    def changes(self, comparison: Comparison) -> list[Triple]:
        old, new = map(_bundle, self._scope.bundles)
        triples = self._link_set({"cbml2:earlierBundle": old})
        for number, change in enumerate(comparison.changes.values()):
            before, after = (self._chunk(c) if c else None for c in (change.before, change.after))
            triples += _about(
                f"<{self._base}/change/{number}>",
                {
                    "rdf:type": iri("cbml2:Change"),
                    "cbml2:inLinkSet": f"<{self._base}>",
                    "cbml2:changeKind": literal(change.change),
                    "cbml2:fromBundle": old,
                    "cbml2:toBundle": new,
                    "cbml2:before": before,
                    "cbml2:after": after,
                    "cbml2:continues": before if after and change.change != "copied" else None,
                    "cbml2:level": change.level and literal(change.level),
                    "cbml2:score": None if change.score is None else _decimal(change.score),
                },
            )
        # An edit gives every chunk of its file a new IRI, which would end each one's lineage.
        kept = (link for link in comparison.links if (link.old, link.new) not in comparison.changes)
        for number, link in enumerate(kept):
            before = self._chunk(link.old.result())
            triples += _about(
                f"<{self._base}/unchanged/{number}>",
                {
                    "rdf:type": iri("cbml2:Continuation"),
                    "cbml2:before": before,
                    "cbml2:after": self._chunk(link.new.result()),
                    "cbml2:continues": before,
                },
            )
        return triples

    def _link_set(self, properties: Mapping[str, str]) -> list[Triple]:
        node = f"<{self._base}>"
        own = {"rdf:type": iri("cbml2:LinkSet"), "cbml2:linkKind": literal(self._scope.kind)}
        covers = ((node, iri("cbml2:covers"), _bundle(name)) for name in self._scope.bundles)
        return [*_about(node, {**own, **properties}), *covers]

    def _group(self, group: Group) -> Iterator[Triple]:
        base = f"{self._base}/group/{group.id}"
        node = f"<{base}>"
        members = {
            f"<{base}/block/{n}>" if member.kind == "block" else self._chunk(member): member
            for n, member in enumerate(group.members)
        }
        yield from _about(
            node,
            {
                "rdf:type": iri("cbml2:CloneGroup"),
                "cbml2:inLinkSet": f"<{self._base}>",
                "cbml2:groupId": literal(group.id),
                "cbml2:level": literal(group.level),
                "cbml2:score": _decimal(group.score),
                "cbml2:category": literal(group.category),
                "cbml2:routine": group.routine and literal(group.routine),
                "cbml2:savedTokens": literal(group.saved_tokens),
            },
        )
        place = "cbml2:withinBundle" if self._scope.kind == "within" else "cbml2:spansBundle"
        yield from ((node, _predicate(place), _bundle(name)) for name in self._scope.bundles)
        yield from ((node, _predicate("cbml2:hasMember"), member) for member in members)
        for block, member in members.items():
            if member.kind == "block":
                yield from self._block(block, member)

    def _block(self, node: str, block: Member) -> list[Triple]:
        digest, _ = self._files[block.bundle][block.path]
        return _about(
            node,
            {
                "rdf:type": iri("cbml2:Block"),
                "cbml2:inFile": f"<{file_iri(digest)}>",
                "cbml2:inChunk": self._chunk(block),
                "cbml2:beginLine": literal(block.begin_line),
                "cbml2:endLine": literal(block.end_line),
                "nif:beginIndex": literal(block.begin_byte),
                "nif:endIndex": literal(block.end_byte),
                "cbml2:tokenCount": literal(block.tokens),
            },
        )

    def _chunk(self, chunk: Chunk) -> str:
        """For a block, the chunk around it."""
        digest, first_idx = self._files[chunk.bundle][chunk.path]
        assert chunk.chunk_idx is not None
        return f"<{chunk_iri(digest, chunk.chunk_idx - first_idx)}>"


def _about(node: str, properties: Mapping[str, str | None]) -> list[Triple]:
    return [(node, _predicate(name), term) for name, term in properties.items() if term]


def _bundle(name: str) -> str:
    return f"<{bundle_iri(name)}>"


def _decimal(number: float) -> str:
    return literal(f"{Decimal(str(number)):f}", "xsd:decimal")
