"""Cases on which the commands once disagreed, each pinned to the right answer."""

import pytest

import clonegraph
from clonegraph import Settings
from support.functions import class_of, module, named
from support.gate import RETRY, TOTAL
from support.git import GitRepo
from support.trees import write_tree

LEVELS = ("exact", "lexical", "canonical", "near")


def indexed(store, folder, files):
    clonegraph.index(store, write_tree(folder, files))
    return folder


def groups(report):
    return [(group.level, sorted(m.path for m in group.members)) for group in report.groups]


def function_pairs(report):
    return {(*sorted((p.a.path, p.b.path)), p.level, p.score) for p in report.pairs()}


# A crowd of weaker copies must not hide a stronger one. Its files sort before the stronger one's.

CROWD = 55


def renamed_crowd(function):
    return [named(function, f"copy_{n}") for n in range(CROWD)]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    root = tmp_path_factory.mktemp("crowded")
    repo = GitRepo(root / "repo")
    files = {"crowd.py": module(*renamed_crowd(TOTAL)), "same.py": TOTAL}
    repo.commit({**files, "respaced.py": TOTAL.replace("= 0", "=  0")}, tag="base")
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, repo)
        yield store, repo


def check_new_file(store, repo, form, code, level):
    repo.git("reset", "--hard", "base")
    if form == "code":
        return clonegraph.check_code(store, code, path="new.py", level=level)
    repo.stage({"new.py": code})
    if form == "files":
        return clonegraph.check_files(store, [repo.path / "new.py"], level=level)
    if form == "staged":
        return clonegraph.check_change(store, repo, level=level)
    repo.commit()
    return clonegraph.check_change(store, repo, against="base", level=level)


@pytest.mark.parametrize(
    ("form", "level"),
    [("code", "exact"), ("files", "lexical"), ("staged", "near"), ("against", "exact")],
)
def test_check_names_the_strongest_copies_behind_a_stored_crowd(crowded, form, level):
    strongest = [("same.py", "exact"), ("respaced.py", "lexical"), ("crowd.py", "canonical")]
    report = check_new_file(*crowded, form, TOTAL, level)
    assert [(m.path, m.level) for m in report.matches] == strongest[: LEVELS.index(level) + 1]


@pytest.mark.parametrize(("form", "level"), [("code", "near"), ("staged", "exact")])
def test_check_names_the_identical_copy_behind_a_crowd_in_the_checked_code(crowded, form, level):
    crowd = renamed_crowd(RETRY)
    report = check_new_file(*crowded, form, module(*crowd, crowd[-1]), level)
    end_of_crowd = len(module(*crowd))
    of_the_copy = [m for m in report.matches if m.candidate.begin_byte > end_of_crowd]
    assert [(m.symbol, m.level) for m in of_the_copy[:1]] == [(f"copy_{CROWD - 1}", "exact")]


# In a method, a call of its bare name is no recursion. So the method and the function below have
# equal tokens and different canonical hashes.

WALK = """\
def walk(node, depth):
    if node is None or depth > limit_for(node):
        return []
    found = [describe(node.value, depth)]
    for child in node.children:
        found.extend(walk(child, depth + 1))
    return sorted(found, key=len)
"""


@pytest.mark.parametrize(
    ("method", "function", "level"), [("a.py", "b.py", "canonical"), ("b.py", "a.py", "near")]
)
def test_a_method_with_equal_tokens_does_not_hide_a_canonical_clone(
    store, tmp_path, method, function, level
):
    files = {method: class_of("Tree", WALK), function: WALK, "c.py": WALK.replace("walk", "visit")}
    indexed(store, tmp_path, files)
    found = clonegraph.find(store, f"{function}::walk", level=level).duplicates
    assert [(m.path, m.level) for m in found] == [(method, "lexical"), ("c.py", "canonical")]
    settings = Settings(level=level)
    for report in (
        clonegraph.scan(tmp_path, settings=settings),
        clonegraph.duplicates(store, settings=settings),
    ):
        assert {pair for pair in function_pairs(report) if pair[2] != "near"} == {
            ("a.py", "b.py", "lexical", 1),
            (function, "c.py", "canonical", 1),
        }
        assert any({function, "c.py"} <= set(paths) for _, paths in groups(report))


