import os
import random
import subprocess
import tempfile
from pathlib import Path

import pytest

import clonegraph
from clonegraph import Settings
from clonegraph._analysis.reading import read_file
from clonegraph._sources.folder import list_path
from support.git import GitRepo
from support.samples import TOTAL, module, triples
from support.trees import write_tree


def listed(root, **settings):
    return [file.path for file in list_path(root, Settings(**settings)).files]


def outcomes(root, **settings):
    """For each path, why it is skipped, or None."""
    listing, settings = list_path(root, Settings(**settings)), Settings(**settings)
    results = {file.path: read_file(file, settings) for file in listing.files}
    results |= {skip.path: skip for skip in listing.skipped}
    return {path: getattr(result, "reason", None) for path, result in results.items()}


def test_ignore_files_leave_out_what_git_does(tmp_path):
    repo = GitRepo(tmp_path / "r")
    names = ["a.py", "a.log", "keep.log", "top.py", "#x", "sp ace", "build/a.py", "build/keep.log"]
    names += ["doc/a/b/c.tmp", "doc/c.tmp", "only/a.py", "only/b.txt", "only/d/e.py", "secret.py"]
    write_tree(repo.path, {f"{folder}{name}": "x" for name in names for folder in ("", "sub/")})
    rules = "*.log\n!keep.log\n/top.py\nbuild/\n\\#x\nsp ace  \ndoc/**/*.tmp\n[\n!\n"
    write_tree(
        repo.path,
        {
            ".gitignore": "\ufeff" + rules.replace("\n", "\r\n"),
            "sub/.gitignore": "!a.log\n/a.py\n",
            "only/.gitignore": "*\n!*/\n!*.py\n",
            "sub/only/.gitignore": "*\n!d\n",
            ".git/info/exclude": "secret.py\n",
        },
    )
    command = ["git", "ls-files", "-z", "--others", "--exclude-standard"]
    for folder in (repo.path, repo.path / "sub"):
        by_git = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        assert listed(folder) == sorted(by_git.stdout.split("\0")[:-1])
    everything = listed(repo.path, no_ignore=True)
    assert "build/a.py" in everything and not any(".git/" in path for path in everything)


@pytest.mark.parametrize("seed", range(3))
def test_random_ignore_rules_agree_with_git(tmp_path, seed):
    chance = random.Random(seed)
    repo = GitRepo(tmp_path / "r")
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    write_tree(repo.path, {folder + name: "" for folder in folders for name in ("a.x", "b.y", "c")})
    parts = ["a", "b", "c", "*", "**", "*.x", "?.y", "[ab]"]

    def rule():
        body = "/".join(chance.choices(parts, k=chance.randint(1, 3)))
        return chance.choice(["", "", "!", "/", "!/"]) + body + chance.choice(["", "", "/"])

    command = ["git", "ls-files", "--others", "--exclude-standard"]
    for _ in range(60):
        rules = {f"{f}.gitignore": "\n".join(rule() for _ in range(4)) for f in ("", "a/")}
        write_tree(repo.path, rules)
        by_git = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
        assert listed(repo.path) == sorted(by_git.stdout.split()), rules


def test_a_folder_that_its_repository_ignores_is_read_when_asked_for(tmp_path):
    repo = GitRepo(tmp_path / "r")
    write_tree(repo.path, {".gitignore": "vendor/\n", "vendor/lib/a.py": TOTAL})
    assert listed(repo.path / "vendor/lib") == ["a.py"]


def test_exclude_and_include_select_files_and_are_counted(tmp_path):
    write_tree(tmp_path, dict.fromkeys(["a.py", "b.js", "src/c.py", "src/gen/d.py"], "x"))
    assert listed(tmp_path, exclude=("gen/", "*.js")) == ["a.py", "src/c.py"]
    assert listed(tmp_path, include=("src",), exclude=("d.py",)) == ["src/c.py"]
    assert list_path(tmp_path, Settings(include=("*.py",))).ignored == 1


def test_a_submodule_is_read_by_its_own_rules_without_its_git_file(tmp_path):
    write_tree(tmp_path, {".gitignore": "*.c", "m/.git": "gitdir: ../.git/m", "m/a.c": "int a;"})
    assert listed(tmp_path) == [".gitignore", "m/a.c"]


