"""Which repository a call is about, and waiting for its first index run."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult

import clonegraph
from clonegraph.errors import ClonegraphError

WAIT_SECONDS = 20.0  # well under the minute after which clients give up
_POLL_SECONDS = 0.1
_ROOTS_SECONDS = 5
_ROOTS = "roots"
_BUNDLE_ARGUMENTS = ("bundle", "old", "new")
_SEARCHED_ARGUMENTS = (*_BUNDLE_ARGUMENTS, "bundles", "paths")
# From this version of the protocol, a server asks its client through the answer to a call.
_ASKS_BY_ANSWER = "2026-07-28"


@dataclass
class Call:
    """A call's arguments as the tools take them, and the folder that it is asked from."""

    arguments: dict[str, Any]
    folder: str = ""
    not_ready: str | None = None  # why its checkout cannot be searched yet
    notes: list[str] = field(default_factory=list)


async def client_roots(context: Context[Any, Any] | None) -> list[str] | InputRequiredResult:
    """The folders that the client works in, or the answer that asks it for them."""
    if context is None or context.protocol_version is None:
        return []
    if (capabilities := context.client_capabilities) is None or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version >= _ASKS_BY_ANSWER:
        if context.input_responses is None:
            return InputRequiredResult(input_requests={_ROOTS: ListRootsRequest()})
        answer = context.input_responses.get(_ROOTS)
    else:
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError):
            answer = await context.session.send_request(ListRootsRequest(), ListRootsResult)
    uris = [urlsplit(str(root.uri)) for root in getattr(answer, "roots", ())]
    return [unquote(uri.path, errors="surrogateescape") for uri in uris if uri.scheme == "file"]


class Whereabouts:
    """A call is about its absolute path, else the client's roots, else the server's folder."""

    def __init__(
        self, store: clonegraph.Store, indexer: clonegraph.Indexer | None, *, remembers: bool
    ) -> None:
        """`remembers` is for a server that has one client."""
        self._store, self._indexer, self._remembers = store, indexer, remembers
        # For a client that has no roots and starts the server in no project: its last path's.
        self._last_folder = ""

    async def prepare(
        self, arguments: Mapping[str, Any], roots: list[str], context: Context[Any, Any] | None
    ) -> Call:
        call = Call(dict(arguments))
        # With an unusable store the tool itself says what is wrong, and `check_code` still runs.
        with suppress(ClonegraphError):
            given = _absolute_paths(arguments)
            call.folder = next(iter(given.values()), "") or await run_sync(
                self._default, call, roots
            )
            if self._indexer is not None:
                is_needed: bool = await run_sync(self._is_about_folder, call)
                if given or is_needed:
                    call.not_ready = await self._wait(self._indexer, call.folder, context)
            if given:
                await run_sync(self._make_relative, call, given, roots)
        return call

    def _default(self, call: Call, roots: list[str]) -> str:
        """Of several roots, one that has the call's path comes first, then one with a project."""
        path = call.arguments.get("path")
        folders = [*roots, os.curdir, *filter(None, [self._last_folder])]
        if isinstance(path, str) and "\0" not in path:
            folders.sort(key=lambda folder: not os.path.exists(os.path.join(folder, path)))
        if len(folders) == 1:
            return folders[0]
        places = ((folder, clonegraph.locate(self._store, folder)) for folder in folders)
        return next((f for f, place in places if place.bundle or place.checkout), folders[0])

    def _is_about_folder(self, call: Call) -> bool:
        """Not if it names what is stored already: that needs no index of the folder."""
        if clonegraph.locate(self._store, call.folder).bundle is not None:
            return True
        arguments, stored = call.arguments, clonegraph.list_bundles(self._store).bundles
        named = [arguments[key] for key in _SEARCHED_ARGUMENTS if arguments.get(key)]
        if named:
            known = [name for bundle in stored for name in (bundle.name, bundle.repository)]
            return not all(isinstance(name, list) or name in known for name in named)
        if len(stored) != 1 or "code" in arguments:
            return True
        path = arguments.get("path")
        is_missing = isinstance(path, str) and not os.path.exists(os.path.join(call.folder, path))
        return arguments.get("chunk_idx") is None and not is_missing

    async def _wait(
        self, indexer: clonegraph.Indexer, folder: str, context: Context[Any, Any] | None
    ) -> str | None:
        deadline, told = anyio.current_time() + WAIT_SECONDS, -1
        while state := await run_sync(indexer.follow, folder):
            if state.error is not None:
                return state.message
            if anyio.current_time() >= deadline:
                return f"{state.message}: call again in a few seconds"
            if context is not None and state.done > told:
                await context.report_progress(told := state.done, state.total, state.message)
            await anyio.sleep(_POLL_SECONDS)
        return None

    def _make_relative(self, call: Call, given: dict[str, str], roots: list[str]) -> None:
        """A bundle's folder becomes its name, and a path in it starts from that folder."""
        arguments, call.folder = call.arguments, ""
        for key, path in given.items():
            place = clonegraph.locate(self._store, path)
            folder = place.bundle.origin if place.bundle else place.checkout
            call.folder = call.folder or folder or ""
            if place.bundle is None or folder is None:
                continue
            if key != "path":
                arguments[key] = place.bundle.name
            elif call.folder == folder and _may_hold(arguments.get("bundle"), place.bundle):
                arguments[key] = os.path.relpath(os.path.realpath(path), folder)
        if self._remembers and call.folder:
            self._last_folder = call.folder
        call.folder = call.folder or self._default(call, roots)


def _absolute_paths(arguments: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value
        for key in (*_BUNDLE_ARGUMENTS, "path")
        if isinstance(value := arguments.get(key), str) and os.path.isabs(value)
        if "\0" not in value
    }


def _may_hold(named: object, bundle: clonegraph.Bundle) -> bool:
    """Whether the bundles that a call names include one of this bundle's repository."""
    names = named if isinstance(named, list) else [named]
    repository = bundle.repository
    return not named or any(n == repository or str(n).startswith(f"{repository}@") for n in names)
