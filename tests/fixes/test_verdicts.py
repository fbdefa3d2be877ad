import pytest

from support.fixes import BEFORE, COOKIE, GUARD, GUARDED, states

BODY = BEFORE[BEFORE.index("    target =") : BEFORE.index("    return written")]
OLD_EXTRACT = """
def extract_member(archive, member, folder, verbose=False):
    if verbose:
        sys.stderr.write('%s...' % member.filename)
    target = posixpath.join(folder, member.filename)
    make_parents(target)
    source = archive.open(member)
    try:
        data = source.read()
        output = io.FileIO(target, 'w')
        output.write(data)
    finally:
        source.close()
"""


def renamed(text):
    for old, new in (("extract_member", "unpack"), ("target", "dest"), ("folder", "root")):
        text = text.replace(old, new)
    return text.replace('"', "'")


def test_copies_of_a_function_are_told_apart_by_the_added_lines(search):
    copies = {
        "same": BEFORE,
        "fixed": GUARDED,
        "renamed": renamed(BEFORE),
        "renamed and fixed": renamed(GUARDED),
        "much older": OLD_EXTRACT,
        "fixed elsewhere": BEFORE.replace("    log.debug", GUARD + "    log.debug"),
        "rewritten": BEFORE.replace(BODY, "    written = archive.extract(member, folder)\n"),
        "unrelated": "def extract_member(club):\n    return club.members.pop().name.title()\n",
    }
    (edit,) = search(BEFORE, GUARDED, copies)
    assert states(edit) == {
        **dict.fromkeys(("same", "renamed", "much older"), "unpatched"),
        **dict.fromkeys(("fixed", "renamed and fixed"), "patched"),
        **dict.fromkeys(("fixed elsewhere", "rewritten"), "unknown"),
    }
    evidence = {c.path: [(e.line, e.shows) for e in c.evidence] for c in edit.copies}
    assert evidence["same"] == [(12, "missing"), (13, "missing")]
    assert evidence["fixed"] == [(13, "new"), (14, "new")]
    assert [line.text for line in edit.added] == GUARD.splitlines()


def test_lines_pasted_into_another_function_are_found_as_a_block(search):
    filler = "".join(f"    step{n}(archive.part{n}, {n})\n" for n in range(60))
    (edit,) = search(BEFORE, GUARDED, {"a": f"def install(archive):\n{filler}{BODY}{filler}"})
    assert [(c.kind, c.symbol, c.state) for c in edit.copies] == [("block", "install", "unpatched")]


def test_a_constant_outside_any_function_is_an_edit(search):
    copies = {
        "same": BEFORE,
        "alone": "SECRET_HEADERS = frozenset(['Authorization'])\n",
        "fixed": COOKIE,
        "later": COOKIE.replace('"Authorization"]', '"Authorization", "Proxy-Authorization"]'),
        "reordered": BEFORE.replace('"Authorization"]', '"Authorization", "Cookie"]'),
        "never had it": BEFORE.replace('    SECRET_HEADERS = frozenset(["Authorization"])\n', ""),
    }
    (edit,) = search(BEFORE, COOKIE, copies)
    assert (edit.before.kind, edit.before.symbol, edit.before.begin_line) == (
        "block",
        "Redirects",
        22,
    )
    assert {path: state for path, state in states(edit).items() if state != "unknown"} == {
        **dict.fromkeys(("same", "alone"), "unpatched"),
        **dict.fromkeys(("fixed", "later"), "patched"),
    }
    assert states(edit)["reordered"] == "unknown"


@pytest.mark.parametrize(
    ("old", "new", "third"),
    [
        ("size > limit", "size >= limit", "size != limit"),
        ("size > 16", "size > 8", "size > 12"),
        ("size > OLD_LIMIT", "size > NEW_LIMIT", "size > OUR_LIMIT"),
        ("weak(size)", "strong(size)", "other(size)"),
        ("size + 1 << 2", "size + (1 << 2)", "size * 4"),
        ('match(name, "a.*")', 'match(name, "a[^/]*")', 'match(name, "a.?")'),
    ],
)
def test_a_third_version_of_a_tiny_change_is_neither(search, old, new, third):
    template = """int put_block(struct sink *out, char *name, int size) {
        if (%s) return fail(out, E_SIZE);
        memcpy(out->buffer, name, size);
        return flush_sink(out);
    }"""
    copies = {"old": template % old, "new": template % new, "third": template % third}
    (edit,) = search(copies["old"], copies["new"], copies, "c")
    assert states(edit) == {"old": "unpatched", "new": "patched", "third": "unknown"}


def test_half_a_fix_is_not_patched(search):
    after = GUARDED.replace("mode=0o755", "mode=0o755, follow_links=False")
    (edit,) = search(BEFORE, after, {"half": GUARDED})
    (copy,) = edit.copies
    assert (copy.state, {line.shows for line in copy.evidence}) == ("unknown", {"new", "missing"})


def test_a_removal_is_an_edit(search):
    (edit,) = search(GUARDED, BEFORE, {"with": GUARDED, "without": BEFORE})
    assert states(edit) == {"with": "unpatched", "without": "patched"}


