"""Real git repositories, with fixed dates and authors so that their commit ids repeat."""

import os
import subprocess
from pathlib import Path

from support.trees import write_tree

AUTHOR = "dev@example.org"
FIRST_SECOND = 1_704_067_200  # 2024-01-01T00:00:00Z
DAY = 86_400


class GitRepo:
    """A new repository on the branch `main`. Its n-th commit is dated 2024-01-n."""

    def __init__(self, path, *init_options):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self._commits = 0
        self.git("init", "--quiet", "--initial-branch=main", "--template=", *init_options)

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    def git(self, *arguments, author=AUTHOR, seconds=None, check=True):
        """Run git here, and return what it prints."""
        date = f"@{seconds or FIRST_SECOND + self._commits * DAY} +0000"
        identity = {"NAME": author.partition("@")[0], "EMAIL": author, "DATE": date}
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_{key}": value for key, value in identity.items()}
        done = subprocess.run(
            ["git", *map(os.fspath, arguments)],
            cwd=self.path,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write `{path: text or bytes}` to the working tree. None deletes a file."""
        for path in (path for path, content in files.items() if content is None):
            (self.path / path).unlink()
        write_tree(self.path, {path: text for path, text in files.items() if text is not None})

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "--all")

    def commit(self, files=None, message="Change", *, author=AUTHOR, seconds=None, tag=None):
        """Write the files, commit the whole working tree, and return the commit's id."""
        self.stage(files)
        self.git(
            "commit", "--quiet", "--allow-empty", "-m", message, author=author, seconds=seconds
        )
        self._commits += 1
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, files=None):
        """Merge a branch, with `files` resolving any conflict, and return the commit's id."""
        self.git("merge", "--no-ff", "--no-commit", branch, check=not files)
        return self.commit(files, f"Merge {branch}")
