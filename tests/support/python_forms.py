"""A program that any supported Python can run, with no package installed for it.

It reads a pickled list of (decoded text, fragments), and writes their canonical forms as JSON.
"""

import json
import pickle
import sys
import types

if __name__ == "__main__":
    # The package's own `__init__` imports dependencies that this interpreter lacks.
    package = sys.modules["clonegraph"] = types.ModuleType("clonegraph")
    package.__path__ = sys.argv[1:2]
    plugins = sys.modules["clonegraph.plugins"] = types.ModuleType("clonegraph.plugins")
    plugins.__path__ = sys.argv[2:3]

    from clonegraph.plugins.chunks_embeddings.canonical.python import canonical_forms

    files = pickle.load(sys.stdin.buffer)
    json.dump([canonical_forms(text, cut) for text, cut in files], sys.stdout)
