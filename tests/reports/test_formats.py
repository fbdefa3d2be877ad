import csv
import io
import random
import re
from dataclasses import replace
from urllib.parse import unquote

import click
import jsonschema
import pytest
from markdown_it import MarkdownIt

import clonegraph
from clonegraph._core.skips import Failure, SkipKind
from clonegraph.frontend.reports import listing, markdown, pairs, sarif, text, wording
from support.report_samples import (
    EDITED_PARSE,
    ODD_NAMES,
    PARSE,
    SHOP,
    with_many_copies,
    with_many_groups,
)
from support.sarif import assert_valid_sarif
from support.trees import write_tree


def scanned(root, files):
    return clonegraph.scan([write_tree(root, files)], settings=clonegraph.Settings(jobs=1))


def as_text(report, limit=20, diff=False):
    return click.unstyle("\n".join(text.report_lines(report, limit=limit, diff=diff)))


def as_rows(report):
    pairs.write_pairs(report, stream := io.StringIO(newline=""))
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


def difference(kind, old, new):
    return clonegraph.Difference(kind=kind, from_=old, to=new, line=1, from_line=1)


def test_a_difference_reads_as_one_line():
    assert wording.change(difference("literal", "16", "8")) == "literal 16 -> 8"
    assert wording.change(difference("statement", "", "a\nb")) == r"statement added: a\nb"
    assert wording.change(difference("statement", "f()", "")) == "statement removed: f()"


def test_long_literals_show_where_they_differ():
    old, new = wording.sides(difference("literal", "x" * 100 + "old", "x" * 100 + "new"))
    assert old.endswith("xold") and new.endswith("xnew")


def test_a_near_score_never_reads_as_one():
    assert wording.likeness("near", 0.999) == "near 0.99"
    assert wording.likeness("near", 0.29) == "near 0.29"
    assert wording.likeness("lexical", 1.0) == "lexical"


def test_skips_are_counted_by_reason_without_details():
    kinds = SkipKind.OVERSIZED, SkipKind.OVERSIZED, SkipKind.MINIFIED
    skips = [Failure.of(kind, f": detail {n}").at("p") for n, kind in enumerate(kinds)]
    assert wording.skip_counts(skips) == "Skipped 3 files: 2 oversized, 1 minified."


def test_text_gives_the_share_of_duplicated_lines(report):
    duplicated, lines = report.summary.duplicated_lines, report.summary.lines
    assert f"{duplicated} of {lines} lines are duplicated ({duplicated / lines:.1%})" in as_text(
        report
    )


def test_groups_are_listed_by_gain_each_with_its_saving(report):
    saved = [int(n) for n in re.findall(r"merging saves (\d+) tokens", as_text(report))]
    own = [group for group in report.groups if group.category == "source"]
    by_gain = sorted(own, key=lambda group: -group.gain)
    assert len(own) > 1 and saved[: len(own)] == [group.saved_tokens for group in by_gain]


@pytest.mark.parametrize("threshold", [0.8, 0.995])
def test_a_score_under_the_threshold_is_explained(tmp_path, threshold):
    tree = write_tree(tmp_path, {"a.py": PARSE, "b.py": PARSE.replace("16", "8")})
    report = clonegraph.scan([tree], settings=clonegraph.Settings(jobs=1, threshold=threshold))
    (group,) = report.groups
    assert 0.8 < group.score < 0.995
    for shown in (as_text(report), markdown.report_comment(report, limit=None)):
        assert ("can be under the threshold" in shown) == (group.score < threshold)


def test_the_least_cosine_does_not_read_as_the_threshold_of_near_matches(report):
    summary = replace(report.summary, level="embedding", threshold=0.995)
    shown = as_text(replace(report, summary=summary))
    assert "cosine 0.995" in shown and "threshold" not in shown


def test_nothing_compared_does_not_read_as_no_clones(tmp_path):
    shown = as_text(scanned(tmp_path, {"a.png": b"\0"}))
    assert "nothing was compared" in shown and "No clones" not in shown


def test_files_without_a_grammar_are_owned_up_to(tmp_path):
    assert "1 file with no grammar" in as_text(scanned(tmp_path, {"a.unknown": "begin end\n"}))


def test_text_says_what_it_cuts_and_no_limit_lifts_it(report):
    groups, copies = with_many_groups(report, 30), with_many_copies(report, 30)
    assert "Showing 20 of 30 groups" in as_text(groups) and "f29_" not in as_text(groups)
    assert "and 22 more copies" in as_text(copies)
    assert "f29_" in as_text(groups, None) and "copy29" in as_text(copies, None)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda t: t.encode("utf-16"),
    ],
    ids=["plain", "bom-crlf", "utf-16"],
)
def test_diff_shows_the_changed_lines_by_their_numbers(tmp_path, saved):
    method = "# é\nclass A:\n" + re.sub("(?m)^(?=.)", "    ", EDITED_PARSE.replace("\n", " \n"))
    shown = as_text(scanned(tmp_path, {"a.py": saved(PARSE), "b.py": saved(method)}), diff=True)
    changed = re.findall(r"(?m)^ +(\d+) ([-+]) +(.{13})", shown)
    assert changed == [
        ("7", "-", "channels = [i"),
        ("9", "+", "channels = [i"),
        ("10", "+", "log(channels)"),
    ]


