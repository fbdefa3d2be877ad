"""Writing a project's first settings."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clonegraph._commands.init.jscpd import carry_over
from clonegraph._core.results import Result
from clonegraph._core.settings import SETTINGS_FILES, Settings, parse_settings, settings_in
from clonegraph._sources.listing import printable_path
from clonegraph.errors import InputError

_HEADER = (
    "# Settings of clonegraph. Those behind a # are not in force.\n"
    "# Patterns have the syntax of .gitignore, and start from this folder.\n"
)
_DEFAULTS = Settings()
# Each setting that most projects look at: what it does, and its default or else an example.
_OFFERED: dict[str, tuple[str, Any]] = {
    "exclude": ("Paths that are not read, besides those that git ignores.", ["docs/"]),
    "include": ("If given, the only paths that are read.", ["src/"]),
    "no-ignore": ("Whether what git ignores is read too.", _DEFAULTS.no_ignore),
    "suppress": ("Paths that are indexed, but never reported.", ["migrations/"]),
    "max-file-size": ("The size in bytes above which a file is skipped.", _DEFAULTS.max_file_size),
    "level": ("The loosest match: exact, lexical, canonical or near.", _DEFAULTS.level),
    "min-tokens": ("The smallest clone that is reported.", _DEFAULTS.min_tokens),
    "fail-above": ("`scan` exits 1 above this percentage of actionable duplication.", 5),
    "on-duplicate": ('Set it to "block" for `check` to fail on a new duplicate.', "warn"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class InitReport(Result):
    file: str
    carried: tuple[str, ...]  # the settings that were taken from jscpd's
    warnings: tuple[str, ...]


def init(folder: str | os.PathLike[str] = ".", *, force: bool = False) -> InitReport:
    """Write a commented `clonegraph.toml`, with what carries over from jscpd's settings there."""
    root, shown = Path(folder), printable_path(os.fspath(folder))
    if not os.path.isdir(root):
        raise InputError(f"{shown!r} is not a folder")
    file = root / SETTINGS_FILES[0]
    if not force and (os.path.lexists(file) or settings_in(root) is not None):
        raise InputError(
            f"{shown!r} has settings already: pass --force to replace them, or --recipes"
        )
    values, warnings = carry_over(root)
    content = "\n".join((_HEADER, *(_entry(key, values) for key in _OFFERED))).encode()
    parse_settings(content, "jscpd's settings")
    try:
        file.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
    return InitReport(
        file=printable_path(os.path.abspath(file)), carried=tuple(values), warnings=tuple(warnings)
    )


def _entry(key: str, values: dict[str, Any]) -> str:
    meaning, example = _OFFERED[key]
    if key not in values:
        return f"# {meaning}\n# {key} = {json.dumps(example)}\n"
    # JSON's strings, numbers and lists are TOML too, but for its escapes of surrogate pairs.
    written = json.dumps(values[key], ensure_ascii=False, indent=4)
    return f"# {meaning}\n{key} = {printable_path(written)}\n"
