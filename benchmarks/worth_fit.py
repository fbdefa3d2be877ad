"""Fit the points of the judgement to graded findings, and print them for `routine_gain.POINTS`.

    python benchmarks/worth_fit.py benchmarks/worth-tuning.jsonl CLONES

The labels are as for worth.py, but each has two `members` and a `grade`, from 0 for clear noise to
3 for a finding that is clearly worth acting on. Pairs that a scan does not weigh are left out.
For each band of gain it prints how many are good, by points fitted to the other repositories.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np
from moves import find_clone
from worth import checkout, labelled_repositories, share

import clonegraph
from clonegraph._core.chunks import ChunkRef
from clonegraph._match import routine
from clonegraph._match.routine_gain import Signs, signs_of

POINTS_PER_GRADE = 100 / 3
GOOD_GRADE = 2
BAND = 10


def place(chunk: ChunkRef) -> str:
    return f"{chunk.file.path}:{chunk.fragment.begin_line}-{chunk.fragment.end_line}"


def judged_pairs(folder: Path, jobs: int | None) -> dict[frozenset[str], Signs]:
    """The signs of each pair that a scan weighs."""
    found = {}

    def recording(a: ChunkRef, b: ChunkRef, *others: object, **named: bool) -> Signs:
        found[frozenset(map(place, (a, b)))] = signs = signs_of(a, b, *others, **named)
        return signs

    with patch.object(routine, "signs_of", recording):
        clonegraph.scan(folder, settings=clonegraph.Settings(jobs=jobs), limit=0)
    return found


def fitted(signs: np.ndarray, grades: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(signs, grades * POINTS_PER_GRADE)[0]


def main() -> None:
    options, labels = labelled_repositories(argparse.ArgumentParser(description=__doc__))
    rows = []
    for (repository, commit), own in labels.items():
        with checkout(find_clone(options.clones, repository), commit) as folder:
            found = judged_pairs(folder, options.jobs)
        graded = ((frozenset(label["members"]), label["grade"]) for label in own)
        rows += [(repository, found[pair], grade) for pair, grade in graded if pair in found]
    repositories, signs, grades = map(np.array, zip(*rows, strict=True))
    print(f"{len(rows)} pairs:", Signs(*fitted(signs, grades).round(1).tolist()))
    gains = np.zeros(len(rows))
    for is_own in (repositories == repository for repository in set(repositories)):
        gains[is_own] = signs[is_own] @ fitted(signs[~is_own], grades[~is_own])
    for band in np.unique(gains // BAND).astype(int):
        is_good = grades[gains // BAND == band] >= GOOD_GRADE
        print(f"gain from {band * BAND}: {share(is_good.sum(), len(is_good))} good")


if __name__ == "__main__":
    main()
