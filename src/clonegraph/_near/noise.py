"""Rules for code that looks alike without being a copy."""

import re

from clonegraph._near.alphabet import pattern
from clonegraph._near.sketch import Excerpt
from clonegraph.model import Role

_LOGIC = re.compile(f"[{pattern(Role.CALL, Role.OPERATOR)}]")


def may_match(excerpt: Excerpt) -> bool:
    return bool(_LOGIC.search(excerpt.blinded))


def is_noise(a: Excerpt, b: Excerpt) -> bool:
    return not (may_match(a) and may_match(b))
