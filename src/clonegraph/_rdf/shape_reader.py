"""Reading SHACL shapes into the rules that the fast check applies."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pyoxigraph import BlankNode, NamedNode, RdfFormat, parse

from clonegraph._rdf.terms import (
    LANGUAGE_STRING,
    LEXICAL_FORMS,
    XSD,
    Value,
    abbreviate,
    number,
    value_of,
)
from clonegraph.errors import PluginError
from clonegraph.model import PREFIXES

_SH, _RDF = PREFIXES["sh"], PREFIXES["rdf"]
_BOUNDS = {
    "minInclusive": (operator.ge, "at least"),
    "minExclusive": (operator.gt, "more than"),
    "maxInclusive": (operator.le, "at most"),
    "maxExclusive": (operator.lt, "less than"),
}
_LOGIC: dict[str, Callable[[list[bool]], bool]] = {
    "and": all,
    "or": any,
    "xone": lambda held: sum(held) == 1,
}
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE}
_PAIRS = ("lessThan", "lessThanOrEquals", "equals", "disjoint")
# The SHACL parameters that each kind of shape may have. Annotations constrain nothing.
_ANNOTATIONS = {"name", "description", "message", "order", "group", "severity", "defaultValue"}
_VALUE_PARAMS = {"datatype", "nodeKind", "pattern", "flags", "in", "minLength", "maxLength", "not"}
_VALUE_PARAMS |= {*_BOUNDS, *_LOGIC, *_ANNOTATIONS}
_PROPERTY_PARAMS = {"path", "minCount", "maxCount", "class", "hasValue", *_PAIRS, *_VALUE_PARAMS}
_TARGETS = {"targetClass", "targetSubjectsOf"}
_NODE_PARAMS = {"property", "class", "closed", "ignoredProperties", *_TARGETS, *_VALUE_PARAMS}


@dataclass(frozen=True, slots=True)
class ValueRule:
    """A constraint that one term meets or breaks by itself."""

    constraint: str
    expected: str
    holds: Callable[[Value], object]


@dataclass(frozen=True, slots=True, eq=False)
class PropertyShape:
    """Classes and predicates are N-Triples terms. A node shape's own constraints have no path."""

    path: str | None
    rules: tuple[ValueRule, ...]
    classes: tuple[str, ...]
    min_count: int
    max_count: int | None
    required_values: tuple[Value, ...]
    pairs: tuple[tuple[str, str], ...]  # a constraint's name, and the other predicate


@dataclass(frozen=True, slots=True)
class NodeShape:
    target_classes: tuple[str, ...]
    target_subjects_of: tuple[str, ...]
    own: PropertyShape
    properties: tuple[PropertyShape, ...]
    closed_to: frozenset[str] | None  # if it is closed, the only predicates allowed


@lru_cache(maxsize=32)
def read_shapes(turtle: str) -> tuple[NodeShape, ...]:
    """The shapes with targets. Any constraint that is not implemented is a `PluginError`."""
    try:
        return tuple(_Reader(turtle).node_shapes())
    except SyntaxError as error:
        raise PluginError(f"they are not Turtle: {error.msg}") from error
    except RecursionError as error:
        raise PluginError("a shape refers to itself, which is not implemented") from error


