"""The gate's sentences, and a definition's signature."""

from collections.abc import Sequence

from clonegraph._commands.check.allowances import ALLOWED_FILE, CloneId
from clonegraph._commands.check.results import Allowance, Signal
from clonegraph._core.results import Level
from clonegraph._core.tokens import FileTokens
from clonegraph._corpus.layers import Definition
from clonegraph.model import Fragment, Role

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


def name(definition: Definition) -> str:
    fragment = definition.fragment
    if fragment.kind == "file":
        return definition.document.path
    qualified = ".".join(filter(None, (fragment.parent_symbol, fragment.symbol)))
    return clipped(qualified, _LONGEST_NAME)


def target(definition: Definition) -> str:
    """`web/cart.py::Cart.total`, as `find` takes it and an entry records it."""
    path = definition.document.path
    return path if definition.fragment.kind == "file" else f"{path}::{name(definition)}"


def located(definition: Definition, *, with_bundle: bool = False) -> str:
    """`Cart.total (web/cart.py:4)`."""
    document, fragment = definition.document, definition.fragment
    bundle = f" in {document.bundle}" if with_bundle else ""
    if fragment.kind == "file":
        return document.path + bundle
    return f"{name(definition)} ({document.path}:{fragment.begin_line}{bundle})"


def advice(
    candidate: Definition,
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
    return f'{fact}: {remedy}, or override with `clonegraph allow {named} --reason "..."`.'


def suggestion(
    candidate: Definition, other: str, signals: Sequence[Signal], calls: Sequence[str]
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


def drifted(changed: Definition, twin: Definition, twins: int) -> str:
    others = f" and {twins - 1:,} more were" if twins > 1 else " was"
    return (
        f"{name(changed)} was changed, but its twin {located(twin)}{others} not: make the same"
        " change there, or merge the copies."
    )


def new_comment(candidate: Definition, other: Definition, trusted: bool) -> str:
    pair = f"the match of {located(candidate)} with {located(other)}"
    if trusted:
        return f"a new `clonegraph: ignore` comment hides {pair}"
    return f"a new `clonegraph: ignore` comment does not hide {pair}, as override_groups is set"


def void_entry(allowance: Allowance, clone: Definition, objection: str) -> str:
    return f"entry {allowance.id} of {ALLOWED_FILE} does not cover {located(clone)}: {objection}"


def signature(sketch: FileTokens, fragment: Fragment) -> str:
    """A definition's header on one line, without its comments and the decorators above it."""
    first = fragment.first_token
    end = min(fragment.end_token, first + _HEADER_TOKENS)
    texts, roles = sketch.texts(first, end), sketch.roles[first:end]
    own_name = max(0, roles.find(Role.NAME))
    line_start = max(
        start for start in sketch.line_starts if start <= sketch.starts[first + own_name]
    )
    parts: list[str] = []
    depth = previous_end = 0
    for n, (text, role) in enumerate(zip(texts, roles, strict=True)):
        start = sketch.starts[first + n]
        if n > own_name and not depth and (role == Role.LAYOUT or text in ("{", ";", "=>")):
            break
        if role != Role.LAYOUT and start >= line_start:
            if role != Role.LITERAL:
                depth += (text in ("(", "[")) - (text in (")", "]"))
            is_apart = parts and start > previous_end and parts[-1] != "(" and text != ")"
            parts += (" ", text) if is_apart else (text,)
            previous_end = start + len(text.encode(errors="replace"))
    return clipped(" ".join("".join(parts).split()).removesuffix(":"), _LONGEST_SIGNATURE)
