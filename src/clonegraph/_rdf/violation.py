"""What both validators report."""

from dataclasses import dataclass

from clonegraph._core.results import Result


@dataclass(frozen=True, slots=True, kw_only=True)
class Violation(Result):
    """One broken constraint. Terms are written as in Turtle, with the usual prefixes."""

    node: str
    path: str | None
    constraint: str  # a SHACL parameter, such as `sh:minCount`
    value: str | None
    message: str

    def __str__(self) -> str:
        place = " ".join(term for term in (self.node, self.path, self.value) if term is not None)
        return f"{place}: {self.message} ({self.constraint})"
