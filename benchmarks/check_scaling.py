"""How the CPU time of each form of `check` grows with the number of functions checked.

    python benchmarks/check_scaling.py [--sizes N N...]

Each case adds one file of N functions to a small indexed repository: near copies of one function,
identical copies, or unrelated functions. The sizes default to 100 and 1,000; `--sizes 100 1000
10000` adds a third. Linear growth gives a ratio of at most that of the sizes. Times include the
start of the command, which lowers the ratio at small sizes.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from measuring import hardware, measure, program

FUNCTION = """\
def {name}(orders, rate):
    due = 0
    for order in orders:
        if order.weight > {number} and not order.cancelled:
            due += freight_for(order.weight, order.zone) * order.count
    rebate = lookup_rebate(due, rate)
    return round_money((due - rebate) * (1 + rate), 2)
"""
STATEMENTS = (
    "    a = {0}(a, b.{1}) + 1\n",
    "    if a.{0} > b:\n        {1}(b)\n",
    "    while {0}(b):\n        b -= a.{1}\n",
    "    b.{0}[a] = not {1}([a, b])\n",
)


def near_copy(number):
    return FUNCTION.format(name=f"freight_{number}", number=number)


def identical_copy(_):
    return near_copy(0)


def unrelated(number):
    statements = random.Random(number).choices(STATEMENTS, k=6)
    body = (s.format(f"f{number}_{n}", f"g{number}_{n}") for n, s in enumerate(statements))
    return f"def task_{number}(a, b):\n{''.join(body)}"


CASES = {
    "near copies": (near_copy, "duplicate"),
    "identical copies": (identical_copy, "duplicate"),
    # A few of a thousand have the same shape by chance.
    "unrelated functions": (unrelated, "clear or duplicate"),
}


def cpu_seconds(function, status, size):
    """For each form of `check`, its time on a new file of `size` functions."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch, "repository")
        repository.mkdir()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        environment["GIT_CONFIG_GLOBAL"] = os.devnull

        def git(*arguments):
            identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org"]
            command = ["git", *identity, *arguments]
            subprocess.run(command, cwd=repository, env=environment, check=True)

        def clonegraph(*arguments):
            options = ["--store", Path(scratch, "store"), "--format", "json"]
            return measure(program("clonegraph"), *arguments, *options, cwd=repository)

        def check(*arguments):
            run = clonegraph("check", *arguments)
            report = run.json
            # A check that gave up would look fast.
            if report["status"] not in status or report["reason"] or report["checked"] < size:
                sys.exit(
                    f"Expected {status} for {size} functions, but got {report['status']}"
                    f" for {report['checked']} chunks. Reason: {report['reason']}"
                )
            return run.cpu

        git("init", "--quiet")
        (repository / "old.py").write_text(unrelated(size))
        git("add", "--all")
        git("commit", "--quiet", "--message", "Start")
        clonegraph("index", ".")
        (repository / "new.py").write_text("\n\n".join(map(function, range(size))))
        git("add", "--all")
        seconds = {"check FILE": check("new.py"), "check --staged": check("--staged")}
        git("commit", "--quiet", "--message", "Add functions")
        return {**seconds, "check --against": check("--against", "HEAD^")}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000], metavar="N")
    sizes = sorted(set(parser.parse_args().sizes))
    if len(sizes) < 2 or sizes[0] < 2:
        parser.error("--sizes needs two or more different sizes, each at least 2")
    print(f"CPU seconds, {hardware()}\n")
    headings = [f"{size:,}" for size in sizes] + [f"{b:,} / {a:,}" for a, b in pairwise(sizes)]
    print(f"| Functions | Command | {' | '.join(headings)} |")
    print("|---" * (2 + len(headings)) + "|")
    for case, (function, status) in CASES.items():
        by_size = [cpu_seconds(function, status, size) for size in sizes]
        for form in by_size[0]:
            times = [seconds[form] for seconds in by_size]
            cells = [f"{t:.2f}" for t in times] + [f"{b / a:.1f}x" for a, b in pairwise(times)]
            print(f"| {case} | `{form}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
