"""The routes that people corrected."""

import time

from skillway.store.database import Database


class Corrections:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, run_id: str, text: str, skill: str | None) -> None:
        row = {"run": run_id, "request_text": text.replace("\0", ""), "skill": skill, "created_at": time.time()}
        changes = "skill = excluded.skill, created_at = excluded.created_at"
        self._db.insert("route_corrections", row, f"ON CONFLICT (run) DO UPDATE SET {changes}")

    def remove(self, run_id: str) -> bool:
        return bool(self._db.query("DELETE FROM route_corrections WHERE run = ? RETURNING run", run_id))

    def all(self) -> dict[str, str | None]:
        """The right skill for each request, or None where no skill is. The latest word counts."""
        rows = self._db.query("SELECT request_text, skill FROM route_corrections ORDER BY created_at")
        return {row["request_text"]: row["skill"] for row in rows}
