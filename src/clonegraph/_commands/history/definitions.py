"""The files and definitions that are compared, whether they are stored or in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import dropwhile, takewhile

from clonegraph._core import results as _results
from clonegraph._core.results import Chunk, Level, chunk_fields
from clonegraph._core.tokens import FileTokens
from clonegraph.model import Fragment

# A file's path, and the names of the classes and functions around something in it.
Container = tuple[str, tuple[str, ...]]
Place = tuple[Container, str]

_CONSTRUCTOR = "<constructor>"
_LONGEST_HEADER = 120  # tokens


@dataclass(frozen=True, eq=False)
class Document:
    """One file of one revision."""

    bundle: str
    path: str
    language: str
    fragments: tuple[Fragment, ...] = field(repr=False)
    sketch: FileTokens | None = field(repr=False)  # for code only
    first_idx: int | None = None  # if it is stored

    @cached_property
    def definitions(self) -> list["Definition"]:
        """One for each fragment, in their order: the file's own comes first."""
        file = Definition(self, 0, self.fragments[0], None, (self.path, ()))
        definitions, around = [file], [file]
        for ordinal, fragment in enumerate(self.fragments[1:], 1):
            while around[-1] is not file and around[-1].fragment.end_byte <= fragment.begin_byte:
                around.pop()
            scope = around[-1].interior[1]
            if fragment.parent_symbol and scope[-1:] != (fragment.parent_symbol,):
                scope += (fragment.parent_symbol,)  # defined outside its class, as in Go and C++
            around.append(Definition(self, ordinal, fragment, around[-1], (self.path, scope)))
            definitions.append(around[-1])
        return definitions

    @cached_property
    def functions(self) -> list["Definition"]:
        return [definition for definition in self.definitions if definition.is_function]


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """A file, class or function. Each is equal only to itself."""

    document: Document
    ordinal: int
    fragment: Fragment
    parent: "Definition | None" = field(repr=False)
    container: Container

    @property
    def is_function(self) -> bool:
        return self.fragment.kind in ("function", "method")

    @property
    def name(self) -> str:
        """Its symbol, but constructors and destructors keep theirs when their class is renamed."""
        symbol, owner = self.fragment.symbol, self.fragment.parent_symbol
        if owner and self.fragment.kind == "method" and symbol.removeprefix("~") == owner:
            return symbol.removesuffix(owner) + _CONSTRUCTOR
        return symbol

    @property
    def place(self) -> Place:
        return self.container, self.fragment.symbol

    @property
    def interior(self) -> Container:
        """The container of its members."""
        path, scope = self.container
        return (path, (*scope, self.fragment.symbol)) if self.parent else self.container

    @property
    def size(self) -> int:
        return self.fragment.token_count

    @property
    def position(self) -> tuple[str, int]:
        return self.document.path, self.ordinal

    @property
    def sketch(self) -> FileTokens:
        assert self.document.sketch is not None, "only code has functions and classes"
        return self.document.sketch

    def tokens(self) -> list[tuple[str, int]]:
        """Each token's text and `Role`."""
        first, end = self.fragment.first_token, self.fragment.end_token
        return list(zip(self.sketch.texts(first, end), self.sketch.roles[first:end], strict=True))

    def parameters(self) -> tuple[str, ...]:
        """The tokens between its name and the next `)`."""
        first, end = self.fragment.first_token, self.fragment.end_token
        header = self.sketch.texts(first, min(end, first + _LONGEST_HEADER))
        named = dropwhile(lambda text: text != self.fragment.symbol, header)
        return tuple(takewhile(lambda text: text != ")", named))[2:]

    def chunk(self) -> Chunk:
        file = self.document
        index = None if file.first_idx is None else file.first_idx + self.ordinal
        where = {"bundle": file.bundle, "path": file.path, "language": file.language}
        return Chunk(**chunk_fields(self.fragment, chunk_idx=index, **where))


# Functions that left their places and functions that arrived at others, all with one hash.
HashGroup = tuple[list[Definition], list[Definition]]


def hash_level(a: Definition, b: Definition) -> Level | None:
    """The strictest level at which two definitions' hashes are equal."""
    return _results.hash_level(a.fragment, b.fragment)


def functions_of(documents: Iterable[Document]) -> list[Definition]:
    return [function for document in documents for function in document.functions]
