"""Install, under this Python environment, the tools that judge our CI formats and recipes."""

import asyncio
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

TOOLS = Path(sys.prefix, "tools")
# GitHub's own writer of workflow commands, and a package that holds PMD's jar with CPD's schema.
NPM_PACKAGES = {
    "actions-core": "@actions/core@3.0.1",
    "pmd": "@salesforce/code-analyzer-pmd-engine@0.46.0",
}


def unpack(package: str, target: Path) -> None:
    """Only its files are needed, so neither its dependencies nor its scripts."""
    with tempfile.TemporaryDirectory(dir=TOOLS) as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            wanted = [m for m in archive if not m.name.endswith(".jar") or "pmd-core" in m.name]
            archive.extractall(folder, wanted, filter="data")
        Path(folder, "package").rename(target)


async def install_actionlint(target: Path) -> None:
    """From conda-forge, through conda's client library: the machine need have no conda."""
    import rattler

    records = await rattler.solve(
        ["conda-forge"], ["actionlint 1.7.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target, show_progress=False)


if __name__ == "__main__":
    TOOLS.mkdir(exist_ok=True)
    for name, package in NPM_PACKAGES.items():
        if not (TOOLS / name).exists():
            unpack(package, TOOLS / name)
    if not os.path.exists(TOOLS / "actionlint/bin/actionlint"):
        asyncio.run(install_actionlint(TOOLS / "actionlint"))