def test_a_diff_leaves_out_only_lines_that_both_sides_have():
    dice = random.Random(4)
    for _ in range(200):
        old = [str(dice.randrange(8)) for _ in range(dice.randrange(1, 30))]
        new = [line if dice.random() < 0.9 else "x" for line in old if dice.random() < 0.9] or ["y"]
        lines = listing.diff(old, 0, new, 0)
        removed, added = ({line.number for line in lines if line.sign == s} for s in "-+")
        assert [t for n, t in enumerate(old) if n not in removed] == [
            t for n, t in enumerate(new) if n not in added
        ]


def test_users_text_cannot_drive_the_terminal(odd_report):
    shown = "\n".join(text.report_lines(odd_report, limit=None, diff=True))
    assert r"red\x1b[31m\u202e.py:1" in shown and r"\x1b[2J" in shown
    assert not re.search("\x1b\\[2J|\u202e|red\x1b", shown)


def test_users_text_is_only_code_in_markdown(odd_report):
    blocks = MarkdownIt("commonmark").parse(
        markdown.report_comment(odd_report, limit=20, diff=True)
    )
    tokens = [token for block in blocks for token in block.children or [block]]
    assert any("a`b`|@you [x](1){0}.py:1" in t.content for t in tokens if t.type == "code_inline")
    assert any("``` " in token.content for token in tokens if token.type == "fence")
    for token in tokens:
        if token.type not in ("code_inline", "fence"):
            assert not re.search("img|@you|script", token.content) and token.type != "link_open"


def test_markdown_fits_a_comment_and_says_when_it_is_cut(report):
    comment = markdown.report_comment(with_many_groups(report, 2000), limit=None, diff=True)
    assert 60_000 < len(comment.encode()) <= 65_536
    assert f"top {comment.count('### ')} of 2,000 groups, to fit in a comment" in comment
    assert comment.count("<details>") == comment.count("</details>")
    assert "Cut" not in markdown.report_comment(report, limit=20)


def test_pairs_have_the_promised_columns(report):
    header, *rows = as_rows(report)
    promised = "bundle_a,path_a,begin_a,end_a,bundle_b,path_b,begin_b,end_b,level,score"
    assert ",".join(header) == promised
    by_level = {row[8]: row for row in rows}
    assert by_level["canonical"][:8] == [
        "shop",
        "api/net.py",
        "1",
        "8",
        "tools",
        "jobs.py",
        "1",
        "8",
    ]
    assert float(by_level["canonical"][9]) == 1 > float(by_level["near"][9])


def test_no_cell_is_a_formula(odd_report):
    pair = next(odd_report.pairs())
    names = ["+x", "-x", "@x", "\t=x", "\r=x", " =x", "\uff1dx"]
    more = [replace(pair, a=replace(pair.a, bundle=name, path=name)) for name in names]
    rows = as_rows(replace(odd_report, pairs=lambda: iter([*odd_report.pairs(), *more])))
    cells = {cell for row in rows for cell in row}
    assert {"'=1+1.py", 'a,"b"\n.py', "'@x"} <= cells and {len(row) for row in rows} == {10}
    assert not [cell for cell in cells if cell[0] in "=+-@\t\r \uff1d"]


def test_sarif_passes_the_official_schema(report, odd_report):
    for found in (report, odd_report, with_many_copies(report, 2000), replace(report, groups=())):
        assert_valid_sarif(sarif.report_log(found))
    with pytest.raises(jsonschema.ValidationError):
        assert_valid_sarif(sarif.report_log(report) | {"version": "2.0"})


def test_sarif_links_each_copy_from_the_current_folder(odd_report, projects, monkeypatch):
    monkeypatch.chdir(projects)
    [result] = sarif.report_log(odd_report)["runs"][0]["results"]
    places = result["locations"] + result["relatedLocations"]
    uris = [place["physicalLocation"]["artifactLocation"]["uri"] for place in places]
    assert sorted(map(unquote, uris)) == sorted(f"odd/{name}" for name in ODD_NAMES)
    assert all(re.fullmatch(r"[\w%./]+", uri) for uri in uris)
    links = re.findall(r"(?<!\\)\]\((\d+)\)", result["message"]["text"])
    assert list(map(int, links)) == [place["id"] for place in result["relatedLocations"]]
    assert "{{0}}" in result["message"]["text"]


def test_sarif_stays_within_what_code_scanning_accepts(report):
    [result] = sarif.report_log(with_many_copies(report, 2000))["runs"][0]["results"]
    assert len(result["relatedLocations"]) == 100 and "and 1,994 more" in result["message"]["text"]


def test_fingerprints_survive_moved_lines_and_files(tmp_path):
    def fingerprints(root, files):
        results = sarif.report_log(scanned(root, files))["runs"][0]["results"]
        return sorted(result["partialFingerprints"]["clonegraph/v1"] for result in results)

    moved = {f"src/{path}": "\n\n" + code for path, code in SHOP.items() if path != "logo.png"}
    before = fingerprints(tmp_path / "before", SHOP)
    assert len(set(before)) == 3 and before == fingerprints(tmp_path / "after", moved)
