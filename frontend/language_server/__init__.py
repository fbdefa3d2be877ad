"""The language server. It shows in an editor what the public API says of each open buffer."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

import clonegraph
from clonegraph.frontend.language_server import features
from clonegraph.frontend.language_server.session import Session

_SHOW_COPY = "clonegraph.showCopy"


def serve(store: clonegraph.Store, *, index: bool = True) -> None:
    """Serve on standard input and output, until the editor leaves."""
    # With partial changes pygls would count form feeds as line ends, and corrupt the text.
    server = LanguageServer(
        "clonegraph",
        clonegraph.__version__,
        text_document_sync_kind=types.TextDocumentSyncKind.Full,
    )
    with Session(server, store, index=index) as session:
        _follow_buffers(server, session)
        _answer_requests(server, session)
        server.start_io()


def _follow_buffers(server: LanguageServer, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        session.opened(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        session.changed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(_params: types.DidSaveTextDocumentParams) -> None:
        session.check_all()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        session.closed(params.text_document.uri)


def _answer_requests(server: LanguageServer, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        findings = await session.findings(params.text_document.uri)
        return features.hover(findings, params.position)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        findings = await session.findings(params.text_document.uri)
        return features.copies_at(findings, params.position) or None

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        uri = params.text_document.uri
        findings = await session.findings(uri)
        window = server.client_capabilities.window
        can_show = bool(window and window.show_document and window.show_document.support)
        return features.actions(findings, uri, params, _SHOW_COPY if can_show else None)

    @server.command(_SHOW_COPY)
    def show_copy(uri: str, line: int, character: int) -> None:
        place = types.Position(line, character)
        server.window_show_document(
            types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(place, place))
        )
