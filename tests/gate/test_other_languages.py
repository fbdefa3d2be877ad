"""The gate and the store, on embedded code and on languages with no grammar."""

import pytest

import clonegraph
from support.gate import TOTAL
from support.hosts import notebook
from support.trees import write_tree

LUA = "".join(f"total = step{n}(total, rows[{n}].weight) + limit\n" for n in range(9))
STEPS = "".join(f"- name: stage {n}\n  run: make step{n}\n" for n in range(12))
RULE = ".card {\n" + "".join(f"  --gap{n}: {n}px auto;\n" for n in range(18)) + "}\n"
SCRIPT = "function fee(rows) {\n" + LUA.replace("\n", ";\n") + "}\n"


@pytest.mark.parametrize(
    ("old", "text", "new", "copy", "language"),
    [
        ("a.lua", LUA, "b.lua", "start()\n" + LUA.replace("total", "sum"), "lua"),
        ("a.yml", STEPS, "b.yml", "- first\n" + STEPS, "yaml"),
        ("a.css", RULE, "b.vue", f"<style>\n{RULE}</style>", "vue"),
        ("a.ts", SCRIPT, "b.vue", f"<script>\n{SCRIPT}</script>", "javascript"),
        ("a.svelte", f"<script>\n{SCRIPT}</script>", "b.js", SCRIPT, "javascript"),
        ("cart.py", TOTAL, "b.ipynb", notebook(TOTAL), "python"),
        ("cart.py", TOTAL, "b.md", f"```python\n{TOTAL}```", "python"),
    ],
    ids=lambda value: value[:8],
)
def test_a_staged_copy_is_found(repo, store, old, text, new, copy, language):
    repo.commit({old: text})
    repo.stage({new: copy})
    # A block of YAML is routine, which is only a hint unless the settings say otherwise.
    settings = clonegraph.Settings(block_routine=language == "yaml")
    report = clonegraph.check_change(store, settings=settings)
    assert (report.status, report.reason) == ("duplicate", None)
    (match,) = report.matches
    assert (match.path, match.candidate.path, match.candidate.language) == (old, new, language)


def test_new_code_with_no_grammar_is_clear(repo, store):
    repo.stage({"a.lua": LUA, "a.md": "```js\nf(...\n```\n", "a.html": "<script>{% a %}</script>"})
    assert clonegraph.check_change(store).status == "clear"


def test_a_stored_chunk_keeps_its_own_language(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "r", {"a.py": TOTAL, "b.ipynb": notebook(TOTAL)}))
    (copy,) = clonegraph.find(store, "a.py::total").duplicates
    assert (copy.path, copy.language, copy.level) == ("b.ipynb", "python", "lexical")
    assert clonegraph.check_code(store, LUA, language="lua").status == "clear"


def test_pages_of_prose_are_not_alike_for_their_examples(tmp_path):
    example = "\n```sh\nmake install\n```\n"
    files = {f"{word}.md": f"{word} " * 80 + example for word in ("one", "other")}
    root = write_tree(tmp_path / "r", files | {"same.md": files["one.md"]})
    (group,) = clonegraph.scan([root], settings=clonegraph.Settings(jobs=1)).groups
    assert [member.path for member in group.members] == ["one.md", "same.md"]
