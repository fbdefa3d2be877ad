"""Just after a save, a lookup parses little more than the edit, and answers as it would later."""

import random
from pathlib import Path

import pytest

import clonegraph
from clonegraph._analysis.analysis import SplicedAnalysis
from clonegraph._corpus.current import open_current
from clonegraph._sources import folder
from support.splicing import edited, file_of, was_spliced
from support.trees import write_tree

# What is before the functions, one of them, and what is after them.
SHAPES = {
    "python": (
        "import os\n\n\nclass Shop:\n",
        "    @cached\n    def f{n}(self, a):\n        if a > {n}:\n"
        "            return g(a, {n}) + self.h(a)\n        return [b for b in a.items{n}]\n\n",
        "\nprint(Shop)\n",
    ),
    "javascript": (
        'import g from "g";\n\n',
        "export function f{n}(a) {{\n  if (a > {n}) return g(a, `${{a}}`)\n"
        "  return a.map((b) => b.item{n} + 1);\n}}\nconst c{n} = {n};\n",
        "",
    ),
    "java": (
        "package shop;\n\nclass Shop {\n",
        "  /** Doc. */\n  @Test\n  int f{n}(int a) {{\n    if (a > {n}) return g(a, {n});\n"
        "    return h(a).item{n} + 1;\n  }}\n\n",
        "}\n",
    ),
    "go": (
        "package shop\n\n",
        "func (s *Shop) F{n}(a int) int {{\n\tif a > {n} {{\n\t\treturn g(a, {n})\n\t}}\n"
        "\treturn s.item{n} + 1\n}}\n\n",
        "",
    ),
    "c": (
        "#include <stdio.h>\n\n",
        "#ifdef F{n}\nstatic int f{n}(int a) {{\n  if (a > {n}) return g(a, {n});\n"
        "  return h(a)->item{n} + 1;\n}}\n#endif\n",
        "",
    ),
    "rust": (
        "use std::fmt;\n\nimpl Shop {\n",
        "    #[inline]\n    fn f{n}(&self, a: u8) -> u8 {{\n"
        "        if a > {n} {{ return g(a, {n}); }}\n        self.item{n} + 1\n    }}\n\n",
        "}\n",
    ),
    "ruby": (
        "class Shop\n",
        "  def f{n}(a)\n    return g(a, {n}) if a > {n}\n"
        "    a.map {{ |b| b.item{n} + 1 }}\n  end\n\n",
        "end\n",
    ),
}


def source(language, functions=20):
    before, function, after = SHAPES[language]
    return before + "".join(function.format(n=n) for n in range(functions)) + after


@pytest.mark.parametrize("language", SHAPES)
def test_after_random_edits_it_is_the_whole_analysis_or_none(language):
    chance, content = random.Random(language), source(language).encode()
    old = file_of(content, language)
    outcomes = [was_spliced(old, edited(chance, content)) for _ in range(80)]
    assert 20 < sum(outcomes) < 80


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Shop", "class Store"),
        ("    @cached\n    def f3", "class Other:\n    @cached\n    def f3"),
        ("class Shop", "def shop()"),
        ("import os", "# clonegraph: ignore-file"),
        ("import os", "# clonegraph: ignore-start"),
        ("\n", "\r\n"),
    ],
)
def test_an_edit_that_changes_the_code_after_it_is_parsed_whole(old, new):
    text = source("python")
    assert not was_spliced(file_of(text.encode(), "python"), text.replace(old, new).encode())


def is_spliced(store, path):
    with open_current(store) as layer:
        return isinstance(layer.for_functions().file("shop", path).analysis, SplicedAnalysis)


@pytest.mark.parametrize("settles", [False, True])
def test_only_functions_are_answered_from_it(store, tmp_path, monkeypatch, settles):
    text = source("python")
    new = text.replace("import os", "import os, re\n").replace("g(a, 9)", "g(a, 9, 9)")
    monkeypatch.chdir(write_tree(tmp_path / "shop", {"a.py": text, "b.py": f"{new}# a copy\n"}))
    clonegraph.index(store, ".")
    Path("a.py").write_text(new)
    monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", 10**15)
    assert is_spliced(store, "a.py")
    if settles:
        monkeypatch.setattr(folder, "_SETTLED_NANOSECONDS", 0)

    def answers():
        found = [clonegraph.find(store, f"a.py::f{n}", level="near") for n in (0, 5, 9, 19)]
        return found, [clonegraph.previews(store, it.duplicates) for it in found]

    sooner = answers()
    assert is_spliced(store, "a.py")
    for target in ("a.py::Shop", "a.py"):
        assert [copy.path for copy in clonegraph.find(store, target).duplicates] == ["b.py"]
    assert not is_spliced(store, "a.py")
    assert answers() == sooner
    assert all(found.duplicates for found in sooner[0])
