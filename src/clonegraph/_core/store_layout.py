"""Where a store keeps what."""

import os
from pathlib import Path

# The catalog names the current generation, so its commit is the one atomic step of a write.
CATALOG_NAME = "clonegraph.sqlite"
WRITER_LOCK_NAME = "writer.lock"
GENERATIONS_NAME = "graph"


def default_directory() -> Path:
    if configured := os.environ.get("CLONEGRAPH_STORE"):
        return Path(configured)
    from platformdirs import user_data_path

    return user_data_path("clonegraph")
