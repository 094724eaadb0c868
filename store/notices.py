"""What has been told to the outside about a run, so that no process tells it twice."""

from collections.abc import Iterable

from skillway.store.database import Database


class Notices:
    def __init__(self, database: Database) -> None:
        self._db = database

    def claim(self, run_id: str, keys: Iterable[str]) -> set[str]:
        """Those of the keys that nobody has claimed before."""
        sql = "INSERT INTO notices (run, key) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING key"
        with self._db.transaction(run=run_id):
            return {key for key in keys if self._db.query(sql, run_id, key)}

    def release(self, run_id: str, key: str) -> None:
        self._db.query("DELETE FROM notices WHERE run = ? AND key = ?", run_id, key)
