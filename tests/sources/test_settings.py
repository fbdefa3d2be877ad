import pytest

from clonegraph import Settings
from clonegraph._sources.patterns import Patterns
from clonegraph.errors import InputError
from support.cli import run
from support.samples import TOTAL
from support.trees import write_tree

CLEAN = 'min-tokens = 20\n\nexclude = ["gen/"]\n'


@pytest.mark.parametrize(
    "files",
    [
        {"clonegraph.toml": CLEAN},
        {"clonegraph.toml": "\ufeff\r\n" + CLEAN.replace("\n", "\r\n")},
        {"clonegraph.toml": CLEAN.replace("\n", "\r").encode("utf-16")},
        {"clonegraph.toml": CLEAN.replace("min-tokens", "min_tokens")},
        {"clonegraph.toml": "[tool.clonegraph]\n" + CLEAN},
        {"pyproject.toml": '[project]\nname = "x"\n[tool.clonegraph]\n' + CLEAN},
        {"clonegraph.toml": CLEAN, "pyproject.toml": "[tool.clonegraph]\njobs = 1\n"},
    ],
)
def test_settings_read_the_same_however_they_are_saved(tmp_path, files):
    assert Settings.load(write_tree(tmp_path, files)) == Settings(min_tokens=20, exclude=("gen/",))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("min-token = 3", "unknown setting 'min-token': did you mean 'min-tokens'"),
        ("on_duplicat = 3", "did you mean 'on_duplicate'"),
        ('min-tokens = "3"', "whole number"),
        ("min-tokens = true", "whole number"),
        ('exclude = "gen"', "list of patterns"),
        ("threshold = 80", "between 0 and 1"),
        ('level = "close"', "exact, lexical"),
        ('on_duplicate = "fail"', "warn, block"),
        ('override_groups = { leads = ["lead"] }', "e-mail"),
        ("jobs = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, text, says):
    with pytest.raises(InputError, match=f"clonegraph.toml.*({says})"):
        Settings.load(write_tree(tmp_path, {"clonegraph.toml": text}))


def test_the_search_goes_up_to_the_repository_and_no_further(tmp_path):
    write_tree(tmp_path, {"clonegraph.toml": "jobs = 3", "a/pyproject.toml": "[", "r/.git": ""})
    assert Settings.load(tmp_path / "a").jobs == 3
    assert Settings.load(tmp_path / "r").jobs is None


def test_patterns_keep_their_meaning_for_a_subfolder(tmp_path):
    settings = 'exclude = ["src/gen/", "*.js"]\ninclude = ["src/"]'
    files = dict.fromkeys(["src/a.py", "src/b.js", "src/gen/c.py", "src/x/gen/d.py"], TOTAL)
    write_tree(tmp_path, {"clonegraph.toml": settings, **files})
    report = run("chunks", "src", "--format", "json", cwd=tmp_path).json
    assert {chunk["path"] for chunk in report["chunks"]} == {"a.py", "x/gen/d.py"}


def test_flags_win(tmp_path):
    write_tree(tmp_path, {"clonegraph.toml": "max-file-size = 30", "a.py": TOTAL})
    assert len(run("chunks", tmp_path, "--format", "json").json["skipped"]) == 1
    assert not run("chunks", tmp_path, "--max-file-size", "1k", "--format", "json").json["skipped"]


@pytest.mark.parametrize("subfolder", ["lib", "lib/gen", "app/lib"])
@pytest.mark.parametrize(
    "pattern",
    [
        *("/gen", "/lib", "gen", "gen/", "lib/", "lib/gen", "*/gen", "l?b/gen/*.py", "**/gen"),
        *("lib/**", "**/lib/gen/", "lib/**/a.py", "app/*/a.py", "/*.py", "*.py", "gen/a.py"),
    ],
)
def test_a_pattern_matches_the_same_files_from_a_subfolder(tmp_path, subfolder, pattern):
    (tmp_path / "clonegraph.toml").write_text(f'suppress = ["{pattern}"]')
    above, below = Patterns([pattern]), Patterns(Settings.load(tmp_path / subfolder).suppress)
    for path in ("a.py", "b.js", "gen", "gen/a.py", "lib/a.py", "lib/gen/a.py", "x/gen/b.js"):
        assert below.matches(path) == above.matches(f"{subfolder}/{path}"), path


def test_each_of_several_paths_has_the_patterns_that_apply_to_it(tmp_path):
    files = dict.fromkeys(["app/gen/a.py", "lib/gen/b.py", "lib/c.py"], TOTAL)
    write_tree(tmp_path, {"clonegraph.toml": 'exclude = ["lib/gen"]', **files})
    report = run("chunks", "app", "lib", "--format", "json", cwd=tmp_path).json
    assert {chunk["path"] for chunk in report["chunks"]} == {"gen/a.py", "c.py"}


def test_one_pattern_or_a_list_stands_for_a_tuple():
    assert Settings(exclude="docs/", tests=["a"]) == Settings(exclude=("docs/",), tests=("a",))


def test_another_project_gets_the_patterns_as_they_were_written(tmp_path):
    write_tree(tmp_path, {"shop/clonegraph.toml": 'suppress = ["gen/"]', "shop/gen/a.py": TOTAL})
    assert Settings.load(tmp_path / "other", tmp_path / "shop/gen").suppress == ("gen/",)
