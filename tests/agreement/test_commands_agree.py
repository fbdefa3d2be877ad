"""Every command gives one verdict on two functions, on generated corpora."""

import csv
import re
from functools import cache
from itertools import combinations, pairwise

import pytest

import clonegraph
from clonegraph import Settings
from support import cli, mcp
from support.corpora import CROWD, SYNTAX, generate
from support.git import GitRepo

LEVELS = ("exact", "lexical", "canonical", "near")
MIN_TOKENS = Settings().min_tokens
LISTED_BY_CHECK = 3
EVERYTHING = 1000


def place(chunk):
    return chunk.path, chunk.begin_line


def strength(match):
    return LEVELS.index(match.level), -match.score


def verdicts(matches):
    return {place(match): (match.level, match.score) for match in matches}


def pair_verdicts(report):
    listed = list(report.pairs())
    pairs = {frozenset((place(p.a), place(p.b))): (p.level, p.score) for p in listed}
    assert len(pairs) == len(listed)
    return pairs


def encloses(outer, inner):
    return (
        outer.path == inner.path
        and outer.begin_byte <= inner.begin_byte
        and inner.end_byte <= outer.end_byte
    )


class Project:
    """A generated corpus, committed and indexed. It remembers the commands' answers."""

    def __init__(self, store, folder, language, seed):
        self.store, self.folder, self.suffix = store, folder, SYNTAX[language].suffix
        self.files = generate(language, seed)
        self.repo = GitRepo(folder)
        self.repo.commit(self.files)
        clonegraph.index(store, folder)
        chunks = clonegraph.list_chunks(store, limit=EVERYTHING).chunks
        self.functions = [chunk for chunk in chunks if chunk.kind in ("function", "method")]
        self.scan, self.find = cache(self._scan), cache(self._find)
        self.pairs = cache(lambda level: pair_verdicts(self.scan(level)))

    def _scan(self, level):
        return clonegraph.scan(self.folder, settings=Settings(level=level))

    def _find(self, chunk_idx, level):
        return clonegraph.find(self.store, chunk_idx, level=level, limit=EVERYTHING).duplicates

    def original(self, family):
        return next(f for f in self.functions if f.path == f"{family}/original.{self.suffix}")

    def sample(self):
        """Each family's original, the recursive functions, and some of the rest."""
        return [
            function
            for n, function in enumerate(self.functions)
            if "original" in function.path or "recursive" in function.path or n % 40 == 0
        ]

    def check(self, form, path, level):
        """Check one file as if it were new. The working tree ends as it began."""
        code = self.files[path]
        if form == "code":
            return clonegraph.check_code(self.store, code, path=path, whole_file=True, level=level)
        if form == "files":
            return clonegraph.check_files(self.store, [self.folder / path], level=level)
        self.repo.commit({path: None})
        self.repo.stage({path: code})
        return clonegraph.check_change(self.store, self.folder, level=level)


