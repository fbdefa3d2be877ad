"""What the near-match indexes lose against all pairs, and what many copies cost.

    python benchmarks/near_index.py recall FOLDER [--sample N] [--exclude PATTERN]...
    python benchmarks/near_index.py copies

`recall` scores a seeded sample of chunks against every other chunk of their kind, and counts how
many of those matches a lookup, the list of pairs and the groups' candidates hold.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

import clonegraph
from clonegraph._analysis.reading import FileReader
from clonegraph._analysis.workers import Workers, available_cores
from clonegraph._core.tokens import FAMILIES, TokenSpan
from clonegraph._corpus.layer import Layer
from clonegraph._match.criteria import Criteria
from clonegraph._match.scorer import FULL_CREDIT, is_match
from clonegraph._match.sweep import close_pairs, closest_pairs
from clonegraph._sources.folder import list_path

THRESHOLDS = (0.9, 0.8, 0.7)
ORIGINAL = """\
def total(cart, region):
    amount = 0
    for item in cart.items:
        if item.quantity > 0:
            amount += item.price * item.quantity
    rate = lookup_tax(region, 16)
    log.info("total for %s", region)
    return round(amount * (1 + rate), 2)
"""
VARIED = {"nothing": "\0", "its name": "def total", "a literal": "16", "a call": "lookup_tax"}


def read(folder: Path, exclude: list[str]) -> Layer:
    settings = clonegraph.Settings(exclude=tuple(exclude))
    with Workers(None, settings.max_parse_seconds) as workers:
        reader = FileReader(executor=workers, bundle="", defer_canonical=True)
        return Layer(reader.read(list_path(folder, settings).files, settings))


def all_matches(spans: list[TokenSpan], sample: list[int], threshold: float) -> set:
    """Only the scorer's own bound on edits comes before it: no index does."""
    credit = FULL_CREDIT if spans[0].family == "function" else 0
    least = max(0.001, 1 - (1 - threshold) / (1 - credit) - 0.001)
    strings = [span.blinded for span in spans]
    queries = [strings[n] for n in sample]
    near = cdist(
        queries, strings, scorer=Indel.normalized_similarity, score_cutoff=least, workers=-1
    )
    pairs = ((sample[row], other) for row, other in np.argwhere(near).tolist())
    return {(a, b) for a, b in pairs if a != b and is_match(spans[a], spans[b], threshold)}


def recall(folder: Path, exclude: list[str], size: int) -> None:
    layer, jobs = read(folder, exclude), available_cores()
    search = layer.near_search(set())
    criteria = Criteria(min_tokens=clonegraph.Settings().min_tokens)
    chunks = {c.span: 0 for file in layer.files for c in file.chunks if criteria.can_score(c)}
    print("| Kind | Threshold | Matches | Lookup | Pairs | Chunks grouped |\n" + "|---" * 6 + "|")
    for kind in FAMILIES:
        spans = [span for span in chunks if span.family == kind]
        if not spans:
            continue
        numbers = {span: n for n, span in enumerate(spans)}
        sample = random.Random(1).sample(range(len(spans)), min(size, len(spans)))
        for threshold in THRESHOLDS:
            if not (truth := all_matches(spans, sample, threshold)):
                continue
            matched = {own for own, _ in truth}
            looked_up = {
                (own, numbers.get(chunk.span))
                for own in matched
                for chunk in search(spans[own], threshold)
            }
            grouped = {own for own, _ in held(truth, closest_pairs(spans, threshold, jobs))}
            shares = [f"{len(truth & looked_up) / len(truth):.1%}", "-"]
            if kind == "function":
                listed = held(truth, close_pairs(spans, threshold, jobs))
                shares[1] = f"{len(listed) / len(truth):.1%}"
            shares.append(f"{len(grouped) / len(matched):.1%}")
            print(f"| {kind} | {threshold} | {len(truth)} | {' | '.join(shares)} |", flush=True)


def held(truth: set, pairs) -> set:
    return {pair for a, b in pairs for pair in ((a, b), (b, a)) if pair in truth}


def copies() -> None:
    print("| What differs | Copies | Groups | Members | CPU s |\n" + "|---" * 5 + "|")
    for name, text in VARIED.items():
        for count in (2_500, 10_000):
            with tempfile.TemporaryDirectory() as folder:
                for n in range(count):
                    code = f"# {n}\n" + ORIGINAL.replace(text, f"{text}{n}")
                    Path(folder, f"{n}.py").write_text(code)
                before = cpu_seconds()
                groups = clonegraph.scan(folder).groups
                spent = cpu_seconds() - before
            members = sum(len(group.members) for group in groups)
            print(f"| {name} | {count} | {len(groups)} | {members} | {spent:.1f} |", flush=True)


def cpu_seconds() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("copies")
    options = commands.add_parser("recall")
    options.add_argument("folder", type=Path)
    options.add_argument("--sample", type=int, default=1000)
    options.add_argument("--exclude", action="append", default=[])
    arguments = parser.parse_args()
    if arguments.command == "copies":
        copies()
    else:
        recall(arguments.folder, arguments.exclude, arguments.sample)


if __name__ == "__main__":
    main()
