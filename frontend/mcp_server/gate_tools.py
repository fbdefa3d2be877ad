"""The tool that asks whether code exists already."""

from dataclasses import dataclass, fields
from typing import Annotated

from pydantic import Field

import clonegraph
from clonegraph.frontend.mcp_server.toolbox import BundleName, Limit, Offset, Toolbox


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckPage(clonegraph.CheckReport):
    total: int  # of `matches`


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    """A check follows its bundle's own policy as it is now, so `settings` is not used."""

    @tools.reader()
    def check_code(
        code: Annotated[str, Field(description="A function, a bare method, or a whole file.")],
        language: Annotated[
            str | None, Field(description="Such as python. Optional if `path` has an extension.")
        ] = None,
        path: Annotated[
            str | None,
            Field(
                description="Where the code will go, so that a function being edited does not"
                " match its saved version. The file is not read."
            ),
        ] = None,
        bundle: BundleName = None,
        scope: Annotated[
            clonegraph.Scope, Field(description="`global` searches every repository.")
        ] = "bundle",
        threshold: Annotated[
            float | None, Field(ge=0, le=1, description="Least similarity of a near match.")
        ] = None,
        whole_file: Annotated[
            bool, Field(description="The code replaces all that `path` holds.")
        ] = False,
        level: Annotated[
            clonegraph.Level | None,
            Field(description="The loosest match. Default: near. `embedding` adds hints."),
        ] = None,
        limit: Limit = 6,
        offset: Offset = 0,
    ) -> CheckPage:
        """Ask whether code exists already. Call it before you write a new function.

        `status` is `duplicate` (follow each match's `message`), `clear`, or `unchecked`, which
        means that it could not look: `reason` says why. `blocked` means that the project's policy
        refuses the code. `hints` are functions that may do the same job. Files saved since the
        bundle was indexed are searched too. Nothing is stored.
        """
        report = clonegraph.check_code(
            store,
            code,
            language=language,
            path=path,
            whole_file=whole_file,
            bundle=bundle,
            scope=scope,
            threshold=threshold,
            level=level,
        )
        values = {field.name: getattr(report, field.name) for field in fields(report)}
        values["matches"] = report.matches[offset : offset + limit]
        return CheckPage(**values, total=len(report.matches))
