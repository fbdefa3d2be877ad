"""A real Oxigraph server on loopback, and a proxy in front of it that can misbehave."""

import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyoxigraph as ox

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


class Oxigraph:
    def __init__(self, *options):
        with closed_port() as port:
            self.url = f"http://127.0.0.1:{port}"
        program = Path(sys.executable).with_name("oxigraph")
        command = [program, "serve", "--bind", f"127.0.0.1:{port}", *options]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE)
        said = self._process.stderr.readline()
        assert b"Listening" in said, said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def update(self, text):
        headers = {"Content-Type": "application/sparql-update"}
        DIRECT.open(urllib.request.Request(f"{self.url}/update", text.encode(), headers)).close()

    def quads(self):
        asked = urllib.request.Request(
            f"{self.url}/store", headers={"Accept": "application/n-quads"}
        )
        with DIRECT.open(asked) as answer:
            return set(ox.parse(answer.read(), ox.RdfFormat.N_QUADS))

    def triples(self, graph=None):
        name = ox.DefaultGraph() if graph is None else ox.NamedNode(graph)
        return {quad.triple for quad in self.quads() if quad.graph_name == name}


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Exchange:
    upstream: str
    path: str
    headers: dict
    body: bytes

    @property
    def is_update(self):
        return self.headers["Content-Type"] == "application/sparql-update"

    def forward(self):
        headers = {name: self.headers[name] for name in ("Content-Type", "Accept")}
        try:
            answer = DIRECT.open(
                urllib.request.Request(self.upstream + self.path, self.body, headers)
            )
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return Reply(answer.status, answer.read())


@contextmanager
def proxy(upstream, handle):
    """The URL of a server that answers each request with `handle(exchange)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = handle(Exchange(upstream, self.path, self.headers, body))
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that was killed
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def untouched_server():
    """The URL of a server that must get no request."""
    asked = []
    with proxy(None, lambda exchange: asked.append(exchange) or Reply(404)) as url:
        yield url
    assert asked == []
