"""`/sparql`: the query operation of the SPARQL 1.1 protocol."""

import re
from collections.abc import Collection
from urllib.parse import parse_qsl

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import clonegraph
from clonegraph.errors import InputError

_QUERIES_AT_ONCE = 2  # each is a process, which may take a gigabyte
_MOST_PARAMETERS = 100
_READ_ONLY = "this endpoint is read-only: it takes no update"
# The command line's advice, which a client cannot follow.
_FLAG_ADVICE = re.compile(r",? or raise --max-[\w-]+")
_QUALITY = re.compile(r";\s*q\s*=\s*([01](?:\.[0-9]*)?)")
_ALIASES = {"application/json": "json", "application/xml": "xml"}


def route(store: clonegraph.Store | clonegraph.Endpoint) -> Route:
    turns = anyio.CapacityLimiter(_QUERIES_AT_ONCE)

    async def sparql(request: Request) -> Response:
        query, accept = await _query_of(request), ",".join(request.headers.getlist("accept"))
        return await anyio.to_thread.run_sync(_answer, store, query, accept, limiter=turns)

    return Route("/sparql", sparql, methods=["GET", "POST"])


async def _query_of(request: Request) -> str:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        parameters = _decoded(request.scope["query_string"])
        if request.method != "POST":
            pass
        elif kind == "application/x-www-form-urlencoded":
            parameters += _decoded(await request.body())
        elif kind in ("application/sparql-query", "application/sparql-update"):
            parameters.append((kind.rpartition("-")[2], (await request.body()).decode()))
        else:
            raise HTTPException(415, "send a form, or a query as application/sparql-query")
    except ValueError as error:
        raise HTTPException(400, "the request is not UTF-8, or has too many parameters") from error
    names = [name for name, value in parameters if value]
    if "update" in names:
        raise HTTPException(400, _READ_ONLY)
    if "default-graph-uri" in names or "named-graph-uri" in names:
        raise HTTPException(400, "everything is in the default graph: name no graph")
    if names.count("query") != 1:
        raise HTTPException(400, "give exactly one `query`")
    return next(value for name, value in parameters if name == "query" and value)


def _decoded(form: bytes) -> list[tuple[str, str]]:
    return parse_qsl(form.decode(), errors="strict", max_num_fields=_MOST_PARAMETERS)


def _answer(store: clonegraph.Store | clonegraph.Endpoint, query: str, accept: str) -> Response:
    try:
        result = clonegraph.sparql(store, query)
        if result.truncated:
            # The protocol has no way to say so, and a client would take the part for the whole.
            raise InputError(
                f"the answer is over the limit, at {len(result.rows):,} rows: page it with"
                " ORDER BY, LIMIT and OFFSET"
            )
        formats = result.media_types | _ALIASES
        media_type = _negotiated(accept, formats)
        content = result.serialize(formats[media_type])
    except InputError as error:
        raise HTTPException(400, _FLAG_ADVICE.sub("", str(error))) from error
    return Response(content, media_type=media_type, headers={"Vary": "Accept"})


def _negotiated(accept: str, offered: Collection[str]) -> str:
    """The type that the client likes best. Among equals it is the first that is offered."""
    qualities = {}
    for item in (accept.strip() or "*/*").lower().split(","):
        found = _QUALITY.search(item)
        qualities[item.partition(";")[0].strip()] = float(found[1]) if found else 1.0

    def liking(media_type: str) -> tuple[float, int]:
        ranges = (media_type, f"{media_type.partition('/')[0]}/*", "*/*")
        return next(((qualities[r], -n) for n, r in enumerate(ranges) if r in qualities), (0, 0))

    best = max(offered, key=liking)
    if not liking(best)[0]:
        raise HTTPException(406, f"this answer can be sent as {', '.join(offered)}")
    return best
