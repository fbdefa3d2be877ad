from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


def write_tree(root, files):
    """Write `{relative path: text or bytes}` under `root`, with no newline translation."""
    root = Path(root)
    root.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return root
