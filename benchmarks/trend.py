"""Time `trend` beside cold scans of the same commits, and beside `jscpd --history`.

    python benchmarks/trend.py REPOSITORY [--points 50] [--scans 50]

With fewer scans than points, they are spread evenly over the points, and their time is scaled up.
Each scan's summary must equal its point's. jscpd gets as many commits of the same range, which it
spreads by count and not by date.
"""

import argparse
import subprocess
import sys
import tempfile

from measuring import MEGABYTE, hardware, measure, program


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--scans", type=int, default=50)
    options = parser.parse_args()
    clonegraph = program("clonegraph")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", options.repository, folder], check=True)
        trend = measure(clonegraph, "trend", "--last", options.points, "--format=json", cwd=folder)
        points = trend.json["points"]
        history = f"--history={points[0]['commit']}..HEAD", f"--history-limit={len(points)}"
        peers = {
            "`jscpd --history`": (),
            "`jscpd --history --similarity --ignore-identifiers`": (
                *("--similarity", "--ignore-identifiers"),
            ),
        }
        runs = {
            name: measure(program("jscpd"), ".", *history, *flags, cwd=folder)
            for name, flags in peers.items()
        }
        count = min(options.scans, len(points))
        scans, differing = [], []
        for point in (points[(2 * n + 1) * len(points) // (2 * count)] for n in range(count)):
            subprocess.run(["git", "checkout", "--quiet", point["commit"]], cwd=folder, check=True)
            # A commit's files include those that were committed in spite of `.gitignore`.
            scan = "scan", ".", "--no-ignore", "--format=json"
            scans.append(measure(clonegraph, *scan, cwd=folder))
            if not scans[-1].json["summary"].items() <= point.items():
                differing.append(point["revision"])
    wall, cpu = (sum(getattr(s, c) for s in scans) * len(points) / count for c in ("wall", "cpu"))
    print(f"{options.repository}, {len(points)} monthly points, on {hardware()}\n")
    print("| Work | Wall s | Ratio to the scans | CPU s | Ratio to the scans | Peak MB |")
    print("|---|---|---|---|---|---|")
    rows = {f"Cold scans ({count} run)": (wall, cpu, max(scan.peak for scan in scans))}
    rows |= {name: (r.wall, r.cpu, r.peak) for name, r in {"`trend`": trend, **runs}.items()}
    for name, (own_wall, own_cpu, peak) in rows.items():
        print(
            f"| {name} | {own_wall:.1f} | {own_wall / wall:.2f} | {own_cpu:.1f}"
            f" | {own_cpu / cpu:.2f} | {peak / MEGABYTE:.0f} |"
        )
    sys.exit(f"the summaries differ at {', '.join(differing)}" if differing else 0)


if __name__ == "__main__":
    main()
