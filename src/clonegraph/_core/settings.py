"""Settings, and reading them from `clonegraph.toml` or `pyproject.toml`."""

import codecs
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, Self

from clonegraph._core.results import LEVELS, Level, require_choice, require_threshold
from clonegraph.errors import InputError
from clonegraph.model import SourceText

SETTINGS_FILES = ("clonegraph.toml", "pyproject.toml")
SMALLEST_BLOCK = 40  # the index cannot be relied on to find a smaller one
_PATTERN_SETTINGS = ("exclude", "include", "suppress", "tests", "examples", "vendored")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """What a project can set. Patterns have the syntax of `.gitignore`."""

    # Which files are read.
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    no_ignore: bool = False
    include_generated: bool = False
    include_minified: bool = False
    max_file_size: int = 2 * 1024 * 1024
    encoding: str | None = None  # of files that have no byte-order mark and are not UTF-8
    # How they are analysed. No jobs means one for each core.
    jobs: int | None = None
    max_parse_seconds: float = 30.0
    # What is reported.
    level: Level = "near"
    min_tokens: int = 50
    blocks: bool = True
    min_block_tokens: int | None = None  # None follows `min_tokens`
    threshold: float | None = None  # None is the level's own default
    suppress: tuple[str, ...] = ()  # indexed, but in no group and no gate finding
    tests: tuple[str, ...] = ()  # test code, besides the usual names
    examples: tuple[str, ...] = ()  # examples, demos and stories, likewise
    vendored: tuple[str, ...] = ()  # vendored code, likewise
    fail_above: float | None = None  # percent of actionable duplication, for the command line
    model: str | None = None  # None is the default embedding model
    # The gate's policy. Without groups anyone may allow a clone; with empty ones, nobody.
    on_duplicate: Literal["warn", "block"] = "warn"
    block_routine: bool = False  # whether a routine match is a duplicate, and not only a hint
    override_groups: Mapping[str, tuple[str, ...]] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        for name in _PATTERN_SETTINGS:  # one pattern would be read as one for each of its letters
            value = getattr(self, name)
            object.__setattr__(self, name, _as_meant((value,) if isinstance(value, str) else value))
        if self.encoding is not None:
            object.__setattr__(self, "encoding", _codec_name(self.encoding))
        require_choice("level", self.level, LEVELS)
        require_choice("on_duplicate", self.on_duplicate, ("warn", "block"))
        if self.threshold is not None:
            require_threshold(self.threshold)
        if self.fail_above is not None and not 0 <= self.fail_above <= 100:
            raise InputError(
                f"fail-above must be a percentage from 0 to 100, not {self.fail_above}"
            )
        if self.min_tokens < 0:
            raise InputError(f"min-tokens must be 0 or more, not {self.min_tokens}")
        if self.min_block_tokens is not None and self.min_block_tokens < SMALLEST_BLOCK:
            raise InputError(
                f"min-block-tokens must be {SMALLEST_BLOCK} or more, not {self.min_block_tokens}"
            )
        for name in ("jobs", "max_file_size", "max_parse_seconds"):
            value = getattr(self, name)
            if value is not None and not 0 < value < 2**31:
                key = name.replace("_", "-")
                raise InputError(f"{key} must be above 0 and below {2**31}, not {value}")

    @staticmethod
    def parse_size(text: str) -> int:
        """The bytes in `500000`, `500k` or `1.5 MB`."""
        found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*(?:([kmg])i?)?b?", text.strip().lower())
        if found is None:
            raise InputError(f"{text!r} is not a size, such as 500000, 500k or 8m")
        return int(float(found[1]) * (1 << 10 * " kmg".index(found[2] or " ")))

    @classmethod
    def load(cls, *starts: str | os.PathLike[str]) -> Self:
        """The settings for the first of these paths that has any, else the defaults.

        A path's settings are the nearest at or above it, within its git repository. With no path,
        they are the current folder's. Patterns are rewritten to start from the first path.
        """
        for rank, start in enumerate(starts or (".",)):
            try:
                first = Path(os.path.abspath(start))
            except FileNotFoundError:  # the current folder was deleted
                continue
            for folder in (first, *first.parents):
                if (values := settings_in(folder)) is not None:
                    return cls(**_rebased(values, () if rank else first.relative_to(folder).parts))
                if os.path.lexists(folder / ".git"):
                    break
        return cls()


