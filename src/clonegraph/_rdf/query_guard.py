"""Refusing a query that would reach the network, and explaining one that does not parse."""

import re

from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples, Store

from clonegraph.errors import InputError
from clonegraph.model import PREFIXES

Results = QuerySolutions | QueryBoolean | QueryTriples

_PROLOGUE = re.compile(r"(?i)(?:\s|#[^\r\n]*+|(?:BASE|PREFIX[^<]*+)\s*<[^>]*+>)*+")
_UPDATE = re.compile(r"(?i)INSERT|DELETE|LOAD|CLEAR|CREATE|DROP|COPY|MOVE|ADD|WITH")
_SERVICE = re.compile(r"(?i)(ser)(v)(ice)")
_SERVICE_CLAUSE = re.compile(r"(?i)service(\s*silent)?")
_ESCAPED_LETTER = re.compile(r"\\(?:u00|U000000)([46][1-9a-fA-F]|[57][0-9aA])")
_POSITION = re.compile(r"error at ([0-9]+):([0-9]+)")


def evaluate(store: Store, query: str) -> Results:
    """Start a query, unless it holds a SERVICE clause, for which Oxigraph has no switch.

    No pattern can tell that keyword from a name or a string, but the parser can: a copy in which
    every `service` is misspelled still parses only if none of them is the keyword.
    """
    # SPARQL lets a parser read escapes anywhere, so they must not hide the word.
    unescaped = _ESCAPED_LETTER.sub(lambda found: chr(int(found[1], 16)), query)
    if _SERVICE.search(unescaped):
        misspelled = _SERVICE.sub(lambda m: m[1] + {"v": "q", "V": "Q"}[m[2]] + m[3], unescaped)
        if (error := syntax_error(misspelled)) is not None:
            if syntax_error(_SERVICE_CLAUSE.sub("GRAPH", unescaped)) is None:
                raise InputError("SERVICE is not allowed: a query reaches no network")
            raise _explained(error, query)
    try:
        return store.query(query, prefixes=dict(PREFIXES))
    except SyntaxError as error:
        raise _explained(error, query) from error


def syntax_error(query: str) -> SyntaxError | None:
    """Why a query does not parse. Oxigraph parses only by starting it, here on an empty store."""
    try:
        Store().query(query, prefixes=dict(PREFIXES))
    except SyntaxError as error:
        return error
    except RuntimeError:
        pass  # it parses, and cannot be evaluated
    return None


def split_prologue(query: str) -> tuple[str, str]:
    """A query's BASE and PREFIX declarations, and the rest."""
    found = _PROLOGUE.match(query)
    end = found.end() if found else 0
    return query[:end], query[end:]


def _explained(error: SyntaxError, query: str) -> InputError:
    if _UPDATE.match(split_prologue(query)[1]):
        return InputError("the graph is read-only: use SELECT, ASK, CONSTRUCT or DESCRIBE")
    message = " ".join(str(error).split())
    if (position := _POSITION.match(message)) is None:
        return InputError(f"the query has a syntax error: {message[:300]}")
    line, column = int(position[1]), int(position[2])
    text = "".join(query.split("\n")[line - 1 : line])[max(0, column - 40) : column + 10].strip()
    # The parser's list of what it expected is mostly of character ranges, and often misleads.
    cause = "check the syntax up to there"
    if "Prefix not found" in message:
        cause = f"declare the prefix, or use one of {', '.join(PREFIXES)}"
    elif reason := re.search(r"(?:The|A|SELECT) [a-zA-Z*][^,]{15,}", message):
        cause = reason[0]
    return InputError(
        f"the SPARQL query has a syntax error at line {line}, column {column}, near {text!r}:"
        f" {cause}"
    )
