"""A file in its bundle and a chunk in its file: the two types that every command works on."""

from bisect import bisect_left
from codecs import utf_16_le_encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import Any, Literal, NamedTuple, Protocol, get_args

from clonegraph._core.memo import digest
from clonegraph._core.results import Chunk, Hashes, Level
from clonegraph._core.tokens import Family, FileTokens, TokenSpan, family
from clonegraph.model import Fragment, Kind

Nature = Literal["source", "binary", "minified", "generated"]
# A content's SHA-256, its language, and the `encoding` setting if that decides how it is read.
# Files with one key share one analysis.
ContentKey = tuple[str, str, str]
# A file's path, and the names of the classes and functions around something in it.
Container = tuple[str, tuple[str, ...]]

_FAMILY_OF = {kind: family(kind) for kind in get_args(Kind)}


class Hash(NamedTuple):
    level: Level
    value: str
    key: str | None = None  # finds the chunks whose canonical hash is still deferred


class Analysis(Protocol):
    """What the chunker made of one content, whether that is in memory or in the store."""

    @property
    def language(self) -> str: ...

    @property
    def is_code(self) -> bool: ...

    @property
    def has_tokens(self) -> bool:
        """Code has them, and so has any other file with statements to make blocks of."""

    @property
    def fragments(self) -> Sequence[Fragment]: ...

    @property
    def tokens(self) -> FileTokens: ...

    @property
    def strings(self) -> tuple[str, str]:
        """`tokens.blinded` and `tokens.verbatim`, which are cheaper to load alone."""

    def verbatim(self) -> str:
        """`tokens.verbatim`, for one pass over many files. It is not kept."""

    def fragment(self, ordinal: int) -> Fragment: ...

    def packed_index(self) -> tuple[bytes, bytes]:
        """Its rows for a `ChunkIndex`."""

    def signature_row(self) -> tuple[bytes, bytes]:
        """Its row for a `SignatureTable`. Only code has one."""

    def seed_row(self) -> bytes:
        """Its row for a `SeedTable`."""


@dataclass(slots=True, eq=False, kw_only=True)
class File:
    """A file at its path in a bundle. It is equal only to itself, and threads may share it."""

    bundle: str
    repository: str
    path: str
    analysis: Analysis = field(repr=False)
    read: Callable[[], bytes] = field(repr=False)
    sha256: str = ""
    encoding: str = ""  # as in `ContentKey`. What `read` gives is labelled with it.
    nature: Nature = "source"
    first_idx: int | None = None  # the `chunk_idx` of its own chunk, if it is stored
    # Those that searches have found, by first and end token.
    blocks: dict[tuple[int, int], "ChunkRef"] = field(default_factory=dict, init=False, repr=False)
    _made: dict[int, "ChunkRef"] = field(default_factory=dict, init=False, repr=False)
    _all: list["ChunkRef"] | None = field(default=None, init=False, repr=False)
    _first_tokens: list[int] | None = field(default=None, init=False, repr=False)
    _digest: int | None = field(default=None, init=False, repr=False)

    @property
    def language(self) -> str:
        return self.analysis.language

    @property
    def key(self) -> ContentKey:
        return self.sha256, self.language, self.encoding

    @property
    def digest(self) -> int:
        """Its content and how that is read, for a `Memo`."""
        if self._digest is None:
            assert self.sha256, "without a hash, it would pass for any other file"
            self._digest = digest(" ".join(self.key).encode())
        return self._digest

    @property
    def lines(self) -> int:
        whole = self.chunk(0).fragment
        return whole.end_line if whole.end_byte else 0

    @property
    def has_errors(self) -> bool:
        return self.chunk(0).fragment.has_errors

    def chunk(self, ordinal: int, fragment: Fragment | None = None) -> "ChunkRef":
        """One chunk, without loading the others. A caller that has its fragment saves a read."""
        return self._made.get(ordinal) or self._made.setdefault(
            ordinal, ChunkRef(self, ordinal, fragment or self.analysis.fragment(ordinal))
        )

    @property
    def chunks(self) -> list["ChunkRef"]:
        """All of them, by first byte and outer before inner, so the file's own comes first."""
        if self._all is None:
            new = map(ChunkRef, repeat(self), count(), self.analysis.fragments)
            chunks = list(map(self._made.setdefault, count(), new))
            open_chunks = chunks[:1]
            for chunk in chunks[1:]:
                end = chunk.fragment.end_byte
                while open_chunks[-1].fragment.end_byte < end and open_chunks[1:]:
                    open_chunks.pop()
                chunk._parent = open_chunks[-1]
                open_chunks.append(chunk)
            self._all = chunks
        return self._all

    @property
    def first_tokens(self) -> list[int]:
        """That of each chunk."""
        if self._first_tokens is None:
            self._first_tokens = [chunk.fragment.first_token for chunk in self.chunks]
        return self._first_tokens

    @property
    def functions(self) -> list["ChunkRef"]:
        return [chunk for chunk in self.chunks if chunk.is_function]


