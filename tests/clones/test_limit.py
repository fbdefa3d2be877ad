import pytest

import clonegraph
from clonegraph.errors import InputError
from support.samples import EDITED, OTHER, RENAMED, TOTAL, module
from support.trees import write_tree

SMALL = clonegraph.Settings(min_tokens=10)


def test_a_limit_cuts_the_groups_and_changes_nothing_else(store, tmp_path):
    files = {"a.py": TOTAL + module(1), "b.py": RENAMED + OTHER, "c.py": EDITED + module(2)}
    root = write_tree(tmp_path / "r", {**files, "d.py": OTHER, "e.py": module(1)})
    clonegraph.index(store, root)
    for search in (
        lambda limit: clonegraph.scan(root, settings=SMALL, limit=limit),
        lambda limit: clonegraph.duplicates(store, settings=SMALL, limit=limit),
    ):
        whole, best, none = search(None), search(1), search(0)
        assert len(whole.groups) > 1
        assert (best.groups, none.groups) == (whole.groups[:1], ())
        assert (none.summary, none.files) == (whole.summary, whole.files)
        assert list(none.pairs()) == list(whole.pairs())
        with pytest.raises(InputError, match="limit"):
            search(-1)
