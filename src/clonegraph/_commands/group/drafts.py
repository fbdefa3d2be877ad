"""Drafts, and reading them from JSON Lines."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any

from clonegraph._core.plugins import chunker
from clonegraph.errors import InputError
from clonegraph.model import SourceText

# Every two drafts are compared, and a model reads all of each.
MAX_DRAFTS = 2000
MAX_SIZE = 8 * 1024 * 1024
_SHAPE = '{"id": "a", "text": "..."}'
_VALUE_SHOWN = 60


@dataclass(frozen=True, slots=True)
class Draft:
    """One text to group. With a `language` it is code, and otherwise prose."""

    id: str | int
    text: str
    language: str | None = None


def read_drafts(stream: IO[bytes]) -> list[Draft]:
    """The drafts in JSON Lines of `{"id", "text"}` and perhaps `"language"`."""
    content = stream.read(MAX_SIZE + 1)
    if len(content) > MAX_SIZE:
        raise _too_much()
    # Not `splitlines`, which also cuts at characters that a JSON string may hold unescaped.
    lines = enumerate(SourceText(content).text.split("\n"), 1)
    return checked((f"line {n}", _decoded(n, line)) for n, line in lines if line.strip())


def checked(records: Iterable[tuple[str, object]]) -> list[Draft]:
    """Valid drafts with distinct ids. Each record comes with the words for where it stands."""
    drafts: list[Draft] = []
    places: dict[str, str] = {}
    size = 0
    for place, record in records:
        try:
            draft = _draft(record)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        if (first := places.setdefault(str(draft.id), place)) != place:
            raise InputError(f"{place}: the id {_shown(draft.id)} repeats {first}: ids must differ")
        drafts.append(draft)
        if len(drafts) > MAX_DRAFTS or (size := size + len(draft.text)) > MAX_SIZE:
            raise _too_much()
    return drafts


def _decoded(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg}, column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "too deep or too long a value"
        )
        raise InputError(
            f"line {number}: not JSON ({cause}): write one object a line, such as {_SHAPE}"
        ) from error


def _draft(record: object) -> Draft:
    if isinstance(record, Draft):
        record = {"id": record.id, "text": record.text, "language": record.language}
    if not isinstance(record, Mapping):
        raise InputError(f"a draft is an object such as {_SHAPE}, not {_shown(record)}")
    for key in ("id", "text"):
        if key not in record:
            raise InputError(f'"{key}" is missing: a draft is an object such as {_SHAPE}')
    id_, text, language = record["id"], record["text"], record.get("language")
    if type(id_) not in (str, int):
        raise InputError(f'"id" must be a string or a whole number, not {_shown(id_)}')
    if not isinstance(text, str):
        raise InputError(f'"text" must be a string, not {_shown(text)}')
    if language is None:
        _refuse_misspelled_language(record)
    elif str(language).lower() not in chunker().languages():
        known = ", ".join(chunker().languages())
        raise InputError(f"unknown language {_shown(language)}: use one of {known}")
    return Draft(id_, text, None if language is None else str(language).lower())


def _refuse_misspelled_language(record: Mapping[Any, Any]) -> None:
    """Code would be compared as prose. Other fields are the user's own, `"lang": "en"` too."""
    for key, value in record.items():
        if str(key).lower().startswith("lang") and str(value).lower() in chunker().languages():
            raise InputError(f'{_shown(key)} is not read: name it "language" to compare code')


def _shown(value: object) -> str:
    if isinstance(value, list | Mapping):
        return "a list" if isinstance(value, list) else "an object"
    return json.dumps(value, ensure_ascii=False, default=repr)[:_VALUE_SHOWN]


def _too_much() -> InputError:
    return InputError(
        f"the limit is {MAX_DRAFTS:,} drafts and {MAX_SIZE >> 20} MiB: group them a task at a time"
    )