@pytest.fixture(scope="module", params=[("python", 1), ("javascript", 2)], ids=lambda p: p[0])
def project(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("agreement")
    with clonegraph.Store(root / "store") as store:
        yield Project(store, root / "project", *request.param)


def test_the_corpus_holds_every_level_crowds_and_short_functions(project):
    assert {level for level, _ in project.pairs("near").values()} == set(LEVELS)
    for family, level in (("renamed", "canonical"), ("edited", "near")):
        found = project.find(project.original(family).chunk_idx, "near")
        assert sum(match.level == level for match in found) >= CROWD
    assert project.original("short").tokens < MIN_TOKENS <= project.original("plain").tokens


@pytest.mark.parametrize("level", LEVELS)
def test_scan_pairs_the_functions_whose_hashes_are_equal(project, level):
    hash_levels = LEVELS[: LEVELS.index(level) + 1][:3]
    expected = {}
    for a, b in combinations([f for f in project.functions if f.tokens >= MIN_TOKENS], 2):
        for name in reversed(hash_levels):
            if getattr(a.hashes, name) == getattr(b.hashes, name):
                expected[frozenset((place(a), place(b)))] = name, 1
    pairs = project.pairs(level)
    assert {pair: verdict for pair, verdict in pairs.items() if verdict[0] != "near"} == expected


@pytest.mark.parametrize("level", LEVELS)
def test_duplicates_gives_what_scan_gives(project, level):
    def groups(report):
        return [(g.id, g.level, g.score, list(verdicts(g.members).items())) for g in report.groups]

    stored = clonegraph.duplicates(project.store, settings=Settings(level=level))
    assert pair_verdicts(stored) == project.pairs(level)
    assert groups(stored) == groups(project.scan(level))


@pytest.mark.parametrize("level", LEVELS)
def test_groups_cover_every_paired_function(project, level):
    report = project.scan(level)
    members = [member for group in report.groups for member in group.members]
    paired = {place(chunk): chunk for pair in report.pairs() for chunk in (pair.a, pair.b)}
    assert [at for at, f in paired.items() if not any(encloses(m, f) for m in members)] == []


@pytest.mark.parametrize("level", LEVELS)
def test_find_gives_the_pairs_of_scan(project, level):
    pairs = project.pairs(level)
    for function in project.sample():
        found = project.find(function.chunk_idx, level)
        large = [match for match in found if min(match.tokens, function.tokens) >= MIN_TOKENS]
        own = place(function)
        paired = {other: v for pair, v in pairs.items() if own in pair for other in pair - {own}}
        assert verdicts(large) == paired, own


@pytest.mark.parametrize(("stricter", "looser"), list(pairwise(LEVELS)))
def test_a_level_adds_only_its_own_matches_to_the_stricter_ones(project, stricter, looser):
    def without_looser(found):
        return {key: verdict for key, verdict in found.items() if verdict[0] != looser}

    few, many = (project.pairs(level) for level in (stricter, looser))
    assert without_looser(many) == few
    for function in project.sample():
        few, many = (verdicts(project.find(function.chunk_idx, lv)) for lv in (stricter, looser))
        assert without_looser(many) == few, place(function)


def test_find_lists_the_strongest_first(project):
    for function in project.sample():
        strengths = list(map(strength, project.find(function.chunk_idx, "near")))
        assert strengths == sorted(strengths), place(function)


@pytest.mark.parametrize("family", ["renamed", "edited"])
def test_a_page_of_find_counts_what_it_leaves_out(project, family):
    chunk_idx = project.original(family).chunk_idx
    everything = project.find(chunk_idx, "near")
    first = clonegraph.find(project.store, chunk_idx, level="near")
    rest = clonegraph.find(project.store, chunk_idx, level="near", offset=len(first.duplicates))
    assert len(first.duplicates) < first.total == rest.total == len(everything)
    assert [*first.duplicates, *rest.duplicates] == list(everything)


@pytest.mark.parametrize(
    ("form", "family", "level"),
    [
        *(("code", "plain", level) for level in LEVELS),
        ("code", "short", "near"),
        ("code", "recursive", "canonical"),
        ("files", "recursive", "near"),
        ("files", "inner", "near"),
        ("staged", "edited", "near"),
        ("staged", "outer", "near"),
        ("code", "renamed", "exact"),
        ("files", "renamed", "lexical"),
        ("staged", "renamed", "near"),
    ],
)
def test_check_lists_the_strongest_of_find_and_counts_the_rest(project, form, family, level):
    function = project.original(family)
    found = [
        match
        for match in project.find(function.chunk_idx, level)
        if match.level != "near" or min(match.tokens, function.tokens) >= MIN_TOKENS
    ]
    report = project.check(form, function.path, level)
    listed = [match for match in report.matches if place(match.candidate) == place(function)]
    assert list(map(strength, listed)) == list(map(strength, found[:LISTED_BY_CHECK]))
    assert verdicts(listed).items() <= verdicts(found).items()
    assert report.status == ("duplicate" if found else "clear")
    left_out = len(found) - len(listed)
    said = re.findall(r"(\d+|many) more", listed[0].message) if listed else []
    if left_out == 0:
        assert said == []
    else:
        assert said == [str(left_out)] or (said == ["many"] and len(found) >= CROWD)


def test_of_two_checked_copies_check_names_only_the_newer(project):
    path = f"edited/copy0.{project.suffix}"
    pairs = project.pairs("near")
    matches = project.check("files", path, "near").matches
    assert len({place(match.candidate) for match in matches}) == CROWD
    for match in matches:
        pair = frozenset((place(match.candidate), place(match)))
        assert pairs[pair] == (match.level, match.score)
        assert match.path != path or match.begin_line < match.candidate.begin_line


def test_the_mcp_tools_give_what_the_functions_give(project):
    def tool(name, **arguments):
        return mcp.call(project.store, name, **arguments).structured_content

    def brief(matches):
        return [(m["path"], m["begin_line"], m["level"], m["score"]) for m in matches]

    def expected(matches):
        return [(*place(match), match.level, match.score) for match in matches]

    function = project.original("renamed")
    found = project.find(function.chunk_idx, "near")
    page = tool("semantic_duplicates", chunk_idx=function.chunk_idx, level="near", limit=10)
    assert (page["total"], brief(page["duplicates"])) == (len(found), expected(found[:10]))

    checked = project.check("code", function.path, "near").matches
    code = project.files[function.path]
    page = tool("check_code", code=code, path=function.path, whole_file=True, limit=2)
    assert (page["total"], brief(page["matches"])) == (len(checked), expected(checked[:2]))

    groups = project.scan("near").groups
    page = tool("clone_groups", limit=3, member_limit=5)
    assert page["total"] == len(groups)
    assert [(g["id"], g["total_members"], brief(g["members"])) for g in page["groups"]] == [
        (g.id, len(g.members), expected(g.members[:5])) for g in groups[:3]
    ]


def test_the_command_line_prints_the_same_pairs(project):
    printed = cli.run("duplicates", "--format", "pairs", store=project.store).stdout
    pairs = {}
    for row in csv.DictReader(printed.splitlines()):
        pair = frozenset((row[f"path_{side}"], int(row[f"begin_{side}"])) for side in "ab")
        pairs[pair] = row["level"], float(row["score"])
    assert pairs == project.pairs("near")
