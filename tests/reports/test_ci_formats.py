"""The formats that CI services read, each held to another project's schema or code."""

import io
import json
import subprocess
import zipfile
from dataclasses import replace

import pytest
import typeguard
from click.testing import CliRunner
from gitlab_cq import GitLabCodeQuality
from lxml import etree

import clonegraph
from clonegraph.frontend.cli import cli
from clonegraph.frontend.reports import ci_annotations, cpd, gate_findings, sarif
from clonegraph.frontend.reports.line_hashes import LineHashes
from support.gate import EDITED, OTHER, RETRY, TOTAL
from support.git import GitRepo
from support.sarif import assert_valid_sarif
from support.tools import tool
from support.trees import write_tree

EVERY = typeguard.CollectionCheckStrategy.ALL_ITEMS
SOURCE = {"a.py": RETRY, "b.py": RETRY}
ONE_JOB = clonegraph.Settings(jobs=1)
BODY = "".join(f"v{n} = ledger.step{n}(v{n - 1}, ']]>\x0c')\n" for n in range(1, 12))


@pytest.fixture(scope="module")
def block_report(tmp_path_factory):
    files = {"a.py": RETRY + BODY + TOTAL, "b, c: 100%.py": BODY + OTHER + "x = 1\n" * 60}
    report = clonegraph.scan([write_tree(tmp_path_factory.mktemp("b"), files)], settings=ONE_JOB)
    assert {member.kind for member in members(report)} == {"block"}
    return report


@pytest.fixture(params=["report", "odd_report", "block_report"])
def any_report(request):
    return request.getfixturevalue(request.param)


def members(report):
    return [member for group in report.groups for member in group.members]


def test_cpd_xml_passes_the_schema_of_pmd(any_report):
    with zipfile.ZipFile(tool("pmd/dist/java-lib/pmd-core-*.jar")) as jar:
        definition = etree.fromstring(jar.read("cpd-report_1_0_0.xsd"))
    cpd.write_cpd(any_report, stream := io.StringIO())
    written = stream.getvalue().encode()
    # The schema is of the newer form, which differs only in these attributes.
    newer = f'xmlns="{definition.get("targetNamespace")}" version="" pmdVersion="" timestamp=""'
    document = written.replace(b"<pmd-cpd", f"<pmd-cpd {newer}".encode(), 1)
    etree.XMLSchema(definition).assertValid(etree.fromstring(document))
    places = etree.fromstring(written).xpath("/pmd-cpd/duplication/file")
    lines = [(int(place.get("line")), int(place.get("endline"))) for place in places]
    assert lines == [(m.begin_line, m.end_line) for m in members(any_report)] != []


def test_cpd_xml_gives_the_code_and_its_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.py": RETRY + TOTAL, "b.py": TOTAL + OTHER}))
    assert CliRunner().invoke(cli, "scan . -j1 -o cpd.xml").exit_code == 0
    (duplication,) = etree.parse("cpd.xml").getroot()
    assert (duplication.get("lines"), duplication.findtext("codefragment")) == ("8", TOTAL.strip())
    place = dict(duplication.find("file[@path='b.py']").attrib)
    assert int(place.pop("endtoken")) + 1 == int(duplication.get("tokens"))
    expected = {"line": "1", "endline": "8", "column": "1", "endcolumn": "33", "begintoken": "0"}
    assert place == {"path": "b.py", **expected}


def test_gitlab_issues_have_the_types_of_a_code_quality_report(any_report):
    written = ci_annotations.gitlab_report(ci_annotations.of_groups(any_report))
    issues = json.loads(written)
    typeguard.check_type(issues, list[GitLabCodeQuality.Issue], collection_check_strategy=EVERY)
    assert len({issue["fingerprint"] for issue in issues}) == len(members(any_report))
    assert all(issue["severity"] and issue["location"]["path"][0] != "/" for issue in issues)


def test_only_a_new_copy_is_a_new_issue_for_gitlab(tmp_path, monkeypatch):
    def issues(files):
        monkeypatch.chdir(write_tree(tmp_path, files))
        found = json.loads(CliRunner().invoke(cli, "scan . -j1 --format gitlab").stdout)
        return {issue["fingerprint"]: issue["location"]["path"] for issue in found}

    before = issues({"a.py": TOTAL + RETRY, "b.py": TOTAL + OTHER})
    after = issues({"a.py": RETRY + TOTAL.replace("10", "12"), "c.py": EDITED})
    assert [path for key, path in after.items() if key not in before] == ["c.py"]


