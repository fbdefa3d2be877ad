"""A language's grammar, with its rules turned into tables by node kind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from importlib import import_module
from typing import Generic, NamedTuple, Protocol, TypeVar

import tree_sitter
from tree_sitter import Node

from clonegraph.errors import PluginError
from clonegraph.plugins.chunks_embeddings import stream
from clonegraph.plugins.chunks_embeddings.language import Language

T = TypeVar("T")

# What the token pass does with a node. A value below LEAF_LIMIT is the sort of a whole token.
LEAF_LIMIT = 16
DESCEND, NOTE, COMMENT, BLANK, MARK, TEMPLATE, STATEMENTS, BLOCK, SPLIT = range(16, 25)

ERROR = 65535  # the kind of a node that does not parse

_USUAL_BODY = re.compile(
    r"(?:\w+_)?(?:block|body|statements|(?:statement|declaration)_list)|compound_statement"
)
_USUAL_IMPORT = re.compile(r"(?:preproc_)?(?:import|include|package)(?:_\w+)?")
_PUNCTUATION = re.compile(r"[(){}\[\],;:]|[@#]?\w[\w ]*")
_SLOT = re.compile(r"(\w+)([.>].+)")
_STEP = re.compile(r"([.>])([^.>]+)")


Step = tuple[int, frozenset[int] | None]  # a field, or else kinds, or else neither for `*`


class Slots(Generic[T]):
    """Values for slots such as `pair.key`, looked up by the node that they start from."""

    def __init__(self, grammar: Grammar, values: Iterable[tuple[str, T]]) -> None:
        self.by_kind: dict[int, list[tuple[Step, list[Step], T]]] = {}
        for slots, value in values:
            for slot in filter(None, map(_SLOT.fullmatch, slots.split())):
                steps = [
                    (grammar.field(name), None)
                    if relation == "."
                    else (0, None if name == "*" else grammar.kinds(name))
                    for relation, name in _STEP.findall(slot[2])
                ]
                for kind in grammar.kinds(slot[1]):
                    self.by_kind.setdefault(kind, []).append((steps[0], steps[1:], value))

    def of(self, node: Node) -> list[tuple[Node, T]]:
        found = []
        for (field, kinds), later, value in self.by_kind.get(node.kind_id, ()):
            nodes = node.children_by_field_id(field) if field else _step(node, 0, kinds)
            for step in later:
                nodes = [child for parent in nodes for child in _step(parent, *step)]
            for child in nodes:
                found.append((child, value))
        return found


def _step(node: Node, field: int, kinds: frozenset[int] | None) -> list[Node]:
    if field:
        return node.children_by_field_id(field)
    if kinds:
        return [child for child in node.children if child.kind_id in kinds]
    children = []
    cursor = node.walk()
    more = cursor.goto_first_child()
    while more:
        if not cursor.field_id and (child := cursor.node) and child.is_named:
            children.append(child)
        more = cursor.goto_next_sibling()
    return children


class Tree(NamedTuple):
    root: Node
    shown: bytes  # the source after `Language.prepare`
    text: bytes  # that after any repairs, as it was parsed
    # Broken parts that `root` lacks, each with its first and end byte and its own root.
    parts: tuple[tuple[int, int, Node], ...] = ()

    @property
    def has_errors(self) -> bool:
        return self.root.has_error or bool(self.parts)


class Lexer(Protocol):
    """The class that `Language.lexer` names. It is made with the `Grammar`."""

    def read(self, root: Node, source: bytes) -> stream.Stream | None:
        """As `tokens.walk` for a tree with no errors, or None to leave the text to that."""


class Grammar:
    """Built once for each language that a process meets."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.parser_language = _load(language.name, str(language.grammar))
        self._ids: dict[str, list[int]] = defaultdict(list)
        self.keywords: dict[int, str] = {}
        for kind in range(self.parser_language.node_kind_count):
            name = self.parser_language.node_kind_for_id(kind) or ""
            if self.parser_language.node_kind_is_named(kind):
                self._ids[name].append(kind)
            elif self.parser_language.node_kind_is_visible(kind):
                self.keywords[kind] = name
        self.comments = self.kinds(language.comments)
        self.interpolations = self.kinds(language.interpolations)
        self.splitters = self.by_kind(language.splitters)
        self.definitions = self.by_kind(language.definitions)
        self.minor_definitions = self.by_kind(language.minor_definitions)
        self.types = self.kinds(language.types)
        self.sorted_slots = Slots(
            self,
            [
                (language.members, stream.MEMBER),
                (language.types, stream.TYPE),
                (language.calls, stream.CALL),
            ],
        )
        self.labels = Slots(self, [(language.labels, None)])
        self.attributes = self.kinds(language.attributes)
        self.wrappers = self.kinds(language.wrappers)
        bodies, not_statements = language.bodies, language.not_statements
        if bodies is None:
            usual = " ".join(filter(_USUAL_BODY.fullmatch, self._ids))
            bodies = f"{usual} {language.statement_lists} {language.indented_blocks}"
        if not_statements is None:
            not_statements = " ".join(filter(_USUAL_IMPORT.fullmatch, self._ids))
        self.bodies = self.kinds(bodies)
        self.body_slots = Slots(self, [(bodies, None)])
        self.not_statements = self.kinds(not_statements)
        self.token_trees = self.kinds(language.token_trees)
        self.noted = self._noted()
        self.actions = self._actions()
        self.lexer: Lexer | None = (
            import_module(language.lexer).Lexer(self) if language.lexer else None
        )

    @cached_property
    def dialect(self) -> Grammar | None:
        module = self.language.dialect
        return Grammar(import_module(module).LANGUAGE) if module else None

    def root_of(self, text: bytes, ranges: list[tree_sitter.Range] | None = None) -> Node:
        # A grammar takes a NUL for the end of the text, even inside a string.
        parser = tree_sitter.Parser(self.parser_language, included_ranges=ranges)
        return parser.parse(text.replace(b"\0", b"\1")).root_node

    def parse(self, source: bytes) -> Tree:
        language = self.language
        shown = language.prepare(source) if language.prepare else source
        tree = Tree(self.root_of(shown), shown, shown)
        if tree.has_errors and language.repair:
            tree = self._better(tree, language.repair(shown))
        if tree.has_errors and language.recover:
            tree = self._better(tree, language.recover(tree.text, tree.root))
        return tree

    def _better(self, tree: Tree, text: bytes) -> Tree:
        if text != tree.text and damage(root := self.root_of(text)) < damage(tree.root):
            return Tree(root, tree.shown, text)
        return tree

    def kinds(self, names: str) -> frozenset[int]:
        """The ids of named node kinds. Slots among the names are passed over."""
        wanted = [name for name in names.split() if not _SLOT.fullmatch(name)]
        for name in wanted:
            if name not in self._ids:
                raise self._unknown("node kind", name)
        return frozenset(kind for name in wanted for kind in self._ids[name])

    def field(self, name: str) -> int:
        field = self.parser_language.field_id_for_name(name)
        if field is None:
            raise self._unknown("field", name)
        return field

    def by_kind(self, values: Mapping[str, T]) -> dict[int, T]:
        return {kind: value for names, value in values.items() for kind in self.kinds(names)}

    def _unknown(self, what: str, name: str) -> PluginError:
        return PluginError(
            f"the language {self.language.name!r} names the {what} {name!r}, which its grammar "
            f"{self.language.grammar} lacks: install the grammar version that it was written for"
        )

    def _noted(self) -> frozenset[int]:
        """The kinds of node that the stages after the token pass look at."""
        noted = {*self.definitions, *self.types, *self.sorted_slots.by_kind, *self.labels.by_kind}
        noted |= {*self.bodies, *self.body_slots.by_kind, *self.token_trees, ERROR}
        noted |= {*self.minor_definitions, *self.wrappers, *self.attributes}
        if scoping := self.language.scoping:
            noted |= self.kinds(f"{scoping.functions} {scoping.blocks} {scoping.classes}")
            noted |= self.by_kind(scoping.special).keys()
            slots = [scoping.unsure, *(binder.slots for binder in scoping.binders)]
            noted |= Slots(self, [(names, None) for names in slots]).by_kind.keys()
        return frozenset(noted)

    def _actions(self) -> list[int]:
        language = self.language
        actions = [DESCEND] * 65536
        for kind in self.noted:
            actions[kind] = NOTE
        for kind, name in self.keywords.items():
            actions[kind] = _keyword_action(name, language.accessors.split())
        for kinds, action in (
            (language.variables, stream.VARIABLE),
            (language.shorthands, stream.SHORTHAND),
            (language.members, stream.MEMBER),
            (language.literals, stream.LITERAL),
            (language.comments, COMMENT),
            (language.templates, TEMPLATE),
            (language.statement_lists, STATEMENTS),
            (language.indented_blocks, BLOCK),
            (" ".join(language.splitters), SPLIT),
        ):
            for kind in self.kinds(kinds):
                actions[kind] = action
        for kind in self.kinds("type_identifier" if "type_identifier" in self._ids else ""):
            actions[kind] = stream.TYPE
        for sort in range(LEAF_LIMIT):
            actions[stream.PIECE_KINDS + sort] = MARK if sort == stream.LAYOUT else sort
        return actions


