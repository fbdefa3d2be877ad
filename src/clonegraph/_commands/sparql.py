"""Users' SPARQL. It runs in a process of its own: Oxigraph can neither cancel a query nor survive
every one."""

import pickle
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

from clonegraph._commands.sparql_process import Request
from clonegraph._core.results import require_page
from clonegraph._rdf.query_result import QueryLimits, QueryResult
from clonegraph._remote.endpoint import Endpoint
from clonegraph._store.generations import damaged
from clonegraph._store.store import Store, snapshot
from clonegraph.errors import ClonegraphError, InputError, StoreError, UnavailableError

# `-P` and the parent's own path keep the current folder out of the process's imports.
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[1:];"
    " from clonegraph._commands.sparql_process import main; main()"
)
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
        return _run(Request(store, query, limits, offset))
    with snapshot(store) as view:
        path = view.graph_path
        try:
            return _run(Request(None if path is None else str(path), query, limits, offset))
        except StoreError as error:
            raise damaged(store.directory, error) from error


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
        # The process ends itself at the time limit, so that it cannot outlive a killed parent.
        done = subprocess.run(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *filter(None, sys.path)],
            input=pickle.dumps(request),
            capture_output=True,
            timeout=min(request.limits.seconds + _SECONDS_TO_START, 2e6),
            process_group=0,
        )
    except subprocess.TimeoutExpired:
        raise _cause_of_death(-signal.SIGALRM, "", request.limits) from None
    except OSError as error:
        raise UnavailableError(f"cannot start a process for the query: {error}") from error
    replies = _whole_replies(done.stdout)
    for reply in replies:
        if isinstance(reply, ClonegraphError):
            raise reply
    if not replies:
        raise _cause_of_death(done.returncode, done.stderr.decode(errors="replace"), request.limits)
    page, *count = replies
    assert isinstance(page, QueryResult)
    return replace(page, total=count[0]) if count else page


def _whole_replies(output: bytes) -> list[Any]:
    """The page, and then the total if it was cut and the rest could be counted in time."""
    stream, replies = BytesIO(output), []
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.append(pickle.load(stream))
    return replies


def _cause_of_death(status: int, complaint: str, limits: QueryLimits) -> ClonegraphError:
    if status == -signal.SIGALRM:
        return InputError(
            f"the query was stopped at the time limit of {limits.seconds:g} s: bind a variable"
            " with VALUES, add a LIMIT, or raise --max-seconds"
        )
    if status == -signal.SIGKILL or _OUT_OF_MEMORY.search(complaint):
        return InputError(
            f"the query ran out of memory (the limit is {limits.memory_mb} MB): sort or group"
            " fewer rows, or raise --max-memory-mb"
        )
    if status < 0:
        return InputError(
            f"the query crashed the engine ({signal.strsignal(-status)}): it is probably nested"
            " too deeply, so simplify it"
        )
    last_line = complaint.strip().rpartition("\n")[2]
    return UnavailableError(f"the query's process exited with status {status}: {last_line}")