def test_links_and_fifos_are_skipped_visibly(tmp_path):
    root = write_tree(tmp_path / "tree", {"a.py": TOTAL})
    write_tree(tmp_path / "outside", {"secret.py": TOTAL})
    links = {"twice.py": "a.py", "loop": ".", "out": "../outside", "dangling.py": "gone"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    assert outcomes(root) == {
        "a.py": None,
        "pipe.py": "not a regular file",
        **dict.fromkeys(links, "symbolic link: not followed"),
    }


def test_a_file_that_changes_into_something_else_after_listing_costs_only_itself(tmp_path):
    write_tree(tmp_path, dict.fromkeys(["fifo.py", "gone.py", "link.py"], TOTAL))
    files = list_path(tmp_path, Settings()).files
    for file in files:
        (tmp_path / file.path).unlink()
    os.mkfifo(tmp_path / "fifo.py")
    (tmp_path / "link.py").symlink_to(__file__)
    reasons = [read_file(file, Settings()).reason.split()[0] for file in files]
    assert reasons == ["unreadable:", "vanished", "unreadable:"]


@pytest.fixture
def public_folder():
    """A folder that another user can reach, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def test_unreadable_files_and_folders_are_skipped_visibly(public_folder):
    write_tree(public_folder, {"a.py": TOTAL, "locked.py": TOTAL, "closed/b.py": TOTAL})
    outcomes(public_folder)  # imports all that it needs while it still may
    (public_folder / "locked.py").chmod(0)
    (public_folder / "closed").chmod(0)
    user = os.geteuid()
    try:
        if user == 0:  # root reads anything
            os.seteuid(65534)
        found = outcomes(public_folder)
    finally:
        os.seteuid(user)
        (public_folder / "closed").chmod(0o755)
    denied = "unreadable: Permission denied"
    assert found == {"a.py": None, "locked.py": denied, "closed": denied}


def test_odd_paths_are_stored_and_found(store, tmp_path):
    names = ["a b.py", "#1.py", "100%.py", 'it\'s "x".py', "caf\u00e9.py", "<a>\\\n.py", "-n.py"]
    root = write_tree(tmp_path / "odd # %20 <>", dict.fromkeys([*names, "\udcff.py"], TOTAL))
    assert clonegraph.index(store, root).skipped == ()
    matches = clonegraph.find(store, "\udcff.py:1").duplicates
    assert sorted(match.path for match in matches) == sorted(names)
    assert clonegraph.find(store, "a b.py:1").total == len(names)
    assert clonegraph.validate(store).conforms


MINIFIED = ";".join(f"function f{n}(a,b){{return a+b*{n}}}" for n in range(99))
WEBPACK = "/******/ (() => { // webpackBootstrap\n})();\n"
BROWSERIFY = '(function(){e.code="MODULE_NOT_FOUND",e})({1:[function(require,module,exports){\n}]})'
ESBUILD = '"use strict";\nvar __getOwnPropNames = Object.getOwnPropertyNames;\n'


@pytest.mark.parametrize(
    ("name", "content", "reason", "remedy"),
    [
        ("a.py", b"def f(): pass\n" + b"\0" * 20, "binary", None),
        ("a.dat", bytes(range(1, 256)), "binary", None),
        ("a.PNG", b"x", "binary", None),
        ("a.js", MINIFIED, "minified", {"include_minified": True}),
        ("a.min.js", "f()", "minified", {"include_minified": True}),
        (
            "a.go",
            "// Code generated by x. DO NOT EDIT.\n",
            "generated",
            {"include_generated": True},
        ),
        ("a.py", "# @generated\n".encode("utf-16"), "generated", {"include_generated": True}),
        ("a.js", "/* Generated by PEG.js 0.10.0. */\n", "generated", {"include_generated": True}),
        ("a.py", "# This is a generated file!\n", "generated", {"include_generated": True}),
        (
            "a.go",
            "/*\nFree to use, on these conditions:\n*/\n// Code generated by x. DO NOT EDIT.\n",
            "generated",
            {"include_generated": True},
        ),
        ("a.go", '//line 1 "lexer.rl"\npackage a\n', "generated", {"include_generated": True}),
        ("a.c", '\n#line 1 "src/parser.y"\n', "generated", {"include_generated": True}),
        ("a.c", '\r#line 1 "a.y"\r', "generated", {"include_generated": True}),
        (
            "a.css",
            "a {}\r/*# sourceMappingURL=a.map */\r",
            "generated",
            {"include_generated": True},
        ),
        ("a.js", "\ufeff" + WEBPACK, "generated", {"include_generated": True}),
        ("a.js", WEBPACK, "generated", {"include_generated": True}),
        ("a.js", BROWSERIFY, "generated", {"include_generated": True}),
        (
            "a.js",
            "f();\r\n//# sourceMappingURL=a.js.map\r\n",
            "generated",
            {"include_generated": True},
        ),
        ("a.js", ESBUILD, "generated", {"include_generated": True}),
        ("package-lock.json", "{}", "generated", {"include_generated": True}),
        ("a.py", "x = 1\n" * 400_000, "oversized", {"max_file_size": 3_000_000}),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_no_source_is_skipped_until_an_option_brings_it_back(
    tmp_path, name, content, reason, remedy
):
    write_tree(tmp_path, {name: content})
    assert outcomes(tmp_path)[name].startswith(reason)
    if remedy:
        assert outcomes(tmp_path, **remedy) == {name: None}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wide.py", TOTAL.encode("utf-16")),
        ("mac.js", MINIFIED.replace(";", "\r")),
        ("image.js", f"const logo = '{'QUJD' * 2000}';\n"),
        ("prose.md", "A long (very long), long paragraph; " * 200),
        ("generator.py", 'HEADER = """\n# Generated by x. DO NOT EDIT.\n"""\n'),
        ("ids.py", "# Ids are generated by the database.\n"),
        ("lint.py", '# Checks that generated files keep their "DO NOT EDIT" banner.\n'),
        ("rule.py", "# Generated files must say DO NOT EDIT.\n"),
        ("edit.go", "// Do not edit the generated code: change this template.\n"),
        ("skip.js", "// Files marked @generated are passed over.\n"),
        ("ask.py", "# Tells whether this file was generated by protoc.\n"),
        ("find.cs", '// Looks for "Code generated by x. DO NOT EDIT." or <auto-generated>.\n'),
        ("load.js", 'if (error.code === "MODULE_NOT_FOUND") retry(); // webpackBootstrap\n'),
        ("macro.c", '#line 1 "macro.c"\nputs("#line 1 \\"a.y\\"");\n'),
        ("emit.js", "write(`\n//# sourceMappingURL=${name}\n`);\n"),
        ("keys.js", 'const key = (a, b) => a + "\0" + b;\n'),
    ],
    ids=lambda value: str(value)[:12],
)
def test_source_that_only_looks_odd_is_read(tmp_path, name, content):
    assert outcomes(write_tree(tmp_path, {name: content})) == {name: None}


