"""Which groups are worth acting on."""

import re
import textwrap

import click
import pytest

import clonegraph
from clonegraph._match.routine_idioms import Idioms
from clonegraph.frontend.reports import text
from support.gate import EDITED, RETRY, TOTAL
from support.near import file_of
from support.report_samples import DEBOUNCE
from support.routine import CONSTRUCTOR, QUERY, REVENUE, VISITS, handlers, sibling_tests, stretch
from support.trees import write_tree

# Each kind is in a folder of its own, so that one scan serves every test.
KINDS = {
    "skeleton": handlers("user", "team", "board"),
    "signature": {f"{n}.py": CONSTRUCTOR.format(number=n) for n in range(2)},
    "different-text": {
        f"{name}.py": QUERY.format(name=name, sql=sql)
        for name, sql in {"visits": VISITS, "revenue": REVENUE}.items()
    },
    "sibling-tests": sibling_tests("paid", "refunded"),
    "edited": {"a.py": TOTAL, "b.py": EDITED},
    "tests": {"test_a.py": RETRY, "test_b.py": RETRY.replace("60", "90")},
}


def scanned(root, files, **options):
    settings = clonegraph.Settings(jobs=1)
    return clonegraph.scan(write_tree(root, files), settings=settings, **options)


@pytest.fixture(scope="module")
def tree():
    return {f"{kind}/{path}": code for kind in KINDS for path, code in KINDS[kind].items()}


@pytest.fixture(scope="module")
def report(tmp_path_factory, tree):
    return scanned(tmp_path_factory.mktemp("kinds"), tree)


def test_each_kind_of_noise_is_routine_with_its_reason_and_comes_last(report):
    found = [(group.members[0].path.partition("/")[0], group.routine) for group in report.groups]
    assert found[:2] == [("edited", None), ("tests", None)]
    assert sorted(found[2:]) == sorted((kind, kind) for kind in list(KINDS)[:4])


def test_only_source_code_that_is_not_routine_is_actionable(report):
    summary = report.summary
    assert (summary.groups, summary.routine_groups) == (6, 4)
    assert summary.actionable_lines == 2 * TOTAL.count("\n")
    assert summary.actionable_share == round(summary.actionable_lines / summary.lines, 4)


def test_routine_groups_can_be_only_counted_and_their_pairs_remain(tmp_path, tree, report):
    brief = scanned(tmp_path, tree, routine=False)
    shown = click.unstyle("\n".join(text.report_lines(brief, limit=20)))
    assert "Left out 4 routine groups" in shown and "get_user" not in shown
    assert "Showing" not in shown
    assert "get_user" in {pair.b.symbol for pair in brief.pairs()}
    assert "routine (skeleton)" in "\n".join(text.report_lines(report, limit=20))


@pytest.mark.parametrize("family", [handlers, sibling_tests])
def test_a_verbatim_copy_is_taken_out_of_its_routine_family(tmp_path, family):
    files = family("one", "two", "three", "four")
    first = next(iter(files))
    copy, rest = scanned(tmp_path, files | {f"x/{first}": files[first]}).groups
    assert (copy.routine, [m.path for m in copy.members]) == (None, [first, f"x/{first}"])
    assert rest.routine and {m.path for m in rest.members} == files.keys()


def test_similar_test_files_do_not_hide_the_helper_that_they_copy(tmp_path):
    suites = sibling_tests(*"abcd"), sibling_tests(*"efgh")
    files = {f"test_{n}.py": "\n".join((RETRY, *s.values())) for n, s in enumerate(suites)}
    shown = [group for group in scanned(tmp_path, files).groups if not group.routine]
    assert [[m.symbol for m in group.members] for group in shown] == [["retry", "retry"]]


def test_a_chunk_is_in_one_group_that_is_shown(tmp_path):
    files = {"a.py": stretch(0, 20), "b.py": stretch(2, 22), "c.py": stretch(7, 27)}
    group, *others = scanned(tmp_path, files).groups
    assert [m.path for m in (*group.members, *group.related)] == ["a.py", "b.py", "c.py"]
    assert (group.routine, {other.routine for other in others}) == (None, {"overlap"})


def test_compiled_javascript_is_routine_only_beside_its_source(tmp_path):
    for other, reason in (("a.js", "compiled"), ("b.js", None)):
        (group,) = scanned(tmp_path / other, {"a.ts": DEBOUNCE, other: DEBOUNCE}).groups
        assert group.routine == reason


def test_an_idiom_weighs_less_but_code_that_was_only_pasted_often_does_not():
    code = [file_of(TOTAL).chunks[1].span.blinded]
    quoting = "".join(TOTAL.splitlines(keepends=True)[:5])
    assert Idioms([file_of(TOTAL)] * 50).rarity(code) > 0.9
    assert Idioms([file_of(TOTAL)] + [file_of(quoting)] * 50).rarity(code) < 0.75


