"""The real model, installs that lack it, and functions that only a model finds alike."""

import json
import os
from functools import cache

import pytest

from clonegraph.errors import UnavailableError
from clonegraph.plugins.chunks_embeddings import model_files
from clonegraph.plugins.chunks_embeddings.embeddings import FastEmbedder
from support.trees import write_tree

LOOP = """\
def total_price_of_order(order_lines: list, tax_rate: float):
    total_price = 0
    for order_line in order_lines:
        if order_line.is_cancelled:
            continue
        line_price = order_line.unit_price * order_line.quantity
        total_price += line_price
    tax = total_price * tax_rate
    return round(total_price + tax, 2)
"""
COMPREHENSION = """\
def order_total_price(order_lines: list, tax_rate: float):
    line_prices = [
        order_line.quantity * order_line.unit_price
        for order_line in order_lines
        if not order_line.is_cancelled
    ]
    total_price = sum(line_prices)
    return round(total_price * (1 + tax_rate), 2)
"""
UNRELATED = """\
def read_headers(stream, encoding):
    headers = {}
    while raw := stream.readline().rstrip():
        name, separator, value = raw.decode(encoding).partition(":")
        if not separator:
            raise ValueError("a header needs a colon")
        headers[name.lower()] = value.strip()
    return headers
"""
SHOP = {"loop.py": LOOP, "comprehension.py": COMPREHENSION, "headers.py": UNRELATED}


@cache
def _located():
    embedder = FastEmbedder()
    try:
        if missing := embedder.missing():
            raise UnavailableError(missing)
        return model_files.locate(embedder.resolve(None), download=True)
    except UnavailableError as error:
        return error


def model_folder():
    """The default model's files, fetched as a user's would be."""
    found = _located()
    if isinstance(found, UnavailableError):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(found))
    return found


def local_model(folder, pooling="mean"):
    """A folder with the real weights. Another pooling makes it another model."""
    write_tree(folder, {"1_Pooling/config.json": json.dumps({"pooling_mode": pooling})})
    for name in ("tokenizer.json", "tokenizer_config.json", "onnx/model.onnx"):
        link = folder / os.path.basename(name)
        link.unlink(missing_ok=True)
        link.symlink_to(model_folder() / name)
    return str(folder)


def without_extra(folder):
    """The environment of an install that has no fastembed."""
    write_tree(folder, {"sitecustomize.py": "import sys\nsys.modules['fastembed'] = None\n"})
    return {"PYTHONPATH": str(folder)}


def without_model(folder):
    """The environment of a machine with an empty cache, which may not use the network."""
    return {"HF_HOME": str(folder), "HF_HUB_CACHE": str(folder / "hub"), "HF_HUB_OFFLINE": "1"}
