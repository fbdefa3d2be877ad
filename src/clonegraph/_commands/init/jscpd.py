"""What jscpd's settings mean in ours."""

import json
import re
from pathlib import Path
from typing import Any

from clonegraph._core.settings import Settings
from clonegraph._sources.patterns import Patterns
from clonegraph.errors import InputError
from clonegraph.model import SourceText

_FILES = (".jscpd.json", ".config/jscpd.json", ".config/.jscpd.json", "package.json")
_EXTENDED_GLOB = re.compile(r"[?*+@!]\(")
_SEPARATOR = re.compile(r",(?![^{]*})")  # a comma outside braces


def carry_over(folder: Path) -> tuple[dict[str, Any], list[str]]:
    """Our settings for a folder's jscpd settings, and a warning for what does not carry over."""
    name, theirs = _read(folder)
    ours: dict[str, Any] = {}
    warnings: list[str] = []
    others = []
    for key, value in theirs.items():
        try:
            match re.sub("[-_]", "", key).lower(), value:
                case "ignore" | "pattern" as kind, str() | list():
                    if patterns := _patterns(value, warnings):
                        ours["exclude" if kind == "ignore" else "include"] = patterns
                case "mintokens", int() | str():
                    ours["min-tokens"] = Settings(min_tokens=int(value)).min_tokens
                case "maxsize", int() | str():
                    size = Settings.parse_size(str(value))
                    ours["max-file-size"] = Settings(max_file_size=size).max_file_size
                case "threshold", int() | float():
                    ours["fail-above"] = Settings(fail_above=value).fail_above
                case ("gitignore", False) | ("nogitignore", True):
                    ours["no-ignore"] = True
                case ("gitignore", True) | ("nogitignore", False) | ("$schema", _):
                    pass
                case _:
                    others.append(key)
        except (InputError, ValueError) as error:
            warnings.append(f"{key} of {name} was not carried over: {error}")
    if others:
        warnings.append(f"these settings of {name} were not carried over: {', '.join(others)}")
    return ours, warnings


def _read(folder: Path) -> tuple[str, dict[str, Any]]:
    for name in (name for name in _FILES if (folder / name).is_file()):
        try:
            text = SourceText((folder / name).read_bytes()).text
            if name == "package.json" and '"jscpd"' not in text:
                break  # someone else's file, which need not even be valid
            found = json.loads(text)
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"cannot read {folder / name}: {error}") from error
        if name == "package.json" and isinstance(found, dict):
            found = found.get("jscpd", {})
        if not isinstance(found, dict):
            raise InputError(f"cannot read {folder / name}: jscpd's settings are one JSON object")
        return name, found
    return "", {}


def _patterns(globs: str | list[Any], warnings: list[str]) -> list[str]:
    patterns = []
    for glob in _SEPARATOR.split(globs) if isinstance(globs, str) else globs:
        try:
            if not isinstance(glob, str) or _EXTENDED_GLOB.search(glob):
                raise InputError(".gitignore has no such syntax")
            expanded = [
                _pattern(g)
                for g in Settings(exclude=(glob.strip().removeprefix("./"),)).exclude
                if g
            ]
            Patterns(expanded)
        except InputError as error:
            warnings.append(f"jscpd's pattern {glob!r} was not carried over: {error}")
        else:
            patterns += expanded
    return patterns


def _pattern(glob: str) -> str:
    """A glob of jscpd matches at any depth. In `.gitignore`, only one with no slash does."""
    negation, body = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    is_anchored = "/" in body.rstrip("/") and not body.startswith(("/", "**/"))
    return negation + (f"**/{body}" if is_anchored or body.startswith("#") else body)
