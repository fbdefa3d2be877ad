"""Rules for code that looks alike without being a copy."""

import re

from clonegraph._near.alphabet import pattern
from clonegraph._near.sketch import Excerpt
from clonegraph.model import Role

_LOGIC = re.compile(f"[{pattern(Role.CALL, Role.OPERATOR)}]")


def is_noise(a: Excerpt, b: Excerpt) -> bool:
    return not (_LOGIC.search(a.blinded) and _LOGIC.search(b.blinded))
