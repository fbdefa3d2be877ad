"""The samples of every language, and short ways to ask the chunker about them."""

import sysconfig
from pathlib import Path

from clonegraph.model import Role
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker

FIXTURES = Path(__file__).parents[2] / "fixtures"
CHUNKER = TreeSitterChunker()
SAMPLES = {
    CHUNKER.detect(path.name, b""): path.read_text(encoding="utf-8")
    for path in sorted((FIXTURES / "samples").glob("sample.*"))
}

# Real code with nearly every kind of syntax, which each supported Python has.
_MODULES = """argparse asyncio/base_events asyncio/taskgroups dataclasses functools json/decoder
    statistics tempfile traceback"""
STANDARD_MODULES = [Path(sysconfig.get_path("stdlib"), f"{name}.py") for name in _MODULES.split()]


def chunks(text, language):
    return CHUNKER.analyze(text.encode(), language).fragments


def semantic_hashes(content, language):
    fragments = CHUNKER.analyze(content, language).fragments
    return [(chunk.kind, chunk.symbol, chunk.lexical, chunk.canonical) for chunk in fragments]


def python_forms(text):
    """The canonical form of the file, and then of each definition."""
    return [forms.canonical for forms in CHUNKER.normal_forms(text.encode(), "python")]


def comment(language, words):
    """A comment that may end a line."""
    if language == "xml":
        return f"<!-- {words} -->"
    if language == "css":
        return f"/* {words} */"
    opener = {"python": "#", "ruby": "#", "bash": "#", "yaml": "#", "sql": "--"}.get(language, "//")
    return f"{opener} {words}"


def statement_runs(text, language):
    """The runs of statements, each statement as its tokens between spaces."""
    tokens, runs = CHUNKER.analyze(text.encode(), language).tokens, {}
    numbers = iter(tokens.statements)
    for first, end, run in zip(numbers, numbers, numbers, strict=True):
        written = (tokens.texts[n] for n in range(first, end) if tokens.roles[n] != Role.LAYOUT)
        runs.setdefault(run, []).append(" ".join(written))
    return list(runs.values())
