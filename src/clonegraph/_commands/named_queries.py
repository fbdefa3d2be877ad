"""The SPARQL queries that ship with clonegraph, and binding their parameters.

A file in `queries/` is standard SPARQL as it stands. Its first comment describes it, a comment
`# ?name (type): text` declares a parameter, and `VALUES ?name { default }` is where that goes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from pyoxigraph import Literal, NamedNode

from clonegraph._core import bundles as naming
from clonegraph._core.results import HASH_LEVELS, Level, Result, require_choice
from clonegraph._corpus.stored_layer import open_bundles
from clonegraph._rdf.bundle_graph import HASH_PREDICATES
from clonegraph._rdf.terms import abbreviate
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.store import Store
from clonegraph.errors import InputError

_DECLARATION = re.compile(r"^# \?(\w+) \((.*?)(, required)?\): (.*)$", re.MULTILINE)
_BINDING = re.compile(r"VALUES \?(\w+) \{ (\S+) \}")


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryParameter(Result):
    name: str
    type: str  # `text`, `integer`, `bundle` or `level`
    description: str
    required: bool
    default: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class NamedQuery(Result):
    name: str
    description: str
    parameters: tuple[QueryParameter, ...]
    text: str

    def bind(self, store: Store | Endpoint, values: Mapping[str, str | int]) -> str:
        """The text for `sparql`. A value stays a value, and a bundle must be in `store`."""
        declared = {parameter.name: parameter for parameter in self.parameters}
        for name in values:
            require_choice(f"parameter of {self.name}", name, tuple(declared))
        for name, parameter in declared.items():
            if parameter.required and name not in values:
                raise InputError(f"{self.name} needs --param {name}=...: {parameter.description}")
        terms = {name: _term(declared[name], str(value), store) for name, value in values.items()}

        def binding(found: re.Match[str]) -> str:
            term = str(terms.get(found[1], found[2]))
            # UNDEF alone binds nothing, and makes some servers plan badly.
            return "" if term == "UNDEF" else f"VALUES ?{found[1]} {{ {term} }}"

        return _BINDING.sub(binding, self.text)


def named_queries() -> dict[str, NamedQuery]:
    """The shipped queries, in order of name."""
    files = sorted((Path(__file__).parent.parent / "queries").glob("*.rq"))
    return {file.stem: _read(file) for file in files}


def _read(file: Path) -> NamedQuery:
    text = file.read_text(encoding="utf-8")
    levels = {abbreviate(f"<{predicate}>"): at for at, predicate in HASH_PREDICATES.items()}
    defaults = {name: levels.get(t, t) for name, t in _BINDING.findall(text) if t != "UNDEF"}
    parameters = tuple(
        QueryParameter(
            name=name, type=type_, description=words, required=bool(req), default=defaults.get(name)
        )
        for name, type_, req, words in _DECLARATION.findall(text)
    )
    description = text.partition("\n")[0].removeprefix("# ")
    return NamedQuery(name=file.stem, description=description, parameters=parameters, text=text)


def _term(parameter: QueryParameter, value: str, store: Store | Endpoint) -> Literal | NamedNode:
    if parameter.type == "integer":
        if not re.fullmatch("[0-9]{1,15}", value):
            raise InputError(f"{parameter.name} must be a whole number, not {value!r}")
        return Literal(int(value))
    if parameter.type == "bundle":
        with open_bundles(store) as layer:
            return Literal(naming.named(layer.bundles, value).name)
    if parameter.type == "level":
        require_choice(parameter.name, value, HASH_LEVELS)
        return NamedNode(HASH_PREDICATES[cast(Level, value)])
    return Literal(value.encode(errors="backslashreplace").decode())
