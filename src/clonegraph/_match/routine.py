"""Whether a match is worth acting on, or routine. Reports and the gate both ask `Judge`."""

from collections.abc import Callable
from dataclasses import dataclass

from clonegraph._core.chunks import ChunkRef
from clonegraph._match.names import is_test_case


@dataclass(frozen=True)
class Judge:
    is_test: Callable[[ChunkRef], bool]

    def routine(self, a: ChunkRef, b: ChunkRef) -> str | None:
        """Why nobody would act on the match of two chunks, or None if a maintainer would."""
        if a.hash_level(b):
            return None
        cases = (self.is_test(c) and is_test_case(c.fragment.symbol) for c in (a, b))
        return "sibling-tests" if all(cases) else None
