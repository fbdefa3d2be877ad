from dataclasses import replace

import clonegraph
from clonegraph.frontend.cli.history_text import lineage_lines
from support.functions import TOTAL


def test_a_commit_with_no_date_is_not_called_a_working_tree(store, repo):
    repo.commit({"a.py": TOTAL})
    lineage = clonegraph.history(store, "a.py:1", repo=repo)
    undated = replace(lineage.versions[0], valid_from=None)
    for version, label in ((undated, "undated"), (replace(undated, commit=None), "worktree")):
        (line,) = lineage_lines(replace(lineage, versions=(version,)))
        assert line.startswith(label)
