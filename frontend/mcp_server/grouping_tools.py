"""The tool that groups drafts."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

import clonegraph
from clonegraph.frontend.mcp_server.toolbox import Toolbox


class Text(BaseModel):
    # A misspelled `language` would have code compared as prose, silently.
    model_config = ConfigDict(extra="forbid")

    id: StrictStr | StrictInt = Field(description="Its name in the answer. No two are the same.")
    text: str
    language: str | None = Field(None, description="For code, such as `python`. None for prose.")


def register(tools: Toolbox, store: clonegraph.Store, settings: clonegraph.Settings) -> None:
    # Open world, as the first call for prose fetches the model from its hub.
    @tools.reader(open_world=True, uses_store=False)
    def group_texts(
        texts: Annotated[list[Text], Field(description="The drafts, at most 2,000.")],
        threshold: Annotated[
            float | None,
            Field(description="Least similarity, 0 to 1. Default: 0.55 for prose, 0.8 for code."),
        ] = None,
        method: Annotated[
            clonegraph.Level | None,
            Field(description="The loosest match. Default: embedding for prose, near for code."),
        ] = None,
    ) -> clonegraph.DraftGroups:
        """Collapse near-duplicate drafts, such as several answers to one task.

        Every text is in one group, perhaps alone, and each group has a representative. Prose is
        compared by a sentence model, which sees topic more than stance: a bare negation may group
        with what it denies. Texts with a `language` are compared as code.
        """
        drafts = [text.model_dump() for text in texts]
        return clonegraph.group(drafts, method=method, threshold=threshold, settings=settings)
