import os
import sys
from pathlib import Path

import pytest


def tool(path):
    """A file that `scripts/format_tools.py` installs. Without it a test skips, or in CI fails."""
    found = next(Path(sys.prefix, "tools").glob(path), None)
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{path} is missing: run scripts/format_tools.py")
    return found
