"""Puts the page, the API and MCP behind the gate, and serves them."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from skillway.errors import USER_ERRORS, SettingsError
from skillway.mcp.server import McpCatalog
from skillway.observers.announcing import announce
from skillway.web import api
from skillway.web.access import Access
from skillway.web.carrier import SWEEP_SECONDS
from skillway.web.gate import MAX_BODY_BYTES, Gate, is_loopback
from skillway.web.remote import Remote
from skillway.web.replies import FAILURES, refusal
from skillway.web.uploads import remove_old_uploads

_PAGE = Path(__file__).with_name("page")
# Longer than clients keep an idle connection, so that none is closed just as a request is sent on it.
_KEEP_ALIVE_SECONDS = 75
# More than the default of six on two cores: a few slow previews must not hold up every other request.
_REQUEST_THREADS = 32

log = logging.getLogger("skillway")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # asyncio sets this only on sockets that it made. Without it, each reply waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def build_server(remote: Remote, host: str, *, compact: bool = False) -> uvicorn.Server:
    """The settings must hold a token and the public address. `compact` is for MCP: two tools, not the catalog."""
    agent, settings = remote.agent, remote.agent.settings
    public_url = settings.public_url or ""
    access = Access(settings, exposed=not (is_loopback(host) and is_loopback(_host_of(public_url))))
    catalog = McpCatalog(remote, compact=compact)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_REQUEST_THREADS))
        work = [
            catalog.announce_changes(),
            _every(SWEEP_SECONDS, remote.carrier.pick_up),
            _every(3600, lambda: remove_old_uploads(agent.store.outputs)),
        ]
        if settings.approval_webhook:
            # For those that the webhook refused, and those of a process that did not know of it.
            work.append(_every(60, lambda: announce(settings, agent.store, agent.pending())))
        chores = list(map(asyncio.create_task, work))
        async with catalog.server.session_manager.run():
            yield
        for chore in chores:
            chore.cancel()

    app = FastAPI(
        title="skillway",
        version=version("skillway"),
        lifespan=lifespan,
        # The stock pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Our own export is masked, and FastAPI's would not be.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.remote, app.state.access = remote, access
    app.include_router(api.open_routes)
    app.include_router(api.routes)
    app.add_route("/mcp", catalog.http_app(MAX_BODY_BYTES), include_in_schema=False)
    app.add_route("/", lambda _: FileResponse(_PAGE / "index.html"), include_in_schema=False)
    # An editable install is a tree of links.
    app.mount("/static", StaticFiles(directory=_PAGE, follow_symlink=True))
    for failure in FAILURES:
        app.add_exception_handler(failure, _refuse)
    config = uvicorn.Config(
        Gate(app, access, host, public_url),
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=3,
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            remote.carrier.stopping = True
            await super().shutdown(sockets)

    return Server(config)


async def _refuse(_: Request, error: Exception) -> Response:
    return refusal(error)


async def _every(seconds: float, chore: Callable[[], object]) -> None:
    while True:
        try:
            await asyncio.to_thread(chore)
        except (*USER_ERRORS, OSError) as error:
            log.warning("%s", error)
        except Exception:
            log.exception("A recurring task failed, and will be tried again.")
        await asyncio.sleep(seconds)


def _host_of(public_url: str) -> str:
    try:
        parts = urlsplit(public_url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    except ValueError:
        pass
    raise SettingsError(f"SKILLWAY_PUBLIC_URL is {public_url}. Write it in full, like https://skills.example.com.")