class _Reader:
    def __init__(self, turtle: str) -> None:
        self._shacl: dict[Any, dict[str, list[Any]]] = defaultdict(dict)
        self._other: dict[tuple[Any, str], list[Any]] = defaultdict(list)
        for subject, predicate, term, _ in dict.fromkeys(parse(turtle, RdfFormat.TURTLE)):
            if predicate.value.startswith(_SH):
                name = predicate.value.removeprefix(_SH)
                self._shacl[subject].setdefault(name, []).append(term)
            else:
                self._other[subject, predicate.value].append(term)

    def node_shapes(self) -> Iterator[NodeShape]:
        for node, params in list(self._shacl.items()):
            _require_supported(params, _NODE_PARAMS | _PROPERTY_PARAMS | {"deactivated"}, "")
            types = {str(term) for term in self._other[node, f"{_RDF}type"]}
            if types & {f"<{PREFIXES['rdfs']}Class>", "<http://www.w3.org/2002/07/owl#Class>"}:
                params.setdefault("targetClass", []).append(node)
            if _TARGETS & params.keys() and not _is_true(params, "deactivated"):
                yield self._node_shape(params)

    def _node_shape(self, params: dict[str, list[Any]]) -> NodeShape:
        if "path" in params:  # a property shape with targets of its own
            members = [{name: terms for name, terms in params.items() if name not in _TARGETS}]
            params = {name: terms for name, terms in params.items() if name in _TARGETS}
        else:
            members = [self._shacl[node] for node in params.get("property", ())]
        _require_supported(params, _NODE_PARAMS | {"deactivated"}, " on a node shape")
        for member in members:
            _require_supported(member, _PROPERTY_PARAMS | {"deactivated"}, " on a property shape")
            if [type(path) for path in member.get("path", ())] != [NamedNode]:
                raise PluginError("sh:path is implemented for one plain predicate only")
        allowed = [member["path"][0] for member in members]
        allowed += [p for head in params.get("ignoredProperties", ()) for p in self._list(head)]
        return NodeShape(
            tuple(map(str, params.get("targetClass", ()))),
            tuple(map(str, params.get("targetSubjectsOf", ()))),
            self._property_shape(params),
            tuple(self._property_shape(m) for m in members if not _is_true(m, "deactivated")),
            frozenset(map(str, allowed)) if _is_true(params, "closed") else None,
        )

    def _property_shape(self, params: dict[str, list[Any]]) -> PropertyShape:
        return PropertyShape(
            path=next(map(str, params.get("path", ())), None),
            rules=self._rules(params),
            classes=tuple(map(str, params.get("class", ()))),
            min_count=max((_size("minCount", n) for n in params.get("minCount", ())), default=0),
            max_count=min((_size("maxCount", n) for n in params.get("maxCount", ())), default=None),
            required_values=tuple(_constant("hasValue", t) for t in params.get("hasValue", ())),
            pairs=tuple((name, str(other)) for name in _PAIRS for other in params.get(name, ())),
        )

    def _rules(self, params: dict[str, list[Any]]) -> tuple[ValueRule, ...]:
        flags = "".join(_constant("flags", term)[0] for term in params.get("flags", ()))
        return tuple(
            ValueRule(name, *self._test(name, term, flags))
            for name in sorted(params.keys() & _VALUE_PARAMS - _ANNOTATIONS - {"flags"})
            for term in params[name]
        )

    def _test(self, name: str, term: Any, flags: str) -> tuple[str, Callable[[Value], object]]:
        """What a constraint expects, in words, and its test."""
        if name == "in":
            members = self._list(term)
            allowed = {_constant(name, member) for member in members}
            return f"one of {', '.join(abbreviate(str(m)) for m in members)}", allowed.__contains__
        if name == "not":
            inner = self._inner(name, term)
            return "what sh:not allows", lambda value: not inner(value)
        if name in _LOGIC:
            tests, combine = [self._inner(name, node) for node in self._list(term)], _LOGIC[name]
            return f"what sh:{name} allows", lambda value: combine([test(value) for test in tests])
        if name == "datatype":
            return f"a well-formed {abbreviate(str(term))}", _datatype_test(term)
        if name == "pattern":
            return _pattern_test(_constant(name, term)[0], flags)
        if name == "nodeKind":
            kind = _constant(name, term)[0].removeprefix(_SH)
            is_iri, is_literal = "IRI" in kind, "Literal" in kind
            return f"of kind sh:{kind}", lambda value: is_iri if value[1] is None else is_literal
        if name in _BOUNDS:
            return _bound_test(name, term)
        size = _size(name, term)
        if name == "minLength":
            return f"at least {size} characters long", lambda value: len(value[0]) >= size
        return f"at most {size} characters long", lambda value: len(value[0]) <= size

    def _inner(self, name: str, node: Any) -> Callable[[Value], bool]:
        _require_supported(self._shacl[node], _VALUE_PARAMS, f" inside sh:{name}")
        rules = self._rules(self._shacl[node])
        return lambda value: all(rule.holds(value) for rule in rules)

    def _list(self, node: Any) -> list[Any]:
        members: list[Any] = []
        while node != NamedNode(f"{_RDF}nil"):
            first, rest = self._other[node, f"{_RDF}first"], self._other[node, f"{_RDF}rest"]
            if len(first) != 1 or len(rest) != 1 or len(members) > len(self._other):
                raise PluginError(f"{abbreviate(str(node))} stands where a list ( ... ) must")
            members += first
            node = rest[0]
        return members


def _require_supported(params: dict[str, list[Any]], allowed: set[str], place: str) -> None:
    if unknown := sorted(params.keys() - allowed):
        names = ", ".join(f"sh:{name}" for name in unknown)
        raise PluginError(f"the check that runs while indexing does not implement {names}{place}")


def _is_true(params: dict[str, list[Any]], name: str) -> bool:
    return any(_constant(name, term)[0] in ("true", "1") for term in params.get(name, ()))


def _constant(name: str, term: Any) -> Value:
    if (value := value_of(term)) is None:
        found = "a blank node" if isinstance(term, BlankNode) else term
        raise PluginError(f"sh:{name} needs an IRI or a literal, not {found}")
    return value


def _size(name: str, term: Any) -> int:
    size = number(value_of(term))
    if not isinstance(size, int) or size < 0:
        raise PluginError(f"sh:{name} needs a whole number, not {abbreviate(str(term))}")
    return size


def _datatype_test(term: Any) -> Callable[[Value], object]:
    datatype = _constant("datatype", term)[0]
    if datatype in LEXICAL_FORMS:
        well_formed = LEXICAL_FORMS[datatype]
        return lambda value: value[1] == datatype and well_formed(value[0])
    if datatype.startswith((XSD, _RDF)) and datatype != LANGUAGE_STRING:
        known = ", ".join(abbreviate(f"<{name}>") for name in LEXICAL_FORMS)
        raise PluginError(f"sh:datatype {abbreviate(str(term))} is not implemented: use {known}")
    return lambda value: value[1] == datatype


def _pattern_test(pattern: str, flags: str) -> tuple[str, Callable[[Value], object]]:
    if not set(flags) <= _FLAGS.keys():
        raise PluginError(f"sh:flags {flags!r} is not implemented: use i or m")
    try:
        search = re.compile(pattern, sum(_FLAGS[flag] for flag in set(flags))).search
    except re.error as error:
        raise PluginError(f"sh:pattern {pattern!r} is no regular expression: {error}") from error
    return f"a match for {pattern}", lambda value: search(value[0])


def _bound_test(name: str, term: Any) -> tuple[str, Callable[[Value], object]]:
    compare, words = _BOUNDS[name]
    if (bound := number(value_of(term))) is None:
        raise PluginError(f"sh:{name} is implemented for numbers only")
    return f"{words} {bound}", lambda value: (n := number(value)) is not None and compare(n, bound)
