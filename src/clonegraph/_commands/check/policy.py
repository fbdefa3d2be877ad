"""A project's policy: its settings, and which of its accepted clones count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from clonegraph._commands.check.allowances import ALLOWED_FILE, CloneId, read_allowances
from clonegraph._commands.check.results import Allowance
from clonegraph._core.chunks import ChunkRef, File
from clonegraph._core.results import Level
from clonegraph._core.settings import Settings
from clonegraph._corpus.grouping.selection import is_rust_test
from clonegraph._match.criteria import Criteria
from clonegraph._sources.attributes import Attributes
from clonegraph._sources.checkouts import git_top
from clonegraph._sources.path_kinds import Category, PathRules


class Overrides(TypedDict, total=False):
    """Settings for one call, which win over the project's. None leaves one as it is."""

    level: Level | None
    min_tokens: int | None
    blocks: bool | None
    min_block_tokens: int | None
    threshold: float | None
    on_duplicate: Literal["warn", "block"] | None


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    if unknown := overrides.keys() - Overrides.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return replace(settings, **{k: value for k, value in overrides.items() if value is not None})


class Entry(NamedTuple):
    allowance: Allowance
    objection: str | None  # why it does not count, if it does not


class Policy:
    def __init__(
        self,
        settings: Settings,
        entries: Iterable[Entry] = (),
        prefix: str = "",
        attributes: Attributes | None = None,
    ) -> None:
        """`prefix` is what paths have before the part that the settings' patterns describe."""
        self.settings = settings
        self.criteria = Criteria.from_settings(settings, short_copies=True)
        # Where overriding is restricted, a comment that the change adds is no way round that.
        self.trusts_new_comments = settings.override_groups is None
        rules = PathRules(settings, prefix=prefix, attributes=attributes)
        self.suppresses = cache(rules.suppresses)
        self.marked = cache(rules.marked)
        self._category = cache(rules.category)
        self._entries: defaultdict[str, list[tuple[CloneId, Entry]]] = defaultdict(list)
        today = datetime.now(UTC).date().isoformat()
        for allowance, objection in entries:
            if allowance.until is not None and allowance.until < today:
                objection = f"it expired after {allowance.until}"
            named = CloneId.parse(allowance.id)
            self._entries[named.clone].append((named, Entry(allowance, objection)))

    def is_source(self, file: File) -> bool:
        return self._category(file) == "source"

    def category(self, chunk: ChunkRef) -> Category:
        around = (c for c in (chunk, *chunk.ancestors()) if c.family in ("function", "class"))
        is_inline = chunk.language == "rust" and any(map(is_rust_test, around))
        return "test" if is_inline else self._category(chunk.file)

    @property
    def accepted(self) -> frozenset[CloneId]:
        """The ids of the entries that count."""
        entries = (found for listed in self._entries.values() for found in listed)
        return frozenset(named for named, entry in entries if entry.objection is None)

    @property
    def has_entries(self) -> bool:
        return bool(self._entries)

    def entries_for(self, clone: str, over: str | None = None) -> list[tuple[CloneId, Entry]]:
        """The entries that accept a fingerprint, over anything or over one other."""
        return [found for found in self._entries.get(clone, ()) if over in (None, found[0].over)]


def objection_to(email: str | None, settings: Settings) -> str | None:
    """Why someone may not accept a clone, if they may not."""
    groups = settings.override_groups
    if groups is None:
        return None
    members = {member.casefold() for group in groups.values() for member in group}
    if not members:
        return "override_groups is empty, so nobody may allow a clone"
    if email is not None and email.casefold() in members:
        return None
    who = email or "a user with no git e-mail address"
    return f"{who} is in none of the override_groups ({', '.join(groups)})"


def local_policy(
    folders: Sequence[Path],
    settings: Settings | None,
    overrides: Mapping[str, Any],
    attributes: Attributes | None = None,
) -> Policy:
    """The settings of the first of these folders that has any, and the entries of them all."""
    settings = overridden(settings or Settings.load(*folders), overrides)
    roots = dict.fromkeys(root for folder in folders for root in (folder, git_top(folder)) if root)
    return Policy(settings, _working_tree_entries(roots, settings), attributes=attributes)


def _working_tree_entries(roots: Iterable[Path], settings: Settings) -> Iterator[Entry]:
    for root in roots:
        for allowance in read_allowances(root / ALLOWED_FILE):
            yield Entry(allowance, objection_to(allowance.by, settings))