@dataclass(slots=True, eq=False)
class ChunkRef:
    """A file, class, function, method or block in its file. Each is made once."""

    file: File
    ordinal: int  # a block has that of the chunk around it
    fragment: Fragment  # replaced once a deferred canonical hash is known
    # These are the fragment's. A search reads them too often for properties.
    family: Family = field(init=False, repr=False)
    size: int = field(init=False, repr=False)
    is_function: bool = field(init=False, repr=False)
    _parent: "ChunkRef | None" = field(default=None, init=False, repr=False)
    _span: TokenSpan | None = field(default=None, init=False, repr=False)
    _container: Container | None = field(default=None, init=False, repr=False)
    _digest: int | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.family, self.size = _FAMILY_OF[self.fragment.kind], self.fragment.token_count
        self.is_function = self.family == "function"

    @property
    def language(self) -> str:
        return self.fragment.language or self.file.language

    @property
    def position(self) -> tuple[str, str, int, int]:
        return self.file.bundle, self.file.path, self.fragment.begin_byte, self.ordinal

    @property
    def qualified_name(self) -> str:
        return ".".join(filter(None, (self.fragment.parent_symbol, self.fragment.symbol)))

    @property
    def identity(self) -> tuple[str, str, str | None, str]:
        """What the revisions of one chunk share."""
        file, fragment = self.file, self.fragment
        return file.repository, file.path, fragment.parent_symbol, fragment.symbol

    @property
    def parent(self) -> "ChunkRef | None":
        if self._parent is None:
            own = self.file.chunks[self.ordinal]  # which gives all but blocks their parents
            self._parent = own._parent if own is self else own
        return self._parent

    def ancestors(self) -> Iterator["ChunkRef"]:
        """Innermost first."""
        chunk = self.parent
        while chunk is not None:
            yield chunk
            chunk = chunk._parent

    def descendants(self) -> Iterator["ChunkRef"]:
        chunks = self.file.chunks
        if self.fragment.kind == "block":
            extent = self.fragment.first_token, self.fragment.end_token
            yield from chunks[self.ordinal].chunks_within(*extent)
            return
        for ordinal in range(self.ordinal + 1, len(chunks)):
            if not self.encloses(chunks[ordinal]):
                return
            yield chunks[ordinal]

    def chunks_within(self, first: int, end: int) -> list["ChunkRef"]:
        """Its descendants that start in this range of tokens."""
        low = bisect_left(self.file.first_tokens, first, self.ordinal + 1)
        return self.file.chunks[low : bisect_left(self.file.first_tokens, end, low)]

    def children(self) -> list["ChunkRef"]:
        return [chunk for chunk in self.descendants() if chunk._parent is self]

    def encloses(self, inner: "ChunkRef") -> bool:
        """Whether the other chunk is this one, or lies within it."""
        outer, other = self.fragment, inner.fragment
        return self.file is inner.file and (
            outer.kind == "file"
            or (
                self.ordinal <= inner.ordinal
                and outer.begin_byte <= other.begin_byte
                and other.end_byte <= outer.end_byte
            )
        )

    def overlaps(self, other: "ChunkRef") -> bool:
        a, b = self.fragment, other.fragment
        return self.file is other.file and a.begin_byte < b.end_byte and b.begin_byte < a.end_byte

    @property
    def container(self) -> Container:
        if self._container is None:
            scope = self.parent.member_container[1] if self.parent else ()
            owner = self.fragment.parent_symbol
            if owner and scope[-1:] != (owner,):
                scope += (owner,)  # defined outside its class, as in Go and C++
            self._container = self.file.path, scope
        return self._container

    @property
    def member_container(self) -> Container:
        """The container of the chunks directly inside it."""
        path, scope = self.container
        return (path, (*scope, self.fragment.symbol)) if self.ordinal else (path, scope)

    @property
    def full_name(self) -> tuple[Container, str]:
        return self.container, self.fragment.symbol

    @property
    def has_span(self) -> bool:
        """False for a whole file of data, and for a page of prose, even one with examples."""
        fragment = self.fragment
        return fragment.kind == "block" or (self.file.analysis.is_code and fragment.end_token > 0)

    @property
    def span(self) -> TokenSpan:
        """Its tokens as the scorer reads them."""
        if self._span is None:
            blinded, verbatim = self.file.analysis.strings
            part = slice(self.fragment.first_token, self.fragment.end_token)
            self._span = TokenSpan(self.family, blinded[part], verbatim[part])
        return self._span

    @property
    def digest(self) -> int:
        """Its tokens, their roles and its name, for a `Memo`."""
        if self._digest is None:
            f, span = self.fragment, self.span
            described = f"{f.lexical} {f.kind} {self.language} {f.symbol}\0"
            self._digest = digest(utf_16_le_encode(described + span.blinded + span.verbatim)[0])
        return self._digest

    def tokens(self, most: int | None = None) -> list[tuple[str, int]]:
        """The text and `Role` of each token, or of the first so many."""
        first, end = self.fragment.first_token, self.fragment.end_token
        end = end if most is None else min(end, first + most)
        tokens = self.file.analysis.tokens
        return list(zip(tokens.texts(first, end), tokens.roles[first:end], strict=True))

    def hashes(self, levels: Iterable[Level]) -> list[Hash]:
        """Those that it has at these levels."""
        return [
            Hash(level, value, self.fragment.canonical_key if level == "canonical" else None)
            for level in levels
            if (value := getattr(self.fragment, level)) is not None
        ]

    def hash_level(self, other: "ChunkRef") -> Level | None:
        """The strictest level at which the two have one hash."""
        a, b = self.fragment, other.fragment
        if a.exact == b.exact:
            return "exact"
        if a.lexical == b.lexical:
            return "lexical"
        return "canonical" if a.canonical is not None and a.canonical == b.canonical else None

    def fields(self) -> dict[str, Any]:
        """The arguments for a public `Chunk`, or for a subclass together with its own."""
        file, f = self.file, self.fragment
        return {
            "bundle": file.bundle,
            "chunk_idx": None if file.first_idx is None else file.first_idx + self.ordinal,
            "path": file.path,
            "language": self.language,
            "kind": f.kind,
            "symbol": f.symbol,
            "parent_symbol": f.parent_symbol,
            "begin_line": f.begin_line,
            "end_line": f.end_line,
            "begin_byte": f.begin_byte,
            "end_byte": f.end_byte,
            "tokens": f.token_count,
            "hashes": Hashes(exact=f.exact, lexical=f.lexical, canonical=f.canonical),
        }

    def result(self) -> Chunk:
        return Chunk(**self.fields())


def by_position(chunk: ChunkRef) -> tuple[str, str, int, int]:
    return chunk.position


def functions_of(files: Iterable[File]) -> list[ChunkRef]:
    return [function for file in files for function in file.functions]
