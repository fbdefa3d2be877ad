"""Bundles in codebase-mapper's form."""

import hashlib
import json

from clonegraph.model import PREFIXES
from support.trees import FIXTURES, write_tree

SAMPLE = FIXTURES / "codebase-mapper" / "bundle"
SAMPLE_BLOBS = {
    "billing/totals.py": "f9652a95dd88108aa560d73c4f72d0609f0783f1e61fc0aaf00f867b2919ea84",
    "web/cart.py": "a5a90f41a6eae3fdafba0285d7fd850021ff571acf5750b731611e20cafbeefd",
    "web/format.js": "17725b7832a2a1f43c035ef7d1b931e083126016508414ec1a8679d8e1e72b83",
}
SAMPLE_FILES = {path: (SAMPLE / "blobs" / sha).read_bytes() for path, sha in SAMPLE_BLOBS.items()}


def write_bundle(folder, files):
    """A bundle of `{path: bytes}`, with no more than `import` reads."""
    hashes = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    inventory = f"@prefix cbm: <{PREFIXES['cbm']}> .\n<urn:repo> a cbm:Repository .\n" + "".join(
        f'<urn:file:{n}> a cbm:File ; cbm:path {json.dumps(path)} ; cbm:contentSha256 "{sha}" .\n'
        for n, (path, sha) in enumerate(hashes.items())
    )
    blobs = {f"blobs/{hashes[path]}": content for path, content in files.items()}
    return write_tree(folder, {"inventory.ttl": inventory, **blobs})
