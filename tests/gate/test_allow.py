import codecs
import tomllib
from datetime import UTC, datetime

import pytest

import clonegraph
from clonegraph.errors import InputError
from support.gate import BLOCK, COMMENTED, EDITED, GROUPS, LEAD, RENAMED, RETRY, TOTAL, in_class
from support.git import AUTHOR

FILE = "clonegraph-allowed.toml"


@pytest.fixture
def allow(repo, store):
    """Stage a copy under a policy, and accept it."""

    def allow(code=TOTAL, policy="", by=AUTHOR, reason="The teams release apart", **options):
        repo.commit({"clonegraph.toml": BLOCK + policy})
        repo.git("tag", "--force", "base")
        repo.git("config", "user.email", by)
        repo.stage({"a.py": code})
        match = clonegraph.check_change(store).matches[0]
        assert match.blocks
        return clonegraph.allow(store, match.id, reason=reason, **options).allowed[0]

    return allow


@pytest.fixture
def flagged(repo, store):
    """Commit, and give the paths that are flagged against `base`."""

    def flagged(files=None, author=AUTHOR):
        repo.commit(files, author=author)
        report = clonegraph.check_change(store, against="base")
        return sorted({match.candidate.path for match in report.matches})

    return flagged


def test_an_entry_says_who_accepted_what_when_and_why(allow, repo, store):
    reason = 'A "quoted" \\ reason\n[[allowed]]\nid = "\x1b\x7f\u202e é'
    entry = allow(RENAMED, reason=reason, until="2999-01-31")
    text = (repo.path / FILE).read_text()
    (row,) = tomllib.loads(text)["allowed"]
    assert (row["clone"], row["over"]) == ("a.py::amount_due", ["cart.py::total"])
    assert (row["by"], row["reason"], str(row["until"])) == (AUTHOR, reason, "2999-01-31")
    assert abs((datetime.now(UTC) - row["date"]).total_seconds()) < 600
    assert text.replace("\n", "").isprintable()
    report = clonegraph.check_change(store)
    assert (report.status, report.blocked, report.allowed) == ("clear", False, (entry,))
    assert "not staged" in report.warnings[0]
    repo.stage()
    assert clonegraph.check_change(store).warnings == ()


@pytest.mark.parametrize("code", [TOTAL, EDITED], ids=["equal", "near"])
def test_an_entry_survives_comments_and_moves_and_covers_no_further_copy(allow, flagged, code):
    allow(code)
    assert flagged() == []
    moved = in_class("Basket", code.replace("    return", "    # In cents.\n    return"))
    assert flagged({"a.py": None, "lib/b.py": moved, "cart.py": COMMENTED}) == []
    assert flagged({"z.py": code}) == ["z.py"]
    assert flagged({"z.py": code.replace("subtotal", "running")}) == ["z.py"]
    assert flagged({"z.py": code.replace("10", "20")}) == ["z.py"]


def test_the_copy_that_an_entry_does_not_name_is_the_one_flagged(allow, flagged, store):
    allow(RENAMED)
    assert flagged({"0.py": RENAMED}) == ["0.py"]
    assert flagged({"a.py": None, "moved.py": RENAMED, "0.py": TOTAL}) == ["0.py"]
    assert clonegraph.check_change(store, against="base").skipped == ()


def test_one_entry_accepts_a_copy_of_several_originals(allow, flagged, repo):
    repo.commit({f"old{n}.py": TOTAL.replace("10", f"1{n}1") for n in range(5)})
    allow(EDITED)
    assert flagged() == []


def test_unsaved_code_can_be_allowed_and_then_saved(repo, store):
    clonegraph.index(store, repo)
    (match,) = clonegraph.check_code(store, EDITED, path="a.py").matches
    (entry,) = clonegraph.allow(store, match.id, reason="Rounds otherwise").allowed
    assert (entry.clone, entry.over) == ("unsaved code", ("cart.py::total",))
    assert clonegraph.check_code(store, EDITED, path="a.py").status == "clear"
    repo.write({"a.py": EDITED})
    for files in (["a.py"], ["cart.py"], ["a.py", "cart.py"]):
        assert clonegraph.check_files(store, files).status == "clear"
    assert clonegraph.check_code(store, EDITED, path="b.py").status == "duplicate"


def test_an_entry_expires(allow, repo, store):
    allow(until=datetime.now(UTC).date().replace(year=2996))
    file = repo.path / FILE
    file.write_text(file.read_text().replace("until = 2996", "until = 2020"))
    report = clonegraph.check_change(store)
    assert (report.blocked, "expired" in report.warnings[0]) == (True, True)


