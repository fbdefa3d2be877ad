"""Check the graph's groups and changes against `duplicates` and `moves`, and time `link` by them.

python benchmarks/link.py REPOSITORY REV REV...    # oldest first
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise

from measuring import hardware, measure, program

import clonegraph

_PLACE = "{0} cbml2:inFile {0}File ; nif:beginIndex {0}Begin . {0}File cbm:path {0}Path ."
_GROUPS = f"""SELECT ?bundle ?id ?level ?score ?routine ?mPath ?mBegin {{
    ?group cbml2:withinBundle/cbml2:bundleName ?bundle ; cbml2:groupId ?id ; cbml2:level ?level ;
      cbml2:score ?score ; cbml2:hasMember ?m .
    {_PLACE.format("?m")}
    OPTIONAL {{ ?group cbml2:routine ?routine }} }}"""
_CHANGES = f"""SELECT ?bundle ?kind ?level ?score ?aPath ?aBegin ?bPath ?bBegin {{
    ?change cbml2:changeKind ?kind ; cbml2:toBundle/cbml2:bundleName ?bundle .
    OPTIONAL {{ ?change cbml2:level ?level ; cbml2:score ?score }}
    OPTIONAL {{ ?change cbml2:before ?a . {_PLACE.format("?a")} }}
    OPTIONAL {{ ?change cbml2:after ?b . {_PLACE.format("?b")} }} }}"""


def place(chunk):
    return (chunk["path"], str(chunk["begin_byte"])) if chunk else ("", "")


def reported_groups(runs):
    return {
        (bundle, g["id"], g["level"], g["score"], g["routine"] or ""): set(map(place, g["members"]))
        for bundle, run in runs.items()
        for g in run.json["groups"]
    }


def reported_changes(runs):
    return Counter(
        (bundle, c["change"], c["level"] or "", c["score"], *place(c["before"]), *place(c["after"]))
        for bundle, run in runs.items()
        for c in run.json["changes"]
    )


def in_graph(store):
    groups = defaultdict(set)
    for *key, score, routine, path, begin in clonegraph.sparql(store, _GROUPS).cells():
        groups[*key, float(score), routine].add((path, begin))
    changes = Counter(
        (bundle, kind, level, float(score) if score else None, *sides)
        for bundle, kind, level, score, *sides in clonegraph.sparql(store, _CHANGES).cells()
    )
    return groups, changes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("revisions", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, clonegraph.Store(folder) as store:

        def run(*arguments):
            return measure(program("clonegraph"), *arguments, "--store", folder, "--format", "json")

        indexed = clonegraph.index(store, options.repository, revisions=options.revisions)
        names = [bundle.bundle for bundle in indexed.bundles]
        duplicates = {name: run("duplicates", name) for name in names}
        moves = {new: run("moves", old, new) for old, new in pairwise(names)}
        link, again = run("link"), run("link")
        groups, changes = in_graph(store)
    agree = groups == reported_groups(duplicates), changes == reported_changes(moves)
    print(f"{options.repository}, {len(names)} revisions, on {hardware()}")
    print(f"- {len(groups):,} groups in SPARQL, the same as `duplicates`: {agree[0]}")
    print(f"- {changes.total():,} changes in SPARQL, the same as `moves`: {agree[1]}")
    for clock in ("wall", "cpu"):
        commands = sum(getattr(run, clock) for run in (*duplicates.values(), *moves.values()))
        own = getattr(link, clock)
        print(
            f"- {clock}: the commands {commands:.1f} s, `link` {own:.1f} s"
            f" ({own / commands:.2f} times), `link` again {getattr(again, clock):.1f} s"
        )
    sys.exit(not all(agree))


if __name__ == "__main__":
    main()
