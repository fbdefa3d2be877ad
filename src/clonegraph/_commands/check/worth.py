"""Which matches the gate treats as duplicates, and which are only hints."""

from functools import cache
from typing import TYPE_CHECKING

from clonegraph._commands.check.policy import Policy
from clonegraph._commands.check.subject import Subject
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.corpus import Corpus
from clonegraph._match.routine import BLOCKING_GAIN, Judge

if TYPE_CHECKING:
    from clonegraph._match.routine_idioms import Idioms

# An edit is small if it writes fewer tokens than this, and less than this share of the function.
_PASTED_TOKENS = 50
_PASTED_SHARE = 0.5


class Worth:
    """The reports' judgement, and what only a change can tell: whether code was pasted."""

    def __init__(self, corpus: Corpus, subject: Subject, policy: Policy) -> None:
        self._corpus, self._subject, self._policy = corpus, subject, policy
        self._judge = Judge(
            policy.category, self._idioms, policy.criteria.min_tokens, BLOCKING_GAIN
        )
        self._judgement = cache(self._judge.judgement)
        self._is_small_edit = cache(self._small_edit)

    def routine(self, chunk: ChunkRef, other: ChunkRef) -> str | None:
        """Why nobody would act on a match."""
        if reason := self._exemption(chunk, other) or self._judgement(other, chunk).routine:
            return reason
        return "small-edit" if not chunk.hash_level(other) and self._is_small_edit(chunk) else None

    def counts(self, chunk: ChunkRef, other: ChunkRef) -> bool:
        """Whether a match is more than a hint. A short one never blocks, so it is not judged."""
        is_short = not all(map(self._policy.criteria.is_large_enough, (chunk, other)))
        if self._policy.settings.block_routine or is_short:
            return True
        return self.routine(chunk, other) is None or self._is_paste(chunk, other)

    def may_share_blocks(self, *files: File) -> bool:
        """Whether a block in these could count. A long page of docs has thousands that do not."""
        maintained = (self._judge.is_maintained(file.chunk(0)) for file in files)
        return self._policy.settings.block_routine or any(maintained)

    def _exemption(self, chunk: ChunkRef, other: ChunkRef) -> str | None:
        """A migration records a past state, so it can neither call other code nor be called."""
        if "migration" in map(self._policy.category, (chunk, other)):
            return "migration"
        return self._policy.marked(chunk.file)

    def _is_paste(self, chunk: ChunkRef, other: ChunkRef) -> bool:
        """A merge may gain too little for a report, but calling the original costs nothing yet."""
        is_new = self._earlier(chunk) is None and not self._exemption(chunk, other)
        return is_new and self._judge.is_paste(other, chunk)

    def _earlier(self, chunk: ChunkRef) -> ChunkRef | None:
        return self._subject.earlier.get(chunk) if self._subject.only_new else None

    def _small_edit(self, chunk: ChunkRef) -> bool:
        from rapidfuzz.distance import LCSseq

        old = self._earlier(chunk)
        if old is None:
            return False
        new = chunk.span.blinded
        written = len(new) - LCSseq.similarity(old.span.blinded, new)
        return bool(written < min(_PASTED_TOKENS, len(new) * _PASTED_SHARE))

    def _idioms(self) -> "Idioms":
        """Those of the layer that holds most of the project, which a server keeps."""
        layers = [layer for layer in self._corpus.layers if layer.files]
        own = [layer for layer in layers if layer.files[0].bundle not in self._subject.foreign]
        return max(own or layers, key=lambda layer: len(layer.files)).idioms
