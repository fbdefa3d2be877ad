"""Detection, and languages that other packages add."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from clonegraph.errors import InputError, PluginError
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker
from clonegraph.protocols import Chunker

CHUNKER = TreeSitterChunker()
DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "languages.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("path", "content", "language"),
    [
        ("a/b.PY", b"", "python"),
        ("a.d.ts", b"", "typescript"),
        ("a.py/README", b"", "text"),
        ("a/Rakefile", b"", "ruby"),
        (".bashrc", b"", "bash"),
        ("run", b"#!/usr/bin/env -S A=1 python3.12 -u\r\n", "python"),
        ("run", b"\xef\xbb\xbf#! /bin/sh -e\n", "bash"),
        ("run", b"#!/usr/bin/unheard\n", "text"),
        ("a.rb", b"#!/bin/sh\n", "ruby"),
        ("a.h", b'#include <stdio.h>\n/* class A { */ char *s = "a::b";', "c"),
        ("a.H", b"namespace a {\n}", "cpp"),
        ("a.h", "class A : B {};".encode("utf-16"), "cpp"),
        ("a.c", b"class A {};", "c"),
    ],
)
def test_a_language_is_told_by_name_then_shebang(path, content, language):
    assert CHUNKER.detect(path, content) == language


def test_detection_imports_no_parser():
    program = (
        "import sys\n"
        "from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker\n"
        "assert TreeSitterChunker().detect('a.go', b'') == 'go'\n"
        "assert TreeSitterChunker().detect('a.lua', b'') == 'lua'\n"
        "print([name for name in sys.modules if name.startswith(('tree_sitter', 'pygments'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_the_chunker_keeps_its_protocol():
    assert isinstance(CHUNKER, Chunker)


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"'klingon'.*csharp"):
        CHUNKER.analyze(b"", "klingon")


def test_the_manual_lists_every_language():
    manual = MANUAL + (DOCS / "other-languages.md").read_text(encoding="utf-8")
    assert [name for name in CHUNKER.languages() if f"`{name}`" not in manual] == []


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a package whose module `extra` is given, and makes a chunker that can see it."""

    def run(module):
        (tmp_path / "extra.py").write_text(module, encoding="utf-8")
        metadata = tmp_path / "extra-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: extra\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(
            "[clonegraph.languages]\nmine = extra:LANGUAGE\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        return TreeSitterChunker()

    yield run
    sys.modules.pop("extra", None)


def test_the_manuals_example_adds_a_language(install):
    chunker = install(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert chunker.detect("shader.CL", b"") == "opencl"
    content = b"int f(int a) { int b = a; return b; }\nint g(int x) { int y = x; return y; }"
    _, f, g = chunker.analyze(content, "opencl").fragments
    assert (f.symbol, g.symbol) == ("f", "g")
    assert f.lexical != g.lexical
    assert f.canonical == g.canonical is not None


IMPORT = "from clonegraph.plugins.chunks_embeddings.language import Language\n"


@pytest.mark.parametrize(("name", "extension"), [("lua", ".lua"), ("mine", ".m"), ("vue", ".vue")])
def test_a_plugins_language_wins_over_one_with_no_grammar(install, name, extension):
    chunker = install(
        "from dataclasses import replace\n"
        "from clonegraph.plugins.chunks_embeddings.languages import c\n"
        f"LANGUAGE = replace(c.LANGUAGE, name={name!r}, extensions={extension!r})"
    )
    content = b"int f() { return 1; }"
    assert chunker.detect(f"a{extension}", content) == name
    assert [it.symbol for it in chunker.analyze(content, name).fragments] == ["<file>", "f"]


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("raise OSError('broken')", "broken"),
        ("LANGUAGE = {}", "is not a"),
        (IMPORT + "LANGUAGE = Language('go', 'tree_sitter_go')", "as another language is"),
        (IMPORT + "LANGUAGE = Language('My Go', 'tree_sitter_go')", "lower-case word"),
        (IMPORT + "LANGUAGE = Language('mine')", "neither a grammar"),
        (IMPORT + "LANGUAGE = Language('mine', 'tree_sitter_go', extensions=['.a'])", "strings"),
        (IMPORT + "LANGUAGE = Language('mine', 'no_such_grammar')", "no_such_grammar"),
        (IMPORT + "LANGUAGE = Language('mine', 'tree_sitter_go', literals='strng')", "'strng'"),
    ],
)
def test_a_bad_language_is_refused_by_name(install, module, cause):
    with pytest.raises(PluginError, match=f"'mine'.*{cause}|{cause}.*'mine'"):
        install(module).analyze(b"", "mine")
