"""The disk that twenty consecutive commits take, against one, each indexed by a run of its own.

python benchmarks/revisions.py REPOSITORY...
"""

import argparse
import tempfile

from measuring import MEGABYTE, disk_bytes

import clonegraph


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=20)
    options = parser.parse_args()
    for repository in options.repositories:
        sizes, analyzed = [], []
        with tempfile.TemporaryDirectory() as folder, clonegraph.Store(folder) as store:
            for back in reversed(range(options.commits)):
                report = clonegraph.index(store, repository, revisions=[f"HEAD~{back}"])
                sizes.append(disk_bytes(folder))
                analyzed.append(report.analyzed_files)
        print(
            f"{repository}: one commit {sizes[0] / MEGABYTE:.1f} MB ({analyzed[0]} files),"
            f" {options.commits} commits {sizes[-1] / MEGABYTE:.1f} MB"
            f" ({sum(analyzed[1:])} more file versions): {sizes[-1] / sizes[0]:.2f} times"
        )


if __name__ == "__main__":
    main()
