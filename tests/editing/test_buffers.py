"""Open buffers, and what the language server makes of their reports."""

import pytest
from lsprotocol import types

import clonegraph
from clonegraph.frontend.language_server import features
from clonegraph.frontend.language_server.comments import COMMENT_FORMS
from clonegraph.frontend.language_server.findings import Text, findings_of
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker
from support import blocks
from support.gate import OTHER, RETRY, TOTAL, in_class

SCRIPT = """\
export const fee = (order, rates) => {
  const base = rates.lookup(order.region, order.weight * 2) + order.items.length * 3;
  if (base > rates.ceiling && !order.express) { return roundFee(rates.ceiling, 2); }
  return roundFee(base - discountFor(order.customer, base), 2);
};
"""


def copies(report):
    return sorted((m.candidate.symbol, m.path, m.begin_line) for m in report.matches)


def test_a_quick_check_agrees_with_a_whole_one_after_each_edit(shop):
    store, repo = shop
    quick, path = clonegraph.Buffers(store), repo.path / "a.py"
    assert copies(quick.check(path, TOTAL + OTHER)) == [("total", "b.py", 1)]
    for text, count in [
        ("\n" + TOTAL + OTHER, 1),
        (TOTAL + "def half(\n" + OTHER, None),
        (TOTAL + OTHER + RETRY, 2),
        (OTHER + RETRY + OTHER.replace("read_rows", "rows"), 2),
        (OTHER, 0),
    ]:
        found = copies(quick.check(path, text, quick=True))
        if count is not None:
            assert found == copies(clonegraph.Buffers(store).check(path, text))
            assert len(found) == count


def test_a_keystroke_in_a_function_moves_the_other_findings_as_a_whole_check_would(shop):
    store, repo = shop
    edited = TOTAL.replace("taxed, 2", "taxed, 3")
    job = blocks.host("mine", blocks.BLOCK)
    text = "# caf\u00e9\n" + in_class("A", RETRY, OTHER) + job + edited + OTHER.replace("read_", "")
    quick, whole, path = clonegraph.Buffers(store), clonegraph.Buffers(store), repo.path / "d.py"
    for buffers in (quick, whole):
        assert len(buffers.check(path, text).matches) >= 6
    for old, new in [
        ("            pause_for(delay)\n", "            pause_for(delay)\n\n            log(1)\n"),
        ("        stream.seek(0)\n", ""),
        ("    begin_mine0()\n", "    begin_mine0()\n    and_then()\n"),
        ("taxed, 3", "taxed, 40"),
    ]:
        assert old in text
        found, expected = (
            buffers.check(path, text.replace(old, new), quick=buffers is quick)
            for buffers in (quick, whole)
        )
        assert found.checked == 1
        assert (pairs(found), found.drift) == (pairs(expected), expected.drift)


def test_an_edited_function_shares_no_block_with_its_own_saved_version(shop):
    edited = blocks.host("job", blocks.BLOCK).replace("end_job0()", "end_job0(early)")
    assert clonegraph.check_code(shop[0], edited, path=f"{shop[1]}/job.py").status == "clear"


def pairs(report):
    """Within one file, either end of a pair may report it."""
    return {
        frozenset((c.path, c.qualified_name, c.begin_line, c.end_byte) for c in (m, m.candidate))
        for m in report.matches
    }


def test_a_twin_lacks_the_edit_until_its_own_unsaved_buffer_has_it(shop):
    store, repo = shop
    buffers, a, b = clonegraph.Buffers(store), repo.path / "a.py", repo.path / "b.py"
    fixed = TOTAL.replace("> 0", ">= 1")
    assert not buffers.check(a, TOTAL + OTHER).drift
    (drift,) = buffers.check(a, fixed + OTHER, quick=True).drift
    assert [(twin.path, twin.symbol) for twin in drift.twins] == [("b.py", "total")]
    buffers.check(b, TOTAL)
    assert not buffers.check(b, "\n" + fixed).drift
    report = buffers.check(a, fixed + OTHER)
    assert (copies(report), report.drift) == ([("total", "b.py", 2)], ())
    buffers.close(b)
    assert buffers.check(a, fixed + OTHER).drift


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.py", "@cached\n" + RETRY),
        ("d.py", blocks.BLOCK.rstrip()),
        ("d.js", SCRIPT + SCRIPT.replace("fee =", "charge =")),
    ],
    ids=["function", "block at the end", "script"],
)
def test_the_ignore_action_silences_its_finding(shop, name, text):
    store, repo = shop
    buffers, path = clonegraph.Buffers(store), repo.path / name

    def findings(source):
        return findings_of(buffers.check(path, source), {str(path): Text("uri", source)}, len)

    first, *_ = found = findings(text)
    assert (first.chunk.kind == "block") == text.startswith("weights")
    context = types.CodeActionContext([])
    asked = types.CodeActionParams(types.TextDocumentIdentifier("uri"), first.range, context)
    (action,) = features.actions(found, "uri", asked, None)
    lines = [*text.splitlines(keepends=True), ""]
    for edit in reversed(action.edit.changes["uri"]):
        lines.insert(edit.range.start.line, edit.new_text)
    assert findings("".join(lines)) == []


def test_every_comment_form_is_a_comment_in_its_language():
    chunker = TreeSitterChunker()
    for language, form in COMMENT_FORMS.items():
        source = "<?php\n" * (language == "php") + form.format("clonegraph: ignore-file") + "\nx\n"
        assert chunker.analyze(source.encode(), language).fragments[0].ignored, language
