"""Writing the patterns of Python's `match` as `ast.unparse` does."""

import ast

from clonegraph.plugins.chunks_embeddings.canonical.python_expressions import ExpressionWriter
from clonegraph.plugins.chunks_embeddings.canonical.python_syntax import (
    BIT_OR,
    TEST,
    UnknownSyntaxError,
)


def write_pattern(writer: ExpressionWriter, node: ast.pattern, place: int = TEST) -> str:
    """Captures are bound like any local. The keywords of a class pattern are attributes."""

    def each(patterns: list[ast.pattern], place: int = TEST) -> list[str]:
        return [write_pattern(writer, pattern, place) for pattern in patterns]

    match node:
        case ast.MatchValue(value):
            return writer.write(value)
        case ast.MatchSingleton(singleton):
            return repr(singleton)
        case ast.MatchSequence(patterns):
            return f"[{', '.join(each(patterns))}]"
        case ast.MatchStar(name):
            return f"*{writer.bind(name) if name else '_'}"
        case ast.MatchMapping(keys, patterns, rest):
            items = [f"{writer.write(k)}: {p}" for k, p in zip(keys, each(patterns), strict=True)]
            return f"{{{', '.join([*items, f'**{writer.bind(rest)}'] if rest else items)}}}"
        case ast.MatchClass(cls, patterns, names, named):
            items = each(patterns)
            items += [f"{name}={p}" for name, p in zip(names, each(named), strict=True)]
            return f"{writer.write(cls)}({', '.join(items)})"
        case ast.MatchAs(None, name):
            return writer.bind(name) if name else "_"
        case ast.MatchAs(ast.pattern() as pattern, str(name)):
            text = f"{write_pattern(writer, pattern, BIT_OR)} as {writer.bind(name)}"
            return f"({text})" if place > TEST else text
        case ast.MatchOr(patterns):
            text = " | ".join(each(patterns, BIT_OR + 1))
            return f"({text})" if place > BIT_OR else text
    raise UnknownSyntaxError(type(node).__name__)
