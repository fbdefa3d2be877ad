"""The HTML report, in a real browser."""

import io
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import clonegraph
from clonegraph.frontend.reports.page import write_page
from support.browser import launched, listed, page_opener, texts
from support.report_samples import EDITED_PARSE, MARKUP, PARSE, with_many_copies, with_many_groups
from support.trees import write_tree


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture
def opened(browser, tmp_path):
    with page_opener(browser, tmp_path) as open_page:
        yield open_page


def scanned(root, files):
    return clonegraph.scan([write_tree(root, files)], settings=clonegraph.Settings(jobs=1))


def test_the_page_is_the_same_every_time_and_names_no_other_file(report):
    first, second = io.StringIO(), io.StringIO()
    write_page(report, first)
    write_page(report, second)
    assert first.getvalue() == second.getvalue()
    assert set(re.findall(r'(?:src|href)="([^"]*)"', first.getvalue())) == {"data:,", "#"}


def test_the_policy_refuses_requests_and_markup(opened, report):
    page = opened(report)
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("document.body.append(Object.assign(new Image(), {src: 'other.png'}))")
    with pytest.raises(Exception, match="Trusted"):
        page.evaluate("document.body.innerHTML = '<b>'")
    page.close()
    opened.trouble.clear()


def test_a_near_copy_has_its_changed_and_added_tokens_marked_in_aligned_rows(opened, report):
    page = opened(report, "near")
    assert texts(page, "#code mark") == ["16", "8"]
    assert texts(page, "#code ins") == ["log(channels)"] and texts(page, "#code del") == []
    assert texts(page, "#code tr:last-child td.line") == ["8", "13"]
    assert "def" in texts(page, "#code .keyword") and '"#"' in texts(page, "#code .string")
    page.get_by_role("button", name=re.compile("literal.*16.*8")).click()
    expect(page.locator("tr:focus mark")).to_have_text(["16", "8"])


def test_a_canonical_copy_has_its_renamed_names_marked(opened, report):
    page = opened(report, "canonical")
    assert set(texts(page, "#code .left mark.renamed")) == {"pause", "problem"}
    assert set(texts(page, "#code .right mark.renamed")) == {"delay", "error"}
    assert texts(page, "#code :is(ins, del, mark.changed)") == []


@pytest.mark.parametrize(
    ("level", "verdict"), [("lexical", "Only comments or layout differ"), ("exact", "Identical")]
)
def test_equal_copies_are_coloured_but_not_marked(opened, report, level, verdict):
    page = opened(report, level)
    expect(page.locator("#verdict")).to_have_text(verdict)
    assert texts(page, "#code :is(ins, del, mark)") == [] and texts(page, "#code :is(.call, .type)")


def test_each_side_is_its_source_however_the_file_was_saved(opened, tmp_path):
    left, right = (code.replace("not a colour", "pas ça 😀") for code in (PARSE, EDITED_PARSE))
    method = "# é\nclass A:\n" + re.sub("(?m)^(?=.)", "\t", right)
    files = {"a.py": left.replace("\n", "\r\n").encode("utf-16"), "b.py": method}
    page = opened(scanned(tmp_path / "saved", files), "near")
    assert texts(page, ".text.left:not(.absent)") == left.splitlines()
    assert texts(page, ".text.right") == right.splitlines()
    assert texts(page, "#code mark") == ["16", "8"]


def test_long_copies_are_aligned_and_folded_to_their_differences(opened, tmp_path):
    lines = [f"    total = step{n}(total, {n}) + other[{n}]\n" for n in range(1500)]
    edited = [*lines[:300], "    audit(total)\n", *lines[300:900], *lines[901:]]
    files = {
        name: "def run(total):\n" + "".join(x) for name, x in (("a.py", lines), ("b.py", edited))
    }
    page = opened(scanned(tmp_path / "long", files), "near")
    assert sorted(texts(page, "#code :is(ins, del, mark)")) == ["audit(total)", lines[900].strip()]
    rows = page.locator("#code tr").count()
    assert rows < 100
    page.get_by_role("button", name="Show 400 of").first.click()
    assert page.locator("#code tr").count() == rows + 400


