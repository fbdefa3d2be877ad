"""Handlers and test cases are followed across commits, as named functions are."""

import clonegraph

FEE = """app.get("/fee", (req, res) => {
  const rows = load(req.query.depot).filter(isLate);
  audit.record("fee", rows.length, req.user.id);
  res.json({ total: Math.min(sum(rows), 500) });
});
"""
PING = """app.get("/ping", async (req, res) => {
  if (!(await database.isUp())) throw new Unavailable("database", 503);
  for (const peer of peers) peer.touch(Date.now() - started);
  res.status(204).end();
});
"""
EDITED = FEE.replace("500", "900")


def test_history_follows_a_handler_through_edits_moves_and_a_new_route(store, repo):
    commits = [
        repo.commit({"a.js": FEE}),
        repo.commit({"a.js": PING + FEE}),
        repo.commit({"a.js": PING + EDITED}),
        repo.commit({"a.js": PING, "b.js": EDITED}),
        repo.commit({"b.js": EDITED.replace("/fee", "/charge")}),
    ]
    lineage = clonegraph.history(store, 'b.js::app.get("/charge")', repo=repo)
    assert [(it.change, it.commit, it.chunk.symbol) for it in lineage.versions] == [
        ("renamed", commits[4], 'app.get("/charge")'),
        ("moved", commits[3], 'app.get("/fee")'),
        ("modified", commits[2], 'app.get("/fee")'),
        ("added", commits[0], 'app.get("/fee")'),
    ]
