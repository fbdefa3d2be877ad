"""When each buffer is checked: a keystroke first and quickly, everything else in the pauses."""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import clonegraph
from clonegraph.errors import ClonegraphError
from clonegraph.frontend.language_server.features import diagnostic
from clonegraph.frontend.language_server.findings import Finding, Text, findings_of
from clonegraph.frontend.language_server.indexing import FirstRuns

_PAUSE_SECONDS = 1.0


class _InterruptedError(Exception):
    pass


@dataclass
class _Document:
    path: str
    language: str | None  # given only where the path does not tell
    findings: list[Finding] = field(default_factory=list)
    is_checked: bool = False  # all of it was, once, so a quick check has something to go by
    is_current: asyncio.Event = field(default_factory=asyncio.Event)


class Session:
    """It runs on the server's event loop, and checks on one other thread."""

    def __init__(self, server: LanguageServer, store: clonegraph.Store, *, index: bool) -> None:
        self._server = server
        self._buffers = clonegraph.Buffers(store)
        self._thread = ThreadPoolExecutor(1)
        self._indexer = clonegraph.Indexer(store, self._files_changed) if index else None
        self._first_runs = FirstRuns(server, self._indexer)
        self._documents: dict[str, _Document] = {}
        self._typed: dict[str, None] = {}  # the buffers that wait for a quick check, in order
        self._outdated: dict[str, None] = {}  # those that wait for a whole one
        self._affected: set[str] = set()  # those that will, once the typing pauses
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_checking = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._indexer:
            self._indexer.close()
        self._thread.shutdown(cancel_futures=True)

    def opened(self, uri: str) -> None:
        self._loop = asyncio.get_running_loop()
        if uri.startswith("untitled:"):  # it is taken to be a new file of the project
            path = os.path.join(self._server.workspace.root_path or "", quote(uri, safe=""))
            language = self._server.workspace.get_text_document(uri).language_id
        elif uri.startswith("file:") and (path := to_fs_path(uri) or ""):
            language = None
        else:
            return  # a diff's other side, say, which would match the file itself
        self._documents[uri] = _Document(os.path.realpath(path), language)
        self._start(self._first_runs.follow(path))
        self._request(self._outdated, uri)

    def changed(self, uri: str) -> None:
        if (document := self._documents.get(uri)) is None:
            return
        document.is_current.clear()
        self._request(self._typed, uri)
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._paused)

    def closed(self, uri: str) -> None:
        if (document := self._documents.pop(uri, None)) is None:
            return
        document.is_current.set()
        self._thread.submit(self._buffers.close, document.path)
        self._publish(uri, [], None)
        self._request(self._outdated, *self._linked_with(uri, document))

    def check_all(self) -> None:
        self._request(self._outdated, *self._documents)

    async def findings(self, uri: str) -> list[Finding]:
        """Those of the buffer's present text, so that no action lands on the wrong line."""
        if (document := self._documents.get(uri)) is None:
            return []
        await document.is_current.wait()
        return document.findings

    def _files_changed(self) -> None:
        if self._loop is not None:
            with suppress(RuntimeError):  # the editor has left
                self._loop.call_soon_threadsafe(self.check_all)

    def _paused(self) -> None:
        affected, self._affected = self._affected, set()
        self._request(self._outdated, *sorted(affected))

    def _linked_with(self, uri: str, document: _Document) -> set[str]:
        """The buffers that this one's findings point to, and those whose findings point to it."""

        def targets(of: _Document) -> set[str]:
            return {copy.location.uri for finding in of.findings for copy in finding.copies}

        return targets(document) | {u for u, d in self._documents.items() if uri in targets(d)}

    def _request(self, queue: dict[str, None], *uris: str) -> None:
        queue.update(dict.fromkeys(uris))
        if not self._is_checking:
            self._is_checking = True
            self._start(self._check_waiting())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _check_waiting(self) -> None:
        try:
            while queue := self._typed or self._outdated:
                del queue[uri := next(iter(queue))]
                if document := self._documents.get(uri):
                    await self._check(uri, document, is_typed=queue is self._typed)
        finally:
            self._is_checking = False

    async def _check(self, uri: str, document: _Document, *, is_typed: bool) -> None:
        workspace = self._server.workspace
        texts = {
            other.path: Text(at, workspace.get_text_document(at).source)
            for at, other in self._documents.items()
        }
        texts[document.path] = Text(uri, (own := workspace.get_text_document(uri)).source)
        version, findings = own.version, list[Finding]()
        work = partial(self._search, document, texts, is_typed=is_typed)
        try:
            report, findings = await asyncio.wrap_future(self._thread.submit(work))
            document.is_checked = bool(report.bundles)
            if report.reason is not None:
                self._first_runs.cannot_check(report.reason, has_index=bool(report.bundles))
        except _InterruptedError:
            self._affected.add(uri)
            return
        except Exception as error:  # the next keystroke may well be checked
            cause = str(error) if isinstance(error, ClonegraphError) else repr(error)
            self._first_runs.cannot_check(cause, has_index=False, is_error=True)
        if self._documents.get(uri) is not document or uri in self._typed:
            return  # its lines have moved since
        linked = self._linked_with(uri, document)
        document.findings = findings
        document.is_current.set()
        self._publish(uri, findings, version)
        if is_typed:
            self._affected |= {uri} | linked | self._linked_with(uri, document)
            if self._pause and self._pause.when() <= asyncio.get_running_loop().time():
                self._paused()

    def _search(
        self, document: _Document, texts: dict[str, Text], *, is_typed: bool
    ) -> tuple[clonegraph.CheckReport, list[Finding]]:
        """This runs on the other thread."""

        def give_way(*_: object) -> None:
            if self._typed and not is_typed:
                raise _InterruptedError

        report = self._buffers.check(
            document.path,
            texts[document.path].source,
            language=document.language,
            quick=is_typed and document.is_checked,
            progress=give_way,
        )
        units = self._server.workspace.position_codec.client_num_units
        return report, findings_of(report, texts, units)

    def _publish(self, uri: str, findings: list[Finding], version: int | None) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, list(map(diagnostic, findings)), version)
        )