@pytest.mark.parametrize(
    ("policy", "by", "message"),
    [
        (GROUPS, AUTHOR, "none of the override_groups.*ask a member"),
        ("[override_groups]", LEAD, "nobody.*add a member"),
    ],
)
def test_only_members_may_allow(allow, repo, policy, by, message):
    with pytest.raises(InputError, match=message):
        allow(policy=policy, by=by)
    assert not (repo.path / FILE).exists()


def test_a_new_entry_counts_only_if_its_commits_author_may_override(allow, flagged, repo, store):
    allow(policy=GROUPS, by=LEAD.upper())
    entry = (repo.path / FILE).read_text()
    relaxed = BLOCK + GROUPS.replace(LEAD, AUTHOR)
    assert flagged({"clonegraph.toml": relaxed, ".mailmap": f"<{LEAD}> <{AUTHOR}>\n"}) == ["a.py"]
    assert AUTHOR in clonegraph.check_change(store, against="base").warnings[-1]
    assert flagged({FILE: "# Touched.\n" + entry}, author=LEAD) == ["a.py"]
    assert flagged({FILE: None}) == ["a.py"]
    assert flagged({FILE: entry}, author=LEAD) == []
    assert flagged({FILE: entry + "\n# A note.\n"}) == []
    assert flagged({FILE: entry.replace('-2"', '-9"')}) == ["a.py"]


def test_a_members_entry_counts_through_anothers_merge(allow, flagged, repo):
    allow(policy=GROUPS, by=LEAD)
    repo.git("checkout", "-b", "side")
    repo.commit(author=LEAD)
    repo.git("checkout", "main")
    repo.commit({"b.py": "x = 1\n"})
    repo.merge("side")
    assert flagged() == []


def test_an_entry_of_the_base_counts_whoever_adds_the_copy(allow, flagged, repo):
    allow(policy=GROUPS, by=LEAD)
    repo.commit({"a.py": None}, author=LEAD)
    repo.git("tag", "--force", "base")
    assert flagged({"a.py": TOTAL}) == []


def test_an_entry_written_by_a_non_member_does_not_count_locally(allow, repo, store):
    allow(policy=GROUPS, by=LEAD)
    repo.git("config", "user.email", AUTHOR)
    assert clonegraph.check_change(store).blocked
    clonegraph.index(store, repo)
    assert not clonegraph.check_files(store, ["a.py"]).blocked
    repo.write({FILE: (repo.path / FILE).read_text().replace(LEAD, AUTHOR)})
    assert clonegraph.check_files(store, ["a.py"]).blocked


def test_adding_keeps_a_file_as_it_was_saved(allow, repo, store):
    allow()
    saved = codecs.BOM_UTF8 + (repo.path / FILE).read_bytes().replace(b"\n", b"\r\n").rstrip()
    repo.stage({FILE: saved, "b.py": RETRY})
    clonegraph.allow(store, clonegraph.check_change(store).matches[0].id, reason="Also")
    content = (repo.path / FILE).read_bytes()
    assert content.startswith(saved) and content.count(b"\n") == content.count(b"\r\n")
    assert len(clonegraph.check_change(store).allowed) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reason": " ... "}, "say why"),
        ({"until": "2020-01-01"}, "past"),
        ({"until": "soon"}, "date"),
    ],
)
def test_a_bad_reason_or_date_is_refused(allow, repo, options, message):
    with pytest.raises(InputError, match=message):
        allow(**options)
    assert not (repo.path / FILE).exists()


@pytest.mark.parametrize("name", ["nope", "0123456789ab-0123456789ab-2"])
def test_an_unknown_id_is_refused(repo, store, name):
    with pytest.raises(InputError, match=name):
        clonegraph.allow(store, name, reason="Because")


@pytest.mark.parametrize(
    "content",
    ["[[allowed", "allowed = 1", "[[allow]]", '[[allowed]]\nid = "x"', "[[allowed]]\nx = 1"],
)
def test_a_malformed_file_is_named(repo, store, content):
    repo.write({FILE: content})
    with pytest.raises(InputError, match=FILE):
        clonegraph.check_change(store)


def test_the_file_is_not_written_through_a_link(repo, store, tmp_path):
    repo.stage({"a.py": TOTAL})
    (match,) = clonegraph.check_change(store).matches
    (repo.path / FILE).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="symbolic link"):
        clonegraph.allow(store, match.id, reason="Because")
    assert not (tmp_path / "elsewhere").exists()