def _codec_name(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        if "a = \\u0041;\n".encode(encoding) == b"a = \\u0041;\n":
            return codecs.lookup(encoding).name
    raise InputError(
        f"encoding must name one that extends ASCII, such as shift_jis or cp1251, not {encoding!r}"
    )


def _as_meant(patterns: Iterable[str]) -> tuple[str, ...]:
    r"""People also write `./a/`, `a\b` and `*.{js,ts}`, which match nothing in a `.gitignore`."""
    return tuple(_plain_pattern(each) for pattern in patterns for each in _alternatives(pattern))


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"(?<!\\)\{([^{}]*,[^{}]*)\}", pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [each for word in braces[1].split(",") for each in _alternatives(before + word + after)]


def _plain_pattern(pattern: str) -> str:
    negation, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    # Before a letter a backslash escapes nothing, so the path is from Windows.
    if re.search(r"(?<!\\)\\\w", body):
        body = body.replace("\\", "/")
    if body.startswith("#") or not re.search(r"(?:^|/)\.\.?(?:/|$)|//", body):
        return negation + body
    path = posixpath.normpath(body.lstrip("/") or ".")
    if path.partition("/")[0] == "..":
        raise InputError(
            f"the pattern {pattern!r} leaves the folder that it starts from, so it matches nothing"
        )
    return negation + ("**" if path == "." else f"/{path}{'/' * body.endswith('/')}")


def settings_in(folder: Path) -> dict[str, Any] | None:
    for file in (folder / name for name in SETTINGS_FILES):
        if os.path.isfile(file):
            try:
                content = file.read_bytes()
            except OSError as error:
                raise InputError(f"cannot read {file}: {error.strerror}") from error
            if (values := parse_settings(content, str(file))) is not None:
                return values
    return None


def _rebased(values: dict[str, Any], subfolder: tuple[str, ...]) -> dict[str, Any]:
    """Settings for a subfolder of the one that they were written for."""
    return values | {
        key: tuple(
            rebased
            for pattern in _as_meant(value)
            # A subfolder that is excluded as a whole is read all the same: it was asked for.
            for rebased in _rebased_pattern(pattern, subfolder, may_cover=key != "exclude")
        )
        for key, value in values.items()
        if key in _PATTERN_SETTINGS and subfolder
    }


def _rebased_pattern(pattern: str, subfolder: tuple[str, ...], *, may_cover: bool) -> list[str]:
    """The patterns that match, from the subfolder, what this one does from above it."""
    negation, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    name = body.rstrip("/")
    if not name or pattern.startswith("#"):
        return [pattern]
    is_anchored = "/" in name
    steps = name.removeprefix("/").split("/") if is_anchored else ["**", name]
    rests, covers = {tuple(steps)}, False
    for folder in subfolder:
        rests = {rest for left in rests for rest in _after(left, folder)}
        covers = covers or () in rests
    if covers and may_cover:
        return [f"{negation}**"]
    if not is_anchored:
        return [pattern]
    return [f"{negation}/{'/'.join(rest)}{body[len(name) :]}" for rest in sorted(rests) if rest]


def _after(steps: tuple[str, ...], folder: str) -> Iterator[tuple[str, ...]]:
    """What may be left of a pattern's steps once a folder has been entered."""
    while steps[:1] == ("**",):
        yield steps
        steps = steps[1:]
    if steps and fnmatchcase(folder, steps[0]):
        yield steps[1:]


def parse_settings(content: bytes, source: str) -> dict[str, Any] | None:
    """The valid `Settings` arguments in a file, or None for a `pyproject.toml` that has none."""
    import tomllib

    text = SourceText(content).text
    in_pyproject = source.endswith("pyproject.toml")
    if in_pyproject and "clonegraph" not in text:
        return None  # someone else's file, which need not even be valid
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}") from error
    tools = table.get("tool")
    if isinstance(tools, dict) and "clonegraph" in tools and (in_pyproject or len(table) == 1):
        table = tools["clonegraph"]
    elif in_pyproject:
        return None
    try:
        if not isinstance(table, dict):
            raise InputError("tool.clonegraph must be a table")
        values = dict(_setting(key, value) for key, value in table.items())
        Settings(**values)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return values


def _setting(key: str, value: object) -> tuple[str, Any]:
    name = key.replace("-", "_")
    names = [setting.name for setting in fields(Settings)]
    if name not in names:
        import difflib

        nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)[0]
        spelled = nearest if "_" in key else nearest.replace("_", "-")
        raise InputError(f"unknown setting {key!r}: did you mean {spelled!r}?")
    expected, accepts = _TYPES[name]
    if not accepts(value):
        raise InputError(f"{key} must be {expected}, not {value!r}")
    if isinstance(value, dict):
        return name, {group: tuple(members) for group, members in value.items()}
    if isinstance(value, list):
        return name, {} if name == "override_groups" else tuple(value)
    return name, value


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_groups(value: object) -> bool:
    return value == [] or (
        isinstance(value, dict)
        and all(_is_strings(group) and all("@" in m for m in group) for group in value.values())
    )


_Type = tuple[str, Callable[[object], bool]]
_PATTERNS: _Type = ("a list of patterns", _is_strings)
_FLAG: _Type = ("true or false", lambda value: type(value) is bool)
_INTEGER: _Type = ("a whole number", lambda value: type(value) is int)
_NUMBER: _Type = ("a number", lambda value: type(value) in (int, float))
_TEXT: _Type = ("a string", lambda value: type(value) is str)
_TYPES: Mapping[str, _Type] = {
    **dict.fromkeys(_PATTERN_SETTINGS, _PATTERNS),
    **dict.fromkeys(
        ("no_ignore", "include_generated", "include_minified", "blocks", "block_routine"), _FLAG
    ),
    **dict.fromkeys(("max_file_size", "jobs", "min_tokens", "min_block_tokens"), _INTEGER),
    **dict.fromkeys(("max_parse_seconds", "threshold", "fail_above"), _NUMBER),
    **dict.fromkeys(("encoding", "level", "model", "on_duplicate"), _TEXT),
    "override_groups": (
        'a table of groups of e-mail addresses, such as { leads = ["lead@example.org"] }',
        _is_groups,
    ),
}
