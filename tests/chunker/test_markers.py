"""Comments that leave a range out of reports."""

import pytest

from support.hashes import CHUNKER, statement_runs


def ignored(text, language):
    return [it.symbol for it in CHUNKER.analyze(text.encode(), language).fragments if it.ignored]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("jscpd:ignore-start", "jscpd:ignore-end"),
        ("CPD-OFF", "CPD-ON"),
        ("clonegraph: ignore-start", "clonegraph: ignore-end"),
    ],
)
def test_a_range_hides_the_chunks_in_it_and_the_statements_that_touch_it(start, end):
    text = f"""\
a();
/* {start} */
function b() {{ c(); }}
// {end}
function d() {{ e(); /* {start}: why */ f(); /* {end} */ g(); }}
h("{start}"); // `{start}`
i();
"""
    assert ignored(text, "javascript") == ["b"]
    assert statement_runs(text, "javascript") == [
        *(["a ( ) ;"], ["e ( ) ;"], ["g ( ) ;"], [f'h ( "{start}" ) ;', "i ( ) ;"])
    ]


@pytest.mark.parametrize(
    ("language", "text", "symbols", "runs"),
    [
        ("python", "a\n# CPD-OFF\ndef f():\n    b\n", ["f"], [["a"]]),
        ("python", "# CPD-ON\na\n", [], [["a"]]),
        ("lua", "a()\n-- CPD-OFF\nb()\n-- CPD-ON\nc()", [], [["a ( )"], ["c ( )"]]),
        ("yaml", "# clonegraph: ignore-file\na: 1\n", ["<file>"], [["a : 1"]]),
        ("css", "/* jscpd:ignore-start */ a {}", ["<file>"], []),
        ("markdown", "<!-- clonegraph: ignore-file -->\nWords.", ["<file>"], []),
        ("markdown", "```py\na\n```\n<!-- CPD-OFF -->\n```py\ndef f(): b\n```", ["f"], [["a"]]),
    ],
)
def test_markers_work_in_every_kind_of_language(language, text, symbols, runs):
    assert (ignored(text, language), statement_runs(text, language)) == (symbols, runs)
