"""Telling the editor of a checkout's first index run, and of what cannot be checked."""

import asyncio
from itertools import count

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

import clonegraph
from clonegraph.errors import ClonegraphError

_POLL_SECONDS = 0.3


class FirstRuns:
    def __init__(self, server: LanguageServer, indexer: clonegraph.Indexer | None) -> None:
        self._server, self._indexer = server, indexer
        self._tokens = (f"clonegraph-{n}" for n in count())
        self._running: set[str] = set()
        self._asking = 0  # calls of `follow` that may yet find a run under way
        self._told: set[str] = set()

    async def follow(self, path: str) -> None:
        """Have the checkout around a file indexed, and show the progress of that."""
        if (indexer := self._indexer) is None:
            return
        self._asking += 1
        try:
            state = await asyncio.to_thread(indexer.follow, path)
            if state is not None and state.folder not in self._running:
                await self._show_progress(indexer, path, state)
        except ClonegraphError as error:
            self.cannot_check(str(error), has_index=False, is_error=True)
        finally:
            self._asking -= 1

    async def _show_progress(
        self, indexer: clonegraph.Indexer, path: str, first: clonegraph.Indexing
    ) -> None:
        self._running.add(first.folder)
        progress, token = self._server.work_done_progress, await self._new_token()
        state: clonegraph.Indexing | None = first
        try:
            while state is not None and state.error is None:
                if token:
                    share = 100 * state.done // (state.total or 1)
                    progress.report(token, types.WorkDoneProgressReport(percentage=share))
                await asyncio.sleep(_POLL_SECONDS)
                state = await asyncio.to_thread(indexer.follow, path)
            if state is not None:
                self.cannot_check(state.message, has_index=False, is_error=True)
        finally:
            self._running.discard(first.folder)
            if token:
                progress.end(token, types.WorkDoneProgressEnd())

    async def _new_token(self) -> str | None:
        window, progress = self._server.client_capabilities.window, self._server.work_done_progress
        if not (window and window.work_done_progress):
            return None
        try:
            await progress.create_async(token := next(self._tokens))
        except JsonRpcException:
            return None
        progress.begin(token, types.WorkDoneProgressBegin("clonegraph: indexing", percentage=0))
        return token

    def cannot_check(self, reason: str, *, has_index: bool, is_error: bool = False) -> None:
        """Show a lasting cause once. Half-typed code, and an index on its way, are only logged."""
        message = f"clonegraph could not check: {reason}"
        if has_index or (self._asking and not is_error):
            self._server.window_log_message(types.LogMessageParams(types.MessageType.Log, message))
        elif reason not in self._told:
            self._told.add(reason)
            self._server.window_show_message(
                types.ShowMessageParams(types.MessageType.Warning, message)
            )
