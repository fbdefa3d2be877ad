"""The gate's sentences, and a chunk's signature."""

from bisect import bisect_right
from collections.abc import Sequence

from clonegraph._commands.check.allowances import ALLOWED_FILE, CloneId
from clonegraph._commands.check.results import Allowance, Signal
from clonegraph._core.chunks import ChunkRef
from clonegraph._core.results import Level
from clonegraph.model import Role

_LONGEST_NAME = 80
_LONGEST_SIGNATURE = 200
_HEADER_TOKENS = 400
_CALLS_SHOWN = 5
_SAMENESS = {
    "exact": "is a copy of {}",
    "lexical": "is a copy of {} but for comments and layout",
    "canonical": "is a copy of {} but for its names",
    "near": "is a near copy of {}",
}


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def name(chunk: ChunkRef) -> str:
    if chunk.family == "block" and chunk.parent is not None:
        return f"a block of {name(chunk.parent)}"
    return (
        chunk.file.path if chunk.family == "file" else clipped(chunk.qualified_name, _LONGEST_NAME)
    )


def target(chunk: ChunkRef) -> str:
    """`web/cart.py::Cart.total`, as `find` takes it and an entry records it."""
    path = chunk.file.path
    if chunk.family == "block":
        return f"{path}:{chunk.fragment.begin_line}-{chunk.fragment.end_line}"
    return path if chunk.fragment.kind == "file" else f"{path}::{name(chunk)}"


def located(chunk: ChunkRef, *, with_bundle: bool = False) -> str:
    """`Cart.total (web/cart.py:4)`."""
    file, fragment = chunk.file, chunk.fragment
    bundle = f" in {file.bundle}" if with_bundle else ""
    if fragment.kind == "file":
        return file.path + bundle
    if fragment.kind == "block":
        return f"{name(chunk)} ({target(chunk)}{bundle})"
    return f"{name(chunk)} ({file.path}:{fragment.begin_line}{bundle})"


def advice(
    candidate: ChunkRef,
    other: str,
    level: Level,
    named: CloneId,
    *,
    short: bool,
    more: str | None,
) -> str:
    """What to do about a match, in one sentence."""
    fact = f"{name(candidate)} {_SAMENESS[level].format(other)}"
    if more:
        fact += f", and matches {more} more besides those listed"
    if short:
        return f"{fact}: reuse that if it fits, though code this short never blocks."
    remedy = "extend that to cover the differences" if level == "near" else "reuse that"
    if candidate.family == "block":
        remedy = "move it into a function that both call"
    return f'{fact}: {remedy}, or override with `clonegraph allow {named} --reason "..."`.'


def routine_match(candidate: ChunkRef, other: str, level: Level, reason: str) -> str:
    return f"{name(candidate)} {_SAMENESS[level].format(other)}, but that is routine ({reason})."


def suggestion(
    candidate: ChunkRef, other: str, signals: Sequence[Signal], calls: Sequence[str]
) -> str:
    listed = ", ".join(clipped(call, _LONGEST_NAME) for call in calls[:_CALLS_SHOWN])
    phrases = {
        "name": "has the same name",
        "name_words": "has a similar name",
        "calls": f"also calls {listed}",
        "embedding": "reads alike to the embedding model",
    }
    facts = " and ".join(phrases[signal] for signal in signals)
    return f"{other} {facts}: see whether it does the job of {name(candidate)} already."


def drifted(changed: ChunkRef, twin: ChunkRef, twins: int) -> str:
    others = f" and {twins - 1:,} more were" if twins > 1 else " was"
    return (
        f"{name(changed)} was changed, but its twin {located(twin)}{others} not: make the same"
        " change there, or merge the copies."
    )


def new_comment(candidate: ChunkRef, other: ChunkRef, trusted: bool) -> str:
    pair = f"the match of {located(candidate)} with {located(other)}"
    if trusted:
        return f"a new `clonegraph: ignore` comment hides {pair}"
    return f"a new `clonegraph: ignore` comment does not hide {pair}, as override_groups is set"


def void_entry(allowance: Allowance, clone: ChunkRef, objection: str) -> str:
    return f"entry {allowance.id} of {ALLOWED_FILE} does not cover {located(clone)}: {objection}"


def too_many_matches(candidates: Sequence[ChunkRef]) -> str:
    others = f" and {len(candidates) - 1:,} more have" if candidates[1:] else " has"
    return (
        f"{located(candidates[0])}{others} too many matches to compare them all in a check this"
        " large: check fewer files at a time"
    )


def signature(chunk: ChunkRef) -> str:
    """A chunk's header on one line, without its comments and the decorators above it."""
    if chunk.family in ("file", "block"):
        return ""
    tokens, fragment = chunk.file.analysis.tokens, chunk.fragment
    first = fragment.first_token
    end = min(fragment.end_token, first + _HEADER_TOKENS)
    texts, roles = tokens.texts(first, end), tokens.roles[first:end]
    own_name = max(0, roles.find(Role.NAME))
    line_start = tokens.line_starts[
        bisect_right(tokens.line_starts, tokens.starts[first + own_name]) - 1
    ]
    parts: list[str] = []
    depth = previous_end = 0
    for n, (text, role) in enumerate(zip(texts, roles, strict=True)):
        start = tokens.starts[first + n]
        if n > own_name and not depth and (role == Role.LAYOUT or text in ("{", ";", "=>")):
            break
        if role != Role.LAYOUT and start >= line_start:
            if role != Role.LITERAL:
                depth += (text in ("(", "[")) - (text in (")", "]"))
            is_apart = parts and start > previous_end and parts[-1] != "(" and text != ")"
            parts += (" ", text) if is_apart else (text,)
            previous_end = start + len(text.encode(errors="replace"))
    return clipped(" ".join("".join(parts).split()).removesuffix(":"), _LONGEST_SIGNATURE)
