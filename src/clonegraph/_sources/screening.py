"""Telling source from binary, minified, generated and oversized files."""

import codecs
import re

from clonegraph._core.chunks import Nature
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, SkipKind
from clonegraph._sources.listing import SourceFile
from clonegraph._sources.path_kinds import nature_by_name
from clonegraph.model import SourceText

_HEAD_BYTES = 8192
_HEADER_LINES = 40
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1a\x1b\b"))
_COMMENT_START = re.compile(r"\s*(?:#|//|/\*|\*|--|<!--|<\?|;|\"\"\"|''')")
# A file is generated if a sentence says so of the file itself, and not of other files.
_SENTENCE = r"""(?: ^\W* | [.!:;,*(-]\s+ | \( | \bnote\ that\ | \b(?:warning|note)\W+ )"""
_ITSELF = r"""(?: this | the\ (?:following|contents?\ of\ this) | (?=code|file|it\b) )
    [\w ]{0,30}? \b (?: is | was | (?:has|have)\ been | are | were ) \ (?:an?\ )?"""
_BY_MACHINE = r"(?: automatically\ | auto[- ]? | machine[- ] | mechanically\ )"
# It is slow to compile and seldom needed, so that is left to its first use.
_GENERATED_MARK = rf"""(?ix) {_SENTENCE}
    (?: (?:{_ITSELF}|file\ )? {_BY_MACHINE}? @generated\b | <auto-?generated
      | {_ITSELF} {_BY_MACHINE} generated\b
      | this\ is\ a\ generated\ file\b
      | this\ (?:file|module)\ (?:is|was|has\ been)\ generated\ (?:by|from|automatically)\b )
    | ^\W*(?:file\ )?(?:automatically\ |auto-?)generated\ (?:by|from|file|code|with)\b
    | ^\W*generated\ by\ (?:the\ protocol\ buffer|cython|django|javadoc|doxygen|gnu\ autoconf)
    | ^\W*generated\ by\ [\w.+-]+\ v?\d+\.\d+\.\d  # a tool and its version
    | \bmade\ by\ gnu\ bison\b"""
# With an order not to edit, the word is enough, except in "generated files must" and the like.
_GENERATED_CLAIM = re.compile(
    r"""(?ix) \b (?<!\bthe\ ) (?<!\bany\ ) (?<!\beach\ ) (?<!\bevery\ ) (?:auto)? generated\b
    (?! \ (?: files | sources | headers | ones )\b
      | (?:\ \w+)? \ (?: must | should | needs? | keeps? | ha(?:s|ve) )\b )"""
)
# What parser generators and bundlers leave in their output, which no comment marks.
_TOOL_TRACE = re.compile(
    rb"""(?x) (?:\#|//)\ ?line\ 1\ "?[\w./-]+\.(?:rl|yy?|ll?|re|gperf)\b
    | /\*{6}/\ (?:\(function\(modules\)|\(\(\)\ =>|\(function\(\))\ \{\ //\ webpackBootstrap
    | \(function .* \.code="MODULE_NOT_FOUND", .* \[function\(\w+,module,exports\)\{ $
    | var\ __getOwnPropNames\ =\ Object\.getOwnPropertyNames;"""
)
_TRACE_HINTS = (b"line 1 ", b"webpackBootstrap", b"MODULE_NOT_FOUND", b"__getOwnPropNames")
_SOURCE_MAP_MARKS = (b"//# sourceMappingURL=", b"/*# sourceMappingURL=")
_DO_NOT_EDIT = re.compile(r"(?i)\bdo not (?:edit|modify)\b")
_QUOTATION = re.compile(r"""(?<![\w"'`])(["'`])(?!\1)[^"'`]+\1(?!\w)""")
# Minifiers work on these. A long line elsewhere is a paragraph, a table or one line of data.
_MINIFIABLE = frozenset({"javascript", "typescript", "tsx", "css"})
_LONG_LINE = 1000
_LFS_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n"
    rb"(?:ext-.*\n)*oid \w+:\w+\r?\nsize \d"
)


