"""Python's fast lexer gives what the plain token pass gives."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import pytest

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.engine import Engine
from clonegraph.plugins.chunks_embeddings.grammar import Grammar
from clonegraph.plugins.chunks_embeddings.languages.python import LANGUAGE

GRAMMAR = Grammar(LANGUAGE)
FAST, PLAIN = Engine(LANGUAGE), Engine(replace(LANGUAGE, lexer=None))

ODD_CODE = '''\
from ...a import b
from .. import c
@d  # e
class É(F, k=1):
    x: list[G] = ...; y = 1_0.e-3j + .5 + 0xFF ** -2 // 3
    async def m(self, a: H = 1, /, *b, **c) -> I | None:
        if a is  not b: return rb'\\'' "a" f"{a!r:>{b}} {{ {c = }" \\
            """ # "" """
        twice = lambda n: n * 2
        a.sort(key=lambda r: (r.a, r.b, r.c, r.d, r.e, r.f, r.g, r.h, r.i, r.j, r.k))
        match = [z := a[1:2], lambda q=1: q]
        match a:
            case {"k": v} if v not in b: a >>= 1
'''


def module_source(name):
    return Path(importlib.util.find_spec(name).origin).read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        ODD_CODE.encode(),
        *map(module_source, ["argparse", "dataclasses", "tokenize", "_pytest.main"]),
    ],
    ids=["odd code", "argparse", "dataclasses", "tokenize", "annotated"],
)
def test_the_fast_lexer_agrees_with_the_tree(content):
    text = SourceText(content)
    assert GRAMMAR.lexer.read(GRAMMAR.parse(text.utf8)[0], text.utf8) is not None
    fast, plain = (
        FAST.analyze(text, defer=True, snippet=False),
        PLAIN.analyze(text, defer=True, snippet=False),
    )
    assert fast.tokens.texts == plain.tokens.texts
    assert fast.tokens.statements == plain.tokens.statements
    assert fast.fragments == plain.fragments
    roles = zip(fast.tokens.texts, fast.tokens.roles, plain.tokens.roles, strict=True)
    # The grammar takes these two for keywords.
    assert {word for word, a, b in roles if a != b} <= {"__future__", "type"}


def test_a_string_that_holds_its_own_quote_is_left_to_the_tree():
    text = SourceText(b'a = f"{b["#"]} c"\n')
    assert FAST.analyze(text, defer=True, snippet=False).tokens.texts == [
        "a",
        "=",
        'f"',
        "{",
        "b",
        "[",
        '"#"',
        "]",
        "}",
        ' c"',
    ]
