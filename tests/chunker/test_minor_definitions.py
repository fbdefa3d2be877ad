"""Callbacks, blocks, accessors, initialisers and macros are chunks, named after their code."""

import re

import pytest

from support.hashes import CHUNKER, chunks

# An expression of over 40 tokens in every language, which uses the variable `v`.
SUM = "g(v) + " + " + ".join(f"h({n})" for n in range(9))
# Keeps a callback from being nearly all of the function around it.
OTHER = "k(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)"

# fmt: off
FORMS = {
    "python": [
        ("rows.sort(key=lambda v: SUM)", "key"),
        ("f: T = lambda v: SUM", "f"),
        ("run(lambda v:\n  SUM)", "run()"),
        ('table = {"fee": lambda v: SUM}', "table.fee"),
    ],
    "javascript": [
        ('app.get("/fee", auth, async (v) => { SUM })', 'app.get("/fee")'),
        ('it.each([[1]])("adds %i", function (v) { SUM })', 'it.each("adds %i")'),
        ("export const Fee = React.memo(forwardRef((v) => SUM))", "Fee"),
        ("const total = rows.map((v) => SUM)", "total"),
        ("const total = rows\n  .map((v) => SUM)\n  .join()", "rows.map()"),
        ("new Promise((v) => { SUM })", "Promise()"),
        ("export default (v) => SUM", "default"),
        ("(function (v) { SUM })()", "<anonymous>"),
        ("<a onClick={(v) => SUM} />", "onClick"),
        ("class A { save = debounce((v) => SUM) }", "A, save"),
        ("class A { static { let v; SUM } }", "A, <static>"),
        ("function f() { OTHER; return (v) => SUM }", "f, <return>"),
        ("const f = (a) => (v) => SUM", "f"),
        ("function f() { return new Promise((v) => SUM + SUM) }", "f"),
        ("(function () { function f(v) { SUM } })()", "f"),
        ("run((v) => g(v))", ""),
    ],
    "typescript": [
        ("const f: A<B, C<D, E>, F[], G | H, I> = (v) => SUM", "f"),
        ("on<A, B>(Events.Click, (v: V) => SUM)", "on(Events.Click)"),
    ],
    "tsx": [("const Fee = React.forwardRef<A, B<C>>((v, r) => <a b={SUM} />)", "Fee")],
    "java": [
        ('class A { void f() { OTHER; app.get("/fee", v -> SUM); } }', 'A, f, app.get("/fee")'),
        ("class A { F f = wrap(v -> SUM); }", "A, f"),
        ("class A { static { int v = 1; a = SUM; } }", "A, <static>"),
        ("class A { { int v = 1; a = SUM; } }", "A, <initializer>"),
    ],
    "c": [
        ("#define FEE(v) \\\n  (SUM)\n", "FEE"),
        ("TEST_IMPL(fee) { SUM; }", "TEST_IMPL(fee)"),
        ("DEFINE2(fee, struct a *, b, int, c)\n{ int v; SUM; }", "DEFINE2(fee)"),
        ("void f() { EACH(a, b) { int v; SUM; } }", "f"),
        ("#define TABLE SUM\n", ""),
    ],
    "cpp": [
        ('TEST_CASE("a  fee", "[b]"){ int v; SUM; }', 'TEST_CASE("a  fee")'),
        ('TEST_CASE("a") { SECTION("b") { int v; SUM; } }', 'TEST_CASE("a"), SECTION("b")'),
        ("void f() { OTHER; std::sort(a, b, [](int v) { return SUM; }); }", "f, std::sort()"),
        ("TEST(a, b) { int v; SUM; }", "TEST"),
    ],
    "csharp": [
        ('app.MapPost("/fee", (int v) => SUM);', 'app.MapPost("/fee")'),
        ("a.Click += delegate(int v) { b = SUM; };", "Click"),
        ("class A { Lazy<int> Fee { get; } = new(v => SUM); }", "A, Fee"),
        ("class A { event H Paid { add { var v = 1; a = SUM; } remove { } } }", "A, Paid"),
    ],
    "go": [
        ("var cmd = &C{Run: func(v int) { SUM }}", "cmd.Run"),
        ('func f() { t.Run("a", func(v T) { SUM }) }', 'f, t.Run("a")'),
        ("func f() { OTHER; defer func(v T) { SUM }(1) }", "f, <defer>"),
        ("func f() { OTHER; s.handle = func(v T) { SUM } }", "f, handle"),
    ],
    "rust": [
        ("static FEES: Lazy<u8> = Lazy::new(|v| SUM);", "FEES"),
        ("fn f() { OTHER; tokio::spawn(async move { let v = 1; SUM }); }", "f, tokio::spawn()"),
        ("const FEE: u8 = { let v = 1; SUM };", "FEE"),
        ("macro_rules! fee { ($a:expr) => { SUM }; }", "fee"),
        ("proptest! {\n  fn fee() { SUM }\n}", "proptest!(fee)"),
    ],
    "ruby": [
        ('it "charges", slow: true do |v|\n  SUM\nend', 'it("charges")'),
        ("define_method(:fee) { |v| SUM }", "define_method(:fee)"),
        ("scope :late, ->(v) { SUM }", "scope(:late)"),
        ("rows.each do |v|\n  SUM\nend", "rows.each()"),
        ("Fee = Class.new do |v|\n  SUM\nend", "Fee"),
        ("f = lambda { |v| SUM }", "f"),
    ],
    "php": [
        ("<?php Route::get('/fee', function ($v) { SUM; });", "Route::get('/fee')"),
        ("<?php return ['fee' => fn($v) => SUM];", "fee"),
        ("<?php class A { public int $fee { set($v) { SUM; } } }", "A, $fee.set"),
    ],
    "kotlin": [
        ('tasks.register("fee") { v -> SUM }', 'tasks.register("fee")'),
        ('"a fee" should { v -> SUM }', '"a fee" should'),
        ("val fee: Int by lazy { val v = 1; SUM }", "fee"),
        ("Button(onClick = { v -> SUM })", "onClick"),
        ("val A.fee: Int\n  get() { val v = 1; return SUM }", "fee.get"),
        ("class A {\n  init { val v = 1; SUM }\n}", "A, init"),
        ("fun f() = runTest { SUM + SUM }", "f"),
    ],
    "swift": [
        ('app.get("fee") { v in SUM }', 'app.get("fee")'),
        ("load(a, done: { v in SUM })", "done"),
        ("load { a } failure: { v in SUM }", "failure"),
        ("class A {\n  lazy var fee: Int = { let v = 1; return SUM }()\n}", "A, fee"),
        ("var rows = 0 {\n  didSet { let v = 1; SUM }\n}", "rows.didSet"),
    ],
    "scala": [
        ('test("fee") { val v = 1; SUM }', 'test("fee")'),
        ('"a fee" should "add" in { val v = 1; SUM }', '"a fee" should "add" in'),
        ('test("fee"):\n  val v = 1\n  SUM', 'test("fee")'),
        ("rows.map { v => SUM }", "rows.map()"),
        ("rows.map(v => SUM)", "rows.map()"),
        ("rows.collect { case Some(v) => SUM }", "rows.collect()"),
        ("object A { lazy val fee = { val v = 1; SUM } }", "A, fee"),
        ("def f = { if (a) { SUM } else { SUM } }", "f"),
    ],
}
# fmt: on
CASES = [(language, *form) for language, forms in FORMS.items() for form in forms]


