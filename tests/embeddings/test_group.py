import io
import json
import random
from itertools import combinations

import pytest

import clonegraph
from clonegraph._commands.group.group import _partition
from clonegraph.errors import InputError
from support.cli import run
from support.embeddings import COMPREHENSION, LOOP, UNRELATED, model_folder
from support.mcp import call

PROSE = {
    "a": "Use Redis as a cache in front of the database to cut read latency.",
    "dissent": "Add no infrastructure: the page is slow for a missing index on the orders table.",
    "b": "Put a Redis caching layer before the DB so that reads are faster.",
}


def records(texts, **more):
    return [{"id": id_, "text": text, **more} for id_, text in texts.items()]


def members(result):
    return [list(group.members) for group in result.groups]


def read(content):
    return clonegraph.read_drafts(
        io.BytesIO(content.encode() if isinstance(content, str) else content)
    )


def test_paraphrases_group_and_a_dissent_stays_alone(store):
    model_folder()
    lines = "\n".join(map(json.dumps, records(PROSE)))
    document = run("group", "--format", "json", input=lines).json
    assert (document["method"], document["threshold"], document["warnings"]) == (
        "embedding",
        0.55,
        [],
    )
    pair, alone = document["groups"]
    assert (pair["members"], pair["representative"]) == (["a", "b"], "a")
    assert 0.55 <= pair["similarity"] < 1
    assert (alone["members"], alone["similarity"]) == (["dissent"], 1)
    assert call(store, "group_texts", texts=records(PROSE)).structured_content == document
    assert members(clonegraph.group(records(PROSE), threshold=0.98)) == [["a"], ["dissent"], ["b"]]


def test_blank_texts_group_only_with_each_other():
    model_folder()
    result = clonegraph.group(records({1: "", 2: " \n", 3: "Yes \ud800"}), threshold=0.1)
    assert members(result) == [[1, 2], [3]]


def test_the_english_model_warns_of_other_scripts():
    model_folder()
    texts = {"ru": "Нужно добавить кэш перед базой данных.", "fr": "Déjà vu à côté."}
    (warning,) = clonegraph.group(records(texts)).warnings
    assert "'ru'" in warning and "'fr'" not in warning and "--model" in warning


@pytest.mark.parametrize(
    ("method", "together"),
    [
        ("exact", ["loop", "same"]),
        ("lexical", ["loop", "same", "commented"]),
        ("canonical", ["loop", "same", "commented", "renamed"]),
        (None, ["loop", "same", "commented", "renamed", "edited"]),
        ("embedding", ["loop", "same", "commented", "renamed", "edited", "rewritten"]),
    ],
)
def test_code_groups_up_to_the_level_asked_for(method, together):
    if method == "embedding":
        model_folder()
    code = {
        "loop": LOOP,
        "same": LOOP,
        "commented": "".join(f"    {line}  # so\r\n" for line in LOOP.splitlines()),
        "renamed": LOOP.replace("total_price_of_order", "order_price").replace("tax_rate", "rate"),
        "edited": LOOP.replace(", 2)", ", 3)"),
        "rewritten": COMPREHENSION,
        "other": UNRELATED,
    }
    result = clonegraph.group(records(code, language="python"), method=method)
    assert members(result) == [together, *([id_] for id_ in code if id_ not in together)]
    assert result.method == (method or "near")
    assert (result.groups[0].similarity == 1) == ("edited" not in together)


def test_export_is_no_difference_but_a_statement_beside_a_function_is():
    code = {
        1: "export function add(a, b) { return a + b; }",
        2: "function plus(x, y) { return x + y; }",
        3: "function plus(x, y) { return x + y; }\nreset();",
    }
    result = clonegraph.group(records(code, language="JavaScript"), method="canonical")
    assert members(result) == [[1, 2], [3]]


def test_a_markdown_fence_around_code_is_no_difference():
    code = {1: LOOP, 2: f"```python\n{LOOP}```\n", 3: f"\n```\n{LOOP}\n```".replace("\n", "\r\n")}
    result = clonegraph.group(records(code, language="python"), method="lexical")
    assert (members(result), result.warnings) == ([[1, 2, 3]], ())


def test_code_that_does_not_parse_is_not_silently_alone():
    code = {"fine": LOOP, "chatty": f"Sure, here it is:\n{LOOP}", "cut": "def f(a:"}
    (warning,) = clonegraph.group(records(code, language="python")).warnings
    assert warning.startswith("draft 'chatty' does not parse as python (nor do 1 more)")


