import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from support.fixes import BEFORE, COOKIE, GUARD, GUARDED
from support.functions import HEADERS, RETRY, SLUG, TOTAL
from support.git import GitRepo
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)


def package(folder, core):
    return {f"{folder}/core.py": core, f"{folder}/util/text.py": SLUG, f"{folder}/net.py": RETRY}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("origin")
    repo = GitRepo(root / "lib")
    repo.commit(package("src/lib", BEFORE) | {"src/lib/_vendor/six.py": HEADERS}, tag="1")
    repo.commit({"src/lib/core.py": COOKIE}, tag="2")
    repo.commit({"README.md": "Only the docs change."}, tag="2.1")
    repo.commit({"src/lib/core.py": GUARDED}, tag="3")
    with clonegraph.Store(root / "store") as store:
        clonegraph.index(store, repo, revisions=["1", "2", "2.1", "3"], settings=ONE_JOB)
        six = write_tree(root / "six", {"six.py": HEADERS})
        clonegraph.index(store, six, settings=ONE_JOB)
        yield store


def test_each_copy_gets_the_releases_that_its_code_fits(indexed, tmp_path):
    patched = COOKIE.replace("    log.debug", GUARD + "    log.debug").replace('HEAD"', 'PUT"')
    files = {
        ".gitignore": "site-packages/",
        "app.py": TOTAL,
        "compat.py": HEADERS,
        **package("site-packages/lib", BEFORE.replace("from archive", "from app.archive")),
        **package("third/renamed", patched),
        "third/renamed/_vendor/six.py": HEADERS,
    }
    report = clonegraph.origin(indexed, write_tree(tmp_path, files), settings=ONE_JOB)
    assert [(o.path, o.bundles, [c.symbol for c in o.changed]) for o in report.origins] == [
        ("compat.py", ("six",), []),
        ("site-packages/lib", ("lib@1",), []),
        ("third/renamed", ("lib@2", "lib@2.1"), ["extract_member"]),
        ("third/renamed/_vendor", ("six",), []),
    ]
    assert [block.begin_line for block in report.origins[2].changed_statements] == [23]


def test_the_folder_itself_may_be_the_copy(indexed, tmp_path):
    folder = write_tree(tmp_path, package("lib", GUARDED)) / "lib"
    done = CliRunner().invoke(
        cli, ["origin", str(folder), "-j1", "--store", str(indexed.directory)]
    )
    assert done.stdout == ".  lib@3  (3 files, 100% the same)\n"


def test_an_empty_store_is_an_error_and_not_no_copies(store, tmp_path):
    with pytest.raises(InputError, match="no release to compare with"):
        clonegraph.origin(store, tmp_path)


def test_neither_the_copy_itself_nor_another_copy_is_its_origin(indexed, tmp_path):
    changed = package("lib", BEFORE.replace("4096", "512"))
    for name in ("ours", "theirs"):
        clonegraph.index(indexed, write_tree(tmp_path / name, changed), settings=ONE_JOB)
    (found,) = clonegraph.origin(indexed, tmp_path / "ours", settings=ONE_JOB).origins
    assert (found.bundles, [c.symbol for c in found.changed]) == (("lib@1",), ["extract_member"])
