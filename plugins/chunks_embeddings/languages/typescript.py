"""TypeScript: JavaScript's rules, and those for types."""

from dataclasses import replace

from clonegraph.plugins.chunks_embeddings.language import Binder, Definition, Visible
from clonegraph.plugins.chunks_embeddings.languages import javascript
from clonegraph.plugins.chunks_embeddings.languages._rules import has

_BASE = javascript.LANGUAGE

SCOPING = replace(
    javascript.SCOPING,
    functions=f"""{javascript.SCOPING.functions} function_signature method_signature call_signature
        abstract_method_signature construct_signature function_type constructor_type""",
    classes="class_body internal_module module",
    binders=(
        *javascript.SCOPING.binders,
        # `constructor(private a)` declares the member `a`.
        Binder(
            "required_parameter.pattern optional_parameter.pattern",
            Visible.SCOPE,
            keep=has("accessibility_modifier", "readonly", "override_modifier"),
        ),
    ),
    unsure=f"{javascript.SCOPING.unsure} enum_assignment.value nested_type_identifier.module",
    special={},
)

LANGUAGE = replace(
    _BASE,
    name="typescript",
    grammar="tree_sitter_typescript:language_typescript",
    extensions=".ts .mts .cts",
    filenames="",
    interpreters="ts-node tsx deno",
    templates="template_string template_literal_type",
    interpolations="template_substitution template_type",
    members=f"""{_BASE.members} index_signature.name required_parameter.name
        optional_parameter.name""",
    types="predefined_type",
    statement_lists=f"{_BASE.statement_lists} interface_body object_type",
    bodies=f"{_BASE.bodies} interface_body",
    not_statements="import_statement import_alias",
    definitions={
        **javascript.DEFINITIONS,
        "public_field_definition": Definition("method", "", javascript.bound_value),
        "abstract_class_declaration interface_declaration enum_declaration": Definition("class"),
    },
    scoping=SCOPING,
    splitters={},
    dialect=None,
)
