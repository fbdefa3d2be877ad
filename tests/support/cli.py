import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "clonegraph"]
DOOMED = [sys.executable, "-P", str(Path(__file__).with_name("doomed_writer.py"))]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def run(*args, cwd=None, input=None, store=None, env=None, status=0):
    """Run the real command. It must exit with `status` (None for any) and show no traceback."""
    environment = {**os.environ, **(env or {})}
    if store is not None:
        environment["CLONEGRAPH_STORE"] = str(getattr(store, "directory", store))
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        env=environment,
        input=input.encode() if isinstance(input, str) else input or b"",
        capture_output=True,
        timeout=300,
    )
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in outcome.stderr, outcome.stderr
    assert status in (None, outcome.status), outcome
    return outcome
