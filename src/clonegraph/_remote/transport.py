"""HTTP requests to an endpoint, with its credentials, and what to say when one fails."""

import base64
import logging
import re
import ssl
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import cache
from urllib.parse import urlsplit

import httpx2

from clonegraph._remote.endpoint import Endpoint, shown
from clonegraph.errors import UnavailableError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_QUOTED_BYTES = 1 << 16
_QUOTED_CHARACTERS = 400

_tls_context = cache(ssl.create_default_context)
# The library logs each request's URL, whose query string may hold a key.
_posting = ContextVar("posting", default=False)
logging.getLogger("httpx2").addFilter(lambda _: not _posting.get())


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._digest_by_url: dict[str, httpx2.DigestAuth] = {}

    def post(self, url: str, body: bytes, headers: dict[str, str]) -> bytes:
        endpoint = self._endpoint
        token = _posting.set(True)
        try:
            with (
                self._client(url) as client,
                closing(self._send(client, url, body, headers)) as response,
            ):
                if not response.is_success:
                    raise _refusal(endpoint, url, response)
                answer = response.read()
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            raise UnavailableError(
                f"the endpoint {shown(url)} was silent for {endpoint.timeout:g} s: try again,"
                " or raise --endpoint-timeout"
            ) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _unreachable(url, error) from None
        except (httpx2.InvalidURL, UnicodeError):
            raise _unreachable(url, "its address or its redirect's is not valid") from None
        except (httpx2.HTTPError, OSError) as error:
            raise UnavailableError(
                f"the endpoint {shown(url)} broke off, so its answer is truncated"
                f" ({type(error).__name__}): check the server's log and its limits"
            ) from None
        finally:
            _posting.reset(token)
        # Virtuoso's marks on an answer that it cut at its time limit or at its row limit.
        if cut := response.headers.get("X-SQL-State") or response.headers.get("X-SPARQL-MaxRows"):
            raise UnavailableError(
                f"the endpoint {shown(url)} truncated its answer at its row or time limit ({cut}):"
                " raise that on the server, or ask for less"
            )
        return answer

    def _client(self, url: str) -> httpx2.Client:
        try:
            return httpx2.Client(
                headers={"Accept-Encoding": "identity"},
                timeout=self._endpoint.timeout,
                verify=_tls_context(),
                # A redirect would turn an update into a GET, and could lead to another host.
                follow_redirects=False,
                trust_env=urlsplit(url).hostname not in _LOOPBACK,  # for the proxy variables
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            raise _unreachable(url, "a proxy in the environment is not an HTTP proxy") from None

    def _send(
        self, client: httpx2.Client, url: str, body: bytes, headers: dict[str, str]
    ) -> httpx2.Response:
        """A response whose body is unread. Digest authentication follows a refusal of Basic."""
        endpoint = self._endpoint
        request = client.build_request("POST", url, content=body, headers=headers)
        if (digest := self._digest_by_url.get(url)) is None:
            if endpoint.user is None:
                if endpoint.token:
                    request.headers["Authorization"] = f"Bearer {endpoint.token}"
                return client.send(request, stream=True)
            request.headers["Authorization"] = f"Basic {_basic(endpoint)}"
            if (response := client.send(request, stream=True)).status_code != 401:
                return response
            response.close()
            # Virtuoso says which scheme it wants only to a request without credentials.
            del request.headers["Authorization"]
            digest = httpx2.DigestAuth(*_login(endpoint))
        # With `auth=`, the client would read the challenge's body, however large it is.
        flow = digest.auth_flow(request)
        response = client.send(next(flow), stream=True)
        try:
            request = flow.send(response)
        except StopIteration:
            return response
        except (httpx2.ProtocolError, NotImplementedError, ValueError) as error:
            cause = quoted(endpoint, str(error).encode())[:_QUOTED_CHARACTERS]
            raise _unreachable(url, f"its digest challenge cannot be answered ({cause})") from None
        response.close()
        self._digest_by_url[url] = digest
        return client.send(request, stream=True)


def _login(endpoint: Endpoint) -> list[bytes]:
    parts = (endpoint.user or "", endpoint.password or "")
    return [part.encode(errors="surrogateescape") for part in parts]


def _basic(endpoint: Endpoint) -> str:
    return base64.b64encode(b":".join(_login(endpoint))).decode()


def _unreachable(url: str, cause: object) -> UnavailableError:
    return UnavailableError(
        f"cannot reach the endpoint {shown(url)}: {cause}. Check the URL, and that the server is"
        " running"
    )


def _refusal(endpoint: Endpoint, url: str, response: httpx2.Response) -> UnavailableError:
    if response.status_code in (401, 403):
        remedy = (
            "give --endpoint-user with CLONEGRAPH_ENDPOINT_PASSWORD, or CLONEGRAPH_ENDPOINT_TOKEN,"
            " for an account that may do this"
        )
    elif 300 <= response.status_code < 400:
        target = shown(quoted(endpoint, response.headers.get("Location", "").encode()))
        remedy = f"it redirects to {target}, so give that URL"
    elif response.status_code in (404, 405, 415):
        remedy = "check the URL's path, and --update-endpoint if updates go elsewhere"
    else:
        remedy = "check the server's log and its limits"
    message = ""
    with suppress(httpx2.HTTPError):
        start = next(response.iter_raw(_QUOTED_BYTES), b"")
        message = quoted(endpoint, start)[:_QUOTED_CHARACTERS]
    return UnavailableError(
        f"the endpoint {shown(url)} refused the request (HTTP {response.status_code}): {remedy}"
        + (f". It said: {message}" if message else "")
    )


def quoted(endpoint: Endpoint, body: bytes) -> str:
    """A server's message on one line, without any credentials that it echoes."""
    text = body[-_QUOTED_BYTES:].decode(errors="replace")
    urls = (endpoint.url, str(endpoint.update_url))
    keys = [key for url in urls for key in (urlsplit(url).query, httpx2.URL(url).query.decode())]
    for secret in (_basic(endpoint), endpoint.password, endpoint.token, *keys):
        if secret:
            text = text.replace(secret, "***")
    return re.sub(r"\s+", " ", text).strip()
