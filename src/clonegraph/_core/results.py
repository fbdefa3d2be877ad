"""The answers that several commands share, and their JSON form."""

from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, fields
from functools import cache
from types import MappingProxyType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from clonegraph.errors import InputError
from clonegraph.model import Kind

Level = Literal["exact", "lexical", "canonical", "near", "embedding"]
Scope = Literal["bundle", "global"]

HASH_LEVELS: tuple[Level, ...] = ("exact", "lexical", "canonical")
LEVELS: tuple[Level, ...] = (*HASH_LEVELS, "near", "embedding")
SCOPES: tuple[Scope, ...] = ("bundle", "global")

# Told the stage's name, the units done and their total. The total is None while it is unknown.
Progress = Callable[[str, int, int | None], None]

# Field metadata for what only Python callers see.
NOT_IN_JSON = MappingProxyType({"json": False})

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}

DEFAULT_PAGE = 50


def require_page(limit: int, offset: int) -> None:
    if limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}")
    if offset < 0:
        raise InputError(f"offset must be 0 or more, not {offset}")


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {what} {value!r}: use one of {', '.join(choices)}")


def require_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"the threshold must be between 0 and 1, not {threshold}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """Base of every answer."""

    def to_json(self) -> dict[str, Any]:
        """The document that `--format json` prints. A field `from_` is the key `from`."""
        return {
            key: value if type(value := getattr(self, f.name)) in _JSON_TYPES else _plain(value)
            for key, f in _json_fields(type(self)).items()
        }

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        """The JSON Schema of `to_json`. Later releases may add fields."""
        hints = get_type_hints(cls)
        properties = {key: _schema(hints[f.name]) for key, f in _json_fields(cls).items()}
        return {"type": "object", "properties": properties, "required": list(properties)}


def field_values(result: Result) -> dict[str, Any]:
    """A result's arguments, for a subclass that adds its own."""
    return {field.name: getattr(result, field.name) for field in fields(result)}


def _fields_by_key(result_type: type) -> dict[str, Field[Any]]:
    return {f.name.rstrip("_"): f for f in fields(result_type) if f.metadata.get("json", True)}


_json_fields: Callable[[type], dict[str, Field[Any]]] = cache(_fields_by_key)


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in _JSON_TYPES:
        return {"type": _JSON_TYPES[hint]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        # Clients validate every answer, and a list of types is much quicker than `anyOf`.
        if all(argument in _JSON_TYPES for argument in arguments):
            return {"type": [_JSON_TYPES[argument] for argument in arguments]}
        return {"anyOf": [_schema(argument) for argument in arguments]}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if origin in (tuple, list):
        return {"type": "array", "items": _schema(arguments[0])}
    return {} if hint is Any else dict(hint.json_schema())


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Result):
        return value.to_json()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]


@dataclass(frozen=True, slots=True, kw_only=True)
class Hashes(Result):
    exact: str
    lexical: str
    canonical: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk(Result):
    """A file, class, function or method, and where it is. `chunk_idx` is None if not stored."""

    bundle: str
    chunk_idx: int | None
    path: str
    language: str
    kind: Kind
    symbol: str
    parent_symbol: str | None
    begin_line: int
    end_line: int
    begin_byte: int
    end_byte: int
    tokens: int
    hashes: Hashes

    @property
    def qualified_name(self) -> str:
        return f"{self.parent_symbol}.{self.symbol}" if self.parent_symbol else self.symbol


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference(Result):
    """One thing that a match has in place of what the compared chunk has. A missing side is ""."""

    kind: Literal[
        "literal", "call", "operator", "member", "type", "variable", "keyword",
        "expression", "argument", "statement", "moved", "formatting",
    ]  # fmt: skip
    from_: str
    to: str
    line: int  # in the match's file
    from_line: int  # in the compared chunk's file


@dataclass(frozen=True, slots=True, kw_only=True)
class Missing(Result):
    """A statement that one copy lacks, and every other copy of a group of three or more has."""

    statement: str
    line: int  # where it would go, in the file of the copy that lacks it


@dataclass(frozen=True, slots=True, kw_only=True)
class Match(Chunk):
    """A chunk that matches another, at the strictest level that holds."""

    level: Level
    score: float
    differences: tuple[Difference, ...] = ()
    bundles: tuple[str, ...] = ()  # every bundle in scope that holds it
