"""Making a chunk of a run of statements."""

import hashlib
from bisect import bisect_left, bisect_right
from functools import lru_cache

from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.memo import NO_MEMO, Memo
from clonegraph.model import Fragment, Role, SourceText

_LAYOUT = int(Role.LAYOUT)


def block_of(file: File, first: int, end: int, memo: Memo = NO_MEMO) -> ChunkRef:
    """The block of these tokens. It takes its name and ordinal from the chunk around it.

    It has no canonical hash: its variables are bound outside it, so none may be renamed.
    """
    if (known := file.blocks.get((first, end))) is not None:
        return known
    around = chunk_around(file, first, end)
    begin_line, end_line, begin_byte, end_byte, exact, lexical = memo(_measured, file, first, end)
    fragment = Fragment(
        kind="block",
        symbol=around.fragment.symbol,
        parent_symbol=around.fragment.parent_symbol,
        begin_line=begin_line,
        end_line=end_line,
        begin_byte=begin_byte,
        end_byte=end_byte,
        first_token=first,
        end_token=end,
        token_count=token_count(file, first, end),
        exact=exact,
        lexical=lexical,
        canonical=None,
        ignored=around.fragment.ignored,
        language=around.fragment.language,
    )
    return file.blocks.setdefault((first, end), ChunkRef(file, around.ordinal, fragment))


def _measured(file: File, first: int, end: int) -> tuple[int, int, int, int, str, str]:
    """The lines, bytes and hashes of some tokens, for which their file must be read again."""
    tokens, text = file.analysis.tokens, _text_of(file)
    texts = tokens.texts(first, end)
    start, stop = tokens.starts[first], tokens.starts[end - 1] + len(texts[-1].encode())
    stop = min(stop, len(text.utf8))
    begin_byte, end_byte = text.stored_offset(start), text.stored_offset(stop)
    return (
        bisect_right(tokens.line_starts, start),
        bisect_right(tokens.line_starts, stop - 1),
        begin_byte,
        end_byte,
        hashlib.sha256(text.content[begin_byte:end_byte]).hexdigest(),
        hashlib.sha256("\r".join(texts).encode()).hexdigest(),  # no token holds a carriage return
    )


def block_at_lines(file: File, first_line: int, last_line: int) -> ChunkRef | None:
    """The longest run of whole statements within these lines, if there is one."""
    tokens = file.analysis.tokens
    bounds = [*tokens.line_starts[first_line - 1 : first_line], *tokens.line_starts[last_line:][:1]]
    low, high = [*(bisect_left(tokens.starts, offset) for offset in bounds), len(tokens.starts)][:2]
    runs: dict[int, tuple[int, int]] = {}
    for first, end, run in zip(*tokens.statement_columns(), strict=True):
        if low <= first and end <= high:
            runs[run] = runs.get(run, (first,))[0], end
    longest = max(runs.values(), key=lambda run: run[1] - run[0], default=None)
    return block_of(file, *longest) if longest else None


def token_count(file: File, first: int, end: int) -> int:
    """Without layout tokens."""
    return end - first - file.analysis.tokens.roles.count(_LAYOUT, first, end)


def chunk_around(file: File, first: int, end: int) -> ChunkRef:
    """The innermost chunk that holds these tokens."""
    chunk = file.chunks[max(0, bisect_right(file.first_tokens, first) - 1)]
    while chunk.fragment.end_token < end and chunk.parent is not None:
        chunk = chunk.parent
    return chunk


@lru_cache(maxsize=64)
def _text_of(file: File) -> SourceText:
    return SourceText(file.read())
