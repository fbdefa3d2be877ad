"""The tool that names the copies which lack a fix."""

import os
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

import clonegraph
from clonegraph.errors import InputError
from clonegraph.frontend.mcp_server.toolbox import Limit, Offset, Toolbox


@dataclass(frozen=True, slots=True, kw_only=True)
class CopyPage(clonegraph.Result):
    total: int
    counts: dict[str, int]
    edits: tuple[clonegraph.Edit, ...]
    total_edits: int
    skipped: tuple[clonegraph.Skip, ...]
    total_skipped: int
    warnings: tuple[str, ...]


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    @tools.reader()
    def unpatched_copies(
        before: Annotated[
            str | None, Field(description="The bundle, file or folder without the fix.")
        ] = None,
        after: Annotated[str | None, Field(description="The same with the fix.")] = None,
        repo: Annotated[
            str | None, Field(description="A git checkout: `before` and `after` are its revisions.")
        ] = None,
        patch: Annotated[
            str | None, Field(description="The fix as a unified diff, instead of those.")
        ] = None,
        bundles: Annotated[
            list[str] | None, Field(description="Where to search. Default: every repository.")
        ] = None,
        paths: Annotated[
            list[str] | None, Field(description="Folders or archives to search instead.")
        ] = None,
        state: Annotated[
            Literal["unpatched", "patched", "unknown"] | None,
            Field(description="Only copies in this state."),
        ] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> CopyPage:
        """Which copies of some code still lack a fix to it?

        For each function or statement that the fix edits, it lists the copies as unpatched,
        patched or unknown, with the lines that show it. Check an unknown one yourself. `total`
        and pages count copies. `skipped` files were not searched.
        """
        names_a_path = any(os.path.exists(side) for side in (before, after) if side)
        if tools.is_remote and (repo or paths or names_a_path):
            raise InputError("this server reads no paths: name bundles, or pass the fix as `patch`")
        if repo is not None and not os.path.isdir(repo):
            raise InputError(f"{repo!r} is not a folder: give the absolute path of a git checkout")
        report = clonegraph.unpatched(
            store,
            before,
            after,
            repo=repo,
            patch=patch,
            paths=paths or (),
            bundles=bundles or (),
            settings=replace(settings, exclude=(), include=()),
        )
        edits, passed = list[clonegraph.Edit](), 0
        for edit in report.edits:
            copies = [copy for copy in edit.copies if state in (None, copy.state)]
            shown = copies[max(0, offset - passed) : max(0, offset + limit - passed)]
            passed += len(copies)
            if shown or not (copies or offset or len(edits) >= limit):
                edits.append(replace(edit, copies=tuple(shown)))
        return CopyPage(
            total=passed,
            counts=report.counts,
            edits=tuple(edits),
            total_edits=len(report.edits),
            skipped=report.skipped[:limit],
            total_skipped=len(report.skipped),
            warnings=report.warnings,
        )
