"""The routes under /api/. They answer the objects that the command line prints with --json."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Header, Path, Query, Request, UploadFile
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent

from skillway.run import Pending
from skillway.store.runs import RunStatus
from skillway.upkeep.usage import usage
from skillway.web import shapes
from skillway.web.access import SESSION_SECONDS, Access
from skillway.web.carrier import UNDER_WAY
from skillway.web.gate import COOKIE, address_of
from skillway.web.remote import Caller, Remote
from skillway.web.replies import Json
from skillway.web.uploads import save_upload

WAIT_SECONDS = 60
# A file may hold anything: it runs no script and loads nothing. Same-origin lets the page measure a report's height.
_FILE_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)
_REFUSED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": shapes.Refusal,
        "description": "The cause and the remedy",
        # Also on a route that otherwise gives a stream or a file.
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
    }
}
_A_RUN: dict[str, Any] = {
    "response_model": shapes.Run,
    "response_description": "The run has ended, or waits for a person",
    "responses": {202: {"model": shapes.Run, "description": "The run is still going"}},
}


async def _remote(request: Request) -> Remote:
    remote: Remote = request.app.state.remote
    return remote


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Service = Annotated[Remote, Depends(_remote)]
Who = Annotated[Caller, Depends(_caller)]
Id = Annotated[str, Path(pattern=shapes.ID_PATTERN)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the run to end, or to need a person")]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=255, description="A repeat gets the first request's run"),
]

open_routes = APIRouter(prefix="/api", responses=_REFUSED)
# The gate checks the token. This dependency only tells OpenAPI.
routes = APIRouter(prefix="/api", responses=_REFUSED, dependencies=[Depends(HTTPBearer(auto_error=False))])


@open_routes.get("/health")
def health(remote: Service) -> dict[str, str]:
    """Whether the server and its database answer."""
    remote.agent.store.database.query("SELECT 1")
    return {"status": "ok"}


@open_routes.post("/session", response_model=shapes.Session)
async def sign_in(body: shapes.SignIn, request: Request) -> Response:
    """Trade a token for the page's cookie."""
    access: Access = request.app.state.access
    caller = access.by_token(body.token.encode(), address_of(request))
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    reply = Json(caller)
    reply.set_cookie(
        COOKIE, access.cookie_for(caller), SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
    )
    return reply


@routes.get("/session", response_model=shapes.Session)
async def who_am_i(caller: Who) -> Response:
    return Json(caller)


@routes.delete("/session", status_code=204)
async def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE)


@routes.get("/skills", response_model=list[dict[str, Any]])
def skills(remote: Service) -> Response:
    """Every skill, and those that did not load with their `problem`."""
    return Json(remote.agent.library.listing())


@routes.get("/skills/{name}", response_model=dict[str, Any])
def skill(name: Annotated[str, Path(max_length=200)], remote: Service) -> Response:
    """One skill, with the JSON Schema of its `input`."""
    library = remote.agent.library
    found = library[name]
    return Json({**library.entry(found), "input": found.parameters, "output": found.output})


@routes.get("/statistics", response_model=dict[str, Any])
def statistics(remote: Service, caller: Who, days: Annotated[float, Query(gt=0, le=3650)] = 30) -> Response:
    """Each skill's use, failures and latency. Whoever approves also gets the requests that found no skill."""
    found = usage(remote.agent.library, days)
    return Json(found if caller.approves else {**found, "unrouted": []})


@routes.get("/tools", response_model=list[dict[str, Any]])
def tools(remote: Service) -> Response:
    """The skills as OpenAI tools. Pass a model's choice on to /api/calls."""
    return Json(remote.agent.library.export_schema())


@routes.post("/uploads", status_code=201)
def upload(file: UploadFile, remote: Service) -> shapes.Upload:
    """Send a file, to name in a call or attach to a request."""
    path = save_upload(remote.agent.store.outputs, file.filename or "", file.file)
    remote.agent.store.files.keep(None, [str(path)])
    return shapes.Upload(name=path.name, path=str(path))


@routes.post("/calls", **_A_RUN)
async def call(body: shapes.Call, remote: Service, caller: Who, key: Key = None, wait: Wait = WAIT_SECONDS) -> Response:
    """Run one skill or workflow."""
    return await _outcome(
        remote, caller, await asyncio.to_thread(remote.call, caller, body.skill, body.args, key), wait
    )


