import pytest

import clonegraph
from clonegraph._corpus import blocks
from clonegraph._match import growth
from support.blocks import BLOCK, FIRST, LAST, filler, host, places
from support.git import GitRepo

ALPHA = host("alpha", BLOCK)


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit(
        {"z.py": ALPHA, "b.py": host("beta", ""), "clonegraph.toml": 'on_duplicate = "block"\n'}
    )
    return repo


def found(report):
    return [(*places([match.candidate]), *places([match])) for match in report.matches]


def test_a_body_pasted_into_a_larger_function_blocks_until_it_is_allowed(store, repo):
    repo.stage({"b.py": host("beta", BLOCK)})
    report = clonegraph.check_change(store, repo)
    assert (found(report), report.blocked) == (
        [(("b.py", FIRST, LAST), ("z.py", FIRST, LAST))],
        True,
    )
    assert clonegraph.check_change(store, repo, blocks=False).status == "clear"
    (entry,) = clonegraph.allow(
        store, report.matches[0].id, reason="on purpose", folder=repo
    ).allowed
    assert (entry.clone, entry.over) == (f"b.py:{FIRST}-{LAST}", ("z.py::alpha",))
    assert clonegraph.check_change(store, repo).status == "clear"
    assert clonegraph.scan(repo).summary.actionable_lines == 0
    repo.commit({"c.py": host("gamma", "")})
    repo.stage({"c.py": host("gamma", BLOCK)})
    assert clonegraph.check_change(store, repo).blocked


def test_of_two_copies_in_a_changed_file_the_pasted_one_is_named(store, repo):
    repo.stage({"z.py": host("omega", BLOCK) + ALPHA})
    (match,) = clonegraph.check_change(store, repo).matches
    assert (match.candidate.symbol, match.symbol) == ("omega", "alpha")


@pytest.mark.parametrize("place", [0, 3])
def test_in_a_long_script_only_what_changed_is_searched(store, repo, monkeypatch, place):
    parts = [f"{filler(1)}first()\n", f"{BLOCK}second()\n", f"{filler(1)}third()\n"]
    parts = [f"{filler(f'a{n}')}{part}{filler(f'b{n}')}" for n, part in enumerate(parts)]
    repo.commit({"z.py": "", "script.py": "".join(parts)})
    parts.insert(place, BLOCK.replace("surcharge", "extra"))
    repo.stage({"script.py": "".join(parts)})
    grown, grow = [], growth.grow
    monkeypatch.setattr(growth, "grow", lambda *a, **k: grown.append(a) or grow(*a, **k))
    whole, anchors = found(clonegraph.check_change(store, repo)), len(grown)
    monkeypatch.setattr(blocks, "_MANY_SEEDS", 0)
    assert found(clonegraph.check_change(store, repo)) == whole and len(whole) == 1
    assert len(grown) - anchors < anchors


@pytest.mark.parametrize(
    "change",
    [
        {"b.py": host("beta", BLOCK.replace("12", "6"))},
        {"b.py": host("beta", BLOCK).replace("end_beta0", "end_other")},
        {"b.py": host("beta", ""), "c.py": host("gamma", BLOCK)},
    ],
    ids=["edited", "beside an edit", "moved"],
)
def test_a_block_that_was_a_copy_before_is_no_finding(store, repo, change):
    repo.commit({"b.py": host("beta", BLOCK)})
    repo.stage(change)
    assert found(clonegraph.check_change(store, repo)) == []


def test_loose_statements_are_checked_against_the_store(store, repo):
    clonegraph.index(store, repo)
    report = clonegraph.check_code(store, BLOCK.replace("12", "6"), language="python")
    assert found(report) == [(("<code>", 1, 8), ("z.py", FIRST, LAST))]
    assert [(d.from_, d.to) for d in report.matches[0].differences] == [("6", "12")]
    assert clonegraph.check_files(store, [repo.path / "z.py"]).status == "clear"


def test_blocks_that_lie_only_in_examples_are_searched_only_if_routine_ones_block(store, tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"examples/a.py": ALPHA, "examples/b.py": host("beta", "")})
    repo.stage({"examples/b.py": host("beta", BLOCK)})
    report = clonegraph.check_change(store, repo)
    assert (report.status, [hint for hint in report.hints if hint.routine]) == ("clear", [])
    strict = clonegraph.Settings(block_routine=True)
    assert clonegraph.check_change(store, repo, settings=strict).status == "duplicate"
    repo.stage({"b.py": host("gamma", BLOCK)})
    assert [m.candidate.path for m in clonegraph.check_change(store, repo).matches][:1] == ["b.py"]
