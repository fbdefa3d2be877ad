"""Writing Python statements as `ast.unparse` does, with a template for each definition."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any, Final

from clonegraph.plugins.chunks_embeddings.canonical.python_expressions import ExpressionWriter
from clonegraph.plugins.chunks_embeddings.canonical.python_patterns import write_pattern
from clonegraph.plugins.chunks_embeddings.canonical.python_scopes import MARK, Scope, Template
from clonegraph.plugins.chunks_embeddings.canonical.python_syntax import (
    BINARY,
    TEST,
    TUPLE,
    YIELD,
    Dispatch,
)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_INDENT: Final = "    "
_TYPE_PARAMETER_STARS: Final = {"TypeVar": "", "TypeVarTuple": "*", "ParamSpec": "**"}


class StatementWriter(ExpressionWriter):
    """Writes one module, visiting each node once. Every line begins with its line break."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[tuple[Definition, Template]] = []
        self._lines: list[str] = []
        self._margin = "\n"
        self._class_annotations: dict[Scope, Scope] = {}

    def module(self, node: ast.Module) -> Template:
        for statement in _without_docstring(node.body):
            _STATEMENTS[type(statement)](self, statement)
        return Template("".join(self._lines), self.scopes, self.calls)

    def named_lambda(self, name: str, node: ast.Lambda) -> Template:
        text = f"{self.bind(name)} = {self._write_Lambda(node, TEST, name)}"
        return Template(text, self.scopes[1:], self.calls, self.scopes[1])

    def _line(self, text: str) -> None:
        self._lines.append(self._margin + text)

    def _block(self, header: str, body: Sequence[ast.stmt]) -> None:
        margin = self._margin
        self._lines.append(f"{margin}{header}:")
        self._margin = margin + _INDENT
        for statement in body:
            _STATEMENTS[type(statement)](self, statement)
        self._margin = margin

    def _annotation_scope(self) -> Scope:
        return self._class_annotations.get(self.scope, self.scope)

    def _write_FunctionDef(self, node: Definition) -> None:
        first_line, first_scope, first_call = len(self._lines), len(self.scopes), len(self.calls)
        outside, name_at = self.scope, 0
        self._lines.append("\n")
        for decorator in node.decorator_list:
            self._line(f"@{self.write(decorator)}")
            name_at += self._lines[-1].count(MARK) // 2
        name = self.bind(node.name) + self._type_parameters(node)
        if isinstance(node, ast.ClassDef):
            header = self._class_header(node, name)
        else:
            header = self._function_header(node, name, outside)
        body = self.scope
        self._block(header, _without_docstring(node.body) or [ast.Pass()])
        self.scope = outside
        text = "".join(self._lines[first_line:])
        decorators = [d.id for d in node.decorator_list if isinstance(d, ast.Name)]
        scopes, calls = self.scopes[first_scope:], self.calls[first_call:]
        template = Template(text, scopes, calls, body, name_at, decorators, self._margin)
        self.definitions.append((node, template))

    _write_AsyncFunctionDef = _write_ClassDef = _write_FunctionDef

    def _function_header(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, name: str, outside: Scope
    ) -> str:
        types = self._annotation_scope()
        function = self.enter("function", node.name)
        header = f"def {name}({self.parameters(node.args, function, outside, types)})"
        if node.returns:
            self.scope = types
            header += f" -> {self.write(node.returns)}"
            self.scope = function
        if node.decorator_list:
            function.kept = tuple(set(_words(node.decorator_list)) & set(function.parameters))
        return header if isinstance(node, ast.FunctionDef) else f"async {header}"

    def _class_header(self, node: ast.ClassDef, name: str) -> str:
        bases = self.arguments(node.bases, node.keywords)
        body = self.enter("namespace", node.name)
        self._class_annotations[body] = self.enter("annotation")
        self.scope = body
        return f"class {name}({bases})" if bases else f"class {name}"

    def _type_parameters(self, node: ast.stmt) -> str:
        """They are types, so their names count. If there are any, their scope stays open."""
        parameters = getattr(node, "type_params", None)
        if not parameters:
            return ""
        self.enter("annotation")
        texts = []
        for parameter in parameters:
            text = _TYPE_PARAMETER_STARS[type(parameter).__name__] + self.bind(parameter.name)
            if bound := getattr(parameter, "bound", None):
                text += f": {self.write(bound)}"
            if default := getattr(parameter, "default_value", None):
                text += f" = {self.write(default)}"
            texts.append(text)
        return f"[{', '.join(texts)}]"

    def _write_TypeAlias(self, node: Any) -> None:
        outside = self.scope
        name = self.write(node.name) + self._type_parameters(node)
        self.scope = self._annotation_scope()
        self._line(f"type {name} = {self.write(node.value)}")
        self.scope = outside

    def _write_Expr(self, node: ast.Expr) -> None:
        self._lines.append(self._margin + self.write(node.value, YIELD))

    def _write_Assign(self, node: ast.Assign) -> None:
        text = self._margin
        for target in node.targets:
            text += f"{self.write(target, TUPLE)} = "
        self._lines.append(text + self.write(node.value))

    def _write_AugAssign(self, node: ast.AugAssign) -> None:
        operator, _ = BINARY[type(node.op)]
        self._line(f"{self.write(node.target)} {operator}= {self.write(node.value)}")

    def _write_AnnAssign(self, node: ast.AnnAssign) -> None:
        scope, target = self.scope, node.target
        if node.simple or not isinstance(target, ast.Name):
            text = self.write(target)
        elif node.value:
            text = f"({self.write(target)})"
        else:
            text = f"({MARK}{scope.tag}{target.id}{MARK})"  # `(x): int` binds nothing
        self.scope = self._annotation_scope()
        text += f": {self.write(node.annotation)}"
        self.scope = scope
        self._line(f"{text} = {self.write(node.value)}" if node.value else text)

    def _write_Return(self, node: ast.Return) -> None:
        self._line(f"return {self.write(node.value)}" if node.value else "return")

    def _write_Pass(self, node: ast.Pass | ast.Break | ast.Continue) -> None:
        self._line(type(node).__name__.lower())

    _write_Break = _write_Continue = _write_Pass

    def _write_Delete(self, node: ast.Delete) -> None:
        targets = node.targets
        if len(targets) == 1 and isinstance(targets[0], ast.Tuple) and targets[0].elts:
            targets = targets[0].elts  # formatters wrap a long list in parentheses
        self._line(f"del {self.items(targets)}")

    def _write_Assert(self, node: ast.Assert) -> None:
        self._line(f"assert {self.items([node.test, node.msg] if node.msg else [node.test])}")

    def _write_Raise(self, node: ast.Raise) -> None:
        text = f"raise {self.write(node.exc)}" if node.exc else "raise"
        self._line(f"{text} from {self.write(node.cause)}" if node.cause else text)

    def _write_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        keyword = type(node).__name__.lower()
        self.scope.declared.update(dict.fromkeys(node.names, keyword))
        names = [f"{MARK}{self.scope.tag}{name}{MARK}" for name in node.names]
        self._line(f"{keyword} {', '.join(names)}")

    _write_Nonlocal = _write_Global

    def _write_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        text = f"import {', '.join([self._alias(alias) for alias in node.names])}"
        if isinstance(node, ast.ImportFrom):
            text = f"from {'.' * node.level}{node.module or ''} {text}"
        self._line(f"lazy {text}" if getattr(node, "is_lazy", False) else text)

    _write_ImportFrom = _write_Import

    def _alias(self, alias: ast.alias) -> str:
        if alias.asname:
            return f"{alias.name} as {self.bind(alias.asname)}"
        bound, dot, _ = alias.name.partition(".")
        marked = self.bind(bound)
        if dot:
            self.scope.kept += (bound,)  # no alias binds what `import a.b` does
        elif bound != "*" and (self.scope.kind == "function" or bound in self.scope.declared):
            return f"{alias.name} as {marked}"  # the local is renamed, and the module counts
        return alias.name

    def _write_If(self, node: ast.If) -> None:
        self._block(f"if {self.write(node.test)}", node.body)
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
            self._block(f"elif {self.write(node.test)}", node.body)
        if node.orelse:
            self._block("else", node.orelse)

    def _write_While(self, node: ast.While) -> None:
        self._block(f"while {self.write(node.test)}", node.body)
        if node.orelse:
            self._block("else", node.orelse)

    def _write_For(self, node: ast.For | ast.AsyncFor) -> None:
        keyword = "for" if isinstance(node, ast.For) else "async for"
        target = self.write(node.target, TUPLE)
        self._block(f"{keyword} {target} in {self.write(node.iter)}", node.body)
        if node.orelse:
            self._block("else", node.orelse)

    _write_AsyncFor = _write_For

    def _write_With(self, node: ast.With | ast.AsyncWith) -> None:
        items = [
            self.write(item.context_expr)
            + (f" as {self.write(item.optional_vars)}" if item.optional_vars else "")
            for item in node.items
        ]
        keyword = "with" if isinstance(node, ast.With) else "async with"
        self._block(f"{keyword} {', '.join(items)}", node.body)

    _write_AsyncWith = _write_With

    def _write_Try(self, node: ast.Try | ast.TryStar) -> None:
        self._block("try", node.body)
        for handler in node.handlers:
            header = "except" if isinstance(node, ast.Try) else "except*"
            if handler.type:
                header += f" {self.write(handler.type)}"
            if handler.name:
                header += f" as {self.bind(handler.name)}"
            self._block(header, handler.body)
        if node.orelse:
            self._block("else", node.orelse)
        if node.finalbody:
            self._block("finally", node.finalbody)

    _write_TryStar = _write_Try

    def _write_Match(self, node: ast.Match) -> None:
        margin = self._margin
        self._line(f"match {self.write(node.subject)}:")
        self._margin = margin + _INDENT
        for case in node.cases:
            header = f"case {write_pattern(self, case.pattern)}"
            if case.guard:
                header += f" if {self.write(case.guard)}"
            self._block(header, case.body)
        self._margin = margin


def _without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    value = body[0].value if body and isinstance(body[0], ast.Expr) else None
    return body[1:] if isinstance(value, ast.Constant) and isinstance(value.value, str) else body


def _words(decorators: list[ast.expr]) -> Iterator[str]:
    """What decorators may take for a parameter's name: `@given(n=...)`, `@route("/<n>")`."""
    for call in decorators:
        if isinstance(call, ast.Call):
            yield from (keyword.arg for keyword in call.keywords if keyword.arg)
            for first in call.args[:1]:
                for item in getattr(first, "elts", [first]):
                    if isinstance(item, ast.Constant) and isinstance(item.value, str):
                        yield from re.findall(r"\w+", item.value, re.ASCII)


_STATEMENTS: Final = Dispatch(StatementWriter)
