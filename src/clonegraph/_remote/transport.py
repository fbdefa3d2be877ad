"""HTTP requests to an endpoint, with its credentials, and what to say when one fails."""

import base64
import re
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from clonegraph._remote.endpoint import Endpoint, shown
from clonegraph.errors import UnavailableError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_QUOTED_CHARACTERS = 400


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one would turn an update into a GET, and could hand credentials to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        urls = (endpoint.url, str(endpoint.update_url))
        passwords.add_password(None, urls, endpoint.user or "", endpoint.password or "")
        self._digest = request.HTTPDigestAuthHandler(passwords)
        # By URL, the latest challenge of a server that wants digest authentication.
        self._challenges: dict[str, dict[str, str]] = {}

    def post(self, url: str, body: bytes, headers: dict[str, str]) -> bytes:
        endpoint = self._endpoint
        try:
            with self._open(request.Request(url, body, headers)) as response:
                answer: bytes = response.read()
                # Virtuoso's marks on an answer that it cut at its time limit or at its row limit.
                cut = response.headers["X-SQL-State"] or response.headers["X-SPARQL-MaxRows"]
        except HTTPError as error:
            with error:
                raise _refusal(endpoint, url, error) from None
        except URLError as error:
            raise UnavailableError(
                f"cannot reach the endpoint {shown(url)}: {error.reason}. Check the URL, and"
                " that the server is running"
            ) from None
        except TimeoutError:
            raise UnavailableError(
                f"the endpoint {shown(url)} was silent for {endpoint.timeout:g} s: try again,"
                " or raise --endpoint-timeout"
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

    def _open(self, asked: request.Request) -> Any:
        try:
            return self._send(asked, self._authorization(asked))
        except HTTPError as error:
            if error.code != 401 or self._endpoint.user is None:
                raise
            error.close()
        try:
            # Virtuoso says which scheme it wants only to a request without credentials.
            return self._send(asked, None)
        except HTTPError as error:
            scheme, _, fields = error.headers.get("WWW-Authenticate", "").partition(" ")
            if error.code != 401 or scheme.lower() != "digest":
                raise
            error.close()
        pairs = [pair for pair in request.parse_http_list(fields) if pair.partition("=")[2]]
        self._challenges[asked.full_url] = request.parse_keqv_list(pairs)
        return self._send(asked, self._authorization(asked))

    def _authorization(self, asked: request.Request) -> str | None:
        if (challenge := self._challenges.get(asked.full_url)) is not None:
            try:
                return f"Digest {self._digest.get_authorization(asked, challenge)}"
            except ValueError as error:  # an algorithm that Python lacks
                raise URLError(error) from None
        if self._endpoint.user is not None:
            return f"Basic {_basic(self._endpoint)}"
        return self._endpoint.token and f"Bearer {self._endpoint.token}"

    def _send(self, asked: request.Request, authorization: str | None) -> Any:
        handlers: list[request.BaseHandler] = [_NoRedirects()]
        if urlsplit(asked.full_url).hostname in _LOOPBACK:
            handlers.append(request.ProxyHandler({}))
        headers = dict(asked.headers) | ({"Authorization": authorization} if authorization else {})
        fresh = request.Request(asked.full_url, asked.data, headers)
        return request.build_opener(*handlers).open(fresh, timeout=self._endpoint.timeout)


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
        target = shown(quoted(endpoint, error.headers.get("Location", "").encode()))
        remedy = f"it redirects to {target}, so give that URL"
    elif error.code in (404, 405, 415):
        remedy = "check the URL's path, and --update-endpoint if updates go elsewhere"
    else:
        remedy = "check the server's log and its limits"
    try:
        said = quoted(endpoint, error.read(1 << 16) if error.fp else b"")[:_QUOTED_CHARACTERS]
    except (HTTPException, OSError):
        said = ""
    return UnavailableError(
        f"the endpoint {shown(url)} refused the request (HTTP {error.code}): {remedy}"
        + (f". It said: {said}" if said else "")
    )


def quoted(endpoint: Endpoint, body: bytes) -> str:
    """A server's words on one line, without any credentials that it echoes."""
    text = body[-(1 << 16) :].decode(errors="replace")
    keys = (urlsplit(url).query for url in (endpoint.url, str(endpoint.update_url)))
    for secret in (_basic(endpoint), endpoint.password, endpoint.token, *keys):
        if secret:
            text = text.replace(secret, "***")
    return re.sub(r"\s+", " ", text).strip()
