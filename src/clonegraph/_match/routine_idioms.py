"""How often a corpus has each short run of tokens, and each name, to tell its conventions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from clonegraph._core.alphabet import BLINDED, verbatim
from clonegraph._core.chunks import File
from clonegraph._core.tokens import codes
from clonegraph._match.signatures import distinct
from clonegraph.model import Role

_RUN = 5
_SAMPLE_TOKENS = 600_000  # so that a large corpus costs no more, and has no more idioms
_HALF_WEIGHT_USES = 10
_POWERS = np.array([pow(0x9E3779B1, n, 1 << 32) for n in reversed(range(_RUN))], np.uint32)


class Idioms:
    """Threads may share it."""

    def __init__(self, files: Iterable[File]) -> None:
        sample, tokens = [], 0
        for file in sorted(files, key=lambda file: file.key):  # an order that favours no folder
            if file.analysis.is_code and tokens < _SAMPLE_TOKENS:
                sample.append(file.analysis.strings)
                tokens += len(sample[-1][0])
        blinded, texts = (
            "".join(strings[n][:_SAMPLE_TOKENS] for strings in sample) for n in (0, 1)
        )
        self._runs, self._uses = np.unique(_run_hashes(blinded), return_counts=True)
        self._defined = Counter(codes(texts)[codes(blinded) == ord(BLINDED[Role.NAME])].tolist())

    def definitions(self, name: str) -> int:
        """Roughly how many functions and classes have this name."""
        return self._defined[ord(verbatim(name))]

    def rarity(self, pieces: Sequence[str]) -> float:
        """1 if only the copies have these pieces of blinded code, and less the more others do."""
        pieces = [piece for piece in pieces if len(piece) >= _RUN]
        if not (pieces and len(self._runs)):
            return 1.0
        hashes = _run_hashes("".join(pieces))
        for end in accumulate(map(len, pieces[:-1])):
            hashes[end - _RUN + 1 : end] = hashes[0]  # no run reaches into the next piece
        wanted = distinct(hashes)
        at = self._runs.searchsorted(wanted)
        uses = self._uses.take(at, mode="clip") * (self._runs.take(at, mode="clip") == wanted)
        uses.sort()
        # The rarest runs count the copies. Being pasted often does not make code an idiom.
        elsewhere = np.maximum(0, uses - uses[len(uses) // 10])
        return float((_HALF_WEIGHT_USES / (_HALF_WEIGHT_USES + elsewhere)).sum()) / len(uses)


def _run_hashes(blinded: str) -> NDArray[np.uint32]:
    if len(blinded) < _RUN:
        return np.empty(0, np.uint32)
    return np.correlate(codes(blinded).astype(np.uint32), _POWERS)