def written(language, form, body=SUM):
    body = body.replace("(v)", "($v)") if language == "php" else body
    return form.replace("SUM", body).replace("OTHER", OTHER) + "\n"


@pytest.mark.parametrize(("language", "form", "symbols"), CASES)
def test_a_body_of_some_size_is_a_named_and_hashed_chunk(language, form, symbols):
    text = written(language, form)
    file, *found = chunks(text, language)
    assert ", ".join(it.symbol for it in found) == symbols
    assert not file.has_errors
    if not found:
        return
    body = found[-1]
    assert body.kind in ("function", "method")
    assert body.canonical
    renamed = chunks(re.sub(r"\bv\b", "w", text), language)[-1]
    if re.search(r"\bv\b", form):
        assert renamed.lexical != body.lexical
        assert renamed.canonical == body.canonical
    else:  # `v` is bound elsewhere, so its name counts
        assert renamed.canonical != body.canonical
    assert chunks(text.replace("g(", "j("), language)[-1].canonical != body.canonical
    alone = CHUNKER.analyze_snippet(text[body.begin_byte : body.end_byte].encode(), language)
    assert (alone.fragments[0].lexical, alone.fragments[0].has_errors) == (body.lexical, False)
    if ":\n" not in form or language != "scala":  # without its colon, that is loose statements
        assert alone.fragments[1].lexical == body.lexical


def test_a_block_that_holds_others_hashes_alone_as_in_its_file():
    text = written("ruby", 'describe "a" do\n  it "b" do\n    SUM\n  end\nend')
    block = chunks(text, "ruby")[1]
    alone = CHUNKER.analyze_snippet(text[block.begin_byte :].encode(), "ruby").fragments
    assert [(it.parent_symbol, it.symbol) for it in alone[1:]] == [
        (None, "<anonymous>"),
        ("<anonymous>", 'it("b")'),
    ]
    assert alone[1].lexical == block.lexical


def test_a_callback_is_the_parent_of_callbacks_only():
    text = written(
        "javascript", 'function f() { OTHER; a("b", () => { function c() {}; d("e", v => SUM) }) }'
    )
    assert [(it.parent_symbol, it.symbol) for it in chunks(text, "javascript")[1:]] == [
        (None, "f"),
        ("f", 'a("b")'),
        ("f", "c"),
        ('a("b")', 'd("e")'),
    ]
    text = written("ruby", "class A\nincluded do\ndef m(v) = SUM\nend\nend")
    *_, method = chunks(text, "ruby")
    assert (method.kind, method.parent_symbol) == ("method", "A")


def test_a_variable_from_outside_a_callback_keeps_its_name():
    a, b = (
        chunks(written("ruby", f"{name} = 0\nrows.each {{ |v| {name} = SUM }}"), "ruby")[-1]
        for name in "ab"
    )
    assert a.symbol == "rows.each()"
    assert a.canonical != b.canonical


def test_a_ruby_block_includes_its_heredoc():
    a, b = (chunks(written("ruby", f"it {{ SUM + <<A }}\n{text}\nA"), "ruby")[-1] for text in "ab")
    assert a.symbol == "it()"
    assert a.lexical != b.lexical


def test_an_ignore_marker_in_a_callback_still_covers_the_function_around_it():
    callback = 'a("b", v => { // clonegraph: ignore\nSUM })'
    text = written("javascript", f'function f() {{ {callback} }}\n{callback}\nc("d", v => SUM)')
    assert [it.ignored for it in chunks(text, "javascript")] == [False, True, True, True, False]


def test_callbacks_may_nest_to_any_depth():
    text = written("javascript", 'a("b", () => ' * 150 + "SUM" + ")" * 150)
    assert 1 < len(chunks(text, "javascript")) < 150
