"""Turning functions that return results into MCP tools."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, Any, NamedTuple, TypeVar, get_type_hints

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations
from pydantic import Field

import clonegraph
from clonegraph.errors import ClonegraphError
from clonegraph.frontend.mcp_server import brief
from clonegraph.frontend.mcp_server.documents import Document
from clonegraph.frontend.mcp_server.numbering import Numbering
from clonegraph.frontend.mcp_server.whereabouts import Call, Whereabouts, client_roots

F = TypeVar("F", bound=Callable[..., clonegraph.Result])

Limit = Annotated[int, Field(ge=1, le=1000, description="Results on one page.")]
Offset = Annotated[int, Field(ge=0, description="Results to pass over; `total` counts them all.")]
BundleName = Annotated[
    str | None,
    Field(description="A name from `list_bundles`, or a folder. Default: the current project."),
]

_CALL: ContextVar[Call] = ContextVar("call")


class _Entry(NamedTuple):
    result_type: type[clonegraph.Result]
    parameters: list[str]
    uses_store: bool
    more_help: str  # what a brief description leaves out


class Toolbox(MCPServer[None]):
    """A server whose tools have output schemas, refuse unknown arguments and explain failures.

    Every tool gets the same treatment here: its repository is found and indexed, an absolute
    `path` or `bundle` is resolved, and with `is_brief` its answer is shortened and paged.
    """

    def __init__(
        self,
        *args: Any,
        store: clonegraph.Store | clonegraph.Endpoint,
        indexer: clonegraph.Indexer | None = None,
        is_brief: bool = False,
        is_remote: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self._store, self._indexer = store, indexer
        self._is_brief, self.is_remote = is_brief, is_remote
        self._entries: dict[str, _Entry] = {}
        self._whereabouts = self._numbering = None
        if isinstance(store, clonegraph.Store):
            self._whereabouts = Whereabouts(store, indexer, remembers=not is_remote)
            self._numbering = Numbering(store) if indexer else None

    def reader(self, *, open_world: bool = False, uses_store: bool = True) -> Callable[[F], F]:
        """Add a tool that only asks. Its name, description and schemas are the function's."""

        def add(function: F) -> F:
            @functools.wraps(function)
            def call(**arguments: Any) -> CallToolResult:
                return self._answer(function, arguments)

            parameters = inspect.signature(function).parameters
            description, more_help = inspect.getdoc(function) or "", ""
            if self._is_brief:
                needs_arguments = any(p.default is p.empty for p in parameters.values())
                description, more_help = brief.description(
                    description, needs_arguments=needs_arguments
                )
            result_type = get_type_hints(function)["return"]
            self._entries[function.__name__] = _Entry(
                result_type, list(parameters), uses_store, more_help
            )
            hints = ToolAnnotations(
                read_only_hint=not (uses_store and self._indexer),  # a call may start an index run
                destructive_hint=False,
                idempotent_hint=True,
                open_world_hint=open_world,
            )
            self.add_tool(call, description=description, annotations=hints, structured_output=False)
            return function

        return add

    def warn(self, message: str) -> None:
        """From within a tool: add a remark to an answer that has no field for one."""
        if message not in (notes := _CALL.get().notes):
            notes.append(message)

    def _answer(
        self, function: Callable[..., clonegraph.Result], arguments: dict[str, Any]
    ) -> CallToolResult:
        call = _CALL.get()

        def answer(**arguments: Any) -> Document:
            result = function(**arguments)
            document = result.to_json()
            if self._numbering:
                self._numbering.record(result, document)
            if call.not_ready:
                self._admit(document, call.not_ready)
            return brief.shortened(result, document, self._store) if self._is_brief else document

        try:
            with clonegraph.working_in(call.folder):
                if self._numbering:
                    arguments = self._numbering.corrected(arguments)
                document = brief.page(answer, arguments) if self._is_brief else answer(**arguments)
        except ClonegraphError as error:
            raise ToolError(call.not_ready or str(error)) from error
        texts = (brief.text_of(document), *(f"warning: {note}" for note in call.notes))
        return CallToolResult(
            content=[TextContent(text=text) for text in texts], structured_content=document
        )

    def _admit(self, document: Document, not_ready: str) -> None:
        if document.get("status") in ("clear", "unchecked", "duplicate"):
            document["status"] = "duplicate" if document["status"] == "duplicate" else "unchecked"
            document["reason"] = not_ready
        elif "warnings" in document:
            document["warnings"].append(not_ready)
        else:
            self.warn(not_ready)

    async def list_tools(self) -> list[Tool]:
        return [
            tool.model_copy(
                update={
                    "input_schema": {**tool.input_schema, "additionalProperties": False},
                    "output_schema": self._output_schema(self._entries[tool.name]),
                }
            )
            for tool in await super().list_tools()
        ]

    def _output_schema(self, entry: _Entry) -> Document:
        schema = entry.result_type.json_schema()
        paged = {"limit", "offset"} <= set(entry.parameters)
        return brief.schema(schema, paged=paged) if self._is_brief else schema

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        call = Call(arguments)
        if (entry := self._entries.get(name)) is not None:
            # The SDK drops unknown arguments, so a misspelled `scope` would search less, silently.
            if unknown := sorted(arguments.keys() - entry.parameters):
                takes = ", ".join(entry.parameters) or "no arguments"
                raise ToolError(f"unknown argument {', '.join(unknown)}: {name} takes {takes}")
            if entry.more_help and not arguments:
                raise ToolError(f"{name} needs arguments. {entry.more_help}")
            if entry.uses_store and self._whereabouts:
                roots = [] if self.is_remote else await client_roots(context)
                if isinstance(roots, InputRequiredResult):
                    return roots
                call = await self._whereabouts.prepare(arguments, roots, context)
        token = _CALL.set(call)
        try:
            return await super().call_tool(name, call.arguments, context)
        finally:
            _CALL.reset(token)