def test_a_callback_and_the_function_around_it_are_one_group(tmp_path):
    def around(*steps):
        return f"def run(job):\n{textwrap.indent(RETRY, '    ')}" + "".join(
            f"    {s}\n" for s in steps
        )

    start = "job.open(read_settings(job.folder), strict=True)", "job.wait(retry, job.limit)"
    files = {"a.py": around(*start), "b.py": around(*start, "job.close()"), "c.py": RETRY}
    group, outer = scanned(tmp_path, files).groups
    assert [member.symbol for member in group.members] == ["retry"] * 3
    assert (outer.members[0].symbol, outer.routine) == ("run", "overlap")
    assert [chunk.symbol for chunk in group.related] == ["run", "run"]


def test_twins_inside_a_copied_function_are_a_group_of_their_own(tmp_path):
    steps = RETRY.partition("\n")[2] + TOTAL.partition("\n")[2]
    code = f"def run(job):\n{steps}    with job.lock: del job.state[0], job.cache\n{steps}"
    files = {"a.py": code, "b.py": code.replace("job.lock", "job.guard")}
    shown = [g for g in scanned(tmp_path, files).groups if not g.routine]
    assert sorted(group.members[0].kind for group in shown) == ["block", "function"]


def test_a_further_group_in_the_same_files_gains_less(tmp_path):
    def gains(name, files):
        groups = scanned(tmp_path / name, files).groups
        return [group.gain for group in groups]

    apart = {"a.py": RETRY, "b.py": RETRY, "c.py": TOTAL, "d.py": TOTAL}
    first, second = gains("apart", apart)
    assert gains("together", {"a.py": RETRY + TOTAL, "b.py": RETRY, "d.py": TOTAL}) == [
        first,
        second - 2,
    ]


def test_mirrors_rank_below_twins_and_those_below_the_same_code_in_two_files(tmp_path):
    def gain(*places):
        files = {}
        for (path, name), code in zip(places, (RETRY, RETRY.replace("60", "90")), strict=True):
            files[path] = files.get(path, "") + code.replace("retry", name)
        return scanned(tmp_path / "-".join(places[1]), files).groups[0].gain

    first = "a.py", "retry_read"
    others = ("a.py", "retry_write"), ("a.py", "retry_poll"), ("a.py", "poll"), ("b.py", "poll")
    gains = [gain(first, other) for other in others]
    assert gains == sorted(set(gains))


@pytest.mark.parametrize(
    ("paths", "edit"),
    [
        (("unix/a.py", "windows/b.py"), ""),
        (("a.py", "b.py"), "await "),
    ],
    ids=["ports", "one awaits"],
)
def test_copies_that_are_kept_apart_on_purpose_rank_lower(tmp_path, paths, edit):
    def gain(folder, paths, edit):
        edited = RETRY.replace("pause_for", f"{edit}pause_for").replace("60", "90")
        codes = RETRY, edited.replace("retry", "poll")
        return scanned(tmp_path / folder, dict(zip(paths, codes, strict=True))).groups[0].gain

    assert gain("apart", paths, edit) < gain("plain", ("a.py", "b.py"), edit and "not ") - 5


@pytest.mark.parametrize(
    ("path", "name", "reason"),
    [
        ("aio.py", "retry", "async-twins"),
        ("b.py", "aretry", "async-twins"),
        ("b.py", "retry_async", "async-twins"),
        ("b.py", "retry", None),
    ],
)
def test_an_asynchronous_twin_is_routine_if_it_is_named_as_one(tmp_path, path, name, reason):
    twin = RETRY.replace("def retry", f"async def {name}").replace("pause_for", "await pause_for")
    (group,) = scanned(tmp_path, {"a.py": RETRY, path: twin}).groups
    assert group.routine == reason


def test_files_of_type_declarations_are_only_signatures(tmp_path):
    types = "interface Page {\n" + "".join(f"  field{n}: string;\n" for n in range(30)) + "}\n"
    (group,) = scanned(tmp_path, {"src/public.d.ts": types, "types/index.d.ts": types}).groups
    assert group.routine == "signature"


def test_a_name_that_many_functions_have_ranks_lower(tmp_path):
    def gain(name):
        others = {f"o{n}.py": f"def {name}(): return {n}\n" for n in range(30)}
        files = {"a.py": RETRY, "b.py": RETRY.replace("60", "90"), **others}
        return scanned(tmp_path / name, files).groups[0].gain

    assert gain("retry") < gain("other") - 5


def test_logic_in_a_language_with_no_grammar_is_not_taken_for_declarations(tmp_path):
    steps = "".join(f"if rows[{n}] > limit then total = step{n}(total) end\n" for n in range(6))
    files = {"a.lua": steps, "b.lua": "start()\n" + steps.replace("step3", "other")}
    assert [group.routine for group in scanned(tmp_path, files).groups] == [None]


