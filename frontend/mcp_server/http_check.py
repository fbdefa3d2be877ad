"""`POST /bundles/{bundle}/dedup-check`."""

from typing import Annotated

import anyio
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import clonegraph
from clonegraph.errors import InputError

_CHECKS_AT_ONCE = 4


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    code: str
    language: str | None = None
    path: Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")] | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    whole_file: bool = False
    scope: clonegraph.Scope = "bundle"


def route(store: clonegraph.Store) -> Route:
    turns = anyio.CapacityLimiter(_CHECKS_AT_ONCE)

    async def dedup_check(request: Request) -> Response:
        body, bundle = _parsed(await request.body()), request.path_params["bundle"]
        report = await anyio.to_thread.run_sync(_check, store, bundle, body, limiter=turns)
        return JSONResponse(report.to_json(), 409 if report.blocked else 200)

    # The name of a revision's bundle may hold a slash, as in `shop@origin/main`.
    return Route("/bundles/{bundle:path}/dedup-check", dedup_check, methods=["POST"])


def _parsed(content: bytes) -> _Body:
    try:
        return _Body.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{str(key)[:80]}: " for key in first["loc"])
        expected = f"send a JSON object with {', '.join(_Body.model_fields)}"
        raise HTTPException(400, f"{where}{first['msg']}: {expected}") from error


def _check(store: clonegraph.Store, bundle: str, body: _Body) -> clonegraph.CheckReport:
    try:
        return clonegraph.check_code(store, bundle=bundle, **body.model_dump())
    except InputError as error:
        stored = clonegraph.list_bundles(store).bundles
        if stored and not any(bundle in (known.name, known.repository) for known in stored):
            raise HTTPException(404, str(error)) from error
        raise  # the project's policy is at fault, not the request
