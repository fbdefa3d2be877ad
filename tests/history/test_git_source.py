import base64
import os
import socket
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import clonegraph
from clonegraph._sources import git_remote
from clonegraph._sources.folder import list_path
from clonegraph._sources.git import is_url, open_repository
from clonegraph._sources.git_remote import Remote
from clonegraph.errors import InputError, UnavailableError
from support.cli import run
from support.functions import SLUG, TOTAL
from support.git import GitRepo

DEFAULTS = clonegraph.Settings()
SECRET = "s3cr3t-t0ken"


def contents(listing):
    return {file.path: file.read().decode() for file in listing.files}


def files_at(place, revision="HEAD"):
    with open_repository(place) as repository:
        return contents(repository.listing(repository.resolve(revision), DEFAULTS))


def every_file(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder in which URLs are cloned."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    return folder


@contextmanager
def served(repo, password=None):
    """The host and port of a loopback web server that has the repository at /.git."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            expected = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
            if password and self.headers["Authorization"] != expected:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                self.end_headers()
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    repo.git("update-server-info")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(repo))) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_revision_is_read_without_touching_the_working_tree(repo):
    repo.commit({"a.py": "1"}, tag="v1")
    repo.commit({"a.py": "2"}, "Second thoughts")
    repo.git("tag", "-a", "-m", "Release", "v2")
    repo.write({"a.py": "unsaved"})
    before = every_file(repo.path)
    found = [files_at(repo, revision)["a.py"] for revision in ("v1", "v2", "main~", ":/thoughts")]
    assert found == ["1", "2", "1", "2"]
    assert every_file(repo.path) == before


def test_every_form_of_repository_gives_the_same_files(repo, tmp_path):
    repo.commit({"web/a.py": TOTAL})
    repo.git("clone", "--bare", ".", tmp_path / "bare.git")
    repo.git("worktree", "add", tmp_path / "linked")
    GitRepo(tmp_path / "wide", "--object-format=sha256").commit({"web/a.py": TOTAL})
    places = {"bare": "bare.git", "linked": "linked", "wide": "wide", "shop": "shop/.git"}
    for name, place in places.items():
        for typed in (tmp_path / place, f"file://{tmp_path / place}"):
            assert files_at(typed) == {"web/a.py": TOTAL}
            with open_repository(typed) as repository:
                assert repository.name == name
    assert files_at(repo.path / "web") == {"a.py": TOTAL}


def test_a_commit_lists_as_its_checkout_does(repo):
    odd = ["a b.py", 'q"\n.py', "é.py", os.fsdecode(b"\xff.py"), "-x.py"]
    (repo.path / "link.py").symlink_to("a b.py")
    repo.commit(dict.fromkeys([*odd, "build/x/a.py", "build/b.py", "notes.md"], "x"))
    settings = clonegraph.Settings(exclude=("build/",), include=("*.py",))
    folder = list_path(repo, settings)
    with open_repository(repo) as repository:
        listing = repository.listing(repository.resolve("HEAD"), settings)
        assert contents(listing) == contents(folder)
    assert (listing.skipped, listing.ignored) == (folder.skipped, folder.ignored)
    assert (len(listing.files), len(listing.skipped)) == (5, 1)


def test_the_staged_listing_is_the_index_even_before_the_first_commit(repo, monkeypatch):
    repo.stage({"a.py": "staged"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (repo.path / ".git/other").write_bytes((repo.path / ".git/index").read_bytes())
    repo.write({"a.py": "unstaged"})
    with open_repository(repo) as repository:
        listing = repository.staged_listing(DEFAULTS)
        assert contents(listing) == {"a.py": "staged"}
        assert listing.skipped[0].reason.startswith("submodule")
        repo.stage()
        monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/other"))
        assert contents(repository.staged_listing(DEFAULTS)) == {"a.py": "staged"}
        with pytest.raises(InputError, match="no commits yet"):
            repository.resolve("HEAD")


def test_another_repositorys_hook_variables_do_not_redirect_it(repo, tmp_path, monkeypatch):
    repo.commit({"a.py": "ours"})
    other = GitRepo(tmp_path / "other")
    other.commit({"b.py": "theirs"})
    variables = {"DIR": ".git", "WORK_TREE": "", "INDEX_FILE": ".git/index"}
    for name, path in {**variables, "OBJECT_DIRECTORY": ".git/objects"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(other.path / path))
    with open_repository(repo) as repository:
        assert contents(repository.staged_listing(DEFAULTS)) == files_at(repo) == {"a.py": "ours"}


def test_no_program_that_a_repository_configures_is_run(store, repo, tmp_path):
    repo.commit({"a.py": TOTAL, ".gitattributes": "* filter=x diff=x"})
    repo.commit({"a.py": SLUG})
    repo.write({"a.py": "dirty"})
    mark, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {mark}\n")
    program.chmod(0o755)
    keys = "core.fsmonitor core.pager diff.external diff.x.textconv diff.x.command gpg.program"
    for key in (*keys.split(), "filter.x.clean", "filter.x.smudge"):
        repo.git("config", key, program)
    clonegraph.index(store, repo, revisions=["HEAD"])
    clonegraph.moves(store, "HEAD~", "HEAD", repo=repo)
    clonegraph.history(store, "a.py:1", repo=repo)
    with open_repository(repo) as repository:
        repository.staged_listing(DEFAULTS)
        for command in ("log -p", "diff-index -p HEAD~", "blame HEAD -- a.py"):
            assert b"def slug" in repository.run(*command.split())
    assert not mark.exists()
    repo.git("status")
    assert mark.exists()


@pytest.mark.parametrize(
    "revision", ["v9", "--all", "-h", "", "HEAD:a.py", "HEAD^{tree}", "^HEAD", "a\0", "HEAD..HEAD"]
)
def test_what_names_no_commit_is_an_unknown_revision(repo, revision):
    repo.commit({"a.py": ""})
    with pytest.raises(InputError, match="unknown revision"):
        files_at(repo, revision)


def test_each_failure_is_explained_and_leaves_the_store_unchanged(store, repo, tmp_path):
    first = repo.commit({"a.py": TOTAL})
    repo.commit({"a.py": SLUG})
    repo.git("clone", "--depth=1", f"file://{repo}", tmp_path / "shallow")
    (tmp_path / "plain").mkdir()
    clonegraph.index(store, repo)
    bundles = clonegraph.list_bundles(store)
    for place, message in {
        "shallow": "git fetch --unshallow",
        "plain": "is not in a git repository",
        "absent": "does not exist",
    }.items():
        with pytest.raises(InputError, match=message):
            clonegraph.index(store, tmp_path / place, revisions=["HEAD", first])
    outcome = run("index", repo, "--rev", first, store=store, env={"PATH": ""}, status=2)
    assert "install git" in outcome.stderr
    assert clonegraph.list_bundles(store) == bundles


def test_a_url_gives_any_revision_and_leaves_no_clone(repo, temporary):
    first = repo.commit({"a.py": "1"})
    repo.git("update-ref", "refs/pull/1/head", repo.commit({"a.py": "2"}))
    repo.git("reset", "--hard", first)
    with served(repo) as host:
        url = f"http://{host}/.git"
        assert [files_at(url, r)["a.py"] for r in ("main", "refs/pull/1/head")] == ["1", "2"]
        assert Remote.parse(url).head() == Remote.parse(f"file://{repo}").head() == first
        with pytest.raises(InputError, match="unknown revision"):
            files_at(url, "v9")
    assert not list(temporary.iterdir())


def test_credentials_are_used_but_never_stored_or_printed(store, repo, temporary, tmp_path):
    repo.commit({"a.py": TOTAL})
    configuration = tmp_path / "gitconfig"
    configuration.write_text(f"[credential]\nhelper = store --file {tmp_path / 'kept'}\n")
    environment = {"GIT_CONFIG_GLOBAL": str(configuration)}
    with served(repo, SECRET) as host:
        url = f"http://me:{SECRET}@{host}/.git"
        with open_repository(url) as repository:
            assert repository.origin == f"http://{host}/.git"
            assert not any(SECRET.encode() in text for text in every_file(temporary).values())
        outcomes = [
            run("index", url, "--name", "shop", store=store, env=environment),
            run("history", "a.py:1", "--repo", url, "--format", "json"),
            run("index", url.replace("me:", "you:"), store=store, status=2),
        ]
        with pytest.raises(UnavailableError, match="terminal prompts disabled"):
            files_at(f"http://{host}/.git")
    outcomes.append(run("index", url, store=store, status=2))
    assert f"cannot fetch http://{host}/.git" in outcomes[-1].stderr
    assert not any(SECRET in outcome.stdout + outcome.stderr for outcome in outcomes)
    assert not any(SECRET.encode() in text for text in every_file(store.directory).values())
    assert not (tmp_path / "kept").exists()


def test_a_server_that_never_answers_is_given_up(temporary, monkeypatch):
    monkeypatch.setattr(git_remote, "SILENCE_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UnavailableError) as error:
        files_at(f"git://127.0.0.1:{silent.getsockname()[1]}/shop")
    assert "no answer for" in str(error.value)
    assert not list(temporary.iterdir())


def test_an_ssh_address_goes_through_the_users_own_ssh_command(repo, tmp_path, monkeypatch):
    repo.commit({"a.py": "1"})
    ssh = tmp_path / "local-ssh"
    ssh.write_text('#!/bin/sh\nshift\nexec sh -c "$1"\n')  # runs the server's side here
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    assert files_at(f"git@127.0.0.1:{repo}") == files_at(f"ssh://127.0.0.1{repo}") == {"a.py": "1"}


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (f"https://{SECRET}@example.org/a/shop.git", "https://example.org/a/shop.git"),
        (f"https://me:p@{SECRET}@example.org:8443/shop/", "https://example.org:8443/shop/"),
        (f"https://example.org/@a/shop?token={SECRET}", "https://example.org/@a/shop"),
        (f"ssh://git:{SECRET}@example.org/shop", "ssh://git@example.org/shop"),
        ("git@example.org:shop.git", "git@example.org:shop.git"),
    ],
)
def test_a_url_is_shown_without_its_credentials(typed, shown):
    assert is_url(typed)
    assert (Remote.parse(typed).url, Remote.parse(typed).name) == (shown, "shop")
    assert SECRET not in repr(Remote.parse(typed))


@pytest.mark.parametrize(
    "typed", ["ext::true", "-u@example.org:shop", f"https://me:x/{SECRET}@example.org/shop"]
)
def test_a_url_that_git_could_misread_is_refused(typed):
    assert is_url(typed)
    with pytest.raises(InputError) as error:
        Remote.parse(typed)
    assert SECRET not in str(error.value)


@pytest.mark.parametrize("text", ["shop", "../a:b", "cart.py:12", "C:\\shop", "/srv/shop.git"])
def test_a_path_is_no_url(text):
    assert not is_url(text)
