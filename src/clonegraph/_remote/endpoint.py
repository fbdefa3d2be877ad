"""The address of a SPARQL 1.1 server, and the credentials for it."""

import re
from dataclasses import KW_ONLY, dataclass
from urllib.parse import unquote, urlsplit

from clonegraph.errors import InputError

_ABSOLUTE_IRI = re.compile(r'[A-Za-z][-+.A-Za-z0-9]*:[^\x00-\x20<>"{}|^`\\]+')
_VISIBLE_ASCII = re.compile("[!-~]+")


@dataclass(frozen=True, slots=True, repr=False)
class Endpoint:
    """A SPARQL 1.1 server, which lookups and `sparql` take in place of a `Store`.

    A URL without a path means its `/sparql`. Updates go to `update_url`, by default `url` with a
    final `/query` turned into `/update`, or with `/statements` after `/repositories/NAME`. The
    bundles are in the named graph `graph`, by default in the default graph. `user` and `password`
    may also stand in the URL. No message shows them.
    """

    url: str
    _: KW_ONLY
    update_url: str | None = None
    graph: str | None = None
    user: str | None = None
    password: str | None = None
    token: str | None = None  # a bearer token, in place of a user
    timeout: float = 600  # seconds of silence from the server

    def __post_init__(self) -> None:
        url = self._without_credentials(self.url)
        update_url = self.update_url or _update_url_of(url)
        object.__setattr__(self, "url", url)
        object.__setattr__(self, "update_url", self._without_credentials(update_url))
        if self.graph is not None and not _ABSOLUTE_IRI.fullmatch(self.graph):
            raise InputError(f"the graph {self.graph!r} is not an IRI, such as urn:example:clones")
        if self.token is not None and not _VISIBLE_ASCII.fullmatch(self.token):
            raise InputError("the endpoint's token must be ASCII, without spaces or line ends")
        if not 0 < self.timeout <= 1e6:
            raise InputError(f"the timeout must be from 0 to 1000000 seconds, not {self.timeout}")

    def __repr__(self) -> str:
        return f"Endpoint({shown(self.url)!r})"

    def _without_credentials(self, url: str) -> str:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        # The message leaves the URL out: there is no telling where a password in a bad one is.
        if not usable or not _VISIBLE_ASCII.fullmatch(url) or "@" in parts.path + parts.fragment:
            raise InputError(
                "the endpoint is not a URL such as http://localhost:7878/query: it needs http://"
                " or https://, a host, and special characters percent-encoded"
            )
        if parts.username is not None:
            object.__setattr__(self, "user", unquote(parts.username))
        if parts.password is not None:
            object.__setattr__(self, "password", unquote(parts.password))
        path = parts.path if parts.path.strip("/") else "/sparql"
        host = parts.netloc.rpartition("@")[2]
        return parts._replace(netloc=host, path=path, fragment="").geturl()


def _update_url_of(url: str) -> str:
    place, mark, query = url.partition("?")
    if found := re.fullmatch(r"(.*[^/])/query/?", place):
        place = f"{found[1]}/update"
    elif found := re.fullmatch(r"(.*/repositories/[^/]+)/?", place):  # RDF4J's and GraphDB's
        place = f"{found[1]}/statements"
    return place + mark + query


def shown(url: str) -> str:
    """A URL for messages, without its query string, which may hold a key."""
    return url.partition("?")[0]
