"""Small Python functions with known relations, and ways to look inside a store."""

import hashlib

from clonegraph._store.store import snapshot

TOTAL = """\
def total(items, rate):
    amount = 0
    for item in items:
        amount += item.price * item.count
    return round(amount * (1 + rate), 2)
"""
RESPACED = """\
def total( items,rate ):
  # Add up the lines.
  amount=0

  for item in items :
      amount+=item.price*item.count
  return round(amount*(1+rate),2)
"""
RENAMED = TOTAL.replace("total", "gross").replace("amount", "running")
EDITED = TOTAL.replace("2)", "3)")
OTHER = """\
def greet(name):
    print("Hello,", name.title())
"""


def module(number, functions=3):
    """A module that shares no function with that of another number."""
    return "\n".join(
        f"def f{number}_{n}(a, b):\n    return g{number}(a) + h{n}(b, {number})\n"
        for n in range(functions)
    )


def triples(store):
    with snapshot(store) as view, view.graph() as graph:
        return {str(quad) for quad in graph}


def folder_digest(folder):
    """Changes whenever a file under the folder does."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(str(path), hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]


def disk_bytes(folder):
    sizes = {p.stat().st_ino: p.stat().st_size for p in folder.rglob("*") if p.is_file()}
    return sum(sizes.values())
