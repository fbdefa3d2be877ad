import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import combinations

import numpy as np
import pytest

from clonegraph._analysis.embedding_models import load_model, model_name
from clonegraph._match import vectors
from clonegraph._match.vectors import Vectors, pack
from clonegraph.errors import InputError, UnavailableError
from support.cli import run
from support.embeddings import local_model, model_folder

DRAFT = '{"id": 1, "text": "Cache the reads."}\n'


@pytest.fixture
def empty_hub():
    """The environment for a hub of our own that has no model, and the paths that it was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        yield {"HF_ENDPOINT": endpoint, "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}, asked
        server.shutdown()


def test_a_cached_model_loads_without_asking_the_hub(empty_hub):
    model_folder()
    env, asked = empty_hub
    assert run("group", input=DRAFT, env=env).stderr == ""
    assert asked == []


def test_a_model_that_the_hub_lacks_is_one_line(empty_hub, tmp_path):
    model_folder()
    env, asked = empty_hub
    env |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    failed = run("group", "--model", "someone/nothing", input=DRAFT, env=env, status=2)
    (line,) = failed.stderr.splitlines()
    assert asked and "someone/nothing" in line and "404" in line


@pytest.mark.parametrize("words", [150, 600])
def test_the_end_of_a_long_text_counts(words):
    model_folder()
    model = load_model(None)
    start = "add the price of the order " * (words // 6)
    ends = {"a": "open the socket and send the packet " * 8, "b": "bake the bread in the oven " * 8}
    found = Vectors({key: model.vector(start + end) for key, end in ends.items()})
    assert found.cosine("a", "b") < 0.98


def test_a_damaged_or_missing_folder_is_named(tmp_path):
    folder = local_model(tmp_path / "model")
    (tmp_path / "model" / "model.onnx").unlink()
    with pytest.raises(UnavailableError, match=f"no model in {folder}"):
        load_model(folder)
    (tmp_path / "model" / "model.onnx").write_text("version https://git-lfs\n")
    with pytest.raises(UnavailableError, match=f"{folder} cannot be loaded"):
        load_model(folder)
    with pytest.raises(InputError, match="neither a folder nor a hub name"):
        load_model("no/such/folder", download=False)


def test_the_default_model_has_one_name():
    names = (None, "all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2")
    assert set(map(model_name, names)) == {"Xenova/all-MiniLM-L6-v2"}


def test_sweep_lookup_and_single_cosines_agree_with_plain_arithmetic(monkeypatch):
    monkeypatch.setattr(vectors, "_BLOCK_CELLS", 200)
    rng = random.Random(0)
    plain = {str(n): np.array([rng.gauss(0.8, 1) for _ in range(384)]) for n in range(40)}
    found = Vectors({key: pack(vector) for key, vector in plain.items()})
    keys = ["has no vector", *plain]
    expected = []
    for (i, a), (j, b) in combinations(list(enumerate(keys))[1:], 2):
        true = plain[a] @ plain[b] / np.linalg.norm(plain[a]) / np.linalg.norm(plain[b])
        assert found.cosine(a, b) == pytest.approx(true, abs=0.002)
        if found.cosine(a, b) >= 0.4:
            expected.append((i, j, found.cosine(a, b)))
    assert 100 < len(expected) < 700
    assert list(found.close_pairs(keys, 0.4)) == sorted(expected, key=lambda pair: -pair[2])
    of_first = {keys[j]: cosine for i, j, cosine in expected if i == 1}
    assert dict(found.close_to(found.packed("0"), 0.4)) == of_first | {"0": 0.99}