@pytest.mark.parametrize(
    "header",
    [
        "// <auto-generated />",
        "# This file is automatically @generated by Cargo.",
        "/* DO NOT EDIT THIS FILE - it is machine generated */",
        "// Copyright Ann. This file was generated by `make api`.",
        "<!-- This file was automatic generated. Do not edit it manually -->",
        "# Generated content DO NOT EDIT",
        "// WARNING: do not modify this generated file",
    ],
)
def test_a_comment_that_calls_its_own_file_generated_gets_it_skipped(tmp_path, header):
    assert outcomes(write_tree(tmp_path, {"a.js": header}))["a.js"].startswith("generated")


@pytest.mark.parametrize(
    "pattern",
    [
        "./patches/",
        "./patches/**",
        ".\\patches\\",
        "patches//a.js",
        "b/../patches",
        "{x,patches}/a.*",
    ],
)
def test_a_pattern_may_be_written_as_a_path(tmp_path, pattern):
    root = write_tree(tmp_path, dict.fromkeys(["patches/a.js", "src/patches/a.js"], ""))
    assert listed(root, exclude=[pattern]) == ["src/patches/a.js"]
    assert listed(root, include=[pattern]) == ["patches/a.js"]


def test_a_path_in_a_settings_file_starts_from_that_file(tmp_path):
    write_tree(tmp_path, {"clonegraph.toml": 'exclude = ["./src/old/"]', "src/a.py": ""})
    assert Settings.load(tmp_path / "src").exclude == ("/old/",)
    with pytest.raises(clonegraph.errors.InputError, match="leaves the folder"):
        Settings(exclude=["../old"])


def test_an_empty_folder_is_an_empty_bundle_with_a_warning(store, tmp_path):
    report = clonegraph.index(store, GitRepo(tmp_path / "r"))
    assert (report.files, report.chunks) == (0, 0)
    assert "no files" in report.warnings[0]


def test_a_store_inside_the_tree_is_not_indexed(tmp_path):
    write_tree(tmp_path, {"a.py": TOTAL})
    with clonegraph.Store(tmp_path / "store") as store:
        assert [clonegraph.index(store, tmp_path).files for _ in range(2)] == [1, 1]


def test_a_file_with_a_syntax_error_is_indexed_as_far_as_it_parses(store, tmp_path):
    files = {"a.py": TOTAL + "\ndef broken(:\n    pass\n", "b.py": TOTAL}
    assert clonegraph.index(store, write_tree(tmp_path / "r", files)).files_with_errors == 1
    assert clonegraph.find(store, "b.py::total").total == 1


def test_the_number_of_jobs_changes_nothing(tmp_path):
    root = write_tree(tmp_path / "r", {f"m{n}.py": module(n % 140) for n in range(150)})
    results = []
    for jobs in (1, 2):
        with clonegraph.Store(tmp_path / str(jobs)) as store:
            report = clonegraph.index(store, root, settings=Settings(jobs=jobs))
            results.append((report, triples(store), clonegraph.list_chunks(store, limit=999)))
    assert results[0] == results[1]