def refusal_unread(file: SourceFile, settings: Settings) -> Failure | None:
    """Why a file is skipped, where its name or size tells."""
    if nature_by_name(file.path) == "binary":
        return Failure.of(SkipKind.BINARY)
    if file.size > settings.max_file_size:
        return Failure.of(
            SkipKind.OVERSIZED,
            f": {file.size} bytes, over the limit of {settings.max_file_size}"
            " (raise --max-file-size to read it)",
        )
    return None


def refusal(nature: Nature, settings: Settings) -> Failure | None:
    """Why a file of this nature is skipped, if it is."""
    if nature == "binary":
        return Failure.of(SkipKind.BINARY)
    if nature == "minified" and not settings.include_minified:
        return Failure.of(SkipKind.MINIFIED, " (--include-minified reads it)")
    if nature == "generated" and not settings.include_generated:
        return Failure.of(SkipKind.GENERATED, " (--include-generated reads it)")
    return None


def is_lfs_pointer(content: bytes) -> bool:
    return len(content) < 1024 and _LFS_POINTER.match(content) is not None


def nature_of(path: str, content: bytes, language: str) -> Nature:
    wide = content.startswith(_WIDE_MARKS)
    if wide:
        content = SourceText(content).utf8
    head = content[:_HEAD_BYTES]
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    # Source code may have a NUL in a string. Without a language, one is reason enough.
    if controls > max(8, len(head) // 20) or (language == "text" and b"\0" in head):
        return "binary"
    by_name = nature_by_name(path)
    if by_name == "minified" or (language in _MINIFIABLE and _is_minified(content)):
        return "minified"
    if by_name == "generated" or _says_generated(head) or _has_tool_trace(head):
        return "generated"
    return "generated" if language in _MINIFIABLE and _names_source_map(content) else "source"


def _is_minified(content: bytes) -> bool:
    """Most of the text is on very long lines that are dense with punctuation, so not one string."""
    long_lines = b"".join(line for line in content.splitlines() if len(line) > _LONG_LINE)
    punctuation = len(long_lines) - len(long_lines.translate(None, b";{}(),"))
    return len(long_lines) * 2 > len(content) and punctuation * 50 > len(long_lines)


def _names_source_map(content: bytes) -> bool:
    """A compiler does so on the last line."""
    text = content.rstrip()
    return text.startswith(_SOURCE_MAP_MARKS, max(text.rfind(b"\n"), text.rfind(b"\r")) + 1)


def _has_tool_trace(head: bytes) -> bool:
    if not any(hint in head for hint in _TRACE_HINTS):
        return False
    return any(map(_TOOL_TRACE.match, head.removeprefix(codecs.BOM_UTF8).splitlines()))


def _says_generated(head: bytes) -> bool:
    """A comment near the top says so. Code that only holds the phrase is a generator."""
    lowered = head.lower()
    if b"generated" not in lowered and b"bison" not in lowered:
        return False
    lines = head.removeprefix(codecs.BOM_UTF8).splitlines()[:_HEADER_LINES]
    is_in_comment = False  # a licence's lines may have no mark of their own
    for line in (line[:300].decode(errors="replace") for line in lines):
        was_in_comment = is_in_comment
        is_in_comment = (is_in_comment or line.lstrip().startswith("/*")) and "*/" not in line
        if was_in_comment or _COMMENT_START.match(line):
            said = _QUOTATION.sub("x", line)  # what is quoted is only being talked about
            if re.search(_GENERATED_MARK, said) or (
                _DO_NOT_EDIT.search(said) and _GENERATED_CLAIM.search(said)
            ):
                return True
        elif line.rstrip().endswith(("{", ":", "(", "`", '"""', "'''")) and line[:1].isalpha():
            break  # the header is over: what follows may be a template
    return False
