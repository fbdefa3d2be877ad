"""The `encoding` setting, and the warning where there is none."""

import pytest

import clonegraph
from clonegraph import Settings
from clonegraph.errors import InputError
from support.hashes import chunks
from support.trees import write_tree

# In Shift-JIS, the last byte of 表 and of 能 is that of a backslash.
JAVA = 'class A {\n  String title() { return "一覧表"; }\n  int size() { return 1; }\n}\n'
C = "int f(int a) {\n  // 機能\n  a += %d;\n  return a;\n}\n"
FILES = {
    "A.java": JAVA.encode("shift_jis"),
    "a.c": (C % 1).encode("shift_jis"),
    "b.c": (C % 2).encode("shift_jis"),
    "plain.c": C % 1,
    "wide.c": (C % 1).encode("utf-16"),
    "declared.py": "# coding: koi8-r\nA = 'чай'\n".encode("koi8-r"),
}
JAPANESE = Settings(encoding="Shift-JIS", jobs=1)


def test_the_setting_holds_for_lookups_sources_rebuilding_and_indexing_again(store, tmp_path):
    root = write_tree(tmp_path / "r", FILES)
    (warning, *_) = clonegraph.index(store, root, settings=Settings(jobs=1)).warnings
    assert [path for path in FILES if f"{path} (" in warning] == ["A.java", "a.c", "b.c"]
    assert "`encoding`" in warning

    report = clonegraph.index(store, root, settings=JAPANESE)
    assert (report.warnings, report.files_with_errors) == ((), 0)
    assert report.analyzed_files == 4  # not those in UTF-8 or UTF-16
    # Another bundle reads the same bytes in another way.
    clonegraph.index(store, root, name="other", settings=Settings(encoding="cp1251", jobs=1))
    for _ in range(2):
        copies = clonegraph.find(store, "a.c::f", bundle="r").duplicates
        assert sorted(copy.path for copy in copies) == ["plain.c", "wide.c"]
        detail = clonegraph.chunk_detail(store, "A.java::title", bundle="r")
        assert detail.source == 'String title() { return "一覧表"; }'
        assert detail.chunk.hashes.lexical == chunks(JAVA, "java")[2].lexical
        clonegraph.rebuild(store)
    assert clonegraph.verify(store).intact


def test_a_check_obeys_the_setting_and_warns_without_it(store, tmp_path):
    clonegraph.index(store, write_tree(tmp_path / "r", {"plain.c": C % 1}), settings=JAPANESE)
    report = clonegraph.check_code(store, FILES["a.c"], language="c", settings=JAPANESE)
    assert [match.level for match in report.matches] == ["lexical"]
    report = clonegraph.check_code(store, FILES["a.c"], language="c")
    assert any("`encoding`" in warning for warning in report.warnings)


def test_a_scan_names_the_file_whose_encoding_it_guessed(tmp_path):
    root = write_tree(tmp_path, {"a.c": FILES["a.c"]})
    (warning,) = clonegraph.scan([root], settings=Settings(jobs=1)).warnings
    assert "a.c (" in warning and "`encoding`" in warning


@pytest.mark.parametrize("name", ["klingon", "utf-16", "rot13", "hex", "", "unicode_escape"])
def test_an_encoding_that_no_source_has_is_refused(name):
    with pytest.raises(InputError, match="encoding must name"):
        Settings(encoding=name)