# Equal bytes match at every level, even where two languages read them as different tokens.

STYLES = "".join(
    f".panel-{n} > a:hover {{ margin: {n}px auto; color: #a0b{n}c0; }}\n" for n in range(8)
)
# `>>` is one token in JavaScript, and closes two lists of types in TypeScript.
SHIFT = """\
function shift(a, b, c) {
  const low = pick<List<Size>>(a) + clamp(b, 0, 255);
  const high = merge(low, c.offset, c.width * 2);
  report(low, high, c.name);
  return low < high ? high - low : fallback(a, b, c);
}
"""
EQUAL_BYTES = {
    ("a.css", "a.less"): STYLES,
    ("b.py", "b.txt"): module(TOTAL, RETRY),
    ("c.js", "c.ts"): SHIFT,
}
EVERY_LEVEL = ["exact", *(pytest.param(level) for level in LEVELS[1:])]


@pytest.fixture(scope="module")
def two_languages(tmp_path_factory):
    root = tmp_path_factory.mktemp("languages")
    files = {path: text for paths, text in EQUAL_BYTES.items() for path in paths}
    with clonegraph.Store(root / "store") as store:
        yield store, indexed(store, root / "tree", files)


@pytest.mark.parametrize("level", EVERY_LEVEL)
def test_equal_bytes_in_two_languages_are_a_group(two_languages, level):
    store, folder = two_languages
    settings = Settings(level=level, min_tokens=20)
    expected = [("exact", list(paths)) for paths in EQUAL_BYTES]
    assert sorted(groups(clonegraph.duplicates(store, settings=settings))) == expected
    assert sorted(groups(clonegraph.scan(folder, settings=settings))) == expected


@pytest.mark.parametrize("level", EVERY_LEVEL)
def test_equal_functions_in_two_languages_are_a_pair(two_languages, level):
    report = clonegraph.duplicates(two_languages[0], settings=Settings(level=level))
    assert function_pairs(report) == {("c.js", "c.ts", "exact", 1)}


@pytest.mark.parametrize("level", LEVELS)
def test_equal_bytes_in_two_languages_find_each_other(two_languages, level):
    store, _ = two_languages
    for first, second in EQUAL_BYTES:
        (file,) = clonegraph.list_chunks(store, path=first, kind="file").chunks
        found = clonegraph.find(store, file.chunk_idx, level=level).duplicates
        assert [(m.path, m.level) for m in found] == [(second, "exact")]


# Overload stubs share their method's name, and one of them keeps its old signature.

REGISTER = """\
def on_{event}(self, label: str | None = None) -> Callable[[Handler], Handler]:
    def attach(handler: Handler) -> Handler:
        self.add_{event}_handler(handler, label=label or handler.__name__)
        return handler

    return attach
"""
STUBS = """\
@overload
def on_{event}(self, label: Handler) -> Handler: ...
@overload
def on_{event}(self, label: str | None = None) -> Callable[[Handler], Handler]: ...
"""
WIDENED = """\
def on_{event}(self, label: Handler | str | None = None) -> Handler | Callable[[Handler], Handler]:
    if callable(label):
        self.add_{event}_handler(label)
        return label
    if label is not None and not label.isidentifier():
        raise ValueError(label)

    def attach(handler: Handler) -> Handler:
        self.add_{event}_handler(handler, label=label or handler.__name__)
        return handler

    return attach
"""


def hooks(method):
    return {"hooks.py": class_of("Hooks", *(method.format(event=e) for e in ("start", "stop")))}


@pytest.mark.parametrize(
    "edited",
    [
        pytest.param(WIDENED, id="edit"),
        pytest.param(STUBS + REGISTER, id="stubs"),
        pytest.param(STUBS + WIDENED, id="stubs-and-edit"),
    ],
)
def test_old_near_copies_are_not_new_when_they_gain_overload_stubs(store, tmp_path, edited):
    repo = GitRepo(tmp_path)
    repo.commit(hooks(REGISTER))
    repo.commit(hooks(edited))
    report = clonegraph.check_change(store, tmp_path, against="HEAD^")
    assert [match.message for match in report.matches if not match.short] == []


