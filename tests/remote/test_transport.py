import logging

import pytest

from clonegraph import Endpoint
from clonegraph._remote.transport import Transport
from clonegraph.errors import UnavailableError
from support.endpoints import Reply, proxy, untouched_server


def post(url, **options):
    endpoint = Endpoint(url, **options)
    return Transport(endpoint).post(endpoint.url, b"ASK {}", {})


def test_a_key_in_the_url_is_sent_and_is_neither_logged_nor_shown(caplog):
    caplog.set_level(logging.DEBUG)
    with (
        proxy(None, lambda exchange: Reply(500, exchange.path.encode())) as url,
        pytest.raises(UnavailableError, match=r"It said: /query\?\*\*\*$"),
    ):
        post(f"{url}/query?key=s3cret")
    assert "s3cret" not in caplog.text


def test_a_redirect_is_not_followed():
    with (
        untouched_server() as elsewhere,
        proxy(None, lambda _: Reply(307, headers={"Location": elsewhere})) as url,
        pytest.raises(UnavailableError, match="HTTP 307"),
    ):
        post(url, token="t0ken")


def test_loopback_is_reached_without_the_proxy(monkeypatch):
    with untouched_server() as elsewhere, proxy(None, lambda _: Reply(200, b"yes")) as url:
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert post(url) == b"yes"


@pytest.mark.parametrize(
    "fields",
    ["junk", 'realm="r"', 'realm="r",nonce="n",algorithm=X', "realm=r,nonce=n,qop=auth-int"],
)
def test_an_unusable_digest_challenge_is_a_clear_error(fields):
    challenge = Reply(401, headers={"WWW-Authenticate": f"Digest {fields}"})
    with (
        proxy(None, lambda _: challenge) as url,
        pytest.raises(UnavailableError, match="digest challenge"),
    ):
        post(url, user="ann", password="s3cret")
