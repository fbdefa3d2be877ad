"""What level `embedding` finds that `near` does not, and what it costs.

    python benchmarks/embeddings.py --labelled BIGCLONEBENCH_DIR --project PATH [--show 10]

The labelled folder holds `functions.jsonl` (`id`, `code`: bare Java methods) and `pairs.csv`
(`id1`, `id2`, `label`). A project has no labels, so `--show` prints a sample of its pairs to read.
"""

import argparse
import csv
import json
import os
import random
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import clonegraph

COSINES = (0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
PAIRS_SAMPLED = {"ST3": 50, "MT3": 200, "NONCLONE": 200}
SEED = 0
ALL = 1_000_000


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def index_and_embed(store: clonegraph.Store, folder: Path) -> None:
    settings = clonegraph.Settings(jobs=1)
    start = cpu_seconds()
    lines = clonegraph.index(store, folder, settings=settings).lines
    indexed = cpu_seconds()
    count = clonegraph.index(store, folder, embed=True, settings=settings).embedded or 0
    indexing, embedding = indexed - start, cpu_seconds() - indexed
    print(
        f"\n{folder.name}: {lines:,} lines, {count:,} vectors. CPU s: index {indexing:.1f},"
        f" embed {embedding:.1f} ({embedding / indexing:.0f} times; {count / embedding:.0f}/s)"
    )


def matches(store: clonegraph.Store, chunk: clonegraph.Chunk) -> tuple[clonegraph.Match, ...]:
    assert chunk.chunk_idx is not None
    least = min(COSINES)
    found = clonegraph.find(store, chunk.chunk_idx, level="embedding", threshold=least, limit=ALL)
    return found.duplicates


def functions(store: clonegraph.Store) -> list[clonegraph.Chunk]:
    chunks = clonegraph.list_chunks(store, limit=ALL).chunks
    return [chunk for chunk in chunks if chunk.kind in ("function", "method")]


def sampled_pairs(data: Path) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    with (data / "pairs.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    for label, count in PAIRS_SAMPLED.items():
        pairs = [(row["id1"], row["id2"]) for row in rows if row["label"] == label]
        yield label, random.Random(SEED).sample(pairs, min(count, len(pairs)))


def labelled(data: Path, store: clonegraph.Store, folder: Path) -> None:
    samples = dict(sampled_pairs(data))
    wanted = {id_ for pairs in samples.values() for pair in pairs for id_ in pair}
    folder.mkdir()
    with (data / "functions.jsonl").open(encoding="utf-8") as stream:
        for record in map(json.loads, stream):
            if record["id"] in wanted:
                text = f"class Wrapper {{\n{record['code']}\n}}\n"
                (folder / f"{record['id']}.java").write_text(text, encoding="utf-8")
    index_and_embed(store, folder)
    outermost = {chunk.path: chunk for chunk in reversed(functions(store))}

    def match(a: str, b: str) -> clonegraph.Match | None:
        if not {f"{a}.java", f"{b}.java"} <= outermost.keys():
            return None
        partner = outermost[f"{b}.java"].chunk_idx
        found = matches(store, outermost[f"{a}.java"])
        return next((other for other in found if other.chunk_idx == partner), None)

    print("label     pairs  near  added at cosine", *(f"{cosine:5}" for cosine in COSINES))
    for label, pairs in samples.items():
        found = [other for pair in pairs if (other := match(*pair)) is not None]
        cosines = [other.score for other in found if other.level == "embedding"]
        added = (f"{sum(score >= cosine for score in cosines):5}" for cosine in COSINES)
        print(f"{label:9} {len(pairs):5} {len(found) - len(cosines):5} {'':16}", *added)


def project(folder: Path, store: clonegraph.Store, show: int) -> None:
    index_and_embed(store, folder)
    pairs = [
        (chunk, other)
        for chunk in functions(store)
        for other in matches(store, chunk)
        if (chunk.path, chunk.begin_byte) < (other.path, other.begin_byte)
        if min(chunk.tokens, other.tokens) >= clonegraph.Settings().min_tokens
    ]
    added = [pair for pair in pairs if pair[1].level == "embedding"]
    print(f"pairs up to near: {len(pairs) - len(added)}")
    for above, least in pairwise((1, *COSINES)):
        band = [pair for pair in added if least <= pair[1].score < above]
        print(f"added from {least} to {above}: {len(band)}")
        for a, b in random.Random(SEED).sample(band, min(show, len(band))):
            places = (f"{c.path}:{c.begin_line}-{c.end_line} {c.qualified_name}" for c in (a, b))
            print(f"  {b.score:.2f}", *places, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--labelled", type=Path, metavar="DIR")
    parser.add_argument("--project", type=Path, action="append", default=[], metavar="PATH")
    parser.add_argument("--show", type=int, default=0, metavar="N")
    arguments = parser.parse_args()
    if not (arguments.labelled or arguments.project):
        parser.error("give --labelled or --project")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.labelled:
            with clonegraph.Store(Path(scratch, "store")) as store:
                labelled(arguments.labelled, store, Path(scratch, "labelled"))
        for number, folder in enumerate(arguments.project):
            with clonegraph.Store(Path(scratch, f"store-{number}")) as store:
                project(folder, store, arguments.show)


if __name__ == "__main__":
    main()
