"""Of the folders in which jscpd finds a clone, those in which clonegraph finds one too.

python benchmarks/language_coverage.py FOLDER

FOLDER has one subfolder for each language, as `fixtures` in jscpd's repository does. Both tools run
with their default settings, on each subfolder alone.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measuring import program

import clonegraph


def jscpd_finds_clone(jscpd, folder):
    with tempfile.TemporaryDirectory() as scratch:
        command = [jscpd, "--reporters", "json", "--output", scratch, folder]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return bool(json.loads(Path(scratch, "jscpd-report.json").read_bytes())["duplicates"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jscpd", help="the program, if it is not on the PATH")
    options = parser.parse_args()
    jscpd = options.jscpd or program("jscpd")
    folders = [path for path in sorted(options.folder.resolve().iterdir()) if path.is_dir()]
    expected = [folder for folder in folders if jscpd_finds_clone(jscpd, folder)]
    settings = clonegraph.Settings(jobs=1)
    missed = [f.name for f in expected if not clonegraph.scan([f], settings=settings).groups]
    print(f"jscpd finds a clone in {len(expected)} of {len(folders)} folders.")
    print(f"clonegraph finds one in {len(expected) - len(missed)} of those.")
    print(f"Missed: {', '.join(missed) or 'none'}")


if __name__ == "__main__":
    main()
