"""XML, and XSD and the other formats written in it.

Indentation between elements is layout. All other text is kept exactly, as is the white space in an
element that has text of its own or that `xml:space="preserve"` covers.
"""

from dataclasses import dataclass, field

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.language import Language
from clonegraph.plugins.chunks_embeddings.languages._lexing import compiled, lex
from clonegraph.plugins.chunks_embeddings.stream import LAYOUT, LITERAL, STATEMENT_END, Token

# What is not well formed is text, and so kept as it is.
_PART = rb"""
    (?P<tag> </?[\w:\x80-\xff] (?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+ > )
  | (?P<comment> <!--.*?--> )
  | (?P<declaration> (?:<\?xml\s|<![A-Z]) (?:[^<>\["']++|"[^"]*+"?|'[^']*+'?)*+ [>\[]? )
  | (?P<instruction> <\?.*?(?:\?>|\Z) )
  | (?P<text> <!\[CDATA\[.*?(?:\]\]>|\Z) | <!--.* | <?[^<]*+ )
"""
_MARKUP = rb"""
    (?P<LITERAL> "[^"]*+"? | '[^']*+'? )
  | (?P<MEMBER> [^\s<>"'=/?(),|\[]++ )
  | (?P<SYNTAX> <[/?]? | [/?]?> | \S )
"""
_BLANK = " \t\n"
_PREFORMATTED = frozenset({"xsl:text", "pre", "textarea"})


@dataclass(slots=True)
class _Element:
    preserves_space: bool
    has_text: bool = False
    has_children: bool = False
    # Tokens that are indentation, unless the element turns out to have text.
    indentation: list[int] = field(default_factory=list)


class _Reader:
    def __init__(self) -> None:
        self._tokens: list[Token | None] = []
        self._open: list[_Element] = []

    def read(self, source: bytes) -> list[Token]:
        pieces: list[bytes] = []  # of one text, which comments may interrupt
        start, commented = 0, False
        for part in compiled(_PART).finditer(source):
            kind = part.lastgroup
            if kind == "text" and not self._open:
                self._outside(part.start(), part[0].decode())
            elif kind == "text":
                start = start if pieces else part.start()
                pieces.append(part[0])
            elif kind == "comment":
                commented = True
            else:
                if pieces:
                    self._text(start, b"".join(pieces).decode(), part[0][:2] == b"</", commented)
                pieces, commented = [], False
                if kind == "instruction":
                    self._tokens.append((part.start(), part[0].decode(), LITERAL))
                else:
                    self._markup(list(lex(_MARKUP, source, *part.span())), kind == "tag")
        if unclosed := b"".join(pieces).decode().rstrip(_BLANK):
            self._tokens.append((start, unclosed, LITERAL))
        return [token for token in self._tokens if token]

    def _outside(self, start: int, text: str) -> None:
        if words := text.strip(_BLANK):
            self._tokens.append((start + text.index(words), words, LITERAL))

    def _text(self, start: int, text: str, closes: bool, commented: bool) -> None:
        element = self._open[-1]
        if text.strip(_BLANK):
            element.has_text = True
        elif "\n" in text and not element.preserves_space:
            if element.has_children or not closes:
                element.indentation.append(len(self._tokens))
            elif commented or text.rfind("\n") == 0:
                # An empty element's end tag has its own line: only the indentation is layout.
                self._tokens.append((start, STATEMENT_END, LAYOUT))
                return
        self._tokens.append((start, text, LITERAL))

    def _markup(self, tokens: list[Token], is_tag: bool) -> None:
        self._tokens += tokens
        if not is_tag:
            return
        parent = self._open[-1] if self._open else None
        if tokens[0][1] == "</":
            if parent and not self._open.pop().has_text:
                for index in parent.indentation:
                    self._tokens[index] = None
            return
        if parent:
            parent.has_children = True
        if tokens[-1][1] == ">":
            self._open.append(_Element(_preserves_space(tokens, parent)))


def _preserves_space(tag: list[Token], parent: _Element | None) -> bool:
    texts = [text for _, text, _ in tag]
    if "xml:space" in texts[:-3]:
        return texts[texts.index("xml:space") + 2][1:-1] != "default"
    return texts[1] in _PREFORMATTED or (parent is not None and parent.preserves_space)


def _tokenize(text: SourceText, _: object) -> list[Token]:
    return _Reader().read(text.utf8)


def _is_qt_translation(extension: str, content: bytes) -> bool:
    head = SourceText(content[:64]).text if extension == ".ts" else ""
    return head.lstrip().startswith(("<?xml", "<!DOCTYPE TS", "<TS "))


LANGUAGE = Language(
    name="xml",
    is_code=False,
    extensions=".xml .xsd .wsdl .dtd .rng .sch .svg .xhtml .rdf .owl .rss .atom .plist "
    ".pom .xaml .fxml .resx .csproj .vbproj .fsproj .vcxproj .props .targets .nuspec .xlf .xliff "
    ".kml .gpx .bpmn .xmi .iml .storyboard .xib",
    claims=_is_qt_translation,
    tokenize=_tokenize,
)
