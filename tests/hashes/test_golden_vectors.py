"""Hashes are stored and compared across machines, so within a scheme none may ever change."""

import hashlib
import re

import pytest

from support.golden import SOURCES, stored_path, vectors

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
