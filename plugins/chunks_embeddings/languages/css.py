"""CSS, in the tokens of its syntax specification. A space counts unless it surely means nothing."""

from collections.abc import Iterator

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.languages._lexing import lex
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, SPACE, Token

_NAME = rb"(?:[-\w\x80-\xff]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++"
_TOKEN = rb"""
    (?P<LAYOUT> \s++ )
  | /\*.*?\*/
  | (?P<LITERAL>
        "(?:[^"\\\n]++|\\.)*+"?
      | '(?:[^'\\\n]++|\\.)*+'?
      | /\*.*
      | (?i:url)\((?!\s*+["']) (?:[^)\\]++|\\.)*+\)?  # unquoted, it may hold `/*` and `;`
      | [-+]?(?:\d*+\.\d++|\d++)(?:[eE][-+]?\d++)?(?:%|NAME)?
    )
  | (?P<VARIABLE> [@\#]NAME | NAME\(? )  # `and(` is a function, and `and (` is not
  | (?P<SYNTAX> [<>~|^$*]= | . )
""".replace(b"NAME", _NAME)

_ENDS = frozenset("{};")
_ALWAYS_TIGHT = frozenset({*_ENDS, ",", "=", "~=", "|=", "^=", "$=", "*=", ">"})
# `a :hover` is not `a:hover`, and `calc(1px + x)` needs both of its spaces.
_TIGHT_IN_SELECTORS = _ALWAYS_TIGHT | {"+", "~"}
_TIGHT_IN_VALUES = _ALWAYS_TIGHT | {":", "/", "*", "!", "<", "<=", ">="}
_RULES_WITHOUT_SELECTORS = frozenset({"@media", "@supports", "@container", "@import", "@charset"})


def tokenize_dialect(text: SourceText) -> Iterator[Token]:
    """The tokens of Less and SCSS, which add comments that end with their line."""
    return _tokens(rb"//[^\n]*+ |" + _TOKEN, text)


def _tokens(pattern: bytes, text: SourceText) -> Iterator[Token]:
    statement: list[Token] = []
    for token in lex(pattern, text.utf8):
        statement.append(token)
        if token[1] in _ENDS:
            yield from _with_spaces_that_count(statement)
            statement = []
    yield from _with_spaces_that_count(statement)


def _with_spaces_that_count(statement: list[Token]) -> Iterator[Token]:
    tight = _TIGHT_IN_SELECTORS if _may_hold_selector(statement) else _TIGHT_IN_VALUES
    previous, spaced = ";", False
    for token in statement:
        start, text, role = token
        if role == LAYOUT:
            spaced = True
            continue
        if spaced and not (
            previous in tight or text in tight or _opens(previous) or text in (")", "]")
        ):
            yield start, SPACE, LAYOUT
        yield token
        previous, spaced = text, False


def _opens(text: str) -> bool:
    """Whether nothing can be joined to a token's end: a bracket, or an at-rule's keyword."""
    return text in _RULES_WITHOUT_SELECTORS or (text[-1] in "([" and text[-2:-1] != "\\")


def _may_hold_selector(statement: list[Token]) -> bool:
    texts = [text for _, text, role in statement if role != LAYOUT]
    if texts and texts[0][0] == "@":
        return texts[0] not in _RULES_WITHOUT_SELECTORS or "selector(" in map(str.lower, texts)
    return texts[-1:] == ["{"]


LANGUAGE = Language(
    name="css", is_code=False, extensions=".css", tokenize=lambda text, _: _tokens(_TOKEN, text)
)
