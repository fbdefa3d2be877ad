"""Numbering a Python chunk's own name, parameters and locals, by the language's scoping rules."""

from collections.abc import Iterable

from clonegraph.plugins.chunks_embeddings.canonical.python_kept import (
    Spellings,
    passed_by_keyword,
    reflected_on,
)
from clonegraph.plugins.chunks_embeddings.canonical.python_scopes import MARK, Scope, Template

# No identifier holds a `$`, so a placeholder never merges with a name that is kept.
_OWN_NAME = "$0"


def rename(template: Template, *, is_member: bool) -> str:
    """The canonical form. A member of a class does not see its own name: that is another thing."""
    body = template.body
    reflected, evaluates = reflected_on(template)
    keeps_own_name = body is None or evaluates
    numbers = _numbers(template, reflected, is_member, not (keeps_own_name or is_member))
    parts = template.text.split(MARK)
    number = numbers.get
    parts[1::2] = [number(marked) or marked[1:] for marked in parts[1::2]]
    if body is not None and not keeps_own_name:
        parts[2 * template.name_at + 1] = _OWN_NAME
        if is_member and (receiver := _receiver(template, body)):
            _rename_recursive_calls(parts, numbers.get(body.tag + receiver), body.name)
    return "".join(parts).replace(template.margin, "\n").lstrip("\n")


def _numbers(
    template: Template, reflected: set[Scope], is_member: bool, sees_own_name: bool
) -> dict[str, str]:
    """The placeholder of each marked name that has one."""
    by_keyword = passed_by_keyword(template, is_member=is_member)
    spellings = Spellings(template)
    number = 0
    numbers: dict[str, str] = {}
    handed_on: dict[Scope | None, dict[str, str]] = {}
    for scope in template.scopes:
        outside = handed_on.get(scope.parent) or {}
        if scope is template.body and sees_own_name and not spellings.is_mangled(scope.name):
            is_type_parameter = any(s.binds(scope.name) for s in template.around(scope.parent))
            outside = {} if is_type_parameter else {scope.name: _OWN_NAME}
        visible = outside.copy()
        if scope.kind in ("namespace", "annotation") or scope in reflected:
            for name in _shadowing(scope) if visible else ():
                visible.pop(name, None)
        else:
            kept = (*scope.kept, *scope.declared, *by_keyword.get(scope, ()))
            for name in _shadowing(scope):
                if name in kept or ("__" in name and spellings.matters(name)):
                    visible.pop(name, None)
                else:
                    number += 1
                    visible[name] = f"${number}"
        # What a class binds is hidden from the scopes inside it.
        handed_on[scope] = outside if scope.kind == "namespace" else visible
        tag = scope.tag
        for name in visible:
            numbers[tag + name] = visible[name]
        if visible and scope.kind != "function":
            for name in _hidden(scope, visible, template):
                del numbers[tag + name]
    return numbers


def _shadowing(scope: Scope) -> Iterable[str]:
    """The names that do not mean in a scope what they mean around it, in order of binding."""
    names = scope.parameters | scope.bound
    for name, declaration in scope.declared.items() if scope.declared else ():
        if declaration == "global":
            names[name] = None
        else:
            names.pop(name, None)
    return names


def _hidden(scope: Scope, visible: dict[str, str], template: Template) -> list[str]:
    """The names that a scope hands on to those inside it, yet does not see itself."""
    if scope.kind == "annotation":
        owner = next((s for s in template.around(scope) if s.kind != "annotation"), None)
        if owner is None or owner.kind != "namespace":
            return []
        return [name for name in _shadowing(owner) if name in visible]
    if any(outer.kind == "function" for outer in template.around(scope)):
        return []
    # A class's body runs before the class has its name: in `class User: model = User`, the
    # second `User` is an older one.
    return [name for name, placeholder in visible.items() if placeholder == _OWN_NAME]


def _receiver(template: Template, method: Scope) -> str | None:
    """The parameter that surely holds the method's object or class."""
    if f".{method.name}(" not in template.text:
        return None
    first = method.first_parameter
    if not first or "staticmethod" in template.decorators:
        return None
    rebound = first in method.bound or any(first in scope.declared for scope in template.scopes)
    return None if rebound else first


def _rename_recursive_calls(parts: list[str], receiver: str | None, name: str) -> None:
    call = f".{name}("
    for index in range(1, len(parts), 2):
        if parts[index] == receiver and parts[index + 1].startswith(call):
            parts[index + 1] = f".{_OWN_NAME}({parts[index + 1][len(call) :]}"