def test_the_threshold_reported_is_the_one_applied():
    result = clonegraph.group(records(PROSE), method="exact", threshold=0.5)
    assert result.threshold == 1 and "no effect" in result.warnings[0]


def test_the_text_gives_the_criteria_of_both_prose_and_code():
    model_folder()
    drafts = records(PROSE) + records({"code": LOOP}, language="python")
    shown = run("group", input="\n".join(map(json.dumps, drafts))).stdout
    assert "(method embedding, threshold 0.55; method near, threshold 0.8)" in shown


def test_prose_never_groups_with_code():
    drafts = [clonegraph.Draft(1, LOOP), clonegraph.Draft(2, LOOP, "python")]
    assert members(clonegraph.group(drafts, method="near")) == [[1], [2]]


def test_a_chain_of_small_changes_does_not_join_its_ends():
    words = [f"w{n}" for n in range(20)]
    texts = {n: " ".join(words[n : n + 10]) for n in (0, 1, 2, 4)}
    result = clonegraph.group(records(texts), method="near")
    assert members(result) == [[0, 1, 2], [4]]
    assert (result.groups[0].representative, result.groups[0].similarity) == (1, 0.8)


@pytest.mark.parametrize("seed", range(20))
def test_the_partition_is_that_of_plain_complete_linkage(seed):
    rng = random.Random(seed)
    scores = {pair: rng.random() for pair in combinations(range(12), 2) if rng.random() < 0.7}

    def least(groups):
        return min(scores.get((min(a, b), max(a, b)), -1) for a in groups[0] for b in groups[1])

    plain = [[n] for n in range(12)]
    while least(best := max(combinations(plain, 2), key=least)) >= 0:
        plain = [group for group in plain if group not in best] + [sorted(best[0] + best[1])]
    assert sorted(_partition(12, scores)) == sorted(plain)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "text": ', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('["b", "x"]', "an object"),
        ('{"id": "b"}', '"text" is missing'),
        ('{"id": true, "text": "x"}', '"id" must be'),
        ('{"id": "b", "text": null}', '"text" must be'),
        ('{"id": "b", "text": "x", "language": "klingon"}', "unknown language.*python"),
        ('{"id": "b", "text": "x", "lang": "Python"}', '"lang" is not read.*"language"'),
        ('{"id": "a", "text": "y"}', 'the id "a" repeats line 1'),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_by_its_number(line, cause):
    with pytest.raises(InputError, match=f"^line 3: .*{cause}"):
        read(f'{{"id": "a", "text": "x"}}\n\n{line}\n')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_are_read_as_people_save_them(encoding):
    content = '\r\n{"id": 1, "text": "é\u2028\x85", "lang": "fr"}\r\n \r\n{"id": "b", "text": ""}'
    expected = [clonegraph.Draft(1, "é\u2028\x85"), clonegraph.Draft("b", "")]
    assert read(content.encode(encoding)) == expected


def test_too_much_input_is_refused():
    for content in ("\n".join(f'{{"id": {n}, "text": ""}}' for n in range(2001)), " " * 9_000_000):
        with pytest.raises(InputError, match="the limit is 2,000 drafts and 8 MiB"):
            read(content)


def test_the_command_on_empty_bad_and_odd_input(tmp_path):
    assert run("group", "--format", "json", input="\n").json["groups"] == []
    assert "line 1" in run("group", input="nonsense", status=2).stderr
    absent = run("group", tmp_path / "absent.jsonl", status=2).stderr
    assert "absent.jsonl" in absent and "pipe them in" in absent
    (tmp_path / "drafts").write_text(json.dumps({"id": "\x1b[2J", "text": "\x1b]0;title\x07"}))
    shown = run("group", tmp_path / "drafts", "--method", "near").stdout
    assert "\x1b" not in shown and "1 draft in 1 group" in shown


def test_the_tool_names_a_repeated_id_and_a_misspelled_field(store):
    twice = call(store, "group_texts", texts=[{"id": 1, "text": "x"}] * 2, method="near")
    assert twice.is_error and "draft 2" in twice.content[0].text
    misspelled = call(store, "group_texts", texts=[{"id": 1, "text": "x", "lang": "python"}])
    assert misspelled.is_error and "lang" in misspelled.content[0].text
