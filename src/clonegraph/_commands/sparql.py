"""Users' SPARQL. It runs in a process of its own: Oxigraph can neither cancel a query nor survive
every one."""

import re
import signal
import threading
from contextlib import closing, suppress
from dataclasses import replace

from clonegraph._analysis.sandbox import ChildEndedError, Sandbox
from clonegraph._commands.links.hint import links_hint
from clonegraph._commands.sparql_process import Request, answer
from clonegraph._core.posix import KILLED, WALL_TIME_EXCEEDED
from clonegraph._core.results import require_page
from clonegraph._rdf.query_result import QueryLimits, QueryResult
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.generations import damaged
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import ClonegraphError, InputError, StoreError, UnavailableError

_SECONDS_TO_START = 30
# How Rust, C++, Python and the thread library each report a refused allocation.
_OUT_OF_MEMORY = re.compile("memory allocation|bad_alloc|MemoryError|temporarily unavailable")


def sparql(
    store: Store | Endpoint, query: str, *, limits: QueryLimits | None = None, offset: int = 0
) -> QueryResult:
    """Answer a SELECT, ASK, CONSTRUCT or DESCRIBE query, from row `offset` on.

    The prefixes of `clonegraph.model.PREFIXES` are declared. Updates and SERVICE are refused.
    """
    limits = limits or QueryLimits()
    require_page(limits.rows, offset)
    query = _checked_text(query, limits)
    if isinstance(store, Endpoint):
        result = _run(Request(store, query, limits, offset))
        return replace(result, hint=links_hint(store, query))
    with snapshot(store) as view:
        path = view.graph_path
        try:
            result = _run(Request(None if path is None else str(path), query, limits, offset))
        except StoreError as error:
            raise damaged(store.directory, error) from error
        return replace(result, hint=links_hint(view, query))


def _checked_text(query: str, limits: QueryLimits) -> str:
    query = query.removeprefix("\ufeff")
    try:
        size = len(query.encode())
    except UnicodeEncodeError as error:
        raise InputError("the query is not valid Unicode: save it as UTF-8") from error
    if size > limits.query_kb * 1024:
        raise InputError(
            f"the query is over the limit of {limits.query_kb} kB: shorten it, or raise"
            " --max-query-kb"
        )
    if not query.strip():
        raise InputError("the query is empty: give one such as SELECT * { ?s ?p ?o } LIMIT 10")
    return query


def _run(request: Request) -> QueryResult:
    try:
        sandbox = Sandbox(capture_stderr=True)
    except OSError as error:
        raise UnavailableError(f"cannot start a process for the query: {error}") from error
    # The child ends itself at the time limit, so that it cannot outlive a killed parent. This timer
    # is for a child that hangs before it has set that limit.
    overdue = threading.Event()

    def give_up() -> None:
        overdue.set()
        sandbox.kill()

    timer = threading.Timer(min(request.limits.seconds + _SECONDS_TO_START, 2e6), give_up)
    with closing(sandbox):
        try:
            timer.start()
            sandbox.send(answer, request)
            page: QueryResult = sandbox.receive()
            if page.truncated:
                with suppress(ChildEndedError):  # too many rows to count in time
                    page = replace(page, total=sandbox.receive())
            return page
        except ChildEndedError as ended:
            status = WALL_TIME_EXCEEDED if overdue.is_set() else ended.status
            raise _exit_error(status, ended.stderr, request.limits) from None
        finally:
            timer.cancel()


def _exit_error(status: int, stderr: str, limits: QueryLimits) -> ClonegraphError:
    if status == WALL_TIME_EXCEEDED:
        return InputError(
            f"the query was stopped at the time limit of {limits.seconds:g} s: bind a variable"
            " with VALUES, add a LIMIT, or raise --max-seconds"
        )
    if status == KILLED or _OUT_OF_MEMORY.search(stderr):
        return InputError(
            f"the query ran out of memory (the limit is {limits.memory_mb} MB): sort or group"
            " fewer rows, or raise --max-memory-mb"
        )
    if status < 0:
        return InputError(
            f"the query crashed the engine ({signal.strsignal(-status)}): it is probably nested"
            " too deeply, so simplify it"
        )
    last_line = stderr.strip().rpartition("\n")[2]
    return UnavailableError(f"the query's process exited with status {status}: {last_line}")
