"""What a check is about, and what it could not cover."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from clonegraph._core.skips import Skip
from clonegraph._corpus.layers import Definition, Document

_REASONS_SHOWN = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """The checked code. Its documents are also in the corpus, so two copies in it match."""

    documents: Collection[Document]
    candidates: Sequence[Definition]  # in order, so each comes before those inside it
    earlier: Mapping[Definition, Definition]  # for a definition in `documents`, what it replaces
    only_new: bool = False  # two chunks that were copies before are no finding
    foreign: Collection[str] = ()  # the bundles of other repositories

    def before(self, definition: Definition) -> Definition | None:
        is_checked = definition.document in self.documents
        return self.earlier.get(definition) if is_checked else definition


@dataclass(slots=True)
class Notes:
    unchecked: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def cannot_check(self, skip: Skip) -> None:
        self.unchecked.append(f"{skip.path}: {skip.reason}")
        self.skipped.append(skip)

    def does_not_parse(self, definition: Definition) -> None:
        document, fragment = definition.document, definition.fragment
        what = (
            "it" if fragment.kind == "file" else f"{fragment.symbol} (line {fragment.begin_line})"
        )
        self.unchecked.append(f"{document.path}: {what} does not parse as {document.language}")

    @property
    def reason(self) -> str | None:
        reasons = list(dict.fromkeys(self.unchecked))
        if more := len(reasons[_REASONS_SHOWN:]):
            reasons[_REASONS_SHOWN:] = [f"and {more} more"]
        return "; ".join(reasons) or None


def is_broken(definition: Definition) -> bool:
    """Whether code has a syntax error, be it one that only the canonical form's parser sees."""
    fragment = definition.fragment
    return fragment.has_errors or (definition.is_function and fragment.canonical is None)
