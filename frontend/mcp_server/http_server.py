"""The HTTP server: MCP, the gate and SPARQL, all behind one bearer token."""

import hmac
import ipaddress
import socket

import uvicorn
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

import clonegraph
from clonegraph.errors import ClonegraphError, InputError, StoreError, UnavailableError
from clonegraph.frontend.mcp_server import create_server, http_check, http_sparql

MOST_BODY_BYTES = 2 * 1024 * 1024
_MOST_CONNECTIONS = 256
_SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot listen on {host} port {port}: {cause}. Pass another --host or --http"
        ) from error
    # Without it, each answer after the first on a connection waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://{_host_of(listener)}:{listener.getsockname()[1]}"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(
    store: clonegraph.Store | clonegraph.Endpoint,
    settings: clonegraph.Settings,
    listener: socket.socket,
    token: str,
    *,
    brief: bool = False,
) -> None:
    """Serve until a signal ends the process."""
    security = _security(listener)
    # Stateless, since no tool needs a session, and so no client can make the server hold one.
    app = create_server(store, settings, brief=brief, remote=True).streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security
    )
    app.router.routes.append(http_sparql.route(store))
    if isinstance(store, clonegraph.Store):
        app.router.routes.append(http_check.route(store))
    for kind in (HTTPException, ClonegraphError):
        app.add_exception_handler(kind, _failure)
    config = uvicorn.Config(
        _Guard(RequestBodyLimitMiddleware(app, MOST_BODY_BYTES), token, security),
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    uvicorn.Server(config).run([listener])


class _Guard:
    """Comes before all else, so that nothing is read or routed for a request without the token."""

    def __init__(self, app: ASGIApp, token: str, security: TransportSecuritySettings) -> None:
        self._app = app
        self._token = token.encode()
        self._security = TransportSecurityMiddleware(security)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else await self._refusal(Request(scope))
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._token)
        if is_right and scheme.lower() == "bearer":
            return await self._security.validate_request(request)
        return JSONResponse(
            {"error": "send the server's token, as `Authorization: Bearer TOKEN`"},
            401,
            {"WWW-Authenticate": "Bearer"},
        )


def _host_of(listener: socket.socket) -> str:
    host: str = listener.getsockname()[0]
    return f"[{host}]" if ":" in host else host


def _security(listener: socket.socket) -> TransportSecuritySettings:
    """No web page may call the server, and on loopback no name that was rebound to it."""
    names = {"localhost", "127.0.0.1", "[::1]", _host_of(listener)}
    return TransportSecuritySettings(
        validate_host=is_loopback(listener),
        allowed_hosts=[name + port for name in names for port in ("", ":*")],
        allowed_origins=[f"http://{name}:*" for name in names],
    )


def _failure(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = 503 if isinstance(error, StoreError | UnavailableError) else 500
    return JSONResponse({"error": str(error)}, status)
