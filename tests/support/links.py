"""A store with every kind of link: groups, blocks, changes and copies between repositories."""

import clonegraph
from support.functions import HEADERS, RETRY, SLUG, TOTAL, TOTAL_EDITED, module, named
from support.git import GitRepo
from support.trees import write_tree

LINKED_BUNDLES = ("depot", "mill", "shop@v1", "shop@v2", "shop@v3")
SETTINGS = clonegraph.Settings(min_tokens=30, jobs=1)
SHARED_STEPS = """\
    connection = pool.acquire(timeout=settings.timeout, retries=settings.retries)
    cursor = connection.cursor(name=settings.cursor_name, scrollable=False)
    cursor.execute(settings.query, {"since": settings.since, "until": settings.until})
    rows = [dict(zip(cursor.columns, row)) for row in cursor.fetchall()]
    if not rows and settings.strict:
        raise LookupError("nothing matched " + settings.query)
    totals = {row["key"]: row["amount"] * settings.rate for row in rows}
    cursor.close()
    pool.release(connection, discard=settings.discard)
    log.info("read %d rows and %d totals", len(rows), len(totals))
"""
BLOCKS = module(
    "def parse(pool, settings, stream):\n" + HEADERS.partition("\n")[2].rpartition("    return")[0]
    + SHARED_STEPS,
    "def send(pool, settings, action, attempts):\n" + SHARED_STEPS + RETRY.partition("\n")[2],
)  # fmt: skip
CASE = """\
def test_{0}(client):
    answer = client.post("/{0}", json=dict(name="{0}", count=3, tags=["a", "b"]))
    assert answer.status_code == 201
    assert answer.json()["name"] == "{0}" and answer.headers["Location"]
"""


def index_and_link(store, root):
    """`total` is moved and renamed, then left alone in an edited file. Its copy drifts."""
    shop = GitRepo(root / "shop")
    shop.commit({"cart.py": module(TOTAL, SLUG), "order.py": module(TOTAL, RETRY)}, tag="v1")
    shop.commit({"cart.py": SLUG, "sums.py": named(TOTAL, "gross")}, tag="v2")
    last = {
        "sums.py": module(HEADERS, named(TOTAL, "gross")),
        "order.py": module(TOTAL_EDITED, named(SLUG, "label")),
    }
    shop.commit(last, tag="v3")
    clonegraph.index(store, shop, revisions=["v1", "v2", "v3"], settings=SETTINGS)
    depot = {
        "money.py": TOTAL,
        "jobs.py": BLOCKS,
        "tests/test_api.py": module(CASE.format("users"), CASE.format("teams")),
        "page.html": "<script>function f() {}</script>",
        "box.py": "class Box:\n    def size(self):\n        return 1\n",
    }
    clonegraph.index(store, write_tree(root / "depot", depot), settings=SETTINGS)
    mill = {"a.py": SLUG, "b.py": TOTAL}
    clonegraph.index(store, write_tree(root / "mill", mill), settings=SETTINGS)
    clonegraph.link(store, settings=SETTINGS)