def test_the_methods_are_near_copies_before_and_after_they_gain_overload_stubs(tmp_path):
    for method in (REGISTER, STUBS + WIDENED):
        (pair,) = clonegraph.scan(write_tree(tmp_path, hooks(method))).pairs()
        assert (pair.a.symbol, pair.b.symbol, pair.level) == ("on_start", "on_stop", "near")


def test_a_method_that_gains_overload_stubs_is_paired_with_its_implementation(store, tmp_path):
    repo = GitRepo(tmp_path)
    repo.commit(hooks(REGISTER))
    repo.commit(hooks(STUBS + WIDENED))
    changes = clonegraph.moves(store, "HEAD^", "HEAD", repo=tmp_path).changes
    modified = [(c.after.symbol, c.after.begin_line) for c in changes if c.change == "modified"]
    assert modified == [("on_start", 6), ("on_stop", 23)]


# Once literals are blinded, these functions have only a few distinct runs of tokens.

REPETITIVE = {
    "short.py": ("def show(page):\n{}", "    page.add({0}, {0})\n", 30),
    "long.py": ("def emit(out):\n{}", '    out.write("line {}")\n', 1000),
    "long.js": ("function fill(row) {{\n{}}}\n", "  row.put({0});\n  row.skip = {0};\n", 700),
}


@pytest.fixture(scope="module")
def repetitive(tmp_path_factory):
    """The folders `a` and `b` differ in each function's last literal."""
    root = tmp_path_factory.mktemp("repetitive")
    files = {}
    for name, (function, statement, count) in REPETITIVE.items():
        for folder, last in (("a", count), ("b", 9999)):
            body = "".join(map(statement.format, [*range(count - 1), last]))
            files[f"{folder}/{name}"] = function.format(body)
    with clonegraph.Store(root / "store") as store:
        folder = indexed(store, root / "tree", files)
        yield store, folder, (clonegraph.scan(folder), clonegraph.duplicates(store))


@pytest.mark.parametrize("name", ["short.py", *(pytest.param(n) for n in ("long.py", "long.js"))])
def test_repetitive_functions_match_in_every_command(repetitive, name):
    store, folder, sweeps = repetitive
    a, b = f"a/{name}", f"b/{name}"
    (found,) = clonegraph.find(store, f"{a}:2", level="near").duplicates
    assert (found.path, found.level, found.score) == (b, "near", 0.99)
    (checked,) = clonegraph.check_files(store, [folder / a]).matches
    assert (checked.path, checked.level, checked.score) == (b, "near", 0.99)
    for report in sweeps:
        assert ("near", [a, b]) in groups(report)
        assert (a, b, "near", 0.99) in function_pairs(report)


# Only functions earn the credit for shared names, in `group` as elsewhere.

AUDITED = TOTAL.replace("    return", "    if taxed > 100:\n        subtotal -= taxed\n    return")


WRAPPED = {
    "class": lambda function: class_of("Cart", function, RETRY),
    "file": lambda function: module(function, RETRY),
    "function": lambda function: function,
}


@pytest.mark.parametrize(
    "kind",
    [*(pytest.param(kind) for kind in ("class", "file")), "function"],
)
def test_group_scores_code_as_find_does(store, tmp_path, kind):
    first, second = map(WRAPPED[kind], (TOTAL, AUDITED))
    indexed(store, tmp_path, {"a.py": first, "b.py": second})
    (chunk,) = clonegraph.list_chunks(store, path="a.py", kind=kind).chunks
    (found,) = clonegraph.find(store, chunk.chunk_idx, level="near").duplicates
    drafts = [clonegraph.Draft("a", first, "python"), clonegraph.Draft("b", second, "python")]
    (group,) = clonegraph.group(drafts, method="near", threshold=0.8).groups
    assert group.similarity == found.score
