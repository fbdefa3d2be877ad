"""Make the fixture of the current store format: `PYTHONPATH=tests python -m support.store_fixture`.

Run it once for each new format. The fixtures of released formats never change.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import clonegraph
from clonegraph._store.connection import FORMAT
from support.git import GitRepo
from support.samples import EDITED, OTHER, RENAMED, RESPACED, TOTAL
from support.trees import FIXTURES, write_tree

STORES = FIXTURES / "stores"
REPORT = """\
def report(orders, stream):
    by_customer = {}
    for order in orders:
        by_customer.setdefault(order.customer, []).append(order.amount)
    for customer, amounts in sorted(by_customer.items()):
        stream.write("%s owes %.2f for %d orders" % (customer, sum(amounts), len(amounts)))
"""
REWRITTEN = """\
def report(orders, stream):
    customers = sorted({order.customer for order in orders})
    while customers:
        customer = customers.pop(0)
        amounts = [order.amount for order in orders if order.customer == customer]
        print("%s owes %.2f for %d orders" % (customer, sum(amounts), len(amounts)), file=stream)
"""


def contents(store):
    """What a user can get from the fixture, in terms that outlast a hash scheme."""

    def duplicates(target, level):
        found = clonegraph.find(store, target, bundle="shop@v2", scope="global", level=level)
        return [[match.bundle, match.path, match.level] for match in found.duplicates]

    bundles = clonegraph.list_bundles(store).bundles
    return {
        "commits": {bundle.name: bundle.commit for bundle in bundles},
        "sources": {
            f"{bundle.name}/{chunk.path}": clonegraph.chunk_detail(
                store, chunk.chunk_idx, bundle=bundle.name
            ).source
            for bundle in bundles
            for chunk in clonegraph.list_chunks(store, bundle.name, kind="file").chunks
        },
        "near": duplicates("cart.py::total", "near"),
        "embedding": duplicates("report.py::report", "embedding"),
    }


def main():
    folder = STORES / f"format-{FORMAT}"
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, clonegraph.Store(f"{scratch}/store") as store:
        shop = GitRepo(Path(scratch, "shop"))
        shop.commit({"a.py": TOTAL + OTHER, "report.py": REPORT}, "Start", tag="v1")
        shop.commit({"a.py": OTHER, "cart.py": TOTAL}, "Move the total", tag="v2")
        depot = {"a.py": RESPACED, "b.py": RENAMED, "c.py": EDITED, "d.py": REWRITTEN}
        clonegraph.index(store, shop, revisions=["v1", "v2"], embed=True)
        clonegraph.index(store, write_tree(Path(scratch, "depot"), depot), embed=True)
        (folder / "contents.json").write_text(json.dumps(contents(store), indent=1) + "\n")
        with closing(sqlite3.connect(store.directory / "clonegraph.sqlite")) as db:
            db.executescript("UPDATE bundles SET origin = '/projects/' || repository; VACUUM")
        shutil.copytree(store.directory, folder / "store")


if __name__ == "__main__":
    main()
