"""Which git checkout a path lies in, from its `.git` alone: starting git would cost a lookup."""

import os
from pathlib import Path
from typing import NamedTuple

from clonegraph._core.posix import open_regular_file

_LONGEST_POINTER = 8192


class Checkout(NamedTuple):
    top: Path
    shared: Path  # the git folder that all worktrees of one repository have in common
    is_linked: bool = False  # made by `git worktree add`

    @property
    def main(self) -> Path | None:
        """The checkout that a linked worktree was made from, unless that is a bare repository."""
        return self.shared.parent if self.is_linked and self.shared.name == ".git" else None


def checkout_at(folder: Path) -> Checkout | None:
    """The checkout whose top is this folder."""
    git = folder / ".git"
    if os.path.isdir(git):
        return Checkout(folder, Path(os.path.realpath(git))) if _has_head(git) else None
    own = _pointed_to(git, b"gitdir: ")
    if own is None or not _has_head(own):
        return None
    shared = _pointed_to(own / "commondir")
    return Checkout(folder, shared or own, is_linked=shared is not None)


def git_top(folder: Path) -> Path | None:
    """The nearest folder with a `.git`, from which git's own files about paths apply."""
    return next((f for f in (folder, *folder.parents) if os.path.lexists(f / ".git")), None)


def checkout_around(place: Path | None) -> Checkout | None:
    """The innermost checkout around an absolute path.

    The home folder and those above it never count. One that tracks dotfiles is no project, and
    would otherwise claim every loose file.
    """
    if place is None:
        return None
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for folder in (place, *place.parents):
        if home.is_relative_to(folder):
            break
        if found := checkout_at(folder):
            return found
    return None


def is_second_worktree(folder: Path, root: Path) -> bool:
    """Whether a subfolder of `root` is a linked worktree of a repository that `root` shows too."""
    inner = checkout_at(folder)
    if inner is None or not inner.is_linked:
        return False
    if inner.main is not None and inner.main.is_relative_to(root):
        return True
    outer = checkout_around(root)
    return outer is not None and outer.shared == inner.shared


def _has_head(git_folder: Path) -> bool:
    return os.path.lexists(git_folder / "HEAD")


def _pointed_to(file: Path, prefix: bytes = b"") -> Path | None:
    try:
        with open_regular_file(str(file)) as opened:
            line = opened.read(_LONGEST_POINTER).rstrip(b"\r\n")
        target = file.parent / os.fsdecode(line.removeprefix(prefix))
        return Path(os.path.realpath(target)) if line.startswith(prefix) else None
    except (OSError, ValueError):
        return None
