import json
import shutil

import pytest

import clonegraph
from support.samples import TOTAL
from support.store_fixture import STORES, contents
from support.trees import write_tree


@pytest.mark.parametrize("fixture", sorted(STORES.iterdir()), ids=lambda path: path.name)
def test_a_store_of_every_format_opens_whole_and_takes_more(fixture, tmp_path):
    expected = json.loads((fixture / "contents.json").read_text())
    with clonegraph.Store(shutil.copytree(fixture / "store", tmp_path / "store")) as store:
        assert clonegraph.verify(store).intact
        assert contents(store) == expected
        assert clonegraph.validate(store).conforms

        # What is hashed and sketched today must match what was stored then.
        clonegraph.index(store, write_tree(tmp_path / "new", {"z.py": "import os\n" + TOTAL}))
        found = clonegraph.find(store, "z.py::total", bundle="new", scope="global", level="near")
        assert {match.level for match in found.duplicates} == {
            *("exact", "lexical", "canonical", "near")
        }

        clonegraph.remove(store, "new")
        clonegraph.rebuild(store)
        assert contents(store) == expected
