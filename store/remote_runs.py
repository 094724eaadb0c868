"""The runs that came over HTTP or MCP: who started each, and under which idempotency key."""

import secrets
from collections.abc import Callable
from contextlib import suppress

from skillway.store.database import Database


class KeyReused(Exception):
    """An idempotency key came again with another request."""


class _LostRace(Exception):
    pass


class RemoteRuns:
    def __init__(self, database: Database) -> None:
        self._db = database

    def create(self, caller: str, key: str | None, digest: str, submit: Callable[[], str]) -> tuple[str, bool]:
        """The run's id, and whether it is new. `submit` stores the run, and is undone where another request won."""
        if not (earlier := self._with_key(caller, key, digest)):
            # Only requests with the same key need take turns.
            with suppress(_LostRace), self._db.transaction(run=f"{caller} {key or secrets.token_hex()}"):
                row = {"id": submit(), "caller": caller, "key": key, "digest": digest}
                self._db.insert("remote_runs", row, "ON CONFLICT DO NOTHING")
                if self.starter(run_id := str(row["id"])) is None:
                    raise _LostRace
                return run_id, True
            earlier = self._with_key(caller, key, digest)
        assert earlier
        return earlier, False

    def starter(self, run_id: str) -> str | None:
        rows = self._db.query("SELECT caller FROM remote_runs WHERE id = ?", run_id)
        return rows[0]["caller"] if rows else None

    def latest(self, caller: str, limit: int, status: str | None) -> list[str]:
        narrowed, values = ("AND status = ?", [status]) if status else ("", [])
        sql = f"SELECT id FROM runs JOIN remote_runs USING (id) WHERE caller = ? {narrowed}"
        return [row["id"] for row in self._db.query(f"{sql} ORDER BY created_at DESC LIMIT ?", caller, *values, limit)]

    def _with_key(self, caller: str, key: str | None, digest: str) -> str | None:
        if key is None:
            return None
        for row in self._db.query("SELECT id, digest FROM remote_runs WHERE caller = ? AND key = ?", caller, key):
            if row["digest"] != digest:
                raise KeyReused(f"This idempotency key began another request, the run {row['id']}. Use a new key.")
            return str(row["id"])
        return None
