"""The gate's findings among blocks: statements that were pasted into other code."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from clonegraph._commands.check.verdict import Finding, Gate
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._corpus.blocks import BlockFinder, copies_of_block, is_in_function, without_overlaps
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from clonegraph._corpus.matcher import Hit
from clonegraph._match.growth import Range


def with_blocks(gate: Gate, findings: Sequence[Finding]) -> list[Finding]:
    """A callback that was pasted with the statements around it is reported once, with them."""
    blocks = list(_block_findings(gate, findings))
    inside = {c for f in blocks if is_in_function(f.candidate) for c in f.candidate.descendants()}
    return [finding for finding in findings if finding.candidate not in inside] + blocks


def _block_findings(gate: Gate, reported: Sequence[Finding]) -> Iterator[Finding]:
    """One for each stretch of checked code that repeats older code, outside the other findings."""
    subject = gate.subject
    findings = {finding.candidate for finding in reported}
    checked = set(subject.candidates)
    before, after = (Corpus([Layer(files)]) for files in (subject.earlier_files, subject.files))
    loose = replace(gate.criteria, level="near", min_block_tokens=0)

    @cache
    def earlier_copies(block: ChunkRef) -> list[Hit]:
        return copies_of_block(before, block, loose)

    @cache
    def is_new(block: ChunkRef) -> bool:
        """Code that was only moved or edited has as many copies in the changed files as it had."""
        if not (subject.only_new and earlier_copies(block)):
            return True
        return 1 + len(copies_of_block(after, block, loose)) > len(earlier_copies(block))

    @cache
    def novelty(block: ChunkRef) -> tuple[object, ...]:
        if block.file not in subject.files:
            return ()
        old = subject.before(around := block.file.chunks[block.ordinal])
        was_there = old is not None and (
            old.hash_level(around) or any(hit.chunk.parent is old for hit in earlier_copies(block))
        )
        return not was_there, block.position

    def older(block: ChunkRef, hits: list[Hit]) -> list[Hit]:
        return [hit for hit in hits if is_new(block) and novelty(hit.chunk) < novelty(block)]

    def is_settled(chunk: ChunkRef) -> bool:
        """Whether a finding covers a chunk, or a change left it as it was."""
        return chunk in findings or (chunk.is_function and chunk not in checked)

    def are_reported(ours: ChunkRef, theirs: ChunkRef) -> bool:
        return ours in findings or theirs in findings

    hidden = (hide for layer in gate.corpus.layers for hide in layer.hides)
    replaced = {chunk for chunk in hidden if isinstance(chunk, ChunkRef) and chunk.is_function}
    finder = BlockFinder(gate.criteria, are_reported)
    for file in subject.files:
        if not file.analysis.has_tokens or gate.policy.suppresses(file.path):
            continue
        hits: defaultdict[ChunkRef, list[Hit]] = defaultdict(list)
        ranges = _outside(file, list(filter(is_settled, file.chunks)))
        is_wanted = cache(partial(gate.worth.may_share_blocks, file))
        old = subject.before(file.chunks[0]) if subject.only_new else None
        pairs = finder.pairs_with(gate.corpus, file, ranges, is_wanted, old.file if old else None)
        for block, other, verdict in pairs:
            if gate.progress is not None:
                gate.progress("Comparing blocks", len(hits), None)
            if other.parent in replaced:  # the saved version of a function that is being edited
                continue
            if gate.is_searched(block) and gate.is_searched(other):
                hits[block].append(Hit(other, *verdict))
        for block, found in _longest(hits, older):
            ranked = without_overlaps(sorted(found, key=lambda hit: gate.merit(block, hit)))
            gate.corpus.complete(filter(None, (hit.chunk.parent for hit in ranked)))
            if finding := gate.finding(block, ranked, is_complete=True):
                yield finding


def _outside(file: File, chunks: Sequence[ChunkRef]) -> list[Range]:
    """The ranges of a file's tokens that are in none of these chunks."""
    ranges, reached = [], 0
    for chunk in chunks:
        if chunk.fragment.first_token > reached:
            ranges.append((reached, chunk.fragment.first_token))
        reached = max(reached, chunk.fragment.end_token)
    return [*ranges, (reached, max(reached, len(file.analysis.strings[0])))]


def _longest(
    hits: dict[ChunkRef, list[Hit]], wanted: Callable[[ChunkRef, list[Hit]], list[Hit]]
) -> list[tuple[ChunkRef, list[Hit]]]:
    """Of overlapping blocks, the longest that has wanted hits, which are costly to tell."""
    kept: defaultdict[ChunkRef | None, list[ChunkRef]] = defaultdict(list)
    chosen = []
    for block in sorted(hits, key=lambda block: (-block.size, block.position)):
        if any(block.overlaps(other) for around in block.ancestors() for other in kept[around]):
            continue
        if found := wanted(block, hits[block]):
            kept[block.parent].append(block)
            chosen.append((block, found))
    return sorted(chosen, key=lambda entry: entry[0].position)