def error_ranges(root: Node) -> list[tuple[int, int]]:
    """The outermost ERROR and MISSING nodes' bytes, in order."""
    ranges = []
    stack = [root] if root.has_error else []
    while stack:
        node = stack.pop()
        faulty = [] if node.is_error else [child for child in node.children if child.has_error]
        if faulty:
            stack += faulty[::-1]
        else:
            ranges.append(node.byte_range)
    return ranges


def damage(root: Node) -> int:
    return sum(1 + end - start for start, end in error_ranges(root))


def _keyword_action(name: str, accessors: list[str]) -> int:
    if not name.strip("\0 \t\r\n"):
        return BLANK
    if " " in name:
        return DESCEND  # two words under one name, such as `not in`
    if name in accessors:
        return stream.ACCESSOR
    if name == "(":
        return stream.PARENTHESIS
    if name in ("true", "false", "null", "nil"):
        return stream.LITERAL
    return stream.SYNTAX if _PUNCTUATION.fullmatch(name) else stream.OPERATOR


@cache
def _load(name: str, grammar: str) -> tree_sitter.Language:
    module, _, function = grammar.partition(":")
    try:
        return tree_sitter.Language(getattr(import_module(module), function or "language")())
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise PluginError(
            f"the grammar {grammar} of the language {name!r} cannot be loaded ({error}): "
            "install the package that provides it"
        ) from error
