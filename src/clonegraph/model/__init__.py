"""The values that pass between the pipeline and its plugins."""

from clonegraph.model._analysis import FileAnalysis, Fragment, Kind, NormalForms, Role, Tokens
from clonegraph.model._graph import PREFIXES, FileVersion, Triple, iri, literal
from clonegraph.model._text import SourceText

__all__ = [
    "PREFIXES",
    "FileAnalysis",
    "FileVersion",
    "Fragment",
    "Kind",
    "NormalForms",
    "Role",
    "SourceText",
    "Tokens",
    "Triple",
    "iri",
    "literal",
]
