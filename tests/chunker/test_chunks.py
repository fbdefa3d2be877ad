"""What is cut from a file: kinds, names, extents, roles and ignore comments."""

import codecs
import hashlib

import pytest

from clonegraph.model import Role
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker
from support.hashes import SAMPLES

CHUNKER = TreeSitterChunker()


def analyze(text, language):
    return CHUNKER.analyze(text.encode(), language)


def outline(text, language):
    _, *fragments = analyze(text, language).fragments
    return ", ".join(
        f"{it.kind} {it.parent_symbol + '.' if it.parent_symbol else ''}{it.symbol}"
        for it in fragments
    )


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "python",
            "class A:\n  def m(self):\n    def g(): pass\nasync def f(): pass",
            "class A, method A.m, function m.g, function f",
        ),
        (
            "javascript",
            "class A { m() {} k = () => 1 }\nconst f = () => 1, n = 2\no.g = function () {}\n"
            "run(function h() {}, () => 1, { p() {}, q: () => 1 })\nexport default function () {}",
            "class A, method A.m, method A.k, function f, function g, function h, method p, "
            "method q, function default",
        ),
        (
            "typescript",
            "interface I { m(): void }\nabstract class A { abstract n(): void; m() {} }\n"
            "function f(): void\nfunction f() {}\nenum E { X }",
            "class I, class A, method A.m, function f, class E",
        ),
        (
            "java",
            "class A { A() {} interface I { void n(); } void m() { R r = () -> {}; } }",
            "class A, method A.A, class A.I, method A.m, function m.r",
        ),
        (
            "c",
            "int p(void);\nstruct s { int a; };\ntypedef struct { int a; } t;\n"
            "int (*f(int a))(int) { struct s v; }",
            "class s, class t, function f",
        ),
        (
            "cpp",
            "class API A { ~A() {} A() = default; void n(); };\n"
            "template <class T> T &N::B<T>::m() { auto g = [] {}; }",
            "class A, method A.~A, method B.m, function m.g",
        ),
        (
            "csharp",
            "class A { int P { get; } int Q => 1; void M() { void L() {} } }",
            "class A, method A.Q, method A.M, function M.L",
        ),
        (
            "go",
            "package p\ntype T struct{}\ntype N int\nfunc (t *T[K]) m() { g := func() {} }",
            "class T, method T.m, function m.g",
        ),
        (
            "rust",
            "struct S { a: u8 }\ntrait T { fn n(); }\n"
            "impl<X> T for a::S<X> { fn m() { let g = || 1; } }",
            "class S, class T, class S, method S.m, function m.g",
        ),
        (
            "ruby",
            "module M\nclass N::A\ndef self.m; end\nend\nend\ndef f; end\ng = ->(a) { a }",
            "class M, class M.A, method A.m, function f, function g",
        ),
        (
            "php",
            "<?php interface I { function n(); } class A { function m() { $g = fn() => 1; } }",
            "class I, class A, method A.m, function m.$g",
        ),
        (
            "kotlin",
            "class A {\nconstructor() {}\nabstract fun n()\nfun m() {\nval g = { 1 }\n}\n}",
            "class A, method A.constructor, method A.m, function m.g",
        ),
        (
            "swift",
            "struct A {\ninit() {}\nvar p: Int { 1 }\nvar q = 1\nfunc m() {}\n}\nextension A {}",
            "class A, method A.init, method A.p, method A.m, class A",
        ),
        (
            "scala",
            "trait T { def n: Int }\nobject A { def m = { val g = (a: Int) => a } }",
            "class T, class A, method A.m, function m.g",
        ),
        ("bash", "f() { :; }\nfunction g { h() ( : ); }", "function f, function g, function g.h"),
    ],
)
def test_definitions_get_their_kind_name_and_parent(language, text, expected):
    assert outline(text, language) == expected


