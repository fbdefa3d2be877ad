import pytest

from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.statements import statement_changes
from support.functions import SLUG, TOTAL
from support.near import file_of

TABLE = "RATES = {\n" + "".join(f"    'zone{n}': {n},\n" for n in range(100)) + "}\n"


def changes(before, after, language="python", new_path="a"):
    sides = [file_of(before, language, "a")], [file_of(after, language, new_path)]
    return [
        (c.change, *(side and (side.begin_line, side.end_line) for side in (c.before, c.after)))
        for c in statement_changes(Comparison(FileChanges(*sides)))
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("A = 1\nB = [\n2]\n", "A = 1\nB = [\n3]\n", [("modified", (2, 3), (2, 3))]),
        ("A = 1\n", "A = 1\nB = 2\nC = 3\n", [("added", None, (2, 3))]),
        ("A = 1\nrun(A)\n", "A = 1\n", [("removed", (2, 2), None)]),
        (
            "class A(B):\n  def f(s): pass",
            "class A(C):\n  def f(s): pass",
            [("modified", (1, 1), (1, 1))],
        ),
        (TABLE, TABLE.replace(": 50", ": 51"), [("modified", (52, 52), (52, 52))]),
        (f"import a\nA = 'x'\n{TOTAL}", f'import b\n{SLUG}A = "x"\nclass New:\n  B = 1\n', []),
    ],
    ids=["modified", "added", "removed", "header", "row of a table", "none"],
)
def test_only_statements_outside_functions_are_listed(before, after, expected):
    assert changes(before, after) == expected


def test_what_binds_a_function_is_part_of_it_and_a_moved_file_is_followed():
    function = "export const %s = (rows) => { return rows.filter(Boolean).map(%s).join(', '); };\n"
    before = "const LIMIT = 5;\n" + function % ("names", "String")
    after = before.replace("5", "6") + function % ("sizes", "Number")
    assert changes(before, after, "javascript", "b") == [("modified", (1, 1), (1, 1))]
