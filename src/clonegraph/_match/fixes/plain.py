"""Code without what a formatter, a bundler or a vendoring script changes.

    if (!(key)) { return 'a b', }        and        if (!key) return "a b";

give the same terms. A string is cut into its words and marks, so that an edit inside one, such as
a regular expression, is as small as it looks. This is looser than any hash, and is never stored.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clonegraph._core.chunks import ChunkRef, File
from clonegraph.model import Role


class Term(NamedTuple):
    text: str
    role: int
    token: int  # its token's index in the file

    @property
    def is_word(self) -> bool:
        """A name, or a word in a string: what makes code recognisable."""
        return self.role not in _UNNAMED and _WORD.search(self.text) is not None


NOWHERE = -1  # the token of a term that was put in from elsewhere
ENDS = frozenset(";{}")  # of a statement or a header
IN_STRING = "\r"  # goes before each part of a string, and is in no token

_UNNAMED = frozenset({Role.SYNTAX, Role.OPERATOR, Role.LAYOUT})
_WORD = re.compile(r"[^\W\d]")
_LAYOUT = {"\n": ";", "\v": "{", "\f": "}"}
_SCRIPTS = frozenset({"javascript", "typescript", "tsx", "vue", "svelte", "astro", "html"})
_DECLARATIONS = {"let": "var", "const": "var"}  # a compiler for older browsers changes these
_BUNDLER_SUFFIX = re.compile(r"(?<=\w)\$\w{1,2}$")
_STRING = re.compile(r"""(?s)(?:([A-Za-z]{0,2})('''|\"\"\"|['"]))?(.*?)(?:\2|['"])?""")
_STRING_PART = re.compile(r"(?s)\\.|\w+|\s+|.")
_LONGEST_CUT = 4000  # a longer string is data, and stays one term
_IMPORT_STARTS = frozenset({"import", "from", "package", "use", "using", "#", "var"})
_IMPORT = re.compile(
    r"""(?x) import \ [^(.].* | from \ .* \ import \ .* | (?:package|use|using) \ [^(=]+
    | \#\ include \ .* | var \ [^=]+ = \ require \ \( \ \S+ \ \) (?: \ \. \ \w+ )*"""
)
_LONGEST_IMPORT = 400
# Brackets between one of each of these group nothing that was not grouped already.
_BEFORE_VALUE = frozenset(
    (*"([,;{}:=", "+=", "-=", "=>", "return", "yield", "assert", "if", "elif", "while", "for")
)
_AFTER_VALUE = frozenset((*")],;{}:", "in"))
_OPENERS = {")": "(", "]": "[", "}": "{"}


def plain(chunk: ChunkRef) -> list[Term]:
    raw = raw_terms(chunk.file, chunk.fragment.first_token, chunk.fragment.end_token)
    return plain_terms(raw, chunk.language)


def plain_range(file: File, first: int, end: int) -> list[Term]:
    return plain_terms(raw_terms(file, first, end), file.language)


def raw_terms(file: File, first: int, end: int) -> list[Term]:
    tokens, first = file.analysis.tokens, max(first, 0)
    return list(map(Term, tokens.texts(first, end), tokens.roles[first:end], range(first, end)))


def texts(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(term.text for term in terms)


def plain_terms(raw: Sequence[Term], language: str) -> list[Term]:
    """The tokens may start and end anywhere, with brackets left open."""
    terms = [
        t._replace(text=_LAYOUT.get(t.text, t.text)) if t.role == Role.LAYOUT else t for t in raw
    ]
    if language in _SCRIPTS:
        terms = list(map(_unbundled, terms))
    terms = list(_without_imports(terms))
    if language == "python":
        terms = list(_without_annotations(list(_without_docstrings(terms))))
    terms = _without_spare_marks(_without_spare_brackets(_without_spare_marks(terms), language))
    return list(_with_strings_cut(terms, language))


def _unbundled(term: Term) -> Term:
    if term.text in _DECLARATIONS and term.role == Role.SYNTAX:
        return term._replace(text=_DECLARATIONS[term.text])
    if "$" in term.text and term.role != Role.LITERAL:
        return term._replace(text=_BUNDLER_SUFFIX.sub("", term.text))
    return term


def _without_imports(terms: Sequence[Term]) -> Iterator[Term]:
    words, resume = texts(terms), 0
    for at, word in enumerate(words):
        if at >= resume and word in _IMPORT_STARTS and (at == 0 or words[at - 1] in ENDS):
            ahead = (*words[at : at + _LONGEST_IMPORT], ";")
            length = ahead.index(";")
            if word in ("import", "from") and "}" in ahead[:length] and "{" not in ahead[:length]:
                length = ahead.index("}")  # the last statement of an indented block
            if _IMPORT.fullmatch(" ".join(ahead[:length])):
                resume = at + length
        if at >= resume:
            yield terms[at]


def _without_docstrings(terms: Sequence[Term]) -> Iterator[Term]:
    padded = (";", *texts(terms), ";")
    for at, term in enumerate(terms):
        is_alone = padded[at] in ENDS and (at == 0 or terms[at - 1].role == Role.LAYOUT)
        if not (term.role == Role.LITERAL and is_alone and padded[at + 2] in ";}"):
            yield term


def _without_annotations(terms: Sequence[Term]) -> Iterator[Term]:
    """Those in a `def` line. `depth` is None outside one."""
    depth, is_annotation = None, False
    for term in terms:
        text = term.text
        if depth is None:
            depth = 0 if text == "def" else None
        elif depth == 0 and text == ":":
            depth, is_annotation = None, False
        else:
            if (depth, text) in ((1, ":"), (0, "->")):
                is_annotation = True
            elif depth == 1 and text in (",", "=", ")"):
                is_annotation = False
            depth += (text in ("(", "[", "{")) - (text in _OPENERS)
        if not is_annotation:
            yield term


def _without_spare_marks(terms: Sequence[Term]) -> list[Term]:
    """Trailing commas, and statement ends beside a brace or another end."""
    kept: list[Term] = []
    for term in terms:
        last = kept[-1].text if kept else ";"
        if term.text == ";" and last in ENDS:
            continue
        if kept and ((last == ";" and term.text == "}") or (last == "," and term.text in _OPENERS)):
            # The comma of `("a",)` makes it a tuple.
            is_tuple = term.text == ")" and texts(kept[-3:-2]) == ("(",)
            if not (is_tuple and (len(kept) < 4 or kept[-4].role in _UNNAMED)):
                kept.pop()
        kept.append(term)
    while kept and (kept[-1].text == ";" or kept[-1].role == Role.LAYOUT):
        kept.pop()
    return kept


def _without_spare_brackets(terms: Sequence[Term], language: str) -> list[Term]:
    """Parentheses that change no grouping, and braces around a single statement."""
    words = (*texts(terms), ";")  # so the first term also has an end before it
    result: list[Term | None] = list(terms)
    opened: list[tuple[int, set[str]]] = []  # with the separators directly inside each
    for at, word in enumerate(words[:-1]):
        if word in ("(", "[", "{"):
            opened.append((at, set()))
        elif word in (",", ";") and opened:
            opened[-1][1].add(word)
        elif opened and words[opened[-1][0]] == _OPENERS.get(word):
            start, separators = opened.pop()
            before, after = words[start - 1], words[at + 1]
            if word == ")" and at > start + 1:
                is_whole = before in _BEFORE_VALUE and after in _AFTER_VALUE
                is_list = bool(separators) and before not in ("for", "return")
                is_header = language != "python" and before in ("if", "while", "for")
                is_atom = at == start + 2 and terms[start - 1].role == Role.OPERATOR
                if is_atom or (is_whole and not is_list and not is_header):
                    result[start] = result[at] = None
            elif word == "}" and language != "python":
                is_single = ";" not in separators and words[start + 1] not in ("if", "}")
                if is_single and before in (")", "else"):
                    result[start], result[at] = None, terms[at]._replace(text=";")
                if opened and after not in ("}", "else", ")", ","):
                    opened[-1][1].add(";")
    return [term for term in result if term is not None]


def _with_strings_cut(terms: Sequence[Term], language: str) -> Iterator[Term]:
    has_one_quote = language == "python" or language in _SCRIPTS
    follows_literal = False
    for term in terms:
        text = term.text
        if term.role != Role.LITERAL or text[:1].isdigit() or text.isalnum():
            yield term._replace(text=text.lower()) if text[:1].isdigit() else term
        elif len(text) > _LONGEST_CUT:
            yield term
        else:
            parts = _string_parts(text, has_one_quote)
            for part in parts[follows_literal and parts[:1] == ['"'] :]:  # "a" "b" is "ab"
                yield Term(IN_STRING + part, term.role, term.token)
        follows_literal = term.role == Role.LITERAL


def _string_parts(text: str, has_one_quote: bool) -> list[str]:
    """Its opening quote with any prefix that matters, then its content."""
    found = _STRING.fullmatch(text)
    assert found is not None, "every part of the pattern is optional"
    prefix, quote, content = (found[1] or "").lower(), found[2], found[3]
    if has_one_quote:
        prefix = prefix.replace("u", "") if "\\" in content else prefix.strip("ur")
        quote, content = quote and '"', re.sub(r"\\(['\"])|(\\.)", r"\1\2", content)
    return ([prefix + quote] if quote else []) + _STRING_PART.findall(content)
