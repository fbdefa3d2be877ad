"""Turning functions that return results into MCP tools."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_type_hints

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import Field

import clonegraph
from clonegraph.errors import ClonegraphError

F = TypeVar("F", bound=Callable[..., clonegraph.Result])

Limit = Annotated[int, Field(ge=1, le=1000, description="Results on one page.")]
Offset = Annotated[int, Field(ge=0, description="Results to pass over; `total` counts them all.")]
BundleName = Annotated[
    str | None,
    Field(
        description="A name from `list_bundles`. Optional when only one is stored, or when the"
        " server was started inside an indexed folder."
    ),
]


class Toolbox(MCPServer[None]):
    """A server whose tools have output schemas, refuse unknown arguments and explain failures."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._result_types: dict[str, type[clonegraph.Result]] = {}
        self._parameters: dict[str, list[str]] = {}

    def reader(self, *, open_world: bool = False) -> Callable[[F], F]:
        """Add a tool that changes nothing. Its name, description and schemas are the function's."""

        def add(function: F) -> F:
            @functools.wraps(function)
            def call(**arguments: Any) -> CallToolResult:
                try:
                    document = function(**arguments).to_json()
                except ClonegraphError as error:
                    raise ToolError(str(error)) from error
                text = json.dumps(document, separators=(",", ":"), ensure_ascii=False)
                return CallToolResult(content=[TextContent(text=text)], structured_content=document)

            name = function.__name__
            self._result_types[name] = get_type_hints(function)["return"]
            self._parameters[name] = list(inspect.signature(function).parameters)
            hints = ToolAnnotations(
                read_only_hint=True,
                destructive_hint=False,
                idempotent_hint=True,
                open_world_hint=open_world,
            )
            description = inspect.getdoc(function)
            self.add_tool(call, description=description, annotations=hints, structured_output=False)
            return function

        return add

    async def list_tools(self) -> list[Tool]:
        return [
            tool.model_copy(
                update={
                    "input_schema": {**tool.input_schema, "additionalProperties": False},
                    "output_schema": self._result_types[tool.name].json_schema(),
                }
            )
            for tool in await super().list_tools()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], *args: Any, **more: Any) -> Any:
        # The SDK drops unknown arguments, so a misspelled `scope` would search less, silently.
        valid = self._parameters.get(name)
        if valid is not None and (unknown := sorted(arguments.keys() - valid)):
            takes = ", ".join(valid) or "no arguments"
            raise ToolError(f"unknown argument {', '.join(unknown)}: {name} takes {takes}")
        return await super().call_tool(name, arguments, *args, **more)
