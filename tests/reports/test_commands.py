import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from clonegraph.frontend.reports import output
from support.cli import COMMAND, run
from support.mcp import call
from support.report_samples import PARSE
from support.sarif import assert_valid_sarif
from support.trees import write_tree


def in_process(*args, status=0):
    outcome = CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def on_terminal(*args, cwd, env=None):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, *args], cwd=cwd, stdout=theirs, stderr=theirs, env=os.environ | (env or {})
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while block := terminal.read(65536):
                shown += block
        except OSError:  # how Linux says that the other end has closed
            pass
    return process.wait(), shown.decode()


def test_scan_and_duplicates_give_the_same_groups(projects, indexed):
    scanned = run("scan", "shop", "tools", "--format", "json", cwd=projects).json
    stored = run("duplicates", "--format", "json", store=indexed).json
    assert [g["id"] for g in scanned["groups"]] == [g["id"] for g in stored["groups"]]
    assert {g["level"] for g in stored["groups"]} == {"exact", "lexical", "canonical", "near"}
    assert scanned["skipped"] == [{"path": "shop/logo.png", "reason": "binary"}]


def test_text_gives_paths_that_open_from_here_and_no_colour_in_a_pipe(projects, indexed):
    text = run("duplicates", store=indexed, cwd=projects).stdout
    assert "shop/web/theme.py:5" in text and "literal 16 -> 8" in text
    assert "Skipped 1 file: 1 binary." in text
    assert "\x1b" not in text


def test_text_is_coloured_on_a_terminal_unless_told_not_to_be(projects, indexed):
    command = ("duplicates", "--store", indexed.directory)
    assert "\x1b[36mshop/api/colours.py:1" in on_terminal(*command, cwd=projects)[1]
    plain = on_terminal(*command, cwd=projects, env={"NO_COLOR": "1"})[1]
    assert "   shop/api/colours.py:1" in plain


def test_a_page_is_not_dumped_on_a_terminal(projects):
    status, shown = on_terminal("scan", "shop", "--format", "html", cwd=projects)
    assert status == 2 and "-o clones.html" in shown


def test_level_and_limit_narrow_the_json(indexed):
    document = run(
        "duplicates", "--level", "lexical", "--limit", "1", "--format", "json", store=indexed
    ).json
    assert len(document["groups"]) == 1 and document["summary"]["groups"] == 2


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("r.txt", "1. "),
        ("r.json", '{"groups"'),
        ("r.md", "## Duplicated code"),
        ("r.sarif", '{"$schema"'),
        ("r.HTML", "<!doctype html>"),
        ("r.csv", "bundle_a,"),
    ],
)
def test_the_output_file_gets_the_format_of_its_suffix(indexed, tmp_path, name, start):
    outcome = in_process("duplicates", "-o", tmp_path / name, "--store", indexed.directory)
    written = (tmp_path / name).read_text()
    assert written.startswith(start) and "\x1b" not in written
    assert outcome.stdout == "" and "Skipped 1 file: 1 binary." in outcome.stderr
    assert os.listdir(tmp_path) == [name]


def test_an_explicit_format_wins_over_the_suffix(indexed, tmp_path):
    in_process(
        "duplicates", "--format=sarif", "-o", tmp_path / "r.json", "--store", indexed.directory
    )
    assert_valid_sarif(json.loads((tmp_path / "r.json").read_text()))


def test_pairs_say_on_standard_error_what_was_skipped(projects):
    outcome = run("scan", "shop", "--format", "pairs", cwd=projects)
    assert "Skipped 1 file: 1 binary." in outcome.stderr and "Skipped" not in outcome.stdout


