"""A small store with clones, and ways to look at its graph."""

import io

import pyoxigraph as ox

import clonegraph
from support.git import GitRepo
from support.trees import write_tree

TOTAL = "def total(lines):\n    return sum(line.price for line in lines)\n"
SPACED = "def total( lines ):\n    # the sum\n    return sum( line.price for line in lines )\n"
RENAMED = "def amount(rows):\n    return sum(row.price for row in rows)\n"
ODD_PATH = 'web/=a "b" #1 100% é\\$x.py'

SHOP = {
    "billing.py": TOTAL + "\n\nclass Ledger:\n    def balance(self):\n        return self.sum\n",
    "web/cart.py": SPACED + "\n\n" + RENAMED,
    ODD_PATH: "def odd():\n    return 1\n",
    "README.md": "A shop.\n",
}
LIBRARY = {"money.py": "import math\n\n\n" + TOTAL}


def index_examples(store, root):
    """The bundles `shop`, a working tree, and `library@main`, a commit."""
    clonegraph.index(store, write_tree(root / "shop", SHOP))
    library = GitRepo(root / "library")
    library.commit(LIBRARY)
    clonegraph.index(store, library, revisions=["main"])


def exported(store, bundle, format="ntriples"):
    output = io.BytesIO()
    clonegraph.export(store, bundle, output, format=format)
    return output.getvalue()


def triples_in(data, format=ox.RdfFormat.TURTLE):
    return {quad.triple for quad in ox.parse(data, format)}


def rows(store, query, **options):
    return [tuple(row) for row in clonegraph.sparql(store, query, **options).cells()]
