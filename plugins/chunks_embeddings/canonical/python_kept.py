"""The local names of a Python chunk that must keep their spelling, since code depends on it."""

from functools import cached_property

from clonegraph.plugins.chunks_embeddings.canonical.python_scopes import (
    MARK,
    KeywordCall,
    Scope,
    Template,
)

_CONSTRUCTORS = ("__init__", "__new__")


def reflected_on(template: Template) -> tuple[set[Scope], bool]:
    """The scopes whose names code can reach as text, and whether it does so by running text."""
    reached: set[Scope] = set()
    evaluates = False
    for scope in template.scopes:
        for use in scope.reflection:
            functions = [outer for outer in template.around(scope) if outer.kind != "namespace"]
            # A parameter that happens to be called `locals` is no reflection.
            if not any(function.binds(use) for function in functions):
                reached.update(functions)
                evaluates = evaluates or use.startswith(("eval", "exec"))
    if reached:
        for scope in template.scopes:
            if scope.parent in reached:
                reached.add(scope)
    return reached, evaluates


class Spellings:
    """Which of a chunk's names with two underscores mean something by their spelling."""

    def __init__(self, template: Template) -> None:
        self._template = template

    def matters(self, name: str) -> bool:
        # Tools look for locals such as `__tracebackhide__` by name.
        return name[:2] == "__" == name[-2:] or self.is_mangled(name)

    def is_mangled(self, name: str) -> bool:
        """Whether it may be one variable with another name: in `class C`, `__x` is `_C__x`."""
        return "__" in name and name[-2:] != "__" and name in self._mangled

    @cached_property
    def _mangled(self) -> set[str]:
        names = {marked[1:] for marked in self._template.text.split(MARK)[1::2] if "__" in marked}
        private = tuple(name for name in names if name[:2] == "__" != name[-2:])
        aliases = {name for name in names if name.endswith(private)}
        has_class = any(s.kind == "namespace" and s.name for s in self._template.scopes)
        return aliases if has_class or len(aliases) > len(private) else set()


def passed_by_keyword(template: Template, *, is_member: bool) -> dict[Scope, set[str]]:
    """The parameters that a call inside the chunk may pass by name.

    Keyword arguments count, so renaming such a parameter would hide which one gets the value.
    """
    if not template.calls:
        return {}
    calls: dict[str | None, list[KeywordCall]] = {}
    for call in template.calls:
        for keyword in call.keywords:
            calls.setdefault(keyword, []).append(call)
    unpacking = {call.callee for call in calls.get(None, ())}
    passed: dict[Scope, set[str]] = {}
    for scope in template.scopes:
        if scope.name in unpacking and scope.name and _enclosing_functions(scope, template):
            passed[scope] = set(scope.by_keyword)
            continue
        for name in scope.by_keyword:
            if name in calls and _may_reach(calls[name], scope, template, is_member):
                passed.setdefault(scope, set()).add(name)
    return passed


def _may_reach(calls: list[KeywordCall], scope: Scope, template: Template, is_member: bool) -> bool:
    if not scope.name:
        return True  # a lambda can be held by anything
    callees = {call.callee for call in calls}
    named = callees.union(*(call.passed for call in calls))
    if scope is template.body and is_member:
        return f"{scope.first_parameter}.{scope.name}" in named
    owner = next((s for s in template.around(scope.parent) if s.kind != "annotation"), None)
    if owner is not None and owner.kind == "namespace" and owner.name:
        last_names = {name.rpartition(".")[2] for name in named}
        if scope.name in _CONSTRUCTORS and last_names & {owner.name, "cls", "__class__", ""}:
            return True
        if scope.name in last_names:
            return True
    elif scope.name in named:
        return True
    # An inner function may be called through any variable of the functions around it.
    return any(
        not callee or callee in function.bound
        for function in _enclosing_functions(scope, template)
        for callee in callees
    )


def _enclosing_functions(scope: Scope, template: Template) -> list[Scope]:
    return [outer for outer in template.around(scope.parent) if outer.kind == "function"]