def test_a_later_scan_skips_the_page(tmp_path):
    write_tree(tmp_path, {"a.py": "x = 1\n"})
    run("scan", ".", "-o", "clones.html", cwd=tmp_path)
    assert "Skipped 1 file: 1 generated." in run("scan", ".", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "absent/r.html"], "its folder does not exist"),
        (["-o", "."], "not of a folder"),
        (["--threshold", "1.5"], "between 0 and 1"),
        (["--level", "fuzzy"], "'canonical'"),
        (["--format", "pdf"], "'sarif'"),
        (["--format", "json", "--diff"], "drop --diff"),
        (["--format", "pairs", "--limit", "3"], "drop --limit"),
    ],
)
def test_bad_options_are_refused_before_anything_is_read(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    outcome = in_process("scan", "no-such-folder", *flags, status=2)
    assert message in outcome.stderr and outcome.stdout == ""
    assert os.listdir(tmp_path) == []


def test_the_model_flag_reaches_the_embedder(projects, tmp_path):
    (model := tmp_path / "empty-model").mkdir()
    outcome = in_process("scan", projects / "shop", "--level=embedding", "--model", model, status=2)
    assert "empty-model" in outcome.stderr


def test_a_failure_while_writing_keeps_the_old_file(tmp_path):
    write_tree(tmp_path, {"r.txt": "old"})
    with (
        pytest.raises(InputError, match="No space"),
        output.opened(str(tmp_path / "r.txt")) as file,
    ):
        file.write("half")
        raise OSError(28, "No space left on device")
    assert os.listdir(tmp_path) == ["r.txt"] and (tmp_path / "r.txt").read_text() == "old"


def test_replacing_a_file_keeps_its_link_and_its_mode(tmp_path):
    write_tree(tmp_path, {"real.txt": "old"})
    (tmp_path / "real.txt").chmod(0o600)
    (tmp_path / "link.txt").symlink_to("real.txt")
    with output.opened(str(tmp_path / "link.txt")) as file:
        file.write("new")
    assert (tmp_path / "real.txt").read_text() == "new" and (tmp_path / "link.txt").is_symlink()
    assert (tmp_path / "real.txt").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        output.require_writable(str(pipe))
        with output.opened(str(pipe)) as file:
            file.write("through")
        assert reader.read() == "through" and pipe.is_fifo()


def test_a_flag_that_the_level_does_not_use_is_owned_up_to(projects):
    flags = ("--level", "lexical", "--threshold", "0.5", "--model", "some/model")
    warnings = in_process("scan", projects / "tools", "--jobs", 1, *flags).stderr
    assert "--threshold has no effect" in warnings and "add --level embedding" in warnings


def copies_in(*args):
    groups = json.loads(in_process(*args, "--format", "json").stdout)["groups"]
    members = (member for group in groups for member in group["members"])
    return {os.path.basename(member["path"]): member["category"] for member in members}


@pytest.fixture
def project(tmp_path):
    names = ("old/a.py", "lib/b.py", "lib/gen/c.py", "lib/qa/d.py", "lib/legacy.py", "src/e.py")
    settings = 'suppress = ["old/", "lib/legacy.py"]\nexclude = ["lib/gen"]\ntests = ["lib/qa"]\n'
    files = dict.fromkeys(names, PARSE) | {"clonegraph.toml": settings + "jobs = 1"}
    return write_tree(tmp_path / "project", files)


RULED = {"b.py": "source", "d.py": "test", "e.py": "source"}


@pytest.mark.parametrize(
    "paths", [".", "old lib src", "src lib old", "old/a.py lib/legacy.py lib/b.py lib/qa src"]
)
def test_path_rules_hold_however_the_paths_are_named(project, monkeypatch, paths):
    monkeypatch.chdir(project)
    assert copies_in("scan", *paths.split()) == RULED


@pytest.mark.parametrize("folder", [".", "old", "lib", ".."])
def test_a_bundle_keeps_its_path_rules_wherever_it_is_asked_for(
    project, store, monkeypatch, folder
):
    clonegraph.index(store, project, settings=clonegraph.Settings.load(project))
    monkeypatch.chdir(project / folder)
    assert copies_in("duplicates", "--store", store.directory) == RULED
    (group,) = call(store, "clone_groups").structured_content["groups"]
    assert group["total_members"] == len(RULED)


def test_find_explains_a_score_under_its_threshold(store, tmp_path):
    tree = write_tree(tmp_path / "tree", {"a.py": PARSE, "b.py": PARSE.replace("16", "8")})
    clonegraph.index(store, tree, settings=clonegraph.Settings(jobs=1))
    target = f"{tree / 'a.py'}:2"
    find = ("find", target, "--level", "near", "--store", store.directory, "--threshold")
    assert "can be under the threshold" in in_process(*find, 1).stdout
    assert "threshold" not in in_process(*find, 0.8).stdout
