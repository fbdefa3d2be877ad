"""Writing Python expressions as `ast.unparse` does, with their names marked for renaming.

The text is hashed, so it must not vary between Pythons, and `ast.unparse` spells f-strings and rare
characters differently from one to the next. Here strings are always escaped to ASCII, and an
f-string always has single quotes.
"""

import ast
from typing import Any, Final

from clonegraph.plugins.chunks_embeddings.canonical.python_literals import constant, string_part
from clonegraph.plugins.chunks_embeddings.canonical.python_scopes import (
    KeywordCall,
    Scope,
    ScopeKind,
)
from clonegraph.plugins.chunks_embeddings.canonical.python_syntax import (
    AND,
    ATOM,
    AWAIT,
    BINARY,
    BIT_OR,
    COMPARE,
    COMPARISONS,
    OR,
    POWER,
    TEST,
    TUPLE,
    UNARY,
    YIELD,
    Dispatch,
)

_REFLECTIVE: Final = frozenset({"eval", "exec", "locals"})
_REFLECTIVE_WITHOUT_ARGUMENTS: Final = frozenset({"vars", "dir"})
_REFLECTIVE_CALLEES: Final = _REFLECTIVE | _REFLECTIVE_WITHOUT_ARGUMENTS
_REFLECTIVE_MEMBERS: Final = _REFLECTIVE | {"f_locals"}


