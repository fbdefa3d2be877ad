"""Making a chunk of a run of statements."""

import hashlib
from bisect import bisect_left, bisect_right
from functools import lru_cache

from clonegraph._core.chunks import ChunkRef, File
from clonegraph.model import Fragment, Role, SourceText

_LAYOUT = int(Role.LAYOUT)


def block_of(file: File, first: int, end: int) -> ChunkRef:
    """The block of these tokens. It takes its name and ordinal from the chunk around it.

    It has no canonical hash: its variables are bound outside it, so none may be renamed.
    """
    if (known := file.blocks.get((first, end))) is not None:
        return known
    tokens, around, text = file.analysis.tokens, chunk_around(file, first, end), _text_of(file)
    texts = tokens.texts(first, end)
    start, stop = tokens.starts[first], tokens.starts[end - 1] + len(texts[-1].encode())
    stop = min(stop, len(text.utf8))
    begin_byte, end_byte = text.stored_offset(start), text.stored_offset(stop)
    fragment = Fragment(
        kind="block",
        symbol=around.fragment.symbol,
        parent_symbol=around.fragment.parent_symbol,
        begin_line=bisect_right(tokens.line_starts, start),
        end_line=bisect_right(tokens.line_starts, stop - 1),
        begin_byte=begin_byte,
        end_byte=end_byte,
        first_token=first,
        end_token=end,
        token_count=token_count(file, first, end),
        exact=hashlib.sha256(text.content[begin_byte:end_byte]).hexdigest(),
        # No token holds a carriage return.
        lexical=hashlib.sha256("\r".join(texts).encode()).hexdigest(),
        canonical=None,
        ignored=around.fragment.ignored,
        language=around.fragment.language,
    )
    return file.blocks.setdefault((first, end), ChunkRef(file, around.ordinal, fragment))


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
