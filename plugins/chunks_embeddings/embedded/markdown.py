"""The fenced code of Markdown."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from clonegraph.model import SourceText
from clonegraph.plugins.chunks_embeddings.embedded.region import Piece, Region, host_piece

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LABELLED_FENCE = re.compile(rb"(?:```|~~~)[ \t]*[{.]*\w")
# Of `js title="a.js"`, `{r setup}`, `{.python}`, `rust,no_run` and `{code-cell} ipython3`.
_LABEL = re.compile(r"\s*(?:\{code[-\w]*\}\s*)?[{.]*([\w+#-]*)")


def fences(text: SourceText) -> Iterator[Region]:
    """Those that name their language."""
    source = text.utf8
    if not _LABELLED_FENCE.search(source):
        return
    lines = text.text.split("\n")
    ends = list(accumulate(len(line) + 1 for line in source.split(b"\n")))

    def piece(number: int, code: str) -> Piece:
        """The code is the end of its line, less the margin of a list or a quotation."""
        size = len(lines[number][max(0, len(lines[number]) - len(code)) :].encode())
        return host_piece(source, ends[number] - 1 - size, min(ends[number], len(source)))

    for token in _parser().parse(text.text):
        if token.type == "fence" and token.map and (label := _LABEL.match(token.info)) and label[1]:
            content = token.content.removesuffix("\n").split("\n") if token.content else []
            numbered = enumerate(content, token.map[0] + 1)
            yield Region(label[1], (piece(number, code) for number, code in numbered))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without `code` and `html_block`, a fence also counts in a MkDocs tab or an MDX component.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "code", "html_block"])