class ExpressionWriter:
    """Returns the text of expressions, and notes in `scopes` what they bind."""

    def __init__(self) -> None:
        self.scope = Scope(0, "namespace", None, "")
        self.scopes = [self.scope]
        self.calls: list[KeywordCall] = []

    def enter(self, kind: ScopeKind, name: str = "") -> Scope:
        self.scope = Scope(len(self.scopes), kind, self.scope, name)
        self.scopes.append(self.scope)
        return self.scope

    def bind(self, name: str) -> str:
        self.scope.bound[name] = None
        return f"\0{self.scope.tag}{name}\0"

    def write(self, node: Any, place: int = TEST) -> str:
        # Two nodes in three are names or constants, which are spared a call.
        node_class = type(node)
        if node_class is ast.Name:
            name = node.id
            scope = self.scope
            if type(node.ctx) is not ast.Load:
                scope.bound[name] = None
            elif name in _REFLECTIVE:
                scope.reflection += (name,)
            return f"\0{scope.tag}{name}\0"
        if node_class is ast.Constant:
            value = node.value
            return ascii(value) if type(value) is str else constant(value)
        text: str = _EXPRESSIONS[node_class](self, node, place)
        return text

    def items(self, nodes: list[ast.expr]) -> str:
        write = self.write
        return write(nodes[0]) if len(nodes) == 1 else ", ".join([write(node) for node in nodes])

    def arguments(self, positional: list[ast.expr], keywords: list[ast.keyword]) -> str:
        write = self.write
        texts = [write(node) for node in positional]
        texts += [f"{k.arg}={write(k.value)}" if k.arg else f"**{write(k.value)}" for k in keywords]
        if keywords and positional and _position(keywords[0]) < _position(positional[-1]):
            # `f(a=1, *b)` keeps its order, which `canonical_keys` relies on.
            places = [*map(_position, positional), *map(_position, keywords)]
            texts = [text for _, text in sorted(zip(places, texts, strict=True))]
        return ", ".join(texts)

    def parameters(self, node: ast.arguments, function: Scope, outside: Scope, types: Scope) -> str:
        """A parameter list. Defaults are evaluated in `outside`, and annotations in `types`."""
        positional = node.posonlyargs + node.args
        defaults = [None] * (len(positional) - len(node.defaults)) + node.defaults
        listed = [("", *pair) for pair in zip(positional, defaults, strict=True)]
        if node.vararg:
            listed.append(("*", node.vararg, None))
        if node.kwonlyargs:
            listed += [("", *pair) for pair in zip(node.kwonlyargs, node.kw_defaults, strict=True)]
        if node.kwarg:
            listed.append(("**", node.kwarg, None))
        texts = []
        for stars, parameter, default in listed:
            text = f"{stars}\0{function.tag}{parameter.arg}\0"
            if parameter.annotation:
                self.scope = types
                text += f": {self.write(parameter.annotation)}"
            if default:
                self.scope = outside
                text += f"={self.write(default)}"
            texts.append(text)
        if node.kwonlyargs and not node.vararg:
            texts.insert(len(positional), "*")
        if node.posonlyargs:
            texts.insert(len(node.posonlyargs), "/")
        function.parameters = {parameter.arg: None for _, parameter, _ in listed}
        function.by_keyword = [parameter.arg for parameter in node.args + node.kwonlyargs]
        self.scope = function
        return ", ".join(texts)

    def _write_Attribute(self, node: ast.Attribute, place: int) -> str:
        value = node.value
        text = self.write(value, ATOM)
        if node.attr in _REFLECTIVE_MEMBERS and (
            node.attr == "f_locals" or text.endswith(("builtins\0", "builtins__\0"))
        ):
            self.scope.reflection += (f"{node.attr}()",)
        if type(value) is ast.Constant and isinstance(value.value, int):
            text += " "
        return f"{text}.{node.attr}"

    def _write_Call(self, node: ast.Call, place: int) -> str:
        callee = node.func
        if type(callee) is ast.Attribute:
            text = self._write_Attribute(callee, ATOM)
        else:
            text = self.write(callee, ATOM)
            if (
                type(callee) is ast.Name
                and callee.id in _REFLECTIVE_CALLEES
                and (callee.id in _REFLECTIVE or not node.args)
            ):
                self.scope.reflection += (f"{callee.id}()",)
        if not node.keywords:
            return f"{text}({self.items(node.args)})" if node.args else f"{text}()"
        passed = [name for argument in node.args if (name := _dotted_name(argument))]
        self.calls.append(KeywordCall([k.arg for k in node.keywords], _dotted_name(callee), passed))
        return f"{text}({self.arguments(node.args, node.keywords)})"

    def _write_Subscript(self, node: ast.Subscript, place: int) -> str:
        index_place = TUPLE if type(node.slice) is ast.Tuple else TEST
        return f"{self.write(node.value, ATOM)}[{self.write(node.slice, index_place)}]"

    def _write_Slice(self, node: ast.Slice, place: int) -> str:
        lower = self.write(node.lower) if node.lower else ""
        upper = self.write(node.upper) if node.upper else ""
        return f"{lower}:{upper}:{self.write(node.step)}" if node.step else f"{lower}:{upper}"

    def _write_Starred(self, node: ast.Starred, place: int) -> str:
        return f"*{self.write(node.value, BIT_OR)}"

    def _write_BinOp(self, node: ast.BinOp, place: int) -> str:
        operator, own = BINARY[type(node.op)]
        left, right = (own + 1, own) if own == POWER else (own, own + 1)
        text = f"{self.write(node.left, left)} {operator} {self.write(node.right, right)}"
        return f"({text})" if place > own else text

    def _write_UnaryOp(self, node: ast.UnaryOp, place: int) -> str:
        operator, own = UNARY[type(node.op)]
        text = operator + self.write(node.operand, own)
        return f"({text})" if place > own else text

    def _write_BoolOp(self, node: ast.BoolOp, place: int) -> str:
        operator, own = (" and ", AND) if type(node.op) is ast.And else (" or ", OR)
        # `ast.unparse` asks more of each operand than of the one before.
        places = enumerate(node.values, own + 1)
        text = operator.join([self.write(value, min(level, ATOM)) for level, value in places])
        return f"({text})" if place > own else text

    def _write_Compare(self, node: ast.Compare, place: int) -> str:
        text = self.write(node.left, BIT_OR)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            text += f" {COMPARISONS[type(operator)]} {self.write(operand, BIT_OR)}"
        return f"({text})" if place > COMPARE else text

    def _write_IfExp(self, node: ast.IfExp, place: int) -> str:
        write = self.write
        text = f"{write(node.body, OR)} if {write(node.test, OR)} else {write(node.orelse)}"
        return f"({text})" if place > TEST else text

    def _write_NamedExpr(self, node: ast.NamedExpr, place: int) -> str:
        owner = self.scope
        while owner.parent and owner.kind in ("comprehension", "annotation"):
            owner = owner.parent
        owner.bound[node.target.id] = None
        return f"(\0{self.scope.tag}{node.target.id}\0 := {self.write(node.value, ATOM)})"

    def _write_Lambda(self, node: ast.Lambda, place: int, name: str = "") -> str:
        outside = self.scope
        parameters = self.parameters(node.args, self.enter("function", name), outside, outside)
        text = f"lambda{parameters and ' '}{parameters}: {self.write(node.body)}"
        self.scope = outside
        return f"({text})" if place > TEST else text

    def _write_Await(self, node: ast.Await, place: int) -> str:
        text = f"await {self.write(node.value, ATOM)}"
        return f"({text})" if place > AWAIT else text

    def _write_Yield(self, node: ast.Yield, place: int) -> str:
        text = f"yield {self.write(node.value, ATOM)}" if node.value else "yield"
        return f"({text})" if place > YIELD else text

    def _write_YieldFrom(self, node: ast.YieldFrom, place: int) -> str:
        text = f"yield from {self.write(node.value, ATOM)}"
        return f"({text})" if place > YIELD else text

    def _write_Tuple(self, node: ast.Tuple, place: int) -> str:
        text = self.items(node.elts) + ("," if len(node.elts) == 1 else "")
        return f"({text})" if place > TUPLE or not node.elts else text

    def _write_List(self, node: ast.List, place: int) -> str:
        return f"[{self.items(node.elts)}]"

    def _write_Set(self, node: ast.Set, place: int) -> str:
        return f"{{{self.items(node.elts)}}}"

    def _write_Dict(self, node: ast.Dict, place: int) -> str:
        entries = [self._entry(*pair) for pair in zip(node.keys, node.values, strict=True)]
        return f"{{{', '.join(entries)}}}"

    def _entry(self, key: ast.expr | None, value: ast.expr) -> str:
        if key is None:
            return f"**{self.write(value, BIT_OR)}"
        return f"{self.write(key)}: {self.write(value)}"

    def _write_ListComp(self, node: ast.ListComp, place: int) -> str:
        return f"[{self._comprehension(node)}]"

    def _write_GeneratorExp(self, node: ast.GeneratorExp, place: int) -> str:
        return f"({self._comprehension(node)})"

    def _write_SetComp(self, node: ast.SetComp | ast.DictComp, place: int) -> str:
        return f"{{{self._comprehension(node)}}}"

    _write_DictComp = _write_SetComp

    def _comprehension(
        self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp
    ) -> str:
        outside = self.scope
        first_source = self.write(node.generators[0].iter, OR)  # only this one is outside
        self.enter("comprehension")
        clauses = ""
        for clause in node.generators:
            target = self.write(clause.target, TUPLE)
            source = self.write(clause.iter, OR) if clauses else first_source
            clauses += f"{' async' if clause.is_async else ''} for {target} in {source}"
            for condition in clause.ifs:
                clauses += f" if {self.write(condition, OR)}"
        if isinstance(node, ast.DictComp):
            element = self._entry(node.key, node.value)
        else:
            element = self.write(node.elt)
        self.scope = outside
        return element + clauses

    def _write_JoinedStr(self, node: ast.JoinedStr, place: int) -> str:
        return f"f'{self._interpolated(node, in_spec=False)}'"

    def _write_TemplateStr(self, node: ast.expr, place: int) -> str:
        return f"t'{self._interpolated(node, in_spec=False)}'"

    def _interpolated(self, node: Any, *, in_spec: bool) -> str:
        """Python versions split a string's text in different places, which this does not show.

        `{x=}` comes from the parser as the text `x=` and then `{x!r}`, so the name stays in it.
        """
        if isinstance(node, ast.Constant):
            return string_part(str(node.value), in_spec=in_spec)
        if hasattr(node, "values"):
            return "".join([self._interpolated(part, in_spec=in_spec) for part in node.values])
        text = self.write(node.value, OR)
        if text.startswith("{"):
            text = f" {text}"
        if node.conversion != -1:
            text += f"!{chr(node.conversion)}"
        if node.format_spec and (spec := self._interpolated(node.format_spec, in_spec=True)):
            text += f":{spec}"
        # A template string hands each expression's source text to its reader.
        return f"{{{text} #{node.str!a}}}" if hasattr(node, "str") else f"{{{text}}}"


def _position(node: ast.expr | ast.keyword) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if not isinstance(node, ast.Attribute):
        return ""
    owner = node.value
    if isinstance(owner, ast.Call) and _dotted_name(owner.func) == "super":
        return "super"  # another class's method, whatever it is called
    return f"{owner.id if isinstance(owner, ast.Name) else ''}.{node.attr}"


_EXPRESSIONS: Final = Dispatch(ExpressionWriter)
