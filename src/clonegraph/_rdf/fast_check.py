"""The SHACL check of every index run, derived from the same Turtle that pySHACL reads.

It works a predicate at a time. Set operations check all of its triples (a column) at once, and
only a column that fails is checked node by node.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from clonegraph._rdf.shape_reader import NodeShape, PropertyShape, read_shapes
from clonegraph._rdf.terms import STRING, Number, Value, abbreviate, number, read_term
from clonegraph._rdf.violation import Violation
from clonegraph.model import Triple, iri

_TYPE = iri("rdf:type")
_ORDERS: dict[str, Callable[[Any, Any], object]] = {
    "lessThan": operator.lt,
    "lessThanOrEquals": operator.le,
}
_CACHED_TERMS = 20_000
_MALFORMED = "must be an IRI or a literal, as clonegraph.model's iri() and literal() write them"


class FastValidator:
    """Shapes, given as Turtle. A constraint that is not implemented is a `PluginError`."""

    def __init__(self, shapes: Sequence[str]) -> None:
        self._shapes = [shape for turtle in shapes for shape in read_shapes(turtle)]
        # Names, kinds and line numbers recur from file to file.
        self._passed: dict[PropertyShape, set[str]] = defaultdict(set)

    def violations(
        self, triples: Sequence[Triple], has_type: Callable[[str, str], bool] = lambda *_: False
    ) -> list[Violation]:
        """The violations in `triples`, which must include every triple of each subject.

        `has_type(node, class)` answers for the nodes that they only refer to.
        """
        batch = _Batch(triples, has_type)
        found = list(_malformed_types(batch))
        covered: dict[str | None, set[str]] = defaultdict(set)
        for shape in self._shapes:
            if focus := batch.focus_nodes(shape):
                found += self._check_values(shape.own, focus, {n: (n,) for n in focus}, batch)
                found += _check_closed(shape, focus, batch)
                for member in shape.properties:
                    found += self._check_property(member, focus, batch)
                    covered[member.path] |= focus
        found += _uncovered(batch, covered)
        return sorted(set(found), key=str)

    def _check_property(
        self, shape: PropertyShape, focus: set[str], batch: "_Batch"
    ) -> Iterator[Violation]:
        assert shape.path is not None
        column = batch.single_valued(shape.path)
        if column is not None and self._passes_in_bulk(shape, focus, column, batch):
            return
        values = batch.values(shape.path, focus)
        terms = {term for terms in values.values() for term in terms}
        yield from self._check_values(shape, terms, values, batch)
        others = [(name, other, batch.values(other, focus)) for name, other in shape.pairs]
        for node, own in values.items():
            if shape.min_count or shape.max_count is not None or shape.required_values:
                yield from _check_counts(shape, node, own)
            for name, other, theirs in others:
                for term in _pair_violations(name, own, theirs[node]):
                    words = f"must be {name} {abbreviate(other)}"
                    yield _violation(node, shape.path, name, term, words)

    def _passes_in_bulk(
        self, shape: PropertyShape, focus: set[str], column: Mapping[str, str], batch: "_Batch"
    ) -> bool:
        """Whether a single-valued column certainly conforms. If not, each node is checked."""
        if shape.min_count > 1 or shape.max_count == 0 or shape.required_values:
            return False
        if shape.min_count and not column.keys() >= focus:
            return False
        for name, other in shape.pairs:
            theirs = batch.single_valued(other)
            if name not in _ORDERS or theirs is None or list(theirs) != list(column):
                return False
            low, high = list(map(_number, column.values())), list(map(_number, theirs.values()))
            if None in low or None in high or not all(map(_ORDERS[name], low, high)):
                return False
        return not self._faults(shape, set(column.values()), batch)

    def _check_values(
        self,
        shape: PropertyShape,
        terms: set[str],
        values: Mapping[str, Collection[str]],
        batch: "_Batch",
    ) -> Iterator[Violation]:
        if faults := self._faults(shape, terms, batch):
            for node, own in values.items():
                for term in own:
                    for constraint, message in faults.get(term, ()):
                        yield _violation(node, shape.path, constraint, term, message)

    def _faults(
        self, shape: PropertyShape, terms: set[str], batch: "_Batch"
    ) -> dict[str, list[tuple[str, str]]]:
        """For each term that is wrong by itself, the constraints that it breaks and why."""
        faults: dict[str, list[tuple[str, str]]] = {}
        passed = self._passed[shape]
        if unchecked := terms - passed:
            for term in unchecked:
                if (value := read_term(term)) is None:
                    faults[term] = [("nodeKind", _MALFORMED)]
                    continue
                for rule in shape.rules:
                    if not rule.holds(value):
                        fault = rule.constraint, f"must be {rule.expected}"
                        faults.setdefault(term, []).append(fault)
            if not faults and len(passed) < _CACHED_TERMS:
                passed |= unchecked
        for class_ in shape.classes:
            for term in terms.difference(batch.instances.get(class_, ())):
                if not batch.has_type(term, class_):
                    fault = "class", f"must be a {abbreviate(class_)} in the graph"
                    faults.setdefault(term, []).append(fault)
        return faults


class _Batch:
    """Triples by predicate."""

    def __init__(self, triples: Sequence[Triple], has_type: Callable[[str, str], bool]) -> None:
        self.has_type = has_type
        # A subject's first value, which is nearly always its only one, and the rest.
        self.columns: dict[str, dict[str, str]] = {}
        self._extra_values: dict[str, dict[str, list[str]]] = {}
        columns: dict[str, dict[str, str]] = defaultdict(dict)
        for subject, predicate, term in triples:
            if columns[predicate].setdefault(subject, term) is not term:
                self._extra_values.setdefault(predicate, {}).setdefault(subject, []).append(term)
        self.columns.update(columns)
        self.instances: dict[str, set[str]] = defaultdict(set)
        for subject, class_ in self.columns.get(_TYPE, {}).items():
            self.instances[class_].add(subject)
        for subject, classes in self._extra_values.get(_TYPE, {}).items():
            for class_ in classes:
                self.instances[class_].add(subject)

    def focus_nodes(self, shape: NodeShape) -> set[str]:
        return set().union(
            *(self.instances.get(class_, ()) for class_ in shape.target_classes),
            *(self.columns.get(predicate, ()) for predicate in shape.target_subjects_of),
        )

    def single_valued(self, predicate: str) -> Mapping[str, str] | None:
        return None if predicate in self._extra_values else self.columns.get(predicate, {})

    def values(self, predicate: str, nodes: set[str]) -> dict[str, list[str]]:
        first, extra = self.columns.get(predicate, {}), self._extra_values.get(predicate, {})
        return {
            node: [first[node], *extra.get(node, ())] if node in first else [] for node in nodes
        }


def _malformed_types(batch: _Batch) -> Iterator[Violation]:
    for class_, nodes in batch.instances.items():
        if (value := read_term(class_)) is None or value[1] is not None:
            for node in nodes:
                yield _violation(node, _TYPE, "nodeKind", class_, "must be an IRI")


def _uncovered(batch: _Batch, covered: Mapping[str | None, set[str]]) -> Iterator[Violation]:
    """Triples that no shape has looked at. A type needs none, if some shape targets its subject."""
    for predicate, column in batch.columns.items():
        looked_at = covered.get(predicate, set())
        if predicate == _TYPE:
            looked_at = looked_at.union(*covered.values())
        if not column.keys() <= looked_at:
            for node in column.keys() - looked_at:
                message = "no shape covers this predicate on this node"
                yield _violation(node, predicate, "path", column[node], message)


def _check_closed(shape: NodeShape, focus: set[str], batch: _Batch) -> Iterator[Violation]:
    if shape.closed_to is not None:
        for predicate in batch.columns.keys() - shape.closed_to:
            for node, terms in batch.values(predicate, focus).items():
                for term in terms:
                    yield _violation(node, predicate, "closed", term, "is not allowed here")


def _check_counts(shape: PropertyShape, node: str, terms: list[str]) -> Iterator[Violation]:
    # A graph is a set: one term written twice, even in two spellings, counts once.
    distinct = {read_term(term) or term for term in terms}
    if len(distinct) < shape.min_count:
        message = f"has {len(distinct)} values and needs at least {shape.min_count}"
        yield _violation(node, shape.path, "minCount", None, message)
    if shape.max_count is not None and len(distinct) > shape.max_count:
        message = f"has {len(distinct)} values and allows at most {shape.max_count}"
        yield _violation(node, shape.path, "maxCount", None, message)
    for value in shape.required_values:
        if value not in distinct:
            yield _violation(node, shape.path, "hasValue", None, f"must have the value {value[0]}")


def _pair_violations(name: str, own: list[str], theirs: list[str]) -> list[str]:
    """The terms that break a constraint between two properties of one node."""
    own_values, their_values = set(map(read_term, own)), set(map(read_term, theirs))
    if name == "equals":
        return [term for term in own + theirs if read_term(term) not in own_values & their_values]
    if name == "disjoint":
        return [term for term in own if read_term(term) in their_values]
    return [t for t in own if not all(_in_order(name, read_term(t), v) for v in their_values)]


def _in_order(name: str, low: Value | None, high: Value | None) -> bool:
    """Numbers and strings have an order. Anything else breaks the constraint."""
    if low is not None and high is not None and low[1] == high[1] == STRING:
        return bool(_ORDERS[name](low[0], high[0]))
    first, second = number(low), number(high)
    return first is not None and second is not None and bool(_ORDERS[name](first, second))


@lru_cache(maxsize=_CACHED_TERMS)
def _number(term: str) -> Number | None:
    return number(read_term(term))


def _violation(node: str, path: str | None, name: str, term: str | None, message: str) -> Violation:
    return Violation(
        node=abbreviate(node),
        path=None if path is None else abbreviate(path),
        constraint=f"sh:{name}",
        value=None if term is None or path is None else abbreviate(term),
        message=message,
    )
