"""The tool that lists clone groups."""

import posixpath
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

from pydantic import Field

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.mcp_server.toolbox import Limit, Offset, Toolbox
from clonegraph.frontend.reports import wording

_DIFFERENCES = 6
_PARTS = 6
_LONGEST_SIDE = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefMember(clonegraph.Member):
    total_differences: int


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefGroup(clonegraph.Group):
    members: tuple[BriefMember, ...]
    total_members: int
    total_parts: int


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupPage(clonegraph.Result):
    total: int
    groups: tuple[BriefGroup, ...]
    summary: clonegraph.Summary
    warnings: tuple[str, ...]


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    def of_folder(path: str) -> clonegraph.Settings:
        own = clonegraph.Settings.load(path)
        return settings if own == clonegraph.Settings() else own

    @tools.reader()
    def clone_groups(
        bundle: Annotated[
            str | list[str] | None,
            Field(description="Names from `list_bundles`. Default: the current project."),
        ] = None,
        level: Annotated[
            clonegraph.Level | None, Field(description="The loosest match. Default: near.")
        ] = None,
        min_tokens: Annotated[
            int | None, Field(ge=0, description="Least size of a clone. Default: 50.")
        ] = None,
        threshold: Annotated[
            float | None, Field(ge=0, le=1, description="Least similarity of a near clone.")
        ] = None,
        path: Annotated[
            str | None, Field(description="Only groups with a copy in this file or folder.")
        ] = None,
        group_id: Annotated[
            str | None, Field(description="Only this group, to page through its members.")
        ] = None,
        limit: Limit = 10,
        offset: Offset = 0,
        member_limit: Annotated[
            int, Field(ge=1, le=1000, description="Members shown of each group.")
        ] = 4,
        member_offset: Annotated[
            int, Field(ge=0, description="Members to pass over; `total_members` counts them all.")
        ] = 0,
        scope: Annotated[
            clonegraph.Scope, Field(description="`global`, with no bundle, takes every repository.")
        ] = "bundle",
    ) -> GroupPage:
        """List the groups of duplicated functions, classes and files, best worth merging first.

        Test and vendored code ranks last. A member's level, score and differences compare it with
        its group's first member; only the first few differences and parts are given. Changed names
        and literals can take a near score under the threshold. `chunk_detail` has a member's
        source. The first call compares everything, and later pages are quick.
        """
        given = {"level": level, "min_tokens": min_tokens, "threshold": threshold}
        chosen: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        bundles = (bundle,) if isinstance(bundle, str) else tuple(bundle or ())
        if not bundles and scope == "bundle":
            bundles = _current_project(store)
        report = clonegraph.duplicates(
            store, bundles, settings=replace(settings, **chosen), path_settings=of_folder
        )
        groups = _selected(report, path, group_id)
        members = slice(member_offset, member_offset + member_limit)
        return GroupPage(
            total=len(groups),
            groups=tuple(_brief(group, members) for group in groups[offset : offset + limit]),
            summary=report.summary,
            warnings=report.warnings,
        )


def _current_project(store: clonegraph.Store) -> tuple[str, ...]:
    place = clonegraph.locate(store)
    if place.problem is not None:
        raise InputError(f"{place.problem}, or name a bundle, or pass the scope `global`")
    return (place.bundle.name,) if place.bundle else ()


def _selected(
    report: clonegraph.CloneReport, path: str | None, group_id: str | None
) -> list[clonegraph.Group]:
    groups = [group for group in report.groups if group_id in (None, group.id)]
    if group_id is not None and not groups:
        raise InputError(
            f"no group has the id {group_id!r}: pass an id from an earlier answer, with the same"
            " bundle, level, min_tokens and threshold"
        )
    if path is None or (prefix := f"{posixpath.normpath(path)}/") == "./":
        return groups
    if not any(f"{file.path}/".startswith(prefix) for file in report.files):
        raise InputError(f"no indexed file is at or under {path!r}: give a path within its bundle")
    return [g for g in groups if any(f"{m.path}/".startswith(prefix) for m in g.members)]


def _brief(group: clonegraph.Group, members: slice) -> BriefGroup:
    shown = tuple(map(_brief_member, group.members[members]))
    values = _values(group, members=shown, parts=group.parts[:_PARTS])
    return BriefGroup(**values, total_members=len(group.members), total_parts=len(group.parts))


def _brief_member(member: clonegraph.Member) -> BriefMember:
    differences = tuple(
        replace(
            difference,
            from_=wording.clipped(difference.from_, _LONGEST_SIDE),
            to=wording.clipped(difference.to, _LONGEST_SIDE),
        )
        for difference in member.differences[:_DIFFERENCES]
    )
    values = _values(member, differences=differences)
    return BriefMember(**values, total_differences=len(member.differences))


def _values(result: clonegraph.Result, **changed: object) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in fields(result)} | changed
