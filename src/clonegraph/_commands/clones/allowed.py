"""The groups that `clonegraph-allowed.toml` accepts.

Allowing a group writes the entries that the gate would need: one for each variant but the first.
So the gate and the reports honour each other's entries.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from clonegraph._commands.check.allowances import CloneId, fingerprint
from clonegraph._commands.check.policy import local_policy
from clonegraph._core.settings import Settings
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.grouping.clusters import Cluster
from clonegraph._corpus.grouping.outermost import Finding
from clonegraph._sources.checkouts import git_top


def accepted_ids(paths: Iterable[str], settings: Settings) -> frozenset[CloneId]:
    """The entries that count, from the files at or above these paths in their git repositories."""
    folders: list[Path] = []
    for path in (Path(os.path.realpath(path)) for path in paths):
        top = git_top(path) or Path(path.anchor)
        folders += (folder for folder in (path, *path.parents) if folder.is_relative_to(top))
    return local_policy(folders, settings, {}).accepted


def with_allowed(
    findings: Sequence[Finding], accepted: frozenset[CloneId], corpus: Corpus
) -> Sequence[Finding]:
    """The same findings, with the accepted ones marked routine."""
    if not accepted:
        return findings
    entries = defaultdict(list)
    for named in accepted:
        entries[named.clone].append(named)

    def is_accepted(cluster: Cluster) -> bool:
        counts = Counter(fingerprint(chunk.fragment) for chunk in cluster.members)
        covering = [e for own, n in counts.items() for e in entries[own] if e.copies >= n]
        left = counts.keys() - {named.clone for named in covering}
        originals = {named.over for named in covering}
        # The gate names an original block by the chunk around it.
        originals |= {
            fingerprint(block.fragment)
            for block in cluster.members
            if fingerprint(block.file.chunks[block.ordinal].fragment) in originals
        }
        return sum(counts[own] for own in left) <= 1 and left <= originals

    members = (chunk for f in findings if not f.cluster.routine for chunk in f.cluster.members)
    corpus.complete(chunk.file.chunks[chunk.ordinal] for chunk in members)
    return [
        replace(found, cluster=replace(found.cluster, routine="allowed"))
        if not found.cluster.routine and is_accepted(found.cluster)
        else found
        for found in findings
    ]
