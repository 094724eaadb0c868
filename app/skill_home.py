"""The library's view of the home: its folder, its limits, and what the database says about skills."""

import os
import threading
from pathlib import Path

from skillway.library.lineup import Rollback
from skillway.settings import Settings, open_store
from skillway.store.errors import StoreError
from skillway.store.store import SQLITE_FILE, Store


class SkillHome:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store: Store | None = None
        self._rollbacks: list[Rollback] = []
        self._opening = threading.Lock()

    @property
    def folder(self) -> Path:
        return self._settings.home

    @property
    def memory_mb(self) -> int:
        return self._settings.skill_memory_mb

    @property
    def store(self) -> Store:
        with self._opening:
            self._store = self._store or open_store(self._settings)
            return self._store

    def rollbacks(self) -> list[Rollback]:
        """The last that were seen, while the database is away: whatever runs a skill needs it too, and says so."""
        try:
            if self._has_database:
                self._rollbacks = [Rollback(**row) for row in self.store.versions.rollbacks()]
        except StoreError:
            pass
        return self._rollbacks

    def kept_files(self, skill: str, digest: str) -> dict[str, bytes]:
        return self.store.versions.files(skill, digest)

    def corrections(self) -> dict[str, str | None]:
        return self.store.corrections.all() if self._has_database else {}

    def close(self) -> None:
        with self._opening:
            if self._store:
                self._store.close()
            self._store = None

    @property
    def _has_database(self) -> bool:
        """Only looking at the skills creates none."""
        return bool(self._store or self._settings.database_url) or os.access(self.folder / SQLITE_FILE, os.F_OK)