@routes.post("/runs", **_A_RUN)
async def ask(body: shapes.Ask, remote: Service, caller: Who, key: Key = None, wait: Wait = WAIT_SECONDS) -> Response:
    """Carry out a request in words."""
    run_id = await asyncio.to_thread(remote.ask, caller, body.text, body.files, body.conversation, key)
    return await _outcome(remote, caller, run_id, wait)


@routes.get("/runs", response_model=list[shapes.Run])
def runs(
    remote: Service, caller: Who, limit: Annotated[int, Query(ge=1, le=1000)] = 50, status: RunStatus | None = None
) -> Response:
    """The latest runs, masked as the log is."""
    return Json([found.to_dict() for found in remote.runs(caller, limit, status)])


def _visible_run(run_id: Id, remote: Service, caller: Who) -> str:
    return remote.run(caller, run_id).id


@routes.get("/runs/{run_id}", response_model=shapes.Run)
async def run(run_id: Id, remote: Service, caller: Who, wait: Wait = 0) -> Response:
    """One run with its trace. Someone else's is masked as the log is."""
    found = await asyncio.to_thread(remote.run, caller, run_id)
    if wait and found.status in UNDER_WAY:
        await remote.carrier.settle(run_id, wait)
        found = await asyncio.to_thread(remote.run, caller, run_id)
    return Json(found.to_dict())


@routes.get("/runs/{run_id}/events", response_class=EventSourceResponse)
async def events(
    run_id: Annotated[str, Depends(_visible_run)], remote: Service, caller: Who
) -> AsyncIterator[ServerSentEvent]:
    """The run's steps as they happen. The last event has the type `end`, and the run."""
    own = await asyncio.to_thread(remote.began, caller, run_id)
    async for event in remote.carrier.events(run_id):
        if own or event.type != "token":
            yield _sent(event if own else remote.agent.store.log.shown(event))
    yield _sent({"type": "end", "run": (await asyncio.to_thread(remote.run, caller, run_id)).to_dict()})


@routes.get("/runs/{run_id}/files/{number}", response_class=FileResponse)
def file(run_id: Id, number: Annotated[int, Path(ge=0)], remote: Service, caller: Who) -> Response:
    """One of the run's `data.files`, counted from 0."""
    path = remote.file(caller, run_id, number)
    shown = "inline" if path.suffix == ".html" else "attachment"
    headers = {"Content-Security-Policy": _FILE_POLICY}
    return FileResponse(path, headers=headers, filename=path.name, content_disposition_type=shown)


@routes.post("/runs/{run_id}/resume", **_A_RUN)
async def resume(run_id: Id, remote: Service, caller: Who, wait: Wait = WAIT_SECONDS) -> Response:
    """Carry on a run that was cut short, or whose approval expired."""
    return await _outcome(remote, caller, await asyncio.to_thread(remote.resume, caller, run_id), wait)


@routes.get("/pending", response_model=list[Pending])
def pending(remote: Service, caller: Who, request: Request) -> Response:
    """Every write that waits for a decision."""
    reply = Json(remote.pending(caller))
    # The page asks every few seconds, and a preview is never shortened.
    reply.headers["ETag"] = tag = f'"{hashlib.sha256(reply.body).hexdigest()[:32]}"'
    return Response(status_code=304, headers={"ETag": tag}) if request.headers.get("if-none-match") == tag else reply


@routes.post("/pending/{approval_id}/approve", **_A_RUN)
async def approve(
    approval_id: Id, remote: Service, caller: Who, body: shapes.Approve | None = None, wait: Wait = WAIT_SECONDS
) -> Response:
    """Approve a write, and carry its run on."""
    body = body or shapes.Approve()
    run_id = await asyncio.to_thread(remote.decide, caller, approval_id, body.decision, edits=body.edits)
    return await _outcome(remote, caller, run_id, wait)


@routes.post("/pending/{approval_id}/reject", **_A_RUN)
async def reject(
    approval_id: Id, remote: Service, caller: Who, body: shapes.Reject | None = None, wait: Wait = WAIT_SECONDS
) -> Response:
    """Refuse a write, and carry its run on without it."""
    run_id = await asyncio.to_thread(remote.decide, caller, approval_id, "reject", body.reason if body else "")
    return await _outcome(remote, caller, run_id, wait)


async def _outcome(remote: Remote, caller: Caller, run_id: str, wait: float) -> Response:
    if wait:
        await remote.carrier.settle(run_id, wait)
    found = await asyncio.to_thread(remote.run, caller, run_id)
    return Json(found.to_dict(), 202 if found.status in UNDER_WAY else 200)


def _sent(event: dict[str, Any]) -> ServerSentEvent:
    return ServerSentEvent(raw_data=orjson.dumps(event).decode())
