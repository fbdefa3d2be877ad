"""What a coding agent's call would leave in a file, worked out in memory."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from clonegraph.errors import InputError

T = TypeVar("T")

# Claude Code's names, then Gemini CLI's.
_WRITES = ("Write", "write_file")
_EDITS = ("Edit", "replace")
_MULTI_EDITS = ("MultiEdit",)


def file_after(call: object) -> tuple[str, str] | None:
    """The file's path and its whole text after the call. None for a tool that writes no file."""
    name = _field(call, "tool_name", str)
    if name not in (*_WRITES, *_EDITS, *_MULTI_EDITS):
        return None
    assert isinstance(call, Mapping)
    given = _field(call, "tool_input", dict)
    folder = _field(call, "cwd", str) if call.get("cwd") is not None else ""
    path = os.path.join(folder, _field(given, "file_path", str))
    if name in _WRITES:
        return path, _field(given, "content", str)
    text = _saved_text(path)
    for edit in _field(given, "edits", list) if name in _MULTI_EDITS else [given]:
        text = _edited(text, edit, path)
    return path, text


def _field(holder: object, key: str, kind: type[T]) -> T:
    value = holder.get(key) if isinstance(holder, Mapping) else None
    if not isinstance(value, kind):
        raise InputError(f"the call has no {key} of type {kind.__name__}")
    return value


def _saved_text(path: str) -> str:
    """As agents see it: as UTF-8 with LF line ends, and empty if it is missing."""
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def _edited(text: str, edit: Any, path: str) -> str:
    old, new = (_with_lf(_field(edit, key, str)) for key in ("old_string", "new_string"))
    if not old and not text.strip():
        return new
    count = text.count(old) if old else 0
    takes_all = edit.get("replace_all") or edit.get("allow_multiple")
    if not count or not (takes_all or count == (edit.get("expected_replacements") or 1)):
        raise InputError(f"its old_string is in {path} {count} times, so it does not apply")
    return text.replace(old, new)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
