"""Where one function came from, one revision earlier."""

from collections.abc import Sequence
from dataclasses import dataclass

from clonegraph._commands.history.comparison import Comparison, FileChanges
from clonegraph._commands.history.definitions import Definition, Document
from clonegraph._commands.history.results import ChangeKind
from clonegraph._match.pairing.evidence import score

# So alike that no function elsewhere could be a better match: the other files need not be read.
_PLAIN_SCORE = 0.9


@dataclass(frozen=True, slots=True)
class Origin:
    change: ChangeKind | None  # None if it did not change
    old: Definition | None = None
    confidence: float = 1.0
    doubt: str | None = None  # why it may be older than it seems

    @property
    def predecessor(self) -> Definition | None:
        return None if self.change == "copied" else self.old


def unchanged_in(document: Document, function: Definition) -> Definition | None:
    """The function in another version of its file, if it has the same place and tokens there."""
    key = function.place, function.fragment.lexical
    return next((d for d in document.functions if (d.place, d.fragment.lexical) == key), None)


def plain_origin(earlier: Sequence[Document], function: Definition) -> Origin | None:
    """The function's namesake in these earlier versions of its file, if it barely changed."""
    comparison = Comparison(FileChanges.between(earlier, [function.document]))
    link = comparison.link_to(function)
    if link and link.old.name == function.name and score(link.old, function) >= _PLAIN_SCORE:
        return Origin(comparison.kind_of(link.old, function), link.old, link.confidence)
    return None


def origin_among(files: FileChanges, function: Definition) -> Origin:
    """What `moves` would say of it."""
    path = function.document.path
    for skip in files.skipped:
        if skip.path == path:
            return Origin("added", doubt=f"{path} was skipped {skip.reason}")
    document = next(document for document in files.after if document.path == path)
    new = document.definitions[function.ordinal]
    comparison = Comparison(files)
    if link := comparison.link_to(new):
        return Origin(comparison.kind_of(link.old, new), link.old, link.confidence)
    if any(d.path == path and d.fragments[0].has_errors for d in files.before):
        return Origin("added", doubt=f"the version of {path} before it has syntax errors")
    if original := comparison.originals([new]).get(new):
        return Origin("copied", original)
    if files.skipped:
        skip = files.skipped[0]
        return Origin("added", doubt=f"{skip.path}, for one, was skipped {skip.reason}")
    return Origin("added")
