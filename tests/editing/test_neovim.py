"""The language server under a real editor, from an empty store."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.cli import COMMAND
from support.gate import TOTAL
from support.git import GitRepo

FEE = """\
/* \U0001f600 caf\u00e9 */ function fee(order, rates) {
  const base = rates.lookup(order.region, order.weight * 2) + order.items.length * 3;
  if (base > rates.ceiling && !order.express) { return roundFee(rates.ceiling, 2); }
  return roundFee(base - discountFor(order.customer, base), 2);
}"""


def place(location):
    start, end = location["range"]["start"], location["range"]["end"]
    return location["uri"].rpartition("/")[2], start["line"], start["character"], end["character"]


def test_neovim_shows_copies_and_drift_and_can_act_on_them(store, tmp_path):
    if shutil.which("nvim") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Neovim is not installed")
    repo = GitRepo(tmp_path / "caf\u00e9 shop")
    # Python's `splitlines` ends a line at a form feed, and no editor does.
    repo.commit({"a.py": "# \f\u2028\n\n" + TOTAL, "b.py": TOTAL, "fee.js": FEE})
    environment = {
        "SERVER": json.dumps([*COMMAND, "lsp", "--store", str(store.directory)]),
        "TYPED": FEE.replace("function fee", "/* \U0001f600 */ function charge"),
        "RESULT": str(result := tmp_path / "result.json"),
        **{f"XDG_{kind}_HOME": str(tmp_path / "nvim") for kind in ("CACHE", "STATE", "DATA")},
    }
    script = Path(__file__).with_name("neovim.lua")
    command = ["nvim", "--clean", "--headless", "-n", "-S", script]
    subprocess.run(command, cwd=repo, env=os.environ | environment, timeout=600, check=True)
    seen = json.loads(result.read_text())
    assert "problem" not in seen, [seen, *map(Path.read_text, tmp_path.rglob("lsp.log"))]

    opened, edited = seen["opened"]["exact"], seen["edited"]
    assert (opened["line"], opened["text"]) == (3, "total")
    assert opened["message"] == "total duplicates total (b.py:1): an exact copy."
    assert edited.keys() == {"near", "drift"}
    (twin,) = edited["drift"]["related"]
    assert (place(twin["location"]), twin["message"]) == (
        ("b.py", 0, 4, 9),
        "total: lacks the edit",
    )
    assert "line 8, literal: `2` for `4`" in seen["hover"]
    assert list(map(place, seen["jumps"])) == [("b.py", 0, 4, 9)]
    assert place(seen["asked_to_show"]) == ("b.py", 0, 4, 4)
    assert seen["ignored"] == ["# clonegraph: ignore", TOTAL.splitlines()[0]]
    unsaved = seen["unsaved"]["canonical"]
    assert unsaved["text"] == "charge"
    assert place(unsaved["related"][0]["location"]) == ("fee.js", 0, 23, 26)