def test_github_annotations_are_what_its_toolkit_writes(odd_report, block_report):
    notes = [note for r in (odd_report, block_report) for note in ci_annotations.of_groups(r)]
    notes = [note for note in notes if note.path.replace("\n", "").isprintable()]
    notes.append(replace(notes[0], path="a\n::stop-commands::x,y=%0A", message="50%0A::error::"))
    calls = [
        ["warning", {"title": f"clonegraph {n.rule}", "file": n.path, "line": n.line}, n.message]
        for n in notes
    ]
    script = (
        f"import {{issueCommand}} from '{tool('actions-core/lib/command.js')}';"
        f"for (const call of {json.dumps(calls)}) issueCommand(...call);"
    )
    written = subprocess.check_output(["node", "--input-type=module"], input=script, text=True)
    assert list(ci_annotations.github_lines(notes)) == written.splitlines()


def test_paths_are_from_the_top_of_the_checkout(tmp_path, monkeypatch):
    GitRepo(tmp_path).write({"web/a.py": TOTAL + RETRY, "web/b.py": TOTAL + OTHER})
    monkeypatch.chdir(tmp_path / "web")
    outcome = CliRunner().invoke(cli, "scan . -j1 --format github")
    assert outcome.stdout.startswith(
        "::warning title=clonegraph clone/exact,file=web/a.py,line=1::"
    )
    assert "1 clone group" in outcome.stderr


def test_fail_above_compares_the_actionable_share_and_still_reports(indexed, report, tmp_path):
    def outcome(*arguments):
        return CliRunner().invoke(cli, ["duplicates", "--store", indexed.directory, *arguments])

    percent = round(report.summary.actionable_share * 100, 2)
    assert outcome("--fail-above", str(percent)).exit_code == 0
    failed = outcome("--fail-above", str(percent - 0.01), "--format", "json", "--limit", "1")
    assert (failed.exit_code, len(json.loads(failed.stdout)["groups"])) == (1, 1)
    assert f"Failed: {percent:g}% actionable" in failed.stderr
    assert [outcome("--fail-above", bad).exit_code for bad in ("nan", "-1", "101")] == [2, 2, 2]
    copies = {"tests/a.py": TOTAL + RETRY, "tests/b.py": TOTAL + OTHER}
    for files, status in (({"clonegraph.toml": "fail-above = 0", **copies}, 0), (SOURCE, 1)):
        scanned = CliRunner().invoke(cli, ["scan", str(write_tree(tmp_path, files)), "-j1"])
        assert scanned.exit_code == status


def test_a_line_has_the_hash_that_githubs_upload_action_gives_it():
    published = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1"]
    for content in (b" a\nb\n  \t\tc\n d", b"a\r\nb\rc\r\n\td"):
        assert [LineHashes(content).at(line) for line in (1, 2, 3)] == published
    first, second = (LineHashes(TOTAL.encode() * 2).at(line).split(":") for line in (1, 9))
    assert (second[0], first[1], second[1]) == (first[0], "1", "2")


def test_sarif_has_no_more_results_than_github_accepts():
    (run,) = sarif.log([], [{}] * 25_001)["runs"]
    assert len(run["results"]) == 25_000
    assert "25,000" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_each_finding_of_a_change_is_on_one_line_of_its_diff(tmp_path, store):
    repo = GitRepo(tmp_path)
    longer = RETRY.replace("            pause", "            log(error)\n            pause")
    old = {"cart.py": TOTAL, "twin.py": "import a\n" + TOTAL, "net.py": longer, "n2.py": longer}
    repo.commit(old | {"rows.py": OTHER}, tag="base")
    fixed = "import a\n" + TOTAL.replace("10", "12")
    repo.commit({"twin.py": None, "moved.py": fixed, "n2.py": RETRY, "new.py": "x = 1\n" + OTHER})
    report = clonegraph.check_change(store, repo, against="base")
    assert_valid_sarif(log := gate_findings.sarif_log(report))
    lines = {}
    for result in log["runs"][0]["results"]:
        place = result["locations"][0]["physicalLocation"]
        path, line = place["artifactLocation"]["uri"], place["region"]["startLine"]
        assert place["region"]["endLine"] == line <= place["contextRegion"]["endLine"]
        line_hash = LineHashes((repo.path / path).read_bytes()).at(line)
        assert result["partialFingerprints"]["primaryLocationLineHash"] == line_hash
        lines[path] = line
    assert lines == {"new.py": 2, "moved.py": 7, "n2.py": 8}
    assert {note.path: note.line for note in gate_findings.annotations_of(report)} == lines
