"""Hashes are stored and compared across machines, so within a scheme none may ever change."""

import hashlib
import re

import pytest

from support.golden import SOURCES, stored_path, vectors
from support.trees import FIXTURES

each_source = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)


@each_source
def test_hashes_are_those_of_the_scheme(source):
    advice = "a hash has changed: raise the scheme, then run `python -m support.golden`"
    assert vectors(source) == stored_path(source).read_bytes().decode(), advice


@each_source
def test_each_hash_is_the_sha256_of_its_normal_form(source):
    pattern = r"^--- \w+ (\w{64})\n(.*?)\n(?=--- canonical |=== |\Z)"
    found = re.findall(pattern, stored_path(source).read_bytes().decode(), re.DOTALL | re.MULTILINE)
    assert found
    for digest, form in found:
        assert hashlib.sha256(form.encode()).hexdigest() == digest


@pytest.mark.parametrize(
    "old", sorted((FIXTURES / "golden/scheme-1").iterdir()), ids=lambda path: path.stem
)
def test_definitions_keep_the_hashes_of_scheme_1(old):
    def chunks(path):
        return re.split(r"(?m)^=== ", path.read_bytes().decode())[2:]  # after the file's own

    assert set(chunks(old)) <= set(chunks(stored_path(old.with_suffix(""))))
