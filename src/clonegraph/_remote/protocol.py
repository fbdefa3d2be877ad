"""The SPARQL 1.1 protocol over HTTP. An answer that is not whole is an error."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit

from pyoxigraph import (
    QueryBoolean,
    QueryResultsFormat,
    QuerySolution,
    RdfFormat,
    Triple,
    Variable,
    parse,
    parse_query_results,
)

from clonegraph._remote.endpoint import Endpoint, shown
from clonegraph.errors import UnavailableError

_RESULTS = "application/sparql-results+json"
_GRAPHS = "application/n-triples, text/turtle;q=0.9"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_QUOTED_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Solutions:
    variables: list[Variable]
    rows: list[QuerySolution]

    def __iter__(self) -> Iterator[QuerySolution]:
        return iter(self.rows)


def ask(endpoint: Endpoint, query: str) -> bool:
    body = _query(endpoint, query, _RESULTS, endpoint.graph)
    if isinstance(answer := _results(endpoint, body), Solutions):
        raise _not_whole(endpoint, body)
    return answer


def select(endpoint: Endpoint, query: str, graph: str | None) -> Solutions:
    """Solutions, with `graph` as the default graph. The caller checks that none is missing."""
    body = _query(endpoint, query, _RESULTS, graph)
    if not isinstance(answer := _results(endpoint, body), Solutions):
        raise _not_whole(endpoint, body)
    return answer


def construct(endpoint: Endpoint, query: str) -> Iterator[Triple]:
    body = _query(endpoint, query, _GRAPHS, endpoint.graph)
    try:
        return iter([quad.triple for quad in parse(body, RdfFormat.TURTLE)])
    except SyntaxError as error:
        raise _not_whole(endpoint, body) from error


def update(endpoint: Endpoint, operations: str) -> None:
    headers = {"Content-Type": "application/sparql-update", "Accept": "*/*"}
    _post(endpoint, str(endpoint.update_url), operations.encode(), headers)


def rows_missing(endpoint: Endpoint, sent: int, total: int | None) -> UnavailableError:
    share = f"{sent:,} rows" if total is None else f"{sent:,} of {total:,} rows"
    return UnavailableError(
        f"the endpoint {shown(endpoint.url)} truncated its answer to {share}: raise the server's"
        " row limit (ResultSetMaxRows in Virtuoso), or ask for less"
    )


def _query(endpoint: Endpoint, query: str, accept: str, graph: str | None) -> bytes:
    fields = {"query": query} | ({} if graph is None else {"default-graph-uri": graph})
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": accept}
    return _post(endpoint, endpoint.url, urlencode(fields).encode(), headers)


def _results(endpoint: Endpoint, body: bytes) -> Solutions | bool:
    try:
        # A server that times out may append its error, and Oxigraph's reader would stop before it.
        json.loads(body)
        results = parse_query_results(body, QueryResultsFormat.JSON)
        if isinstance(results, QueryBoolean):
            return bool(results)
        return Solutions(results.variables, list(results))
    except (ValueError, SyntaxError, RecursionError) as error:
        raise _not_whole(endpoint, body) from error


def _not_whole(endpoint: Endpoint, body: bytes) -> UnavailableError:
    ending = _quoted(endpoint, body)[-_QUOTED_CHARACTERS // 2 :]
    return UnavailableError(
        f"the answer of {shown(endpoint.url)} is truncated, or is not SPARQL results: check the"
        " URL and the server's time limit. " + (f"It ends: {ending}" if ending else "It is empty")
    )


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one would turn an update into a GET, and could hand credentials to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


def _post(endpoint: Endpoint, url: str, body: bytes, headers: dict[str, str]) -> bytes:
    try:
        with _open(endpoint, request.Request(url, body, headers)) as response:
            answer: bytes = response.read()
            # Virtuoso's marks on an answer that it cut at its time limit or at its row limit.
            cut = response.headers["X-SQL-State"] or response.headers["X-SPARQL-MaxRows"]
    except HTTPError as error:
        with error:
            raise _refusal(endpoint, url, error) from None
    except URLError as error:
        raise UnavailableError(
            f"cannot reach the endpoint {shown(url)}: {error.reason}. Check the URL, and that the"
            " server is running"
        ) from None
    except TimeoutError:
        raise UnavailableError(
            f"the endpoint {shown(url)} was silent for {endpoint.timeout:g} s: try again, or raise"
            " --endpoint-timeout"
        ) from None
    except (HTTPException, OSError) as error:
        raise UnavailableError(
            f"the endpoint {shown(url)} broke off, so its answer is truncated"
            f" ({type(error).__name__}): check the server's log and its limits"
        ) from None
    if cut:
        raise UnavailableError(
            f"the endpoint {shown(url)} truncated its answer at its row or time limit ({cut}):"
            " raise that on the server, or ask for less"
        )
    return answer


def _open(endpoint: Endpoint, asked: request.Request) -> Any:
    handlers: list[request.BaseHandler] = [_NoRedirects()]
    if urlsplit(asked.full_url).hostname in _LOOPBACK:
        handlers.append(request.ProxyHandler({}))
    if endpoint.user is not None:
        asked.add_header("Authorization", f"Basic {_basic(endpoint)}")
    elif endpoint.token is not None:
        asked.add_header("Authorization", f"Bearer {endpoint.token}")
    try:
        return request.build_opener(*handlers).open(asked, timeout=endpoint.timeout)
    except HTTPError as error:
        challenge = error.headers.get("WWW-Authenticate", "").lower()
        if endpoint.user is None or error.code != 401 or not challenge.startswith("digest"):
            raise
        error.close()
    passwords = request.HTTPPasswordMgrWithDefaultRealm()
    passwords.add_password(None, asked.full_url, endpoint.user, endpoint.password or "")
    asked.remove_header("Authorization")
    opener = request.build_opener(*handlers, request.HTTPDigestAuthHandler(passwords))
    try:
        return opener.open(asked, timeout=endpoint.timeout)
    except ValueError as error:  # a digest algorithm that Python lacks
        raise URLError(error) from None


def _basic(endpoint: Endpoint) -> str:
    pair = f"{endpoint.user}:{endpoint.password or ''}"
    return base64.b64encode(pair.encode(errors="surrogateescape")).decode()


def _refusal(endpoint: Endpoint, url: str, error: HTTPError) -> UnavailableError:
    if error.code in (401, 403):
        remedy = (
            "give --endpoint-user with CLONEGRAPH_ENDPOINT_PASSWORD, or CLONEGRAPH_ENDPOINT_TOKEN,"
            " for an account that may do this"
        )
    elif 300 <= error.code < 400:
        target = shown(_quoted(endpoint, error.headers.get("Location", "").encode()))
        remedy = f"it redirects to {target}, so give that URL"
    elif error.code in (404, 405, 415):
        remedy = "check the URL's path, and --update-endpoint if updates go elsewhere"
    else:
        remedy = "check the server's log and its limits"
    try:
        said = _quoted(endpoint, error.read(1 << 16) if error.fp else b"")[:_QUOTED_CHARACTERS]
    except (HTTPException, OSError):
        said = ""
    return UnavailableError(
        f"the endpoint {shown(url)} refused the request (HTTP {error.code}): {remedy}"
        + (f". It said: {said}" if said else "")
    )


def _quoted(endpoint: Endpoint, body: bytes) -> str:
    """A server's words on one line, without any credentials that it echoes."""
    text = body[-(1 << 16) :].decode(errors="replace")
    keys = (urlsplit(url).query for url in (endpoint.url, str(endpoint.update_url)))
    for secret in (_basic(endpoint), endpoint.password, endpoint.token, *keys):
        if secret:
            text = text.replace(secret, "***")
    return re.sub(r"\s+", " ", text).strip()
