"""Naming a function that has no name, after the code around it. The first of these that applies:

Run: func() {}                 Run              the key, label or variable that it is given to
app.get("/fee", () => {})      app.get("/fee")  the call, if its first argument is a title
const Fee = memo(() => {})     Fee              what the call's result is bound to
rows.each do ... end           rows.each()      the call
defer func() {}()              <defer>          the keyword before it
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clonegraph.plugins.chunks_embeddings.language import Minor
from clonegraph.plugins.chunks_embeddings.languages._rules import ancestors, child, field

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_TITLE = 100
_LONGEST_HEAD = 400  # bytes before a call's arguments in which its name is looked for

# Kinds that hold statements or start a function, so that nothing outside them names a callback.
_BOUNDARY = re.compile(
    r"(?:\w+_)?(?:block|body|statements|statement_list|declaration_list|parameters|function)"
    r"|(?:compound|body)_statement|\w*lambda(?:_expression|_literal)?|closure_expression"
    r"|func(?:tion)?_(?:literal|expression|definition|declaration)|program|module|source_file"
    r"|(?:compilation|translation)_unit|then|else|begin|do|case_clause|switch_(?:case|default)"
)
_NAME = r"[$@#]*\w+[!?]?"
_CALLEE = re.compile(rf"(?<![\w$@#])(?:{_NAME}(?:[?&]?\.|::|\??->))?{_NAME}$")
_LAST_NAME = re.compile(rf"(?<![\w$@#]){_NAME}(?=\W*$)")
_SPACED_ACCESSOR = re.compile(r" ?([?&]?\.|::|->) ?")
# A string, a symbol or a constant, perhaps with a label.
_TITLE = re.compile(r"""(?:\w+ ?[:=] ?)?(?:[\w@$]?["'`].*|:\w.*|[A-Z][\w.:]*)""")
_KEYWORD = re.compile(rb"\b(return|go|defer|default|yield)[\s(]*$")
_BRACKETS = {")": "(", "]": "[", ">": "<"}


@dataclass(frozen=True, slots=True)
class Callbacks:
    """A rule for `Language.minor_definitions`, given how the language writes calls and bindings."""

    # Kinds of argument list.
    arguments: str
    # By kind, the field or kind of the child that is the name. Empty means the first named child.
    bindings: Mapping[str, str]
    # Kinds of call that a block may follow, outside of the arguments.
    trailing: str = ""

    def __call__(self, node: Node, source: bytes) -> Minor | None:
        call, is_titled, is_receiver, outermost = "", False, False, node
        keys: list[str] = []
        for inner, outer in self._around(node):
            outermost = outer
            is_argument = outer.type in self.arguments.split()
            is_trailing = (
                outer.type in self.trailing.split() and inner.start_byte > outer.start_byte
            )
            if name := self._bound_name(inner, outer, source):
                keys.insert(0, name)
                if call or len(keys) == 2:
                    break
            elif keys and (is_argument or is_trailing):
                break
            elif not call and (is_argument or is_trailing):
                call, is_titled = self._call(inner, outer, source)
                if is_titled:
                    return Minor(call)
            elif call and inner.start_byte == outer.start_byte and inner.end_byte < outer.end_byte:
                is_receiver = True  # in `a = b.map(f).sum()`, `f` is not `a`
        if keys and not is_receiver:
            return Minor(".".join(keys))
        if call:
            return Minor(call, is_vague=True)
        keyword = _KEYWORD.search(source, max(outermost.start_byte - 20, 0), node.start_byte)
        word = keyword[1].decode() if keyword else "anonymous"
        return Minor(word if word == "default" else f"<{word}>", is_vague=True)

    def _around(self, node: Node) -> Iterator[tuple[Node, Node]]:
        for inner, outer in ancestors(node):
            if _BOUNDARY.fullmatch(outer.type) and outer.type != "annotated_lambda":
                return
            yield inner, outer

    def _bound_name(self, value: Node, binding: Node, source: bytes) -> str:
        if (place := self.bindings.get(binding.type)) is None:
            return ""
        name = field(binding, place) or child(binding, place) if place else binding.named_child(0)
        if name is None or name.end_byte > value.start_byte:
            return ""
        text = text_of(name, source)
        if text.startswith(("'", '"')) and len(text) > 2:
            return shortened(text[1:-1])
        if text.startswith(("(", "[", "{")) or "," in text.partition(":")[0]:
            return ""  # a pattern
        last = _LAST_NAME.search(re.split(r"(?<=\w) ?:(?!:)", text)[0][-_LONGEST_TITLE:])
        return last[0] if last else ""

    def _call(self, inner: Node, outer: Node, source: bytes) -> tuple[str, bool]:
        """The name for an argument of a call, and whether it holds a title."""
        call = outer.parent if outer.type in self.arguments.split() else outer
        arguments = outer if call is not outer else self._arguments_before(inner, outer)
        end = (arguments or inner).start_byte
        while call and call.start_byte == end:
            call = call.parent
        start = max(call.start_byte if call else 0, end - _LONGEST_HEAD)
        head = " ".join(source[start:end].decode(errors="replace").split())
        if not arguments and re.fullmatch(r'[\w ]*(?:"(?:[^"\\]|\\.)*"[\w ]*)+', head):
            return shortened(head), True  # a sentence: `"a stack" should "pop" in {}`
        found = _CALLEE.search(_SPACED_ACCESSOR.sub(r"\1", _without_brackets(head)))
        callee = found[0] if found else ""
        first = (
            next((it for it in arguments.named_children if not it.is_extra), None)
            if arguments
            else None
        )
        if first and first.end_byte <= inner.start_byte:
            title = text_of(first, source)
            if _TITLE.fullmatch(title):
                return f"{callee}({shortened(title)})", True
        return f"{callee}()" if callee else "<anonymous>", False

    def _arguments_before(self, block: Node, call: Node) -> Node | None:
        node = block.prev_named_sibling
        while node and node.is_extra:
            node = node.prev_named_sibling
        while node and node.type not in self.arguments.split():
            node = node.child(node.child_count - 1) if node.child_count else None
        return node


def text_of(node: Node, source: bytes) -> str:
    return " ".join(source[node.start_byte : node.end_byte].decode(errors="replace").split())


def shortened(title: str) -> str:
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 4]}...{title[-1]}"


def _without_brackets(head: str) -> str:
    """Less what stands between a name and its arguments: `forwardRef<A, B>`, `it.each(rows)`."""
    head = head.replace("=>", "")
    while (closer := head[-1:]) in _BRACKETS:
        depth = 0
        for index in reversed(range(len(head))):
            depth += (head[index] == closer) - (head[index] == _BRACKETS[closer])
            if not depth:
                break
        head = head[:index].rstrip(" :")
    return head
