import pytest

from clonegraph._commands.fixes.edits import edits_of
from clonegraph._commands.fixes.evidence import described
from clonegraph._commands.fixes.search import CopySearch
from clonegraph._commands.history.comparison import FileChanges
from clonegraph._corpus.corpus import Corpus
from clonegraph._corpus.layer import Layer
from support.near import file_of


@pytest.fixture
def search():
    """The edits from one text to another, with their copies in named texts. It starts no worker."""

    def run(before, after, copies=None, language="python"):
        sides = ([file_of(text, language, "fix")] for text in (before, after))
        files = [file_of(text, language, path) for path, text in (copies or {}).items()]
        edits = edits_of(FileChanges(*sides), as_pair=True)
        finder = CopySearch(Corpus([Layer(files)]), edits)
        return [described(edit, finder.copies(edit), in_tests=False) for edit in edits]

    return run
