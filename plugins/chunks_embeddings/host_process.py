"""Hashing the host's files in a child process, since a parser can crash or stall on one."""

import json
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator

from clonegraph.errors import AnalysisError, UnavailableError
from clonegraph.plugins.chunks_embeddings.chunker import TreeSitterChunker
from clonegraph.plugins.chunks_embeddings.host_chunks import Hashes, HostFile, hash_chunks

# The hashes of a file's chunks, or why there are none.
Outcome = list[Hashes] | str

_BATCH_BYTES = 16 * 1024 * 1024
_CPU_SECONDS = 30
# `-P` and the parent's own path keep the repository being mapped out of the child's imports.
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def hash_files(files: Iterable[HostFile]) -> Iterator[tuple[HostFile, Outcome]]:
    batch: list[HostFile] = []
    size = 0
    for file in files:
        batch.append(file)
        if (size := size + len(file.content)) >= _BATCH_BYTES:
            yield from zip(batch, _outcomes(batch), strict=True)
            batch, size = [], 0
    yield from zip(batch, _outcomes(batch), strict=True)


def _outcomes(files: list[HostFile]) -> list[Outcome]:
    """A child prints a line for each file, so the first file without one is what ended it."""
    outcomes: list[Outcome] = []
    while len(outcomes) < len(files):
        child = subprocess.run(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *filter(None, sys.path)],
            input=pickle.dumps(files[len(outcomes) :]),
            stdout=subprocess.PIPE,
        )
        if child.returncode > 0:
            raise UnavailableError(f"hashing exited with status {child.returncode}: see its error")
        outcomes += map(json.loads, child.stdout.split(b"\n")[:-1])
        if child.returncode == -signal.SIGPROF:
            outcomes.append(f"stalled the parser: over {_CPU_SECONDS} s")
        elif child.returncode:
            outcomes.append(f"crashed the parser: {signal.strsignal(-child.returncode)}")
    return outcomes[: len(files)]


def serve() -> None:
    """The child's side."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a language plugin prints must not reach the pipe
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    chunker = TreeSitterChunker()
    for file in pickle.load(sys.stdin.buffer):
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        outcome: Outcome
        try:
            outcome = hash_chunks(chunker, file)
        except AnalysisError as error:
            outcome = str(error)
        except Exception as error:
            outcome = f"crashed the chunker: {error!r}"
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(outcome), file=replies, flush=True)
