"""`trend` and `scan --blame`, on one small history."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

import clonegraph
from clonegraph._analysis.workers import Workers
from clonegraph.errors import InputError
from clonegraph.frontend.cli import cli
from clonegraph.frontend.reports import text, trend_page, trend_text
from support.functions import HEADERS, RETRY, SLUG, TOTAL, TOTAL_EDITED, module
from support.git import DAY, FIRST_SECOND, GitRepo
from support.trees import write_tree

SETTINGS = clonegraph.Settings(min_tokens=30, blocks=False, jobs=1)
ODD = "<b>\x1b.py"
CART = module(TOTAL, RETRY)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A copy comes in February, is edited in March, goes in May and comes back in June."""
    repo = GitRepo(tmp_path_factory.mktemp("trend") / "shop")
    for day, tag, files in (
        (0, None, {"z.py": "def total(items, tax_rate):\n    pass\n"}),
        (9, "=v1", {"cart.py": CART, "logo.png": b"\x89PNG"}),
        (35, None, {"z.py": module(TOTAL, HEADERS), ODD: SLUG}),
        (45, "v2", {"text.py": SLUG, "logo.png": None}),
        (65, None, {"z.py": module(TOTAL_EDITED, HEADERS)}),
        (125, "v3", {"cart.py": RETRY, "z.py": HEADERS}),
        (160, None, {"cart.py": CART, "z.py": module(TOTAL, HEADERS)}),
    ):
        repo.commit(files, seconds=FIRST_SECOND + day * DAY, tag=tag)
    return repo


@pytest.fixture(scope="module")
def monthly(shop):
    """The trend, and every content that was sent to be analysed for it."""
    sent, run = [], Workers.run

    def recording(self, task, jobs):
        sent.extend(job.content for job in jobs if task.__name__ == "encoded_analysis")
        return run(self, task, jobs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workers, "run", recording)
        return clonegraph.trend(shop, settings=SETTINGS), sent


def names(groups):
    return sorted(group.members[0].name for group in groups)


def test_each_month_names_the_groups_that_came_and_went(monthly):
    assert [
        (p.revision, names(p.came), names(p.went), names(p.edited)) for p in monthly[0].points
    ] == [
        ("2024-01", [], [], []),
        ("2024-02", ["slug", "total"], [], []),
        ("2024-03", [], [], ["total"]),
        ("2024-05", [], ["total"], []),
        ("2024-06", ["total"], [], []),
    ]


def test_each_file_version_is_analysed_once_even_if_it_comes_back(monthly):
    _, sent = monthly
    assert CART.encode() in sent and len(sent) == len(set(sent))


def test_a_point_has_the_summary_of_scan(shop, monthly):
    point = monthly[0].points[-1].to_json()
    assert point["commit"] == shop.git("rev-parse", "HEAD")
    assert clonegraph.scan(shop, settings=SETTINGS).summary.to_json().items() <= point.items()
    assert [point.skipped for point in monthly[0].points] == [1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--rev", "v3", "--rev", "v2", "--rev", "v2^0"], ["v2", "v3"]),
        (["--every", "tag", "--rev", "v2"], ["=v1", "v2"]),
        (["--every", "week", "--last", "2"], ["2024-W18", "2024-W23"]),
    ],
)
def test_the_points_are_chosen_oldest_first(shop, arguments, expected):
    quick = ["--level", "exact", "--no-blocks", "--include", "none", "--format", "json"]
    done = CliRunner().invoke(cli, ["trend", "--repo", str(shop), *arguments, *quick])
    assert [point["revision"] for point in json.loads(done.stdout)["points"]] == expected
    assert "no file was read" in done.stderr


def test_every_format_names_the_groups_and_keeps_text_as_text(monthly):
    trend, page, table = monthly[0], io.StringIO(), io.StringIO()
    lines = "\n".join(trend_text.trend_lines(trend, in_full=False))
    assert (
        "slug (exact)" in lines and "<b>\\x1b.py:1" in lines and "3 groups came and 1 went" in lines
    )
    trend_page.write_page(trend, page)
    assert "&lt;b&gt;\\x1b.py:1" in page.getvalue() and page.getvalue().count("<circle") == 10
    trend_text.write_csv(trend, table)
    rows = list(csv.DictReader(io.StringIO(table.getvalue())))
    assert [row["groups"] for row in rows] == ["0", "2", "2", "1", "2"]
    assert rows[3]["went_groups"] == f"{trend.points[3].went[0].id} total"


def test_bad_input_is_named(shop, tmp_path):
    with pytest.raises(InputError, match="unknown revision '--all'"):
        clonegraph.trend(shop, ["--all"])
    with pytest.raises(InputError, match="has no tags"):
        clonegraph.trend(shop, ["=v1~"], every="tag")
    with pytest.raises(InputError, match="--blame needs git"):
        clonegraph.scan(write_tree(tmp_path, {"a.py": TOTAL}), blame=True)


def blames(report, symbol):
    (group,) = (group for group in report.groups if group.members[0].symbol == symbol)
    return {m.path: (m.blame.date and m.blame.date[:10], m.blame.original) for m in group.members}


def test_blame_dates_a_copy_by_its_body_and_knows_what_is_not_committed(shop, tmp_path):
    shop.git("clone", "--quiet", ".", tmp_path / "copy")
    shop.git("-C", tmp_path / "copy", "checkout", "--quiet", "v3~")
    edits = {"cart.py": "import os\n\n" + CART.replace("2)", "3)"), "new.py": SLUG}
    report = clonegraph.scan(write_tree(tmp_path / "copy", edits), settings=SETTINGS, blame=True)
    # The header in z.py is the oldest line of all.
    assert blames(report, "total") == {
        "cart.py": ("2024-01-10", True),
        "z.py": ("2024-02-05", False),
    }
    assert blames(report, "slug") == {
        ODD: ("2024-02-05", True),
        "text.py": ("2024-02-15", False),
        "new.py": (None, False),
    }
    lines = "\n".join(text.report_lines(report, limit=None))
    assert f"2024-01-10 {shop.git('rev-parse', '--short=7', '=v1')} (original)" in lines


def test_blame_in_a_shallow_clone_warns_and_names_no_original(shop, tmp_path):
    shop.git("clone", "--quiet", "--depth=1", shop.path.as_uri(), tmp_path / "copy")
    report = clonegraph.scan(tmp_path / "copy", settings=SETTINGS, blame=True)
    assert set(blames(report, "slug").values()) == {("2024-06-09", False)}
    assert "shallow" in report.warnings[0]


def test_blame_orders_commits_of_one_second_by_descent(tmp_path):
    repo = GitRepo(tmp_path)
    for path in ("b.py", "a.py"):
        repo.commit({path: module(SLUG, RETRY if path == "a.py" else TOTAL)}, seconds=FIRST_SECOND)
    found = blames(clonegraph.scan(repo, settings=SETTINGS, blame=True), "slug")
    assert found == {"b.py": ("2024-01-01", True), "a.py": ("2024-01-01", False)}
