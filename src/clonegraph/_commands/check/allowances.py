"""The file of accepted clones, and the ids that name them."""

import json
import os
import re
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from clonegraph._commands.check.results import Allowance
from clonegraph._core import posix
from clonegraph._core.results import Hashes
from clonegraph.errors import InputError
from clonegraph.model import Fragment, SourceText

ALLOWED_FILE = "clonegraph-allowed.toml"
_HEADER = "# Clones that were accepted on purpose. `clonegraph allow` adds to this file.\n"
_DIGITS = 12
_ID = re.compile(rf"([0-9a-f]{{{_DIGITS}}})-([0-9a-f]{{{_DIGITS}}})-([1-9][0-9]{{0,8}})")
_KEYS = ("id", "clone", "over", "by", "date", "reason", "until")


def fingerprint(hashes: Fragment | Hashes) -> str:
    """What stays the same when code is moved, commented or has its locals renamed."""
    return (hashes.canonical or hashes.lexical)[:_DIGITS]


class CloneId(NamedTuple):
    """A clone, named so that `allow` needs no record of the check that found it."""

    clone: str  # a fingerprint
    over: str
    copies: int  # how many chunks have the clone's fingerprint, itself included

    def __str__(self) -> str:
        return f"{self.clone}-{self.over}-{self.copies}"

    @staticmethod
    def parse(text: str) -> "CloneId":
        found = _ID.fullmatch(text.strip().lower())
        if found is None:
            raise InputError(
                f"{text[:80]!r} is not the id of a match or a group: copy one from"
                " `clonegraph check` or from a report"
            )
        return CloneId(found[1], found[2], int(found[3]))


def read_allowances(file: Path) -> list[Allowance]:
    """The entries of a file, which need not exist."""
    try:
        with open(_open_regular(file, os.O_RDONLY), "rb") as stream:
            return parse_allowances(stream.read(), str(file))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


def parse_allowances(content: bytes, source: str) -> list[Allowance]:
    import tomllib

    try:
        table = tomllib.loads(SourceText(content).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}") from error
    rows = table.pop("allowed", [])
    if table or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{source} must hold only [[allowed]] tables, as `allow` writes them")
    entries = []
    for number, row in enumerate(rows, 1):
        try:
            entries.append(_entry(row))
        except InputError as error:
            raise InputError(f"{source}, entry {number}: {error}") from error
    return entries


def _entry(row: dict[str, Any]) -> Allowance:
    if unknown := sorted(row.keys() - _KEYS):
        raise InputError(f"unknown key {unknown[0]!r}: use {', '.join(_KEYS)}")
    for key in ("id", "clone", "by", "reason"):
        if not isinstance(row.get(key), str) or not row[key].strip():
            raise InputError(f"{key} must be a string that is not empty")
    over = row.get("over")
    if not isinstance(over, list) or not all(isinstance(place, str) for place in over):
        raise InputError("over must be a list of strings")
    if not isinstance(row.get("date"), date):
        raise InputError("date must be a date, such as 2030-01-31, without quotes")
    return Allowance(
        id=str(CloneId.parse(row["id"])),
        clone=row["clone"],
        over=tuple(over),
        by=row["by"],
        date=row["date"].isoformat().replace("+00:00", "Z"),
        reason=row["reason"],
        until=parse_day(row["until"]).isoformat() if "until" in row else None,
    )


def parse_day(value: object) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return date.fromisoformat(value if isinstance(value, str) else "")
    except ValueError:
        raise InputError(f"until must be a date such as 2030-01-31, not {value!r}") from None


def append_allowances(file: Path, entries: Sequence[Allowance]) -> None:
    """Add all of the entries or none, leaving what the file holds byte for byte."""
    try:
        with open(_open_regular(file, os.O_RDWR | os.O_CREAT), "r+b", buffering=0) as stream:
            posix.lock(stream.fileno())
            existing = stream.readall()
            addition = _addition(existing, entries, str(file))
            try:
                while addition:
                    addition = addition[stream.write(addition) :]
                os.fsync(stream.fileno())
            except BaseException:
                stream.truncate(len(existing))
                raise
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error


def _addition(existing: bytes, entries: Sequence[Allowance], source: str) -> bytes:
    expected = [*parse_allowances(existing, source), *entries]
    start = _HEADER if not existing else "" if existing.endswith(b"\n") else "\n"
    text = start + "".join(f"\n{_table(entry)}" for entry in entries)
    addition = text.replace("\n", "\r\n" if b"\r\n" in existing else "\n").encode()
    try:
        if parse_allowances(existing + addition, source) == expected:
            return addition
    except InputError:
        pass
    raise InputError(f"cannot add to {source}: save it as UTF-8, with [[allowed]] tables")


def _table(entry: Allowance) -> str:
    lines = [
        "[[allowed]]",
        f"id = {_quoted(entry.id)}",
        f"clone = {_quoted(entry.clone)}",
        f"over = [{', '.join(map(_quoted, entry.over))}]",
        f"by = {_quoted(entry.by)}",
        f"date = {entry.date}",
        f"reason = {_quoted(entry.reason)}",
        *([f"until = {entry.until}"] if entry.until else []),
    ]
    return "".join(f"{line}\n" for line in lines)


def _quoted(text: str) -> str:
    """A TOML string that shows in a review as it is: no raw control or reordering character."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in quoted)


def _open_regular(file: Path, flags: int) -> int:
    """A checkout may hold a link under this name, which must not lead anywhere."""
    if file.is_symlink():
        raise InputError(f"{file} is a symbolic link: replace it with a regular file")
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a regular file: replace it with one")
    return posix.regular_file_opener(file, flags)
