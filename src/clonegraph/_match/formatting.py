"""A chunk's tokens without what a formatter changes, for the reported score and the differences.

    const f = x => { g('a',) }        const f = (x) => { g("a"); };

Both become `const f = x => { g("a") }`. Hashes, and the decision whether two chunks match, never
read this.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from clonegraph._core.alphabet import BLINDED, character, pattern, verbatim
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.tokens import TokenSpan
from clonegraph._match.brackets import opener, outer_tokens, with_plain_brackets
from clonegraph._match.parentheses import redundant_parentheses
from clonegraph.model import Role

# A token's index, and the text and role that take its place, or None if it is dropped.
_Edit = tuple[int, tuple[str, Role] | None]
_Rule = Callable[[str, Sequence[str]], Iterator[_Edit]]

INDENT, DEDENT = (character(mark, Role.LAYOUT) for mark in "\v\f")
_NEWLINE, _NEWLINE_TEXT, _SEMICOLON_TEXT = character("\n", Role.LAYOUT), *map(verbatim, "\n;")
_LITERAL, _VARIABLE = BLINDED[Role.LITERAL], BLINDED[Role.VARIABLE]
_NAME = BLINDED[Role.NAME]  # which a string is too, if it is the key of a function
_ARROW, _NEW = character("=>", Role.OPERATOR), character("new", Role.SYNTAX)
_LESS, _GREATER, _BAR = (character(text, Role.OPERATOR) for text in "<>|")
_TAG_ENDS = _GREATER + character("/>", Role.OPERATOR)
_TAG_STARTS = _LESS + character("</", Role.OPERATOR)
_NEXT_CLAUSE = "".join(character(word, Role.SYNTAX) for word in ("else", "case", "default"))

_OWNERS = pattern(Role.VARIABLE, Role.MEMBER)
_ANY_LITERAL = re.compile(_LITERAL)
_TRAILING_COMMA = re.compile(rf"(?<![,\[(]),(?=[)\]}}{_GREATER}])")
_SPARE_ENDS = re.compile(rf";+(?=[}}{DEDENT}{_NEXT_CLAUSE}]|$)|(?<=[{{;]);+")
_BARE_LITERALS = re.compile(rf"(?:^|(?<=[;{INDENT}])){_LITERAL}+(?:;|(?={DEDENT})|$)")
_F_STRING_ENDS = re.compile(rf"(?<!\}})({_LITERAL})\{{|(?<=\}})({_LITERAL})(?!\{{)")
_QUOTED_KEY = re.compile(rf"(?<![^{{,;])[{_LITERAL}{_NAME}](?=:)")
_JSX_TEXT = re.compile(
    rf"(?<=[{_TAG_ENDS}}}])(?:{_LITERAL}|\{{{_LITERAL}\}})+(?=[{_TAG_STARTS}{{])"
)
# The parentheses of `(x) =>` and of `new Date()`, and the first bar of `type T = | A | B`.
# Patterns with wide classes of characters cost milliseconds, so they are compiled on first use.
_OPTIONAL_MARKS = (
    rf"(\(){_VARIABLE},?(\)){_ARROW}"
    rf"|{_NEW}(?:[{_OWNERS}]\.)*[{pattern(Role.CALL)}](\()(\))(?![.(\[])"
    rf"|[=:(\[,{_LESS}{_ARROW}]({_BAR})"
)
_TYPE_MEMBER = rf"(?<=[^;{{]);(?=[{pattern(Role.MEMBER)}]{character('?', Role.OPERATOR)}?:)"
_OPERAND_END = rf"[)\]{pattern(Role.VARIABLE, Role.NAME, Role.CALL, Role.MEMBER, Role.TYPE)}]"
_STRING = re.compile(r"""([A-Za-z]{0,2})('''|\"\"\"|'|")(.*)\2""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(['"])|(\\.)""", re.DOTALL)
_DECIMAL = re.compile(r"(?!0\d)(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


@dataclass(frozen=True, slots=True)
class Unformatted:
    """In `span`, a newline that ends a statement is a semicolon."""

    span: TokenSpan
    edits: Mapping[int, tuple[str, Role] | None]
    dropped: Sequence[int]  # in order, counted in the chunk's own tokens
    gaps: Sequence[int]  # the same places, counted in `span`

    def original(self, index: int) -> int:
        """Which of the chunk's tokens this one of `span` is."""
        return index + bisect_right(self.gaps, index)

    def positions(self, originals: list[int]) -> list[int]:
        """Where these of the chunk's tokens are in `span`."""
        dropped = self.dropped
        return [at - bisect_left(dropped, at) for at in originals] if dropped else originals


def unformatted(chunk: ChunkRef) -> Unformatted:
    return chunk.span.cached(_unformatted, chunk)


def texts_of(chunk: ChunkRef) -> list[str]:
    return chunk.file.analysis.tokens.texts(chunk.fragment.first_token, chunk.fragment.end_token)


def unformatted_texts(chunk: ChunkRef) -> list[str]:
    """The texts that `span.verbatim` has hashes of, and that may therefore differ unseen."""
    edits = unformatted(chunk).edits
    kept = (edits.get(index, (text,)) for index, text in enumerate(texts_of(chunk)))
    return [";" if token[0] == "\n" else token[0] for token in kept if token]


def is_reformatted(old: ChunkRef, new: ChunkRef) -> bool:
    """Whether the tokens differ, but only as a formatter changes them. None rewords docstrings."""
    return (
        old.fragment.lexical != new.fragment.lexical
        and all(chunk.file.analysis.is_code for chunk in (old, new))
        and unformatted(old).span.verbatim == unformatted(new).span.verbatim
        and unformatted_texts(old) == unformatted_texts(new)
        and _docstring_words(old) == _docstring_words(new)
    )


def without_quotes(symbol: str) -> str:
    """A callback's name holds a string, as in `app.get("/fee")`, whose quotes are formatting."""
    return re.sub(r"""['"\\]""", "", symbol)


def _docstring_words(chunk: ChunkRef) -> list[str]:
    texts = texts_of(chunk)
    strings = (_STRING.fullmatch(texts[index]) for index in unformatted(chunk).dropped)
    return [word for string in strings if string for word in string[3].split()]


def _unformatted(span: TokenSpan, chunk: ChunkRef) -> Unformatted:
    blinded = with_plain_brackets(span.blinded).replace(_NEWLINE, ";")
    hashed = span.verbatim.replace(_NEWLINE_TEXT, _SEMICOLON_TEXT)
    if rules := _RULES.get(chunk.language):
        texts = texts_of(chunk)
        edits = dict(edit for rule in rules for edit in rule(blinded, texts))
    else:
        edits = dict(_trailing_commas(blinded, ()))
    dropped = sorted(index for index, token in edits.items() if token is None)
    if edits:
        characters, hashes = list(blinded), list(hashed)
        for index, token in edits.items():
            characters[index], hashes[index] = _characters(*token) if token else ("", "")
        blinded, hashed = "".join(characters), "".join(hashes)
    elif blinded == span.blinded:
        return Unformatted(span, edits, (), ())
    gaps = [index - before for before, index in enumerate(dropped)]
    return Unformatted(TokenSpan(span.family, blinded, hashed), edits, dropped, gaps)


@lru_cache(maxsize=4096)
def _characters(text: str, role: Role) -> tuple[str, str]:
    return character(text, role), verbatim(text)


def _trailing_commas(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    return ((comma.start(), None) for comma in _TRAILING_COMMA.finditer(blinded))


def _trailing_commas_outside_tuples(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    """The commas of `(a,)` and `table[a,]` make a tuple. Those of `f(a,)` and `[a,]` do not."""
    for comma, _ in _trailing_commas(blinded, texts):
        if blinded[comma + 1] in ")]":
            first = opener(blinded, comma + 1)
            is_applied = first > 0 and re.match(_OPERAND_END, blinded[first - 1]) is not None
            if is_applied == (blinded[comma + 1] == "]") and not any(
                blinded[at] == "," for at in outer_tokens(blinded, first + 1, comma)
            ):
                continue
        yield comma, None


def _semicolons(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    """One mark stays between two statements."""
    for run in _SPARE_ENDS.finditer(blinded):
        first, end = run.span()
        if run[0] != ";" or blinded[first - 1] != ";" or "\n" in texts[first - 1 : end]:
            yield from ((index, None) for index in range(first, end))  # but not in `for (;;)`


def _docstrings(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    for bare in _BARE_LITERALS.finditer(blinded):
        first, end = bare.span()
        if _STRING.fullmatch(texts[first]):
            is_last = first > 0 and blinded[first - 1] == ";" and blinded[end - 1] != ";"
            yield from ((index, None) for index in range(first - is_last, end))


def _literals(respell: Callable[[str], str]) -> _Rule:
    cached = lru_cache(maxsize=4096)(respell)

    def rule(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
        for literal in _ANY_LITERAL.finditer(blinded):
            text = texts[literal.start()]
            if (usual := cached(text)) != text:
                yield literal.start(), (usual, Role.LITERAL)

    return rule


def _double_quoted(text: str) -> str:
    if not (string := _STRING.fullmatch(text)):
        return text
    prefix, content = string[1].lower(), string[3]
    if "r" not in prefix:
        content = _ESCAPE.sub(lambda escape: escape[1] or escape[2], content)
    return f'{prefix}"{content}"'


def _double_quoted_if_plain(text: str) -> str:
    """For languages in which only double quotes interpolate and escape."""
    return text if re.search(r"[\\$#]", text) else _double_quoted(text)


def _javascript_literal(text: str) -> str:
    if _DECIMAL.fullmatch(text.lower()) and not text.isdigit():
        return repr(float(text)).removesuffix(".0")
    return text.lower() if text[:1].isdigit() else _double_quoted(text)


def _f_string_quotes(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    for piece in _F_STRING_ENDS.finditer(blinded):
        quote = r"^(\w\w?)(?:'''|')" if piece[1] else r"()(?:'''|')\Z"
        yield piece.start(), (re.sub(quote, r'\1"', texts[piece.start()]), Role.LITERAL)


def _javascript_marks(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    yield from ((index, None) for index in redundant_parentheses(blinded, texts))
    for marks in re.finditer(_OPTIONAL_MARKS, blinded):
        yield from ((marks.start(n), None) for n, mark in enumerate(marks.groups(), 1) if mark)
    for semicolon in re.finditer(_TYPE_MEMBER, blinded):  # a type's members take either mark
        yield semicolon.start(), (",", Role.SYNTAX)
    for key in _QUOTED_KEY.finditer(blinded):
        string = _STRING.fullmatch(texts[key.start()])
        if string and string[3].replace("$", "_").isidentifier():
            yield key.start(), (string[3], Role.NAME if key[0] == _NAME else Role.MEMBER)
        elif string and key[0] == _NAME:
            yield key.start(), (_double_quoted(string[0]), Role.NAME)


def _jsx_text(blinded: str, texts: Sequence[str]) -> Iterator[_Edit]:
    """Text between tags is wrapped anew, with `{" "}` for a space at the end of a line."""
    for run in _JSX_TEXT.finditer(blinded):
        first, end = run.span()
        pieces = (text for text in texts[first:end] if text not in ("{", "}", '" "', "' '"))
        words = " ".join(" ".join(map(_double_quoted, pieces)).split())
        yield first, (words, Role.LITERAL) if words else None
        yield from ((index, None) for index in range(first + 1, end))


_JAVASCRIPT = (
    _trailing_commas,
    _semicolons,
    _literals(_javascript_literal),
    _javascript_marks,
    _jsx_text,
)
_PLAIN_QUOTES = _literals(_double_quoted_if_plain)
# A later rule's edit of a token replaces an earlier one's.
_RULES: Mapping[str, tuple[_Rule, ...]] = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), _JAVASCRIPT),
    **dict.fromkeys(("go", "kotlin", "scala", "swift"), (_trailing_commas, _semicolons)),
    "python": (
        _trailing_commas_outside_tuples,
        _semicolons,
        _literals(_double_quoted),
        _f_string_quotes,
        _docstrings,
    ),
    "ruby": (_trailing_commas, _semicolons, _PLAIN_QUOTES),
    "php": (_trailing_commas, _PLAIN_QUOTES),
    "rust": (_trailing_commas_outside_tuples,),
    "bash": (_semicolons,),
}
