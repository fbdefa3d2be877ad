"""Reading the N-Triples terms that graph contributors write."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from types import MappingProxyType

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from clonegraph.model import PREFIXES

XSD = PREFIXES["xsd"]
STRING = f"{XSD}string"
LANGUAGE_STRING = f"{PREFIXES['rdf']}langString"

# A term's text, its datatype (None for an IRI) and its language tag. Equal terms give equal values.
Value = tuple[str, str | None, str | None]
Number = int | float | Decimal

_LITERAL = re.compile(r'"((?:[^"\\\n\r]++|\\.)*+)"(\^\^<[^<>\s]*>|@[-a-zA-Z0-9]+)?')
_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_DOUBLE = re.compile(rf"{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN").fullmatch
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ZONE = "(?:Z|[+-][0-9]{2}:[0-9]{2})?"
_DATE = re.compile(_DAY + _ZONE).fullmatch
_DATE_TIME = re.compile(_DAY + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?" + _ZONE).fullmatch
_HEX = re.compile("[0-9a-fA-F]*").fullmatch


def _parses(read: Callable[[str], object], text: str) -> bool:
    try:
        read(text)
    except ValueError:
        return False
    return True


# For each XML Schema datatype that a shape may name, whether a text is one of its lexical forms.
# The store turns xsd:int and its like into xsd:integer, so stored data could never conform to them.
LEXICAL_FORMS: MappingProxyType[str, Callable[[str], object]] = MappingProxyType(
    {
        STRING: lambda _: True,
        f"{XSD}anyURI": lambda _: True,
        f"{XSD}boolean": ("true", "false", "1", "0").__contains__,
        f"{XSD}date": lambda text: _DATE(text) and _parses(date.fromisoformat, text[:10]),
        f"{XSD}dateTime": lambda text: _DATE_TIME(text) and _parses(datetime.fromisoformat, text),
        f"{XSD}decimal": re.compile(_DECIMAL).fullmatch,
        f"{XSD}double": _DOUBLE,
        f"{XSD}float": _DOUBLE,
        f"{XSD}hexBinary": lambda text: len(text) % 2 == 0 and _HEX(text),
        f"{XSD}integer": re.compile("[+-]?[0-9]{1,4000}").fullmatch,
    }
)
_NUMBERS: dict[str | None, Callable[[str], Number]] = {
    f"{XSD}integer": int,
    f"{XSD}decimal": Decimal,
    f"{XSD}double": float,
    f"{XSD}float": float,
}
_COMMON_ENDINGS = {"": STRING} | {f"^^<{datatype}>": datatype for datatype in LEXICAL_FORMS}


def read_term(term: str) -> Value | None:
    """An IRI or a literal, or None for anything else: that includes blank nodes."""
    try:
        if term.startswith("<") and term.endswith(">"):
            return NamedNode(term[1:-1]).value, None, None
        text, quote, ending = term[1:].partition('"')
        plain = quote and term[0] == '"' and "\\" not in text and text.isprintable()
        if plain and ending in _COMMON_ENDINGS:
            return text, _COMMON_ENDINGS[ending], None
        if not _LITERAL.fullmatch(term):
            return None
        (quad,) = parse(f"<a:s> <a:p> {term} .".encode(), RdfFormat.N_TRIPLES)
        return value_of(quad.object)
    except (ValueError, SyntaxError):
        return None


def value_of(term: object) -> Value | None:
    if isinstance(term, Literal):
        return term.value, term.datatype.value, term.language
    return (term.value, None, None) if isinstance(term, NamedNode) else None


def number(value: Value | None) -> Number | None:
    """The number that a term stands for, if it is a well-formed one."""
    if value is None or (read := _NUMBERS.get(value[1])) is None:
        return None
    text, datatype, _ = value
    return read(text) if LEXICAL_FORMS[str(datatype)](text) and text != "NaN" else None


def abbreviate(term: str) -> str:
    """A term for people to read, with the usual prefixes."""
    for prefix, namespace in PREFIXES.items():
        before, found, local = term.rpartition(f"<{namespace}")
        if found and term.endswith(">"):
            return f"{before}{prefix}:{local[:-1]}"
    return term
