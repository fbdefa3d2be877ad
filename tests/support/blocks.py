"""A run of statements, and unlike functions to paste it into."""

import random
import textwrap

from support.near import statement

BLOCK = """\
weights = load_weights(depot.region, 12)
for parcel in sorted(depot.parcels, key=by_deadline):
    if parcel.mass > weights.limit and not parcel.exempt:
        surcharge += tariff(parcel.mass - weights.limit) * 2
        audit.record(parcel.label, "heavy")
ledger = open_ledger(depot.owner, surcharge)
ledger.post(round_money(surcharge, 2), memo=depot.name)
notify(depot.manager, ledger.balance())
"""
LINES = BLOCK.count("\n")
FILLER = 14  # statements before and after it


def filler(seed):
    rng = random.Random(seed)
    simple = (line for line in iter(lambda: statement(rng, 10**6), None) if "\n" not in line)
    return "".join(f"{next(simple)}\n" for _ in range(FILLER))


def host(name, *blocks):
    """A function with each block amid its own statements. The first block starts on line 17."""
    body = filler(name) + "".join(
        f"begin_{name}{n}()\n{block}end_{name}{n}()\n{filler(f'{name}/{n}')}"
        for n, block in enumerate(blocks)
    )
    return f"def {name}(a, b):\n" + textwrap.indent(body, "    ")


FIRST, LAST = FILLER + 3, FILLER + 2 + LINES


def places(chunks):
    return [(chunk.path, chunk.begin_line, chunk.end_line) for chunk in chunks]
