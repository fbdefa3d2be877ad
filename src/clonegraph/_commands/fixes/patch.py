"""The edits of a patch file. Each hunk is one, since the code between hunks is unknown."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clonegraph._analysis.reading import FileReader
from clonegraph._commands.fixes.edits import EditRef, defined, without_helpers
from clonegraph._core.blocks import block_of
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.settings import Settings
from clonegraph._core.skips import Failure, Skip, SkipKind
from clonegraph._match.fixes.pattern import Pattern
from clonegraph._match.fixes.plain import plain
from clonegraph._sources.listing import SourceFile
from clonegraph.errors import InputError
from clonegraph.model import Role, SourceText

if TYPE_CHECKING:
    from unidiff.patch import Hunk

_MOST_LINES = 1_000_000
_HEADING_NAME = re.compile(r"(\w+)\s*\(|\b(?:class|struct|impl)\s+(\w+)")
_TRIPLE_QUOTE = re.compile(r"""(?m)^(.*?)(\"\"\"|''')(.*)$""")


def patch_edits(
    content: bytes, reader: FileReader, settings: Settings
) -> tuple[list[EditRef], list[Skip]]:
    """The edits, and the patch's files that could not be read as code."""
    edits, skipped = [], {}
    for path, hunk in _hunks(content):
        texts = (_side(hunk, path, is_old) for is_old in (True, False))
        sources = [SourceFile(path, len(text), None, text.__bytes__) for text in texts]
        old, new = reader.read(sources, settings)
        if isinstance(old, Skip) or isinstance(new, Skip):
            skipped[path] = next(side for side in (old, new) if isinstance(side, Skip))
        elif not (old.analysis.has_tokens and new.analysis.has_tokens):
            skipped[path] = Failure.of(SkipKind.NOT_CODE).at(path)
        elif edit := _edit(old, new, hunk.section_header):
            edits.append(edit)
    return without_helpers(edits), list(skipped.values())


def _hunks(content: bytes) -> Iterator[tuple[str, "Hunk"]]:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    remedy = "give a unified diff, as `git diff` or `diff -u` writes"
    try:
        files = PatchSet(SourceText(content).text)
    except UnidiffParseError as error:
        raise InputError(f"cannot read the patch ({str(error).strip()}): {remedy}") from error
    if not any(files):
        raise InputError(f"the patch changes no lines: {remedy}")
    for file in files:
        for hunk in file:
            if max(hunk.source_start, hunk.target_start) > _MOST_LINES:
                raise InputError(f"the patch has a hunk beyond line {_MOST_LINES:,} of {file.path}")
            if hunk.source_length and hunk.target_length:  # else the file came or went
                yield file.path.strip('"').removesuffix(".orig"), hunk


def _side(hunk: "Hunk", path: str, is_old: bool) -> bytes:
    """One side's lines at their own line numbers, without a comment that the hunk cuts into."""
    lines = hunk.source_lines() if is_old else hunk.target_lines()
    text = "".join(line.value for line in lines)
    first, end = _outside_cut_comments(text, path)
    above = (hunk.source_start if is_old else hunk.target_start) - 1 + text.count("\n", 0, first)
    return ("\n" * above + text[first:end]).encode()


def _outside_cut_comments(text: str, path: str) -> tuple[int, int]:
    first, end = 0, len(text)
    if path.endswith((".py", ".pyi")):
        quotes = [found for found in _TRIPLE_QUOTE.finditer(text) if found[2] not in found[3]]
        # Quotes that end their line close a string, unless a header or an operator comes first.
        above = text[: quotes[0].start(2)].rstrip() if quotes else ""
        if quotes and not quotes[0][3].strip() and not above.endswith((":", "=", "(", " r")):
            first = quotes.pop(0).end()
        return first, quotes[-1].start(2) if len(quotes) % 2 else end
    if (close := text.find("*/")) >= 0 and "/*" not in text[:close]:
        first = close + 2
    elif re.fullmatch(r"(?:\s*\*(?: .*)?\n)+", text):
        first = end
    opened = re.search(r"(?s)(?:^|\s)/\*(?!.*\*/)", text)
    return first, opened.start() if opened else end


def _edit(old: File, new: File, heading: str) -> EditRef | None:
    pattern = Pattern(plain(old.chunk(0)), plain(new.chunk(0)))
    if not (pattern.hunks and pattern.before and pattern.after):
        return None
    sides = [pattern.sides(hunk) for hunk in pattern.hunks]
    added = [term for _, new_side in sides for term in new_side]
    is_definition = not any(old_side for old_side, _ in sides) and any(
        t.role == Role.NAME for t in added
    )
    named = _HEADING_NAME.search(heading)
    return EditRef(
        _as_block(old),
        _as_block(new),
        None,
        [pattern],
        name=named[named.lastindex or 0] if named else next(defined(pattern.before), ""),
        defines=frozenset(defined(added)) & pattern.new_words if is_definition else frozenset(),
    )


def _as_block(file: File) -> ChunkRef:
    written = [at for at, role in enumerate(file.analysis.tokens.roles) if role != Role.LAYOUT]
    return block_of(file, written[0], written[-1] + 1)
