"""Commands for work that goes on elsewhere: in the background, or on other machines."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from skillway.cli.session import Session, say, session_of

if TYPE_CHECKING:
    from skillway.run import Run
    from skillway.settings import Settings

commands = typer.Typer()
Background = Annotated[bool, typer.Option("--background", help="Queue the run, and return at once.")]


@commands.command()
def worker(
    context: typer.Context,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="How many runs at a time.")] = 4,
) -> None:
    """Carry out queued and recurring runs. It needs PostgreSQL."""
    import logging

    from skillway.agent import Agent
    from skillway.store.store import SQLITE_FILE

    session = session_of(context)
    settings = _on_postgres(session)
    with Agent(settings=settings) as agent:
        from skillway.workers.jobs import log
        from skillway.workers.worker import work

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.DEBUG if settings.log_level == "debug" else logging.INFO)
        if (settings.home / SQLITE_FILE).exists():
            say(f"{settings.home} has a SQLite database, which is not in use. `skillway migrate` moves it.", err=True)
        work(agent, concurrency)
    session.show({"stopped": True}, "")


@commands.command()
def migrate(context: typer.Context) -> None:
    """Move this home's SQLite database into PostgreSQL, waiting approvals included."""
    from skillway.workers.moving import move_home

    session = session_of(context)
    _on_postgres(session)
    counts = move_home(session.agent)
    moved = f"Moved {counts['runs']:,} runs and {counts['approvals']:,} approvals."
    session.show(counts, f"{moved} The old file stays in the home, as skillway.db.moved.")


def carry_or_queue(session: Session, run_id: str, background: bool) -> "Run":
    agent = session.agent
    if not background:
        return agent.carry(run_id)
    return agent.dispatch(run_id) if agent.store.shared else _detach(session, run_id)


def _detach(session: Session, run_id: str) -> "Run":
    """SQLite has no workers, so the run gets a process of its own, which outlives the terminal."""
    import subprocess

    from skillway.run import read_run

    store, settings = session.agent.store, session.agent.settings
    store.runs.set_queued(run_id)
    queued = read_run(store, store.runs.get(run_id))
    config = [f"--config={settings.file}"] if settings.file and settings.file.is_file() else []
    command = [sys.executable, "-P", "-m", "skillway", "resume", run_id, "--log-level", settings.log_level, *config]
    silent = subprocess.DEVNULL
    subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True)
    return queued


def _on_postgres(session: Session) -> "Settings":
    from skillway.errors import SettingsError

    settings = session.settings()
    if not settings.database_url:
        raise SettingsError(
            "This needs PostgreSQL: set SKILLWAY_DATABASE_URL (docs/deployment.md). "
            "On one machine, `--background` works with no worker."
        )
    return settings
