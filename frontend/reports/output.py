"""Where a report goes: standard output, or a file that is replaced whole or not at all."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from clonegraph.errors import InputError


def require_writable(path: str) -> None:
    """Fail now as `opened` would later. It leaves no file behind, which a scan would read."""
    with _explained(path):
        if not os.path.basename(path) or os.path.isdir(path):
            raise InputError(f"cannot write {path!r}: give the name of a file, not of a folder")
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if not _is_stream(path):
            draft = _draft_for(Path(os.path.realpath(path)))
            draft.touch(exist_ok=False)
            draft.unlink()


@contextmanager
def opened(path: str | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        sys.stdout.flush()
    elif _is_stream(path):
        with _explained(path), _text_file(Path(path), "a") as stream:
            yield stream
    else:
        with _explained(path), _replacing(Path(os.path.realpath(path))) as stream:
            yield stream


@contextmanager
def _replacing(target: Path) -> Iterator[TextIO]:
    draft = _draft_for(target)
    try:
        with _text_file(draft, "x") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: str) -> bool:
    """A pipe, a device or an open descriptor such as `/dev/stdout`, which cannot be replaced."""
    if os.path.abspath(path).startswith(("/dev/std", "/dev/fd/")):
        return True
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return False


def _draft_for(target: Path) -> Path:
    return target.with_name(f".clonegraph-{secrets.token_hex(6)}.tmp")


def _text_file(path: Path, mode: Literal["a", "x"]) -> TextIO:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="\n")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"cannot write {path}: its folder does not exist") from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