def test_helpers_in_a_suite_are_not_its_test_cases(tmp_path):
    def suite(name, code):
        case = f'it("{name}", () => expect(debounce({name})).toBe(1));'
        return f'describe("{name}", () => {{\n{code}\n{case}\n}});\n'

    edited = DEBOUNCE.replace("null;\n", "null; log();\n")
    files = {"a.test.js": suite("a", DEBOUNCE), "b.test.js": suite("b", edited)}
    shown = [group for group in scanned(tmp_path, files).groups if not group.routine]
    assert [[m.symbol for m in group.members] for group in shown] == [["debounce"] * 2]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("do_test", None),
        ("before_test", None),
        ("sum_test", "sibling-tests"),
        ("it_sums", "sibling-tests"),
    ],
)
def test_a_name_tells_a_test_case_from_a_helper(tmp_path, name, reason):
    named = (re.sub(r"def \w+", f"def {name}", code, count=1) for code in (TOTAL, EDITED))
    (group,) = scanned(tmp_path, dict(zip(("test_a.py", "test_b.py"), named, strict=True))).groups
    assert group.routine == reason


@pytest.mark.parametrize(("cases", "reason"), [(15, "sibling-tests"), (40, None)])
def test_a_large_suite_that_was_copied_and_edited_is_shown(tmp_path, cases, reason):
    def suite(check):
        return "class Tests:\n" + "".join(
            f"    def test_{n}(self):\n"
            f"        order = self.shop{n}.order(self.user{n}, item{n}(), size={n})\n"
            f"        order.pay{n}(self.card{n}, self.bank{n}.rate{n}())\n"
            f"        self.{check}(order.state{n}, order.paid{n})\n"
            for n in range(cases)
        )

    files = {"test_a.py": suite("check"), "test_b.py": suite("verify") + "    slow = True\n"}
    files["test_b.py"] = files["test_b.py"].replace("order.paid", "not order.due")
    suites = (g for g in scanned(tmp_path, files).groups if g.members[0].kind != "method")
    assert [group.routine for group in suites] == [reason]


def test_code_that_decides_ranks_above_a_longer_list_of_fields(tmp_path):
    fields = "def fill(a, b):\n" + "".join(f"    a.field{n} = b.value{n}\n" for n in range(8))
    files = {"a.py": fields, "b.py": fields, "c.py": RETRY, "d.py": RETRY}
    first, second = (group.members[0] for group in scanned(tmp_path, files).groups)
    assert first.symbol == "retry" and first.tokens < second.tokens


def test_a_helper_is_a_test_only_inside_rusts_module_of_tests(tmp_path):
    helper = """fn write(path: &Path, text: &str) {
        let mut file = File::create(path).unwrap();
        for line in text.lines() { file.write_all(line.trim().as_bytes()).unwrap(); } }"""
    files = {
        "a.rs": f"mod tests {{ fn f() {{}} {helper} }}",
        "b.rs": f"mod tests {{}} mod m {{ {helper} }}",
    }
    (group,) = scanned(tmp_path, files).groups
    assert {m.path: m.category for m in group.members} == {"a.rs": "test", "b.rs": "source"}


def test_a_near_copy_gains_less_in_test_code(tmp_path):
    def gain(name):
        files = {f"{name}.py": TOTAL, f"{name}2.py": EDITED}
        return scanned(tmp_path / name, files).groups[0].gain

    assert gain("test_a") < gain("a")


@pytest.mark.parametrize(
    ("paths", "edit", "reason"),
    [
        (("lib/a.js", "dist/esm/b.js"), "", "compiled"),
        (("examples/a.js", "examples/b.js"), "log();", "not-source"),
        (("vendor/a.js", "demo/b.js"), "log();", "not-source"),
        (("examples/a.js", "examples/b.js"), "", None),
        (("a.js", "vendor/b.js"), "log();", None),
    ],
)
def test_code_that_nobody_maintains_is_routine(tmp_path, paths, edit, reason):
    codes = DEBOUNCE, DEBOUNCE.replace("null;\n", f"null; {edit}\n")
    (group,) = scanned(tmp_path, dict(zip(paths, codes, strict=True))).groups
    assert group.routine == reason


STYLES = "".join(f".row{n} {{ margin-left: {n}px; color: #{n:03}; }}\n" for n in range(30))


@pytest.mark.parametrize(("other", "reason"), [("a.rtl.css", "compiled"), ("b.css", None)])
def test_styles_rank_below_far_shorter_code_and_built_ones_are_routine(tmp_path, other, reason):
    files = {"a.css": STYLES, other: STYLES, "a.py": RETRY, "b.py": RETRY}
    code, styles = scanned(tmp_path, files).groups
    assert (code.members[0].symbol, styles.routine) == ("retry", reason)


def test_javadoc_is_skipped_and_translations_in_php_are_assets(tmp_path):
    page = "<html>\n<!-- Generated by javadoc (1.8.0_25) on Wed Jan 07 2015 -->\n</html>\n"
    words = "<?php return [" + "".join(f"'key{n}' => 'Text {n}'," for n in range(30)) + "];"
    found = scanned(tmp_path, {"a.html": page, "i18n/en/a.php": words, "i18n/en-us/a.php": words})
    assert [skip.path for skip in found.skipped] == ["a.html"]
    assert [group.category for group in found.groups] == ["asset"]
