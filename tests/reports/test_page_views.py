"""Finding one's way in the HTML report. The tests share two pages, and reset them by address."""

import re
import shlex
import tomllib
from contextlib import chdir
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import clonegraph
from support.blocks import BLOCK, host
from support.browser import launched, listed, page_opener, texts
from support.near import FETCH, RENDER, TOTAL, WALK, in_class
from support.report_samples import PARSE
from support.trees import write_tree

ONE_JOB = clonegraph.Settings(jobs=1)
LONG_TEXT = "a very long explanation of why this is not a colour, " * 2
CHECKED = PARSE.replace("    channels =", "    require_hex(digits)\n    channels =")
STEPS = "def run(total):\n" + "".join(f"    total = step{n}(total, {n})\n" for n in range(90))
PROJECT = {
    "src/net/client.py": in_class("Client", FETCH, RENDER),
    "src/old/client [2].py": in_class("Client", FETCH, RENDER),
    "src/shop/cart.py": TOTAL,
    "src/shop/till.py": TOTAL.replace("    rate =", "        rate ="),
    "src/paint/a.py": CHECKED,
    "src/paint/b.py": CHECKED.replace("not a colour", LONG_TEXT),
    "src/paint/c.py": PARSE,
    "src/jobs/alpha.py": host("alpha", BLOCK),
    "src/jobs/beta.py": host("beta", BLOCK),
    "src/steps/a.py": STEPS,
    "src/steps/b.py": STEPS.replace(", 30)", ", 0)").replace(", 80)", ", 0)"),
}


def scan_src(folder, **options):
    with chdir(folder):
        return clonegraph.scan("src", settings=clonegraph.Settings.load("src"), **options)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with launched() as browser, page_opener(browser, tmp_path_factory.mktemp("pages")) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("views"), {**PROJECT, "clonegraph.toml": "jobs = 1"})


@pytest.fixture(scope="module")
def found(project):
    return scan_src(project)


