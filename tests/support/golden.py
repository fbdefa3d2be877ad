"""Golden vectors: each sample's hashes, with the texts that were hashed.

After raising the hash scheme, rewrite them with `PYTHONPATH=tests python -m support.golden`.
"""

from support.hashes import CHUNKER, FIXTURES

SOURCES = [
    *sorted((FIXTURES / "samples").glob("sample.*")),
    *sorted((FIXTURES / "samples").glob("bodies.*")),
    FIXTURES / "python" / "syntax.py",
]


def stored_path(source):
    return FIXTURES / "golden" / f"scheme-{CHUNKER.scheme}" / f"{source.name}.txt"


def vectors(source):
    content = source.read_bytes()
    language = CHUNKER.detect(source.name, content)
    chunks = CHUNKER.analyze(content, language).fragments
    lines = []
    for chunk, forms in zip(chunks, CHUNKER.normal_forms(content, language), strict=True):
        lines.append(f"=== {chunk.kind} {chunk.symbol}, lines {chunk.begin_line}-{chunk.end_line}")
        lines += [f"--- lexical {chunk.lexical}", forms.lexical]
        if forms.canonical is not None:
            lines += [f"--- canonical {chunk.canonical}", forms.canonical]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for path in SOURCES:
        stored_path(path).parent.mkdir(parents=True, exist_ok=True)
        stored_path(path).write_bytes(vectors(path).encode())