@pytest.mark.parametrize(
    ("language", "before", "chunk", "after"),
    [
        ("python", "# a\n", "@d\ndef f():\n    pass", "\n    # b\n"),
        ("javascript", "export ", "const f = () => 1;", " // a"),
        ("javascript", "export default ", "function f() {}", ""),
        ("typescript", "class A {\n", "@d()\n// a\n@e f() {}", "\n}"),
        ("java", "class A { /** a */ ", "@D void f() {}", " }"),
        ("cpp", "// a\n", "template <class T>\nvoid f() {}", ""),
        ("csharp", "class A { ", "[D] void f() {}", " }"),
        ("rust", "/// a\n", "#[d]\n/// b\n#[e]\npub fn f() {}", ""),
        ("ruby", "", "def f = <<~T\n  a\nT", "\ng\n"),
    ],
)
def test_decorations_are_inside_a_chunk_and_export_is_outside(language, before, chunk, after):
    found = analyze(before + chunk + after, language).fragments[-1]
    assert (found.begin_byte, found.end_byte) == (len(before), len(before + chunk))
    assert found.begin_line == before.count("\n") + 1
    assert found.end_line == (before + chunk).count("\n") + 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "cp1252"),
    ],
)
@pytest.mark.parametrize(
    ("language", "before", "chunk"),
    [
        ("python", "# café €\n", 'def f(é):\n    return f"""€\n{é}"""'),
        ("c", '// café €\n#define A "é" \\\n  1\n', 'char *f(void) {\n  return "é";\n}'),
    ],
)
def test_a_file_as_saved_hashes_as_the_clean_one(language, before, chunk, mark, encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    content = mark + saved(before + chunk + "\n")
    file, found = CHUNKER.analyze(content, language).fragments
    clean = analyze(before + chunk, language).fragments
    assert [(it.lexical, it.canonical, it.end_line) for it in (file, found)] == [
        (it.lexical, it.canonical, it.end_line) for it in clean
    ]
    assert (file.begin_byte, file.end_byte) == (0, len(content))
    assert content[found.begin_byte : found.end_byte] == saved(chunk)
    assert found.exact == hashlib.sha256(saved(chunk)).hexdigest()


@pytest.mark.parametrize("language", [*SAMPLES, "lua", "less", "vue", "markdown", "jupyter"])
@pytest.mark.parametrize("content", [b"", b"\n\n"])
def test_an_empty_file_is_one_chunk_with_no_tokens(language, content):
    (file,) = CHUNKER.analyze(content, language).fragments
    assert (file.kind, file.symbol, file.begin_line) == ("file", "<file>", 1)
    assert file.end_line == max(1, len(content))
    assert file.token_count == 0 or language == "php"  # where all text is output


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "def f(v: T): return v.m + g(k=None) * o.h('s t')"),
        ("typescript", "function f(v: T) { return v.m + g({k: null}) * o.h('s t') }"),
        ("java", 'class A { int f(T v) { return v.m + g(null) * o.h("s t"); } }'),
        ("csharp", 'class A { int f(T v) { return v.m + g(k: null) * o.h("s t"); } }'),
        ("cpp", 'int f(T v) { return v->m + g(true) * o.h("s t"); }'),
        ("go", 'package p\nfunc f(v T) { return v.m + g(nil) * o.h("s t") }'),
        ("rust", 'fn f(v: T) { v.m + g(true) * o.h("s t") }'),
        ("kotlin", 'fun f(v: T) = v.m + g(k = null) * o.h("s t")'),
        ("swift", 'func f(v: T) { return v.m + g(k: nil) * o.h("s t") }'),
        ("scala", 'def f(v: T) = v.m + g(k = null) * o.h("s t")'),
    ],
)
def test_tokens_have_the_same_roles_in_every_language(language, text):
    tokens = analyze(text, language).tokens
    roles = dict(zip(tokens.texts, map(Role, tokens.roles), strict=True))
    expected = {
        Role.NAME: ["f"],
        Role.VARIABLE: ["v", "o"],
        Role.TYPE: ["T", "int"],
        Role.MEMBER: ["m", "k"],
        Role.CALL: ["g", "h"],
        Role.OPERATOR: ["+", "*"],
        Role.SYNTAX: ["(", "return"],
        Role.LITERAL: ["'s t'", '"s t"', "None", "null", "nil", "true"],
    }
    wanted = {text: role for role, texts in expected.items() for text in texts if text in roles}
    assert {text: roles[text] for text in wanted} == wanted
    assert list(wanted.values()).count(Role.LITERAL) == 2


def test_layout_is_a_token_but_is_not_counted():
    analysis = analyze("def f():\n    a\n    b\n", "python")
    function = analysis.fragments[1]
    assert function.token_count == 7
    assert analysis.tokens.roles[function.first_token : function.end_token].count(Role.LAYOUT) == 2


@pytest.mark.parametrize(
    ("language", "text", "ignored"),
    [
        ("python", "# clonegraph: ignore\n@d\nclass a:\n  def b(): 1\ndef c(): 1", "a b"),
        ("python", "class a:\n  def b():  # clonegraph: ignore\n    1\n  def c(): 1", "b"),
        ("python", "def a():\n  1  # clonegraph: ignore\ndef b(): 1", "a"),
        ("python", "def a():\n  1\n  # clonegraph: ignore\n\ndef b(): 1", "a"),
        ("python", "class a:\n  # clonegraph: ignore\n  def b(): 1\n  def c(): 1", "b"),
        ("python", "# clonegraph: ignore\n\ndef a(): 1", ""),
        ("python", "def a(): '# clonegraph: ignore'", ""),
        ("python", "def a(): 1\n# clonegraph: ignore-file", "<file> a"),
        ("python", "# clonegraph: ignored\ndef a(): 1", ""),
        (
            "javascript",
            "// clonegraph: ignore\n/** A. */\nexport const a = () => 1\nb = () => 1",
            "a",
        ),
        ("javascript", "// clonegraph: ignore\nlet n\nfunction a() {}", ""),
        ("javascript", "function a() { /* clonegraph: ignore */ }\nfunction b() {}", "a"),
        ("rust", "// clonegraph: ignore\n#[d]\nfn a() {}\nfn b() {}", "a"),
        ("rust", "#[d]\n// clonegraph: ignore\nfn a() {}\nfn b() {}", "a"),
    ],
)
def test_an_ignore_comment_marks_what_it_stands_above_or_in(language, text, ignored):
    fragments = analyze(text, language).fragments
    assert [it.symbol for it in fragments if it.ignored] == ignored.split()


