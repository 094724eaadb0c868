"""Commands that serve the skills to people and programs."""

import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillway.cli.session import session_of

if TYPE_CHECKING:
    from skillway.settings import Settings
    from skillway.web.remote import Remote

commands = typer.Typer()
Compact = Annotated[bool, typer.Option("--compact", help="Offer MCP clients only find_skills and call_skill.")]
_DRAIN_SECONDS = 10


@commands.command()
def serve(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="Default 8765; 0 is any.")] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    compact: Compact = False,
) -> None:
    """Serve the web page with its approval inbox, the HTTP API and MCP."""
    from pydantic import SecretStr

    from skillway.web.config import DEFAULT_PORT

    session = session_of(context)
    settings = session.settings()
    with _needing("web"):
        from skillway.web.server import address, build_server, listen

    made = None if settings.token else secrets.token_urlsafe(24)
    if made:
        settings.token = SecretStr(made)
    with listen(host, DEFAULT_PORT if port is None else port) as listener:
        settings.public_url = url = (settings.public_url or address(listener)).rstrip("/")
        with _serving(settings, by_workers=bool(settings.database_url)) as remote:
            server = build_server(remote, host, compact=compact)
            lines = [f"Serving on {address(listener)}", f"Workspace: {remote.workspace}"]
            if made:
                lines += [f"Token: {made}", f"Sign in: {url}/#token={made}"]
            for ending in (signal.SIGINT, signal.SIGTERM):
                signal.signal(ending, server.handle_exit)
            session.show(
                {"url": address(listener), "workspace": str(remote.workspace), "token": made}, "\n".join(lines)
            )
            sys.stdout.flush()
            if not settings.database_url:
                # The first run need not wait for LangGraph's import.
                threading.Thread(target=lambda: remote.agent.graph, daemon=True).start()
            server.run([listener])


@commands.command()
def mcp(context: typer.Context, compact: Compact = False) -> None:
    """Serve the skills to an MCP client over standard input and output."""
    import asyncio

    with _needing("mcp"):
        from skillway.mcp.server import McpCatalog

    with _serving(session_of(context).settings()) as remote:
        asyncio.run(McpCatalog(remote, compact=compact).serve_stdio())


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    from skillway.errors import SettingsError, how_to_install

    try:
        yield
    except ModuleNotFoundError as missing:
        cause = f"This needs the `{extra}` extra: {missing.name} is not installed."
        raise SettingsError(f"{cause} {how_to_install(extra)}") from None


@contextmanager
def _serving(settings: "Settings", *, by_workers: bool = False) -> Iterator["Remote"]:
    import logging

    from skillway.agent import Agent
    from skillway.web.remote import Remote

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("skillway").setLevel(logging.INFO)
    # A desktop program or a service manager starts us in `/`, and the whole disk is no workspace.
    if settings.workspace is None and Path.cwd() == Path.cwd().parent:
        settings.workspace = settings.home / "outputs"
    with Agent(settings=settings) as agent:
        remote = Remote(agent, by_workers=by_workers)
        try:
            yield remote
        finally:
            if not remote.carrier.drain(_DRAIN_SECONDS):
                # As a kill would: the store is safe against that, and the next start picks the runs up.
                os._exit(0)
