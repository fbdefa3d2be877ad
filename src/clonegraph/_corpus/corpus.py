"""What is searched for clones, whether it comes from a store or straight from folders."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from clonegraph._commands.clones.results import Category
from clonegraph._core.results import chunk_fields
from clonegraph._core.skips import Skip
from clonegraph._core.tokens import FileTokens, TokenSpan
from clonegraph.model import Fragment, Tokens

if TYPE_CHECKING:
    from clonegraph._match.vectors import Vectors


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class File:
    bundle: str
    repository: str
    age: int  # 0 in the latest of its repository's bundles that are searched, and so on
    path: str
    first_idx: int | None  # the `chunk_idx` of its own chunk, if it is stored
    sha256: str
    language: str
    is_code: bool
    lines: int
    category: Category
    suppressed: bool
    fragments: Sequence[Fragment] = field(repr=False)

    @property
    def key(self) -> tuple[str, str]:
        """Files with one key have the same fragments and tokens."""
        return self.sha256, self.language


@dataclass(slots=True, eq=False)
class Site:
    """A chunk that can be reported."""

    number: int  # its place in the order of bundle, path and position
    file: File
    ordinal: int
    fragment: Fragment  # replaced once a deferred canonical hash is known
    category: Category
    parent: "Site | None"  # the closest site that encloses it
    children: list["Site"] = field(default_factory=list, repr=False)
    # False where it adds next to nothing to the one definition in it, or holds an ignored one.
    # It is then in no group, though a function is still in pairs.
    listed: bool = True

    @property
    def identity(self) -> tuple[str, str, str | None, str]:
        """What the revisions of one definition share."""
        file, fragment = self.file, self.fragment
        return file.repository, file.path, fragment.parent_symbol, fragment.symbol

    def ancestors(self) -> Iterable["Site"]:
        site = self.parent
        while site is not None:
            yield site
            site = site.parent

    def descendants(self) -> Iterable["Site"]:
        pending = list(self.children)
        while pending:
            site = pending.pop()
            pending += site.children
            yield site

    def fields(self) -> dict[str, Any]:
        """The arguments for a `Chunk` or a subclass."""
        file = self.file
        return chunk_fields(
            self.fragment,
            bundle=file.bundle,
            chunk_idx=None if file.first_idx is None else file.first_idx + self.ordinal,
            path=file.path,
            language=file.language,
        )


class Tokenized(Protocol):
    """The tokens of a corpus's code."""

    def excerpt(self, site: Site) -> TokenSpan: ...

    def sketch(self, file: File) -> FileTokens: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Corpus:
    bundles: tuple[str, ...]
    files: Sequence[File]  # in order of bundle and path
    skipped: tuple[Skip, ...]
    warnings: Callable[[], tuple[str, ...]]
    tokens: Tokenized
    vectors: Callable[[Iterable[Site]], "Vectors"]  # at least those of these functions
    # Gives these sites the canonical hashes that were deferred.
    complete: Callable[[Iterable[Site]], None]
    # These three and `complete` still work after the search has ended, and on any thread.
    file_tokens: Callable[[File], Tokens]
    content: Callable[[File], bytes]
    local_path: Callable[[File], str | None]