def test_a_minified_copy_shows_only_the_part_of_its_line_that_matters(search):
    before = """function setPath(object, keys, value) {
      for (const key of keys.slice(0, -1)) {
        if (key === '__proto__') { return; }
        object = object[key] || Object.create(null);
      }
      object[keys.pop()] = value;
    }"""
    after = before.replace("'__proto__'", "'__proto__' || key === 'constructor'")
    mini = (
        "var z=["
        + "1," * 500
        + '1];function q(e,t,n){for(var r of t.slice(0,-1)){if(r==="__proto__"%s)'
        "return;e=e[r]||Object.create(null)}e[t.pop()]=n}"
    )
    copies = {"old": mini % "", "new": mini % '||r==="constructor"'}
    (edit,) = search(before, after, copies, "javascript")
    assert states(edit) == {"old": "unpatched", "new": "patched"}
    assert all("__proto__" in e.text and len(e.text) < 200 for c in edit.copies for e in c.evidence)


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        (
            "python",
            "def f(a):\n  return g('x', a)",
            'def f(a: int) -> str:\n  "Doc"\n  return (g(\n"x", a,\n))',
        ),
        (
            "python",
            "import a\nX = ['a']\nY = 1",
            'from b import a\nY = 1\nX = [\n  "a",\n]  # note',
        ),
        (
            "javascript",
            "function f(a) { if (a) return 'x' }",
            'function f(a) { if (a) { return "x"; } }',
        ),
        (
            "c",
            "int f(int a) { if (a) g(a); return (a); }",
            "int f(int a)\n{\nif (a) {\ng(a);\n}\nreturn a;\n}",
        ),
    ],
)
def test_formatting_is_no_edit(search, language, before, after):
    assert search(before, after, language=language) == []


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        (
            "python",
            "def f(a):\n  if a:\n    g()\n    h()\n  i()",
            "def f(a):\n  if a:\n    g()\n  h()\n  i()",
        ),
        ("python", "def f(a):\n  if a:\n    g()\n    h()", "def f(a):\n  if a:\n    g()\n  h()"),
        ("python", "X = ('ab')", "X = ('ab',)"),
        ("python", "X = 'a b'", "X = 'a  b'"),
        ("python", "X = '\\d\\n'", "X = r'\\d\\n'"),
        ("c", "void f(int a) { if (a) g(); h(); }", "void f(int a) { if (a) { g(); h(); } }"),
        ("c", "void f(int a) { if (a); g(); }", "void f(int a) { if (a) g(); }"),
        ("c", "#define TWICE(a) a * 2\n", "#define TWICE(a) (a) * 2\n"),
        ("c", "#define NEXT(a) a + 1\n", "#define NEXT(a) (a + 1)\n"),
    ],
)
def test_layout_and_brackets_with_meaning_are_edits(search, language, before, after):
    assert len(search(before, after, language=language)) == 1


def test_only_the_innermost_function_is_the_edit_and_a_new_helper_is_part_of_it(search):
    before = "def outer(a):\n  def inner(b):\n    return send(b)\n  return wrap(inner, a)\n"
    after = before.replace("send(b)", "send(clean(b))") + "def clean(c):\n  return c.strip()\n"
    assert [edit.before.symbol for edit in search(before, after)] == ["inner"]


def test_a_fix_that_only_adds_a_method_is_searched_by_its_place(search):
    method = "    def __reduce__(self):\n        raise TypeError('cannot pickle')\n\n"
    after = BEFORE.replace("    def follow", method + "    def follow")
    (edit,) = search(BEFORE, after, {"old": BEFORE, "new": after, "moved": BEFORE + "\n" + method})
    assert states(edit) == {"old": "unpatched", "new": "patched", "moved": "unknown"}


def test_a_later_form_of_the_fix_is_not_called_unpatched(search):
    template = """void keep(struct state *state, char *next) {
        int used;
        %s
            copy_bytes(state->head->extra + used, next);
        }
        state->length = 0;
    }"""
    test, used = "state->head && state->head->extra", "used = state->head->size - state->length"
    before = template % f"if ({test}) {{ {used};"
    after = template % f"{used}; if ({test} && used < state->head->room) {{"
    later = template % f"if ({test} && ({used}) < state->head->room) {{"
    (edit,) = search(before, after, {"old": before, "later": later}, "c")
    assert states(edit) == {"old": "unpatched", "later": "unknown"}


def test_the_same_lines_elsewhere_in_the_function_are_no_evidence(search):
    branch = "    if name[0] == %r:\n        end = slash(name, 2)\n        return min(end, 9)\n"
    before = "def prefix_length(name):\n" + branch % "~" + branch % "//" + "    return 0\n"
    after = "checked(".join(before.rsplit("min(", 1))
    (edit,) = search(before, after, {"old": before, "new": after})
    assert states(edit) == {"old": "unpatched", "new": "patched"}


def test_a_callback_that_became_a_loop_is_found(search):
    body = """
        var match = line.match(SETTING);
        var key = unescape(match[1]), value = JSON.parse(match[2].trim());
        %s
        if (Array.isArray(out[key])) out[key].push(value); else out[key] = value;
    """
    callback = "function decode(text, out) { text.split(EOL).forEach(function (line) {%s}); }"
    loop = "function decode(text, out) { for (const line of text.split(EOL)) {%s} }"
    guard = "if (key === '__proto__') return;"
    copies = {"old": loop % (body % ""), "new": loop % (body % guard)}
    (edit,) = search(callback % (body % ""), callback % (body % guard), copies, "javascript")
    assert states(edit) == {"old": "unpatched", "new": "patched"}
