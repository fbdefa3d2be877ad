"""The record that declares a language. It is public: third-party languages are made of it.

Node kinds and field names are the grammar's. A *slot* names children of a node: `pair.key` is the
field `key` of a `pair`, `label>identifier` each `identifier` child of a `label`, and `block>*` each
named child of a `block` that is in no field. Steps chain: `arguments>assignment.left`.
Sets of kinds, slots and words are strings, split on whitespace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Node

    from clonegraph.model import SourceText
    from clonegraph.plugins.chunks_embeddings.canonical.scopes import Names
    from clonegraph.plugins.chunks_embeddings.stream import Piece, Stream, Token


@dataclass(frozen=True, slots=True)
class Found:
    """A definition, as a `Definition.find` function reports it."""

    name: Node
    # Where the chunk is more than the node: `const f = () => {};` for its declarator.
    extent: Node | None = None
    # A parent that does not enclose it, such as a Go receiver's type. It makes a method.
    owner: Node | None = None
    kind: Literal["class", "function", "method"] | None = None
    # A later node that ends the chunk, such as the body of a Ruby heredoc.
    last: Node | None = None
    # The name refers to something declared elsewhere (Rust's `impl T`), so it is never renamed.
    borrowed_name: bool = False


@dataclass(frozen=True, slots=True)
class Definition:
    """A kind of node that is a chunk. A function directly inside a class becomes a method."""

    kind: Literal["class", "function", "method"]
    # A field or child kind that must be there, so that `int f();` is no chunk. Empty for none.
    body: str = "body"
    # For a name that is not simply the field `name`. It returns None if the node is no chunk.
    find: Callable[[Node], Found | None] | None = None


@dataclass(frozen=True, slots=True)
class Minor:
    """A minor definition, as a rule in `Language.minor_definitions` reports it."""

    symbol: str
    # Where the chunk is more than the node: an earlier node that starts it, a later that ends it.
    first: Node | None = None
    last: Node | None = None
    # Its own name, if the chunk holds that and a copy may well have another.
    name: Node | None = None
    # The symbol says only how it is used, as `rows.map()` does. Such a body is no chunk where it
    # is nearly all of the function around it.
    is_vague: bool = False


class Visible(Enum):
    """Where a bound name can be seen, within the innermost scope around it."""

    SCOPE = auto()  # all of it: JavaScript's `let`
    FUNCTION = auto()  # the whole body of the enclosing function: JavaScript's `var`
    OUTSIDE = auto()  # all of the scope around its declaration: a nested function's name
    OUTSIDE_ONWARD = auto()  # as OUTSIDE, from the name on
    ONWARD = auto()  # from the name on: C's `int x = sizeof x`
    AFTER = auto()  # after the declaration: in Go's `x := x`, the second `x` is another
    BODY = auto()  # in the scope's body, else its last child: `for x in x {}`
    ASSIGNED = auto()  # as ONWARD, unless the name is bound already: Ruby's `x = 1`


@dataclass(frozen=True, slots=True)
class Binder:
    """Slots that bind a name, or a pattern of names."""

    slots: str
    visible: Visible
    # Given the slot's first node: whether it binds at all (`for (x of y)` does not).
    when: Callable[[Node], bool] | None = None
    # Likewise: whether the name also means something outside, and so stays.
    keep: Callable[[Node], bool] | None = None
    # Likewise: whether `a()` is sure to call this `a`. In Kotlin it may call a function `a`.
    callable: Callable[[Node], bool] | None = None
    # Binding a name again in one scope makes a new variable, as Rust's `let` does.
    shadows: bool = False


@dataclass(frozen=True, slots=True)
class Scoping:
    """How names are bound, for the canonical hash. A name that no rule binds is kept."""

    functions: str = ""
    blocks: str = ""
    # Scopes whose names are members: they hide outer locals, and are kept.
    classes: str = ""
    # Those scopes above that see no local from outside, such as Ruby's `def`.
    barriers: str = ""
    # Slots after which a scope is over: the `else` of `if let x = a {} else {}` has no `x`.
    ends_after: str = ""
    binders: Sequence[Binder] = ()
    # Slots through which a pattern goes on binding: `array_pattern>*`, but not a default value.
    patterns: str = ""
    # A regular expression for names that never bind: in Rust, the pattern `None` is a constant.
    never_bound: str = "_"
    # A regular expression for names that are local wherever they stand, as PHP's `$a` is.
    bound_by_mention: str = ""
    # Slots whose identifiers may mean more than a variable, so that the variable keeps its name.
    unsure: str = ""
    # Words that reach variables by name, such as `eval`. Every scope around one keeps its names.
    dynamic: str = ""
    # What may come before a method's name in a recursive call, such as `this`.
    receivers: str = ""
    # Scopes in which those words mean another object, besides classes: JavaScript's `function`.
    new_receiver: str = ""
    # A bare `f()` in the method `f` calls that method, as in Java but not in JavaScript.
    implicit_receiver: bool = False
    # Functions may share a name, so a call with another number of arguments is no recursion.
    overloads: bool = False
    # Functions and variables never share a namespace: in Java, `size()` is not the local `size`.
    calls_are_not_variables: bool = False
    # A local hides a type, so a type of its name is that local, misread: C's `Foo a(b);`.
    types_are_variables: bool = False
    # What no rule can say, by node kind.
    special: Mapping[str, Callable[[Node, Names], None]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Language:
    """All that the chunker knows of one language."""

    name: str
    # `module` or `module:function`, giving a tree-sitter grammar. It is imported on first use.
    grammar: str | None = None
    # False for data formats and prose: one chunk a file, no canonical hash and no near clones.
    is_code: bool = True

    extensions: str = ""  # lower case, with the dot
    filenames: str = ""  # lower case
    interpreters: str = ""  # as a shebang names them, without a version
    # Takes a file from another language, given its extension and content: a `.h` that is C++.
    claims: Callable[[str, bytes], bool] | None = None

    comments: str = "comment"
    # Each is one token, whatever the grammar finds inside.
    literals: str = ""
    # Literals that may hold code. All but their `interpolations` is kept exactly.
    templates: str = ""
    interpolations: str = ""
    variables: str = "identifier"
    # Identifiers that are a variable and a key at once, as in JavaScript's `{a}`.
    shorthands: str = ""
    # Kinds or slots of identifiers that are no variable. One after an accessor needs no entry.
    members: str = ""
    # Slots that are an argument's name when `=` or `:` follows: the `a` of `f(a=1)`.
    labels: str = ""
    accessors: str = "."
    # Slots of names that are called without parentheses, such as a shell command's.
    calls: str = ""
    # Kinds or slots in which every identifier names a type.
    types: str = ""

    # Nodes whose children may be divided by nothing but a line end.
    statement_lists: str = ""
    # Statement lists whose extent may be shown by nothing but indentation.
    indented_blocks: str = ""
    # A backslash before a line end is layout.
    line_continuation: bool = False

    # Kinds whose children are statements or members, and slots of those, for finding blocks.
    # None means the kinds above and those with a usual name, such as `block` or `class_body`.
    bodies: str | None = None
    # Kinds that are in no block. None means those with `import`, `include` or `package` in front.
    not_statements: str | None = None
    # A regular expression for the whole text of other such statements: `require "a"`.
    imports: str = ""
    # Kinds whose brackets hold bare tokens, as a Rust macro's do. Each line is a statement.
    token_trees: str = ""

    definitions: Mapping[str, Definition] = field(default_factory=dict)
    # Other bodies of code, such as callbacks and accessors: by node kind, what to make of the node,
    # given the source. Small ones are left out, and none is the parent of a definition above.
    minor_definitions: Mapping[str, Callable[[Node, bytes], Minor | None]] = field(
        default_factory=dict
    )
    # Parents that belong to the chunk, such as a template header or a decorated definition.
    wrappers: str = ""
    # Earlier siblings that belong to the chunk, such as Rust's attributes.
    attributes: str = ""
    # Given a snippet, the texts to put before and after it when it does not parse as a file.
    surroundings: Callable[[str], Iterable[tuple[str, str]]] | None = None

    scoping: Scoping | None = None
    # In place of `scoping`: a module with `canonical_forms` and `canonical_keys`.
    canonicaliser: str | None = None

    # The text to parse in place of the source, of the same length. `refine` must make the tokens
    # of whatever it blanks. It may raise `AnalysisError`.
    prepare: Callable[[bytes], bytes] | None = None
    # Likewise, for a second try at a text with errors. Words that it blanks stay tokens.
    repair: Callable[[bytes], bytes] | None = None
    # Likewise, for a third try, given the text and the root of the better of the first two.
    recover: Callable[[bytes, Node], bytes] | None = None
    # A module whose `LANGUAGE` reads a text if it finds fewer errors: JavaScript with Flow's types.
    dialect: str | None = None
    # Valid code often fails to parse, as C with macros does, and users keep its names and hashes.
    # So broken lines are parsed apart from the rest only where brackets do not balance.
    errors_are_usual: bool = False
    # What a part of a file needs before it to be read as code, such as `<?php`.
    opening_tag: str = ""
    # By node kind, what to read in place of a node's children, given the source.
    splitters: Mapping[str, Callable[[Node, bytes], Sequence[Node | Piece]]] = field(
        default_factory=dict
    )
    # Mends the tokens where the tree cannot give them, as in preprocessor lines.
    refine: Callable[[Stream], None] | None = None
    # A module whose `Lexer` gives the same tokens as the rules above, faster.
    lexer: str | None = None
    # In place of all the token rules: (offset in `utf8`, text, role) for each token, in order,
    # given the tree's root if there is a grammar. No text may be empty or hold a carriage return.
    # A `Stream` of them saves making a tuple for each.
    tokenize: Callable[[SourceText, Node | None], Iterable[Token] | Stream] | None = None