def test_a_syntax_error_costs_only_the_chunks_that_hold_it():
    analysis = analyze("function a() { return 1 }\nfunction b() { let = = ; }", "javascript")
    assert [(it.symbol, it.has_errors, it.canonical is None) for it in analysis.fragments] == [
        ("<file>", True, True),
        ("a", False, False),
        ("b", True, True),
    ]
    assert analysis.missing_canonical == 1


def test_the_hashed_texts_are_readable_and_are_what_was_hashed():
    content = b'function f(a) {\n  g(a, "b c")\n  return f\n}'
    forms = CHUNKER.normal_forms(content, "javascript")[1]
    assert forms.lexical == 'function f ( a ) { g ( a , "b\\ c" ) \n return f }'
    assert forms.canonical == 'function \\0 ( \\1 ) { g ( \\1 , "b\\ c" ) \n return \\0 }'
    function = CHUNKER.analyze(content, "javascript").fragments[1]
    assert hashlib.sha256(forms.lexical.encode()).hexdigest() == function.lexical
    assert hashlib.sha256(forms.canonical.encode()).hexdigest() == function.canonical


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        (
            "function f(a) {\n  const b = `${a}`\n  return { b, c: f(a) }\n}",
            "javascript typescript tsx",
        ),
        ("int f(struct s *a) {\n#if X\n  return NULL;\n#endif\n  return f(a->b); }", "c cpp"),
    ],
)
def test_the_language_is_no_part_of_a_hash(text, languages):
    functions = [analyze(text, language).fragments[1] for language in languages.split()]
    assert len({(it.lexical, it.canonical) for it in functions}) == 1


def test_a_file_ignores_its_functions_locals_but_not_their_names():
    def file_hash(name, local):
        return analyze(f"function {name}({local}) {{}}", "javascript").fragments[0].canonical

    assert file_hash("f", "a") == file_hash("f", "b") != file_hash("g", "a")


@pytest.mark.parametrize(
    ("language", "a", "b"),
    [
        ("python", "x = $\nif a ? b:\n    g()\nh()", "x = $\nif a ? b:\n    g()\n    h()"),
        ("javascript", 'x = "a" ) `b c', 'x = "a" ) `b  c'),
    ],
)
def test_layout_that_may_matter_counts_inside_a_syntax_error(language, a, b):
    files = [analyze(text, language).fragments[0] for text in (a, b)]
    assert all(file.has_errors for file in files)
    assert files[0].lexical != files[1].lexical


@pytest.mark.parametrize(
    ("language", "text"), [("ruby", "a\n__END__\nb"), ("php", "<?php a() ?>b")]
)
def test_a_final_newline_is_no_difference_after_raw_text(language, text):
    assert len({analyze(text + end, language).fragments[0].lexical for end in ("", "\n")}) == 1


def test_a_python_lambda_bound_to_a_name_is_a_function():
    text = b"f = lambda x: x * x\ng = lambda y: y * y\na = b = lambda: 1\nsort(key=lambda z: z)\n"
    _, f, g = TreeSitterChunker().analyze(text, "python").fragments
    assert (f.kind, f.symbol, g.symbol) == ("function", "f", "g")
    assert f.canonical == g.canonical is not None


@pytest.mark.parametrize(
    "value",
    [
        "(() => 1)",
        "(/* c */ async () => 1) as T",
        "function () {} satisfies T",
        "(function g() {})",
    ],
)
def test_parentheses_and_types_do_not_hide_a_bound_function(value):
    code = f"const f = {value};".encode()
    _, function = CHUNKER.analyze(code, "typescript").fragments
    assert (function.kind, function.symbol, function.end_byte) == ("function", "f", len(code))


def test_a_comment_that_quotes_the_ignore_marker_ignores_nothing():
    text = "# Write `clonegraph: ignore` above it.\ndef f(): pass\n"
    assert not analyze(text, "python").fragments[1].ignored
    assert analyze(text.replace("`", ""), "python").fragments[1].ignored


@pytest.mark.parametrize(
    ("language", "text"),
    [("javascript", 'const f = (a) => a + "{}";'), ("c", 'char *f() {{ return "{}"; }}')],
)
def test_a_nul_in_a_string_is_no_error_and_counts(language, text):
    one, other = (analyze(text.format(control), language).fragments[1] for control in "\0\1")
    assert (one.symbol, one.has_errors) == ("f", False)
    assert one.canonical != other.canonical
