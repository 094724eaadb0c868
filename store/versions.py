"""The kept versions of skills, and which of them are rolled back to."""

import base64
import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillway.store.database import Database


@dataclass(frozen=True)
class Version:
    skill: str
    digest: str
    version: str
    # The folder's own name; empty for a function.
    folder: str
    # Each file's hash by its name.
    data: dict[str, str]
    kept_at: float
    # When it was last found to be the author's newest.
    newest_at: float


class Versions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def keep(self, skill: str, digest: str, version: str, folder: str, files: Mapping[str, bytes]) -> None:
        """Stores it unless it is there, and makes it the skill's newest."""
        known = self.of_skill(skill)
        if known and known[-1].digest == digest:
            return
        # Later than the others even where clocks differ.
        now = max([time.time(), *(other.newest_at + 0.001 for other in known)])
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        stored = {file_hash for other in known for file_hash in other.data.values()}
        with self._db.transaction():
            for name in sorted(hashes, key=hashes.__getitem__):
                if hashes[name] not in stored:
                    row = {"hash": hashes[name], "content": base64.b64encode(files[name]).decode()}
                    self._db.insert("skill_files", row, "ON CONFLICT DO NOTHING")
            self._db.insert(
                "skill_versions",
                vars(Version(skill, digest, version, folder, hashes, now, now)),
                "ON CONFLICT (skill, digest) DO UPDATE SET newest_at = excluded.newest_at",
            )

    def of_skill(self, skill: str) -> list[Version]:
        """Oldest first."""
        rows = self._db.query("SELECT * FROM skill_versions WHERE skill = ? ORDER BY newest_at", skill)
        return [Version(**row) for row in rows]

    def skill_in_folder(self, folder: str) -> str | None:
        rows = self._db.query("SELECT skill FROM skill_versions WHERE folder = ? ORDER BY newest_at", folder)
        return rows[-1]["skill"] if rows else None

    def files(self, skill: str, digest: str) -> dict[str, bytes]:
        [version] = [version for version in self.of_skill(skill) if version.digest == digest]
        sql = "SELECT content FROM skill_files WHERE hash = ?"
        return {name: base64.b64decode(self._db.query(sql, key)[0]["content"]) for name, key in version.data.items()}

    def note_use(self, call_id: str, skill: str, digest: str) -> None:
        row = {"call": call_id, "skill": skill, "digest": digest}
        self._db.insert("skill_uses", row, "ON CONFLICT (call) DO UPDATE SET digest = excluded.digest")

    def outcomes(self, skill: str) -> dict[str, tuple[int, int]]:
        """For each version, how many of the logged calls ran it, and how many of those failed."""
        rows = self._db.query(
            """SELECT digest, COUNT(*) AS calls, SUM(CASE WHEN status = 'error' THEN 1 ELSE 0 END) AS failures
            FROM skill_uses JOIN calls ON calls.id = skill_uses.call WHERE skill_uses.skill = ? GROUP BY digest""",
            skill,
        )
        return {row["digest"]: (int(row["calls"]), int(row["failures"])) for row in rows}

    def rollbacks(self) -> list[dict[str, Any]]:
        return self._db.query("SELECT * FROM skill_rollbacks ORDER BY skill")

    def roll_back(self, version: Version, instead_of: str) -> None:
        row = {name: getattr(version, name) for name in ("skill", "folder", "digest", "version")}
        row["instead_of"] = instead_of
        changes = ", ".join(f"{name} = excluded.{name}" for name in row)
        self._db.insert("skill_rollbacks", row, f"ON CONFLICT (skill) DO UPDATE SET {changes}")

    def end_rollback(self, skill: str) -> None:
        self._db.query("DELETE FROM skill_rollbacks WHERE skill = ?", skill)