@pytest.fixture(scope="module")
def loaded(opened, project, found):
    with chdir(project):
        return opened(found, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(loaded):
    return go(loaded, "")


@pytest.fixture(scope="module")
def five(opened, tmp_path_factory):
    """Five repositories that all share one function. Two also share a class around it."""
    root = tmp_path_factory.mktemp("five")
    files = {f"{name}/walk.py": WALK for name in "abc"}
    files |= {f"{name}/graph.py": in_class("Graph", WALK, FETCH, RENDER) for name in "de"}
    files |= {"d/cart.py": TOTAL, "e/cart.py": TOTAL, "a/again.py": WALK}
    with chdir(write_tree(root, files)):
        return opened(clonegraph.scan(list("abcde"), settings=ONE_JOB))


def go(page, address):
    page.evaluate("to => { location.hash = to; dispatchEvent(new Event('hashchange')) }", address)
    return page


def group_in(report, folder):
    return next(group for group in report.groups if group.members[0].path.startswith(folder))


def show(page, report, folder):
    go(page, group_in(report, folder).id)
    expect(page.locator("#code th").first).to_contain_text(folder)


def copied(page, name):
    button = page.get_by_role("button", name=f"Copy the {name}")
    button.click()
    expect(button).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize("folder", ["old", "jobs"], ids=["a file", "a block"])
def test_the_comment_and_the_setting_that_it_offers_silence_a_group(page, found, tmp_path, folder):
    group = next(g for g in found.groups if g.members[1].path.startswith(folder))
    copy = group.members[1]
    show(page, found, group.members[0].path)
    page.locator("#silence").evaluate("details => details.open = true")
    comments, setting = copied(page, "comment").split("\n"), copied(page, "setting")
    lines = PROJECT[f"src/{copy.path}"].split("\n")
    lines[copy.end_line : copy.end_line] = comments[1:]
    lines.insert(copy.begin_line - 1, comments[0])
    both = {f"src/{member.path}": PROJECT[f"src/{member.path}"] for member in group.members}
    both["clonegraph.toml"] = "jobs = 1\n"
    changes = {f"src/{copy.path}": "\n".join(lines)}, {"clonegraph.toml": f"jobs = 1\n{setting}"}
    assert len(tomllib.loads(setting)["suppress"]) == 1
    for number, change in enumerate(changes):
        assert scan_src(write_tree(tmp_path / str(number), both | change)).groups == ()


def test_the_command_that_it_offers_allows_a_group(page, found, store, tmp_path):
    show(page, found, "shop")
    page.locator("#silence").evaluate("details => details.open = true")
    program, command, group_id, flag, reason = shlex.split(copied(page, "command"))
    assert (program, command, flag) == ("clonegraph", "allow", "--reason")
    shop = {path: code for path, code in PROJECT.items() if "shop" in path}
    folder = write_tree(tmp_path / "shop", shop | {"clonegraph.toml": "jobs = 1"})
    clonegraph.allow(store, group_id, reason=reason, folder=folder)
    assert [group.routine for group in scan_src(folder).groups] == ["allowed"]


def test_search_finds_a_function_inside_a_copied_file(page):
    page.get_by_role("searchbox").fill("render")
    assert len(listed(page)) == 1
    expect(page.locator(".facts")).to_contain_text("holds render")
    page.keyboard.press("Enter")
    expect(page.locator("tr.found")).to_contain_text("def render")


def test_a_statement_that_moved_into_a_loop_is_marked(page, found):
    show(page, found, "shop")
    expect(page.locator("#verdict")).to_have_text("1 line differs")
    expect(page.locator("tr.differs")).to_contain_text("rate = lookup_tax")
    expect(page.locator("#changes")).to_contain_text("into for item in cart.items")


def test_a_path_has_the_scanned_folder_and_can_be_copied_or_opened(page, found, project):
    show(page, found, "net")
    assert texts(page, "#code th .path") == ["src/net/client.py:1", "src/old/client [2].py:1"]
    assert copied(page, "right path") == "src/old/client [2].py:1"
    link = page.get_by_role("link", name="Open the right copy")
    expect(link).to_have_attribute("href", f"vscode://file{project}/src/old/client%20%5B2%5D.py:1")
    page.get_by_role("button", name="Editor").click()
    page.locator("#editor").select_option("Zed")
    page.get_by_label("Folder that the paths start from").fill("C:\\shop")
    page.keyboard.press("Escape")
    expect(link).to_have_attribute("href", "zed://file/C%3A/shop/src/old/client%20%5B2%5D.py:1")


def test_the_list_is_filtered_by_size_and_by_kind_and_shows_blocks(page):
    page.get_by_label("Size").select_option("50")
    assert listed(page) == ["run"]
    go(page, "")
    page.get_by_label("Kind of chunk").select_option("block")
    page.locator("#groups a", has_text="2 blocks").click()
    expect(page.locator("#group-facts")).to_contain_text("2 copies of a block")
    expect(page.locator("#code th").first).to_contain_text("alpha.py")
    assert len(texts(page, ".text.left")) == BLOCK.count("\n")


def test_a_row_links_to_its_group_in_the_same_view(page, found):
    go(page, "?search=cart")
    address = f"#{group_in(found, 'shop').id}?search=cart"
    expect(page.locator("#groups a")).to_have_attribute("href", address)


def test_reloading_and_back_keep_the_controls_and_the_list_in_step(page, found):
    everything = listed(page)
    page.get_by_role("searchbox").press_sequentially(".py")
    page.get_by_label("Level").select_option("near")
    page.locator("#folders a", has_text="src/shop/").click()
    page.reload()
    expect(page.locator("#scopes")).to_contain_text("in src/shop/")
    expect(page.get_by_role("searchbox")).to_have_value(".py")
    assert listed(page) == ["total"]
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Level")).to_have_value("")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert listed(page) == everything


def test_folders_have_a_figure_and_a_rank(page, found):
    assert "steps/100%" in texts(page, "#treemap .title")
    assert texts(page, "#folders .path")[:2] == ["src/steps/", "src/paint/"]
    assert texts(page, "#folders .size")[0] == "182 of 182 lines"


def test_the_button_for_the_next_difference_stays_in_sight(page, found):
    show(page, found, "steps")
    button = page.get_by_role("button", name="Next difference")
    for literal in ("30", "80"):
        button.click()
        expect(page.locator("tr:focus .left mark")).to_have_text(literal)
        expect(button).to_be_in_viewport(ratio=1)
    expect(page.locator("#group-name")).not_to_be_in_viewport()


def test_a_lacking_statement_is_named_and_the_focus_survives_the_next_copy(page, found):
    show(page, found, "paint")
    expect(page.locator("#missing")).to_have_text(
        "src/paint/c.py:7 lacks what both other copies have: require_hex(digits)"
    )
    page.locator("#copies").get_by_text("b.py").click()
    expect(page.locator("#changes button")).to_have_attribute("title", re.compile(LONG_TEXT))
    page.keyboard.press("n")
    expect(page.locator("tr:focus")).to_be_visible()
    page.keyboard.press("]")
    expect(page.locator("#code th").last).to_contain_text("c.py")
    expect(page.locator("#copies")).to_be_focused()


def test_a_link_to_what_the_report_lacks_says_so(page):
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(go(page, "0123abcd").get_by_role("alert")).to_contain_text("has no group 0123abcd")
    expect(go(page, "?folder=gone").get_by_role("alert")).to_contain_text("has no gone")


def test_groups_that_are_left_out_are_counted_and_stay_on_the_map(opened, found):
    summary = replace(found.summary, routine_groups=2, actionable_lines=found.summary.lines // 4)
    page = opened(replace(found, groups=found.groups[:1], summary=summary, lists_routine=False))
    share = summary.actionable_lines / summary.lines
    expect(page.locator("#headline dd")).to_have_text(f"{share:.1%}")
    expect(page.locator("#left-out")).to_contain_text(re.compile("top 1 of 3 .*2 routine.*--all"))
    expect(page.locator("#folders a", has_text="src/shop/")).to_contain_text("100.0%")


def test_routine_groups_are_marked_and_filtered_when_listed(opened, found):
    routine = replace(group_in(found, "shop"), routine="sibling-tests")
    page = opened(replace(found, groups=(group_in(found, "steps"), routine)))
    page.get_by_label("Routine").select_option("routine")
    assert listed(page) == ["total"]
    expect(page.locator("#groups")).to_contain_text("routine: sibling-tests")


def test_every_pair_is_listed_and_nested_groups_count_once(five):
    go(five, "")
    assert five.locator("#links a").count() == 11
    lines = in_class("Graph", WALK, FETCH, RENDER).count("\n") + TOTAL.count("\n")
    expect(five.locator("#links").get_by_title("d ↔ e")).to_contain_text(f"{lines} lines, 3 groups")


def test_a_pair_opens_its_own_two_copies(five):
    go(five, "").locator("#links").get_by_title("b ↔ c").click()
    expect(five.locator("#tally")).to_have_text("1 of 3 groups")
    five.locator("#groups a").click()
    expect(five.locator("#code th .path")).to_have_text(["b/walk.py:1", "c/walk.py:1"])


def test_a_pair_chosen_during_a_search_outlives_it(five):
    go(five, "?search=cart").locator("#links").get_by_title("d ↔ e").click()
    expect(five.locator("#scopes")).to_contain_text("d ↔ e")
    assert len(listed(five)) == 1
    five.get_by_role("searchbox").fill("")
    assert len(listed(five)) == 3