def test_source_paths_and_names_stay_text(opened, odd_report):
    page = opened(odd_report, "near")
    assert f"</script><!-- {MARKUP} ``` \\u001b[2J \\u202e é 😀" in page.inner_text("#code")
    assert f"{MARKUP}.py:1" in page.inner_text("#copies")
    page.keyboard.press("o")
    expect(page.locator("#links")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0 and "\u202e" not in page.inner_text("body")


@pytest.mark.parametrize(
    ("label", "value", "names"),
    [
        ("Level", "near", ["parse_colour"]),
        ("Language", "javascript", ["debounce"]),
        ("Repository", "tools", ["retry"]),
    ],
)
def test_filters_narrow_the_list(opened, report, label, value, names):
    page = opened(report)
    page.get_by_label(label, exact=True).select_option(value)
    assert listed(page) == names
    page.get_by_role("button", name="Clear filters").click()
    assert len(listed(page)) == 4


def test_the_map_agrees_with_the_summary_and_narrows_the_list(opened, report):
    page, summary = opened(report), report.summary
    pointed = page.locator("#pointed")
    expect(pointed).to_contain_text(f"{summary.actionable_lines} of {summary.lines}")
    page.get_by_label("What the map counts").select_option("duplicated")
    expect(pointed).to_contain_text(f"{summary.duplicated_lines} of {summary.lines}")
    areas = page.eval_on_selector_all(
        "#treemap > *", "cells => cells.map(cell => cell.offsetWidth * cell.offsetHeight)"
    )
    in_shop = sum(file.lines for file in report.files if file.bundle == "shop")
    assert areas[0] / sum(areas) == pytest.approx(in_shop / summary.lines, abs=0.01)
    page.locator("#treemap").get_by_text("web/").click()
    assert listed(page) == ["debounce", "parse_colour"]
    page.get_by_role("link", name="All", exact=True).click()
    page.locator("#links").get_by_title("shop ↔ tools").click()
    expect(page.locator("#tally")).to_have_text("1 of 4 groups")
    assert listed(page) == ["retry"]


def test_the_keyboard_alone_finds_and_compares_a_group(opened, report):
    page = opened(report)
    page.keyboard.press("/")
    page.keyboard.type("THEME parse")
    page.keyboard.press("Enter")
    expect(page.locator("#group-name")).to_have_text("parse_colour")
    expect(page.locator("#code ins")).to_have_count(1)
    page.keyboard.press("n")
    expect(page.locator("tr:focus mark")).to_have_text(["16", "8"])
    page.keyboard.press("s")
    expect(page.locator("#code del")).to_have_text("log(channels)")
    page.go_back()
    page.locator("#treemap > [tabindex='0']").focus()
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(page.locator("#scopes")).to_contain_text("in tools")
    expect(page.locator("#tally")).to_have_text("0 of 4 groups")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_system_theme_and_has_no_accessibility_faults(opened, report, scheme):
    page = opened(report, "near", color_scheme=scheme)
    for _ in ("group", "overview"):
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        page.keyboard.press("o")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    assert is_dark() == (scheme == "dark")
    page.keyboard.press("t")
    assert is_dark() != (scheme == "dark")


def test_it_fits_a_phone(opened, report):
    page = opened(report, "near", viewport={"width": 360, "height": 740})
    for _ in ("group", "overview"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.keyboard.press("o")


def test_without_scripts_it_still_lists_the_groups(opened, report):
    shown = opened(report, java_script_enabled=False).inner_text("body")
    assert "shop/web/theme.py:5" in shown and "1 binary" in shown


def test_an_empty_report_says_so(opened, tmp_path):
    expect(opened(scanned(tmp_path / "empty", {})).locator("main")).to_contain_text("nothing was")


def test_five_thousand_groups_build_only_the_rows_in_sight(opened, report):
    page = opened(with_many_groups(report, 5000))
    page.locator("#groups").press("End")
    expect(page.locator("#group-name")).to_have_text("f4999_")
    expect(page.locator("#groups [aria-selected=true]")).to_be_in_viewport()
    assert page.locator("body *").count() < 1000
    page.get_by_role("searchbox").fill("f1234_")
    assert listed(page) == ["f1234_"]


def test_ten_thousand_copies_can_each_be_compared(opened, report):
    page = opened(with_many_copies(report, 10_000), "near")
    page.locator("#copies").press("End")
    page.keyboard.press("[")
    expect(page.locator("#copies [aria-selected=true]")).to_contain_text("copy9998")
    expect(page.locator("#code mark")).to_have_text(["16", "8"])
    assert page.locator("body *").count() < 1000


def test_a_group_gives_the_saving_that_ranks_it_and_explains_a_low_score(opened, tmp_path):
    tree = write_tree(tmp_path / "tree", {"a.py": PARSE, "b.py": PARSE.replace("16", "8")})
    report = clonegraph.scan([tree], settings=clonegraph.Settings(jobs=1, threshold=1))
    page = opened(report, "near")
    expect(page.locator(".facts")).to_contain_text(f"saves {report.groups[0].saved_tokens} tokens")
    expect(page.locator("#group-facts")).to_contain_text("can be under the threshold")
