"""Runs, and the events that tell their story: routes, model calls, alerts and decisions."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from skillway.store.database import Database, Row
from skillway.store.errors import NotFound, StoreError

MAX_REQUEST_CHARACTERS = 100_000
RunStatus = Literal["queued", "running", "waiting", "done", "failed", "stopped"]


def new_id() -> str:
    return secrets.token_hex(6)


class Request(TypedDict):
    """All that a run needs to go on from any folder or shell. A direct call has a skill in place of text."""

    text: str
    skill: str | None
    files: list[str]
    trusted: bool
    workspace: str
    timezone: str
    roots: list[str]


@dataclass
class RunRow:
    id: str
    conversation: str
    request: Request
    status: RunStatus
    answer: str
    data: Any
    created_at: float
    # A failed run with no end time was cut short, by the model or the disk, and can be resumed.
    finished_at: float | None


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def create(self, request: Request, conversation: str | None = None, status: RunStatus = "running") -> RunRow:
        run_id = new_id()
        run = RunRow(run_id, conversation or run_id, request, status, "", {}, time.time(), None)
        self._db.insert("runs", vars(run))
        return run

    def get(self, run_id: str) -> RunRow:
        for row in self._db.query("SELECT * FROM runs WHERE id = ?", run_id):
            return RunRow(**row)
        raise NotFound(f"Unknown run: there is none with the id {run_id}. `skillway runs` lists them.")

    def latest(self, limit: int, status: str | None = None) -> list[RunRow]:
        where, values = ("WHERE status = ?", [status]) if status else ("", [])
        rows = self._db.query(f"SELECT * FROM runs {where} ORDER BY created_at DESC LIMIT ?", *values, limit)
        return [RunRow(**row) for row in rows]

    def earlier(self, run: RunRow, limit: int) -> list[RunRow]:
        """The turns of the conversation before this one, oldest first."""
        sql = "SELECT * FROM runs WHERE conversation = ? AND created_at < ? ORDER BY created_at DESC LIMIT ?"
        return [RunRow(**row) for row in reversed(self._db.query(sql, run.conversation, run.created_at, limit))]

    def finished_before(self, moment: float) -> list[str]:
        return [row["id"] for row in self._db.query("SELECT id FROM runs WHERE finished_at < ?", moment)]

    def set_status(self, run_id: str, status: RunStatus, answer: str = "", **more: Any) -> None:
        changes = {"status": status, "answer": answer, **more}
        self._db.update("runs", changes, "id = ? AND finished_at IS NULL", run_id)

    def set_queued(self, run_id: str) -> None:
        self.set_status(run_id, "queued", f"Queued as run {run_id}. To follow it: skillway trace {run_id}")

    def halt(self, run_id: str, cause: str) -> None:
        """Marks a run as cut short. It can be resumed."""
        # On a nearly full disk the status may still fit, and matters more than the trace.
        with suppress(StoreError):
            self.add_event(run_id, "halt", {"cause": cause})
        self.set_status(run_id, "failed", f"{cause}\nNothing is lost. To go on: skillway resume {run_id}")

    def finish(self, run_id: str, status: RunStatus, answer: str, data: Any) -> None:
        self.set_status(run_id, status, answer, data=data, finished_at=time.time())

    def add_event(self, run_id: str, kind: str, detail: dict[str, Any]) -> None:
        self._db.insert("events", {"run": run_id, "at": time.time(), "kind": kind, "detail": detail})

    def events(self, run_id: str) -> list[Row]:
        rows = self._db.query("SELECT at, kind, detail FROM events WHERE run = ? ORDER BY at", run_id)
        return [{"type": row["kind"], "at": row["at"], **row["detail"]} for row in rows]
